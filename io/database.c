#include "io/database.h"

#include <stdarg.h>

status database_open(database *db, const char *path, bool writing, failure *err) {
    *db = (database){.path = path, .writing = writing};
    /* A path is only a path, even `:memory:` or one that starts with `file:`. */
    char *literal = sqlite3_mprintf("%s%s", *path == '/' ? "" : "./", path);
    if (!literal)
        return ERR_MEMORY;
    int mode = writing ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READONLY;
    int code = sqlite3_open_v2(literal, &db->handle, mode | SQLITE_OPEN_NOMUTEX, NULL);
    sqlite3_free(literal);
    TRY(database_check(db, code, err));
    sqlite3_busy_timeout(db->handle, DATABASE_WAIT_MS);
    /* Reading the schema shows whether the file is a database. */
    return database_run(db, err, "select 1 from sqlite_master limit 0");
}

void database_close(database *db) {
    sqlite3_close(db->handle);
    db->handle = NULL;
}

status database_check(const database *db, int code, failure *err) {
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE)
        return OK;
    if (code == SQLITE_NOMEM)
        return ERR_MEMORY;
    return fail(err, ERR_IO, "cannot %s %s: %s", db->writing ? "write" : "read", db->path,
                sqlite3_errmsg(db->handle));
}

status database_run(const database *db, failure *err, const char *format, ...) {
    va_list args;
    va_start(args, format);
    char *sql = sqlite3_vmprintf(format, args);
    va_end(args);
    int code = sql ? sqlite3_exec(db->handle, sql, NULL, NULL, NULL) : SQLITE_NOMEM;
    sqlite3_free(sql);
    return database_check(db, code, err);
}

static status prepare(const database *db, sqlite3_stmt **out, failure *err, const char *format,
                      va_list args) {
    char *sql = sqlite3_vmprintf(format, args);
    int code = sql ? sqlite3_prepare_v2(db->handle, sql, -1, out, NULL) : SQLITE_NOMEM;
    sqlite3_free(sql);
    return database_check(db, code, err);
}

status database_prepare(const database *db, sqlite3_stmt **out, failure *err, const char *format,
                        ...) {
    va_list args;
    va_start(args, format);
    status outcome = prepare(db, out, err, format, args);
    va_end(args);
    return outcome;
}

status database_number(const database *db, long long *out, failure *err, const char *format, ...) {
    sqlite3_stmt *query = NULL;
    va_list args;
    va_start(args, format);
    status outcome = prepare(db, &query, err, format, args);
    va_end(args);
    TRY(outcome);
    outcome = database_check(db, sqlite3_step(query), err);
    *out = sqlite3_column_int64(query, 0);
    sqlite3_finalize(query);
    return outcome;
}

status database_step(const database *db, sqlite3_stmt *statement, failure *err) {
    sqlite3_step(statement);
    return database_check(db, sqlite3_reset(statement), err);
}

#include "checkpoint/state_file.h"

#include <errno.h>
#include <limits.h>
#include <sqlite3.h>
#include <stdio.h>
#include <unistd.h>

#include "checkpoint/snapshot.h"

enum {
    APPLICATION_ID = 0x63716C73, /* "cqls" */
    PIECE_BYTES = 4 << 20,       /* SQLite limits the size of a blob, and copies each one. */
    LOCK_WAIT_MS = 250           /* A process that was just killed may still hold its lock. */
};

struct state_file {
    const char *path;
    sqlite3 *db;
};

static status check(const state_file *f, int code, failure *err) {
    switch (code & 0xFF) {
    case SQLITE_OK:
    case SQLITE_ROW:
    case SQLITE_DONE: return OK;
    case SQLITE_NOMEM: return ERR_MEMORY;
    case SQLITE_ERROR: /* The table is not as it was made. */
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB: return snapshot_fail_damaged(f->path, err);
    case SQLITE_BUSY:
        return with_hint(
            err, fail(err, ERR_IO, "the state file %s is in use by another process", f->path),
            "Stop that run first, or give this one its own --state.");
    default: break;
    }
    int cause = sqlite3_system_errno(f->db);
    return fail(err, ERR_IO, "cannot keep state in %s: %s", f->path,
                cause ? strerror(cause) : sqlite3_errstr(code));
}

static status execute(const state_file *f, const char *sql, failure *err) {
    return check(f, sqlite3_exec(f->db, sql, NULL, NULL, NULL), err);
}

static status ask(const state_file *f, const char *sql, int64_t *answer, failure *err) {
    sqlite3_stmt *statement = NULL;
    TRY(check(f, sqlite3_prepare_v2(f->db, sql, -1, &statement, NULL), err));
    if (sqlite3_step(statement) == SQLITE_ROW)
        *answer = sqlite3_column_int64(statement, 0);
    return check(f, sqlite3_finalize(statement), err);
}

/* Opens and locks the database, and counts its tables. */
static status lock(state_file *f, int flags, int64_t *tables, failure *err) {
    /* With a folder in front, SQLite takes no name for a URI or for ":memory:". */
    char path[PATH_MAX + 2];
    snprintf(path, sizeof path, "%s%s", f->path[0] == '/' ? "" : "./", f->path);
    TRY(check(f, sqlite3_open_v2(path, &f->db, SQLITE_OPEN_READWRITE | flags, NULL), err));
    sqlite3_busy_timeout(f->db, LOCK_WAIT_MS);
    TRY(execute(f,
                "pragma locking_mode = exclusive; pragma secure_delete = off;"
                "pragma synchronous = full; begin exclusive; rollback",
                err));
    return ask(f, "select count(*) from sqlite_master", tables, err);
}

static status read_checkpoint(const state_file *f, buffer *saved, failure *err) {
    int64_t application = 0;
    int64_t version = 0;
    TRY(ask(f, "pragma application_id", &application, err));
    TRY(ask(f, "pragma user_version", &version, err));
    if (application != APPLICATION_ID)
        return snapshot_fail_damaged(f->path, err);
    if (version > SNAPSHOT_FORMAT)
        return snapshot_fail_newer(f->path, version, err);
    sqlite3_stmt *pieces = NULL;
    const char *sql = "select bytes from checkpoint order by piece";
    TRY(check(f, sqlite3_prepare_v2(f->db, sql, -1, &pieces, NULL), err));
    while (sqlite3_step(pieces) == SQLITE_ROW) {
        const void *bytes = sqlite3_column_blob(pieces, 0);
        if (bytes)
            buffer_append(saved, bytes, sqlite3_column_bytes(pieces, 0));
    }
    TRY(check(f, sqlite3_finalize(pieces), err));
    TRY(buffer_status(saved));
    return saved->length ? OK : snapshot_fail_damaged(f->path, err);
}

status state_file_open(const char *path, buffer *saved, state_file **out, failure *err) {
    state_file *f = *out = mem_zalloc(saved->mem, sizeof *f);
    if (!f)
        return ERR_MEMORY;
    f->path = path;
    if (access(path, F_OK) != 0 && errno == ENOENT)
        return OK;
    int64_t tables = 0;
    TRY(lock(f, 0, &tables, err));
    return tables ? read_checkpoint(f, saved, err) : OK;
}

status state_file_claim(state_file *f, failure *err) {
    int64_t tables = 0;
    if (!f->db)
        TRY(lock(f, SQLITE_OPEN_CREATE, &tables, err));
    return check(f, tables ? SQLITE_BUSY : SQLITE_OK, err);
}

static status write_pieces(const state_file *f, const char *bytes, size_t size, failure *err) {
    sqlite3_stmt *insert = NULL;
    const char *sql = "insert into checkpoint (bytes) values (?)";
    TRY(check(f, sqlite3_prepare_v2(f->db, sql, -1, &insert, NULL), err));
    int code = SQLITE_OK;
    for (size_t at = 0; at < size && code == SQLITE_OK; at += PIECE_BYTES) {
        int length = (int)MIN(size - at, PIECE_BYTES);
        code = sqlite3_bind_blob(insert, 1, bytes + at, length, SQLITE_STATIC);
        (void)sqlite3_step(insert);
        if (code == SQLITE_OK)
            code = sqlite3_reset(insert);
    }
    sqlite3_finalize(insert);
    return check(f, code, err);
}

/* After a failure the transaction is still open, and closing the file rolls it back. */
status state_file_write(state_file *f, const char *bytes, size_t size, failure *err) {
    char sql[256];
    snprintf(sql, sizeof sql,
             "begin; pragma application_id = %d; pragma user_version = %d;"
             "create table if not exists checkpoint (piece integer primary key, bytes blob);"
             "delete from checkpoint",
             APPLICATION_ID, SNAPSHOT_FORMAT);
    TRY(execute(f, sql, err));
    TRY(write_pieces(f, bytes, size, err));
    return execute(f, "commit", err);
}

void state_file_close(state_file *f) {
    if (f)
        sqlite3_close(f->db);
    mem_free(f);
}

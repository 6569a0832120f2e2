/* database.h: a connection to a SQLite file, with its errors as failures. */
#pragma once

#include <sqlite3.h>

#include "core/failure.h"

/* How long to wait for another connection's lock. */
enum { DATABASE_WAIT_MS = 10000 };

typedef struct {
    sqlite3 *handle;
    const char *path; /* Borrowed. */
    bool writing;
} database;

/* Call database_close even if this fails. */
status database_open(database *db, const char *path, bool writing, failure *err);
/* Its statements must have been finalised. An open transaction is rolled back. */
void database_close(database *db);

/* OK for SQLITE_OK, SQLITE_ROW and SQLITE_DONE; else words the connection's last error. */
status database_check(const database *db, int code, failure *err);
/* Runs a statement that gives no rows, and leaves it ready to run again. */
status database_step(const database *db, sqlite3_stmt *statement, failure *err);
/* These take the codes of sqlite3_mprintf, such as %w for a name between double quotes. */
status database_run(const database *db, failure *err, const char *format, ...);
status database_prepare(const database *db, sqlite3_stmt **out, failure *err, const char *format,
                        ...);
/* Gives the first value of a query's first row. */
status database_number(const database *db, long long *out, failure *err, const char *format, ...);

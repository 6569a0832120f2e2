/* table.h: the rows of a SQLite table, as values.
 *
 * Each read starts at the rowid after the last one, and no lock is held between reads, so the same
 * run can write another table of the database. What has no rowid is first copied to a table that
 * does. */
#pragma once

#include "io/database.h"
#include "io/schema/field.h"

typedef struct {
    database db;
    sqlite3_stmt *rows; /* The table's columns, then the rowid. */
    record_columns columns;
    int64_t next_rowid;
    bool ended;
} table_cursor;

/* `table` may be NULL if the database has only one. The names live in `a`, and `path` is borrowed.
 * Start from zeros, and call cursor_close even if this fails. */
status cursor_open(table_cursor *t, const char *path, const char *table, arena *a, failure *err);
void cursor_close(table_cursor *t);

/* A cell has the type that SQLite stored it with; a blob is text, in hexadecimal. */
typedef struct {
    value *cells; /* Row after row. */
    uint32_t count;
    size_t bytes;
} table_rows;

/* Reads into `a` up to `most` rows, or until they have `bytes`; none at the end. */
status cursor_read(table_cursor *t, uint32_t most, size_t bytes, arena *a, table_rows *out,
                   failure *err);

/* table.h: a result as a table of a SQLite database. */
#pragma once

#include "core/failure.h"
#include "core/rows/batch.h"
#include "io/result.h"

typedef struct table_writer table_writer;

typedef struct {
    const char *path, *table; /* Borrowed. */
    bool direct;  /* Replace the table at once. Otherwise it stays until table_writer_commit. */
    int64_t keep; /* With `direct`: how many rows of the old table to go on from. */
} table_writer_options;

status table_writer_open(const table_writer_options *options, const result_shape *shape,
                         memory *mem, failure *err, table_writer **out);
status table_writer_add(table_writer *t, const batch *rows, failure *err);
/* Commits a direct table's new rows, unless someone else keeps the database locked. */
status table_writer_flush(table_writer *t, failure *err);
status table_writer_commit(table_writer *t, failure *err);
/* Drops what was not committed. NULL is harmless. */
void table_writer_close(table_writer *t);

/* table.h: what the sinks that write a SQLite table share. */
#pragma once

#include "io/database.h"
#include "io/sinks/class.h"
#include "io/sinks/columns.h"

typedef struct {
    const char *name;
    output_columns columns;
    /* Lists of the columns, for SQL: with their types, without, and as parameters. */
    char *definition, *names, *marks;
    const time_zone *zone;
    database db;
    bool made_file;
} output_table;

/* For a class's `open`, `cut_back` and `close`. */
status output_table_open(output_table *t, destination *d, failure *err);
status output_table_connect(output_table *t, const destination *d, failure *err);
void output_table_close(output_table *t);

/* Does `work` in one transaction. Unless it `must`, it gives way to someone who keeps the database
 * locked, and sets `d->due`. */
status output_table_change(output_table *t, destination *d, bool must,
                           status (*work)(destination *d, failure *err), failure *err);
/* Makes the table afresh, with no rows. */
status output_table_replace(const output_table *t, failure *err);
/* `place` counts from 1. */
status output_table_bind(const output_table *t, sqlite3_stmt *statement, int place, value x,
                         failure *err);

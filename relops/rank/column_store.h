/* column_store.h: rows kept by column, in the order they came, with their own copy of long text. */
#pragma once

#include "core/rows/rows.h"

/* A store of all zeros may be freed without having been set up. */
typedef struct {
    column_list source; /* Which columns of a batch are kept. */
    vector *columns;
    uint32_t count, capacity;
    arena text;
} column_store;

/* Its list of columns lives in `a`. */
status column_store_init(column_store *c, schema types, column_list source, memory *mem, arena *a);
void column_store_free(column_store *c);
/* Adds the rows of `columns` that `picks` lists, as the rows numbered `places`, or at the end if
 * that is NULL. No number may be skipped. A real's minus zero becomes zero. */
status column_store_put(column_store *c, const vector *columns, const uint32_t *picks,
                        const uint32_t *places, uint32_t count);
/* Drops all but the rows that `picks` lists, in ascending order. */
status column_store_retain(column_store *c, const uint32_t *picks, uint32_t count);
/* Puts the rows in the order of `picks`, which lists them all. */
status column_store_reorder(column_store *c, const uint32_t *picks);
/* Copies rows, with their text, to the columns of `out` that they came from. */
status column_store_gather(const column_store *c, const uint32_t *picks, batch *out);

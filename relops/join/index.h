/* index.h: an index on rows that no longer change, which gives each probing row one stretch.
 *
 * Row numbers are sorted by key, then by the bounded columns, then by arrival. So it costs four
 * bytes for a row beside the keys and bounds, and nothing if every row has a key of its own. */
#pragma once

#include "core/rows/keytable.h"
#include "relops/join/join.h"
#include "relops/rank/column_store.h"

typedef struct {
    const join_params *params;
    int side;
    const column_store *rows;
    keytable keys;
    /* Key k has order[starts[k]] up to order[starts[k + 1]]. If these are NULL, it has row k. */
    uint32_t *starts, *order;
    vector bounded[MAX_JOIN_BOUNDS]; /* The columns that it is sorted by, in that order. */
    arena arena;                     /* For those three. */
} join_index;

/* Places in `order`, of the rows that row `row` of a batch may match. Never empty. */
typedef struct {
    uint32_t row, first, end;
} stretch;

/* Indexes all the rows afresh. */
status join_index_build(join_index *x, arena *scratch);
void join_index_clear(join_index *x);
void join_index_free(join_index *x);
/* `item` has rows of the other side. `out` has room for one more than those. */
status join_index_find(join_index *x, const batch *item, arena *scratch, stretch *out,
                       uint32_t *count);

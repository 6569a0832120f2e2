/* index.h: an index on rows that no longer change, which gives each probing row one stretch.
 *
 * The rows are sorted by key, then by the bounded columns, then by arrival, so that those that a
 * row meets lie together. Those that can match nothing come last. */
#pragma once

#include "core/rows/keytable.h"
#include "relops/join/join.h"
#include "relops/rank/column_store.h"

typedef struct {
    const join_params *params;
    int side;
    column_store *rows;
    keytable keys;
    uint32_t *starts; /* Key k has rows starts[k] up to starts[k + 1]. If this is NULL, row k. */
} join_index;

/* The indexed rows that row `row` of a batch may match. Never empty. */
typedef struct {
    uint32_t row, first, end;
} stretch;

/* Indexes all the rows afresh. */
status join_index_build(join_index *x);
void join_index_clear(join_index *x);
void join_index_free(join_index *x);
/* `item` has rows of the other side. `out` has room for one more than those. */
status join_index_find(join_index *x, const batch *item, arena *scratch, stretch *out,
                       uint32_t *count);

/* sorted.h: an index that finds the rows within a join's bounds, without looking at the others.
 *
 * Each key's rows are in a tree for each side, by their bounded columns and then by arrival. For a
 * given row of the other side, a bound holds for a prefix of that order or for a suffix. So the
 * rows that satisfy them all are one stretch, found in O(log n). */
#pragma once

#include "core/rows/row_pool.h"
#include "core/rows/tree.h"
#include "relops/join/join.h"

typedef struct {
    tree_node node;
    uint32_t id;    /* In the side's pool. */
    value values[]; /* Those that it is sorted by. Long text is the pool's. */
} sorted_row;

/* One side's rows of one key. */
typedef struct {
    const join_params *params;
    int side;
    const row_pool *pools[2];
    tree *tree;
} sorted_side;

status sorted_add(sorted_side rows, uint32_t id, sorted_row **out);
void sorted_remove(tree *rows, sorted_row *row);
void sorted_clear(tree *rows);

/* The rows that are within bounds of `probe`, a row of the other side. With `unless`, another
 * such row, there is one bound, and the rows that `unless` admits too are left out. */
typedef struct {
    sorted_side rows;
    const uint64_t *probe, *unless;
    const tree_node *at;
    value probe_values[MAX_JOIN_BOUNDS], unless_value;
} sorted_cursor;

/* These give a row's number, or NO_ROW. */
uint32_t sorted_first(sorted_cursor *c);
uint32_t sorted_next(sorted_cursor *c);
/* Under one bound, the row that admits the most rows of the other side; NULL if there is none. */
const uint64_t *sorted_loosest(sorted_side rows);

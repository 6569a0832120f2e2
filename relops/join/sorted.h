/* sorted.h: an index that finds the rows within a join's bounds, without looking at the others.
 *
 * Each key's rows are in a tree for each side, by their bounded columns and then by arrival. For a
 * given row of the other side, a bound holds for a prefix of that order or for a suffix. So the
 * rows that satisfy them all are one stretch, found in O(log n). */
#pragma once

#include "core/rows/row_pool.h"
#include "core/rows/tree.h"
#include "relops/join/join.h"

/* Neither is NULL. A long double holds any integer and any real exactly. */
ALWAYS_INLINE int compare_values(const value *a, const value *b) {
    if (type_is_text(a->type))
        return text_compare(&a->text, &b->text);
    if (a->type == TYPE_REAL && b->type == TYPE_REAL)
        return (a->f64 > b->f64) - (a->f64 < b->f64);
    if (a->type != TYPE_REAL && b->type != TYPE_REAL)
        return (a->i64 > b->i64) - (a->i64 < b->i64);
    long double x = a->type == TYPE_REAL ? (long double)a->f64 : (long double)a->i64;
    long double y = b->type == TYPE_REAL ? (long double)b->f64 : (long double)b->i64;
    return (x > y) - (x < y);
}

/* Whether the bound holds between `own`, a value of `side`, and `other`. */
ALWAYS_INLINE bool bound_holds(const join_bound *b, int side, const value *own,
                               const value *other) {
    int order = compare_values(own, other);
    return (b->lesser == side ? -order : order) >= b->strict;
}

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

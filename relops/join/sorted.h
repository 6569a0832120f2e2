/* sorted.h: an index that finds the rows within a join's bounds, without looking at the others.
 *
 * Take a key's rows in the order of their bounded columns, and then of arrival. For a given row of
 * the other side, a bound holds for a prefix of that order or for a suffix. So the rows that
 * satisfy them all are one stretch, found in O(log n): in a tree, or in a queue if they came in
 * that order, as times do. A queue of a few rows may be in any order, and is read through. */
#pragma once

#include "core/rows/key_queue.h"
#include "core/rows/row_pool.h"
#include "core/rows/tree.h"
#include "relops/join/join.h"

enum { FEW_ROWS = 16 };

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
    const row_layout *layouts[2];
    const key_queues *queues;
    key_queue *queue; /* If it is NULL, they are in the tree. */
    tree *tree;
} sorted_side;

/* Whether a queue of at least FEW_ROWS would be in order with `row` at its end. */
bool sorted_queue_takes(sorted_side rows, const uint64_t *row);
status sorted_add(sorted_side rows, const row_pool *pool, uint32_t id, sorted_row **out);
void sorted_remove(tree *rows, sorted_row *row);
void sorted_clear(tree *rows);

/* The rows that are within bounds of `probe`, a row of the other side, in order. With `unless`, the
 * value of another such row, there is one bound, and the rows that it admits too are left out. */
typedef struct {
    sorted_side rows;
    const value *unless;
    value probe[MAX_JOIN_BOUNDS];
    const tree_node *at;
    uint32_t next, end; /* In a long queue, or else in `few`. */
    uint8_t few[FEW_ROWS];
} sorted_cursor;

/* These give a row's number, or NO_ROW. */
uint32_t sorted_first(sorted_cursor *c, const uint64_t *probe);
uint32_t sorted_next(sorted_cursor *c);
/* Under one bound, the value in a tree that admits the most rows of the other side; or NULL. */
const value *sorted_loosest(sorted_side rows);

/* sequence.h: a group's rows, kept in order for an aggregate that depends on it.
 *
 * It serves `order by` within a call, and rows that leave in any order. Every change is O(log n).
 * Rows that tie are in the order of their arrival, and the oldest of them leaves first. */
#pragma once

#include "core/pick/entry.h"
#include "core/rows/tree.h"
#include "core/script.h"

/* An aggregate whose state starts with a `tree` of rows embeds this first. */
typedef struct {
    aggregate base;
    schema args;
    sort_key *order;
    int order_count;
} sequencer;

typedef struct {
    tree_node node;
    cell cells[]; /* One for each argument. */
} sequence_row;

static inline const cell *sequence_cells(const tree_node *node) {
    return ((const sequence_row *)node)->cells;
}

ALWAYS_INLINE int sequence_compare_cells(const sort_key *key, const cell *x, const cell *y) {
    bool flips = cell_is_null(x) || cell_is_null(y) ? key->nulls_first : key->descending;
    return flips ? cell_compare(y, x) : cell_compare(x, y);
}

ALWAYS_INLINE int sequence_compare(const sequencer *s, const cell *x, const cell *y) {
    int order = 0;
    for (const sort_key *key = s->order; !order && key < s->order + s->order_count; key++)
        order = sequence_compare_cells(key, &x[key->column], &y[key->column]);
    return order;
}

/* The argument row minus the cells. */
ALWAYS_INLINE int sequence_compare_row(const script_context *c, uint32_t row, const cell *y) {
    const sequencer *s = (const sequencer *)c->self;
    int order = 0;
    for (const sort_key *key = s->order; !order && key < s->order + s->order_count; key++) {
        const cell x = cell_at(&c->run->args[key->column], row);
        order = sequence_compare_cells(key, &x, &y[key->column]);
    }
    return order;
}

/* `*to` owns its text, before and after. */
ALWAYS_INLINE status cell_replace(cell *to, cell from, memory *mem) {
    TRY(text_own(&from, mem));
    text_disown(to);
    *to = from;
    return OK;
}

/* Saves a row's cells, or loads them into zeros. */
void sequence_persist_row(const sequencer *s, cell *row, memory *mem, archive *a);

/* Rows go by the request's order, then by argument `then` unless that is -1, then by number. */
status sequencer_init(sequencer *s, const aggregate_request *request, int then, arena *a);

status sequence_add(const script_context *c, tree *rows, uint32_t row, tree_node **added);
status sequence_find(const script_context *c, const tree *rows, uint32_t row, tree_node **found);
void sequence_drop(const aggregate *self, tree *rows, tree_node *node);

script_change sequence_change;
void sequence_release(const aggregate *self, void *state);
void sequence_persist(const aggregate *self, void *state, memory *mem, archive *a);

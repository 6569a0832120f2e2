/* aggregate.h: what an aggregate computes, apart from how its window slides.
 *
 * Built-in aggregates and `def`s share this interface. In real data nearly every row is its own
 * instant, so a call for each lift or lower would dominate. An operator instead writes a script
 * for a whole batch, and each aggregate runs through the script in one loop of its own. */
#pragma once

#include "core/archive.h"
#include "core/failure.h"

/* How rows leave one group. The weaker the promise, the costlier the state. */
typedef enum { LEAVE_NEVER, LEAVE_IN_ORDER, LEAVE_ANY } leave_order;

typedef enum {
    ACTION_ADD,    /* Lift the argument row, and combine it into the slot's state. */
    ACTION_REMOVE, /* Undo the oldest ADD of an equal row; under LEAVE_IN_ORDER, of any row. */
    ACTION_LOWER   /* Append the slot's value to the result. */
} aggregate_action;

typedef struct {
    uint32_t count;
    const uint32_t *slot;
    /* If `action` is NULL then so is `row`, and entry i adds row i: the case to make fastest. */
    const uint8_t *action;
    const uint32_t *row; /* Not read for ACTION_LOWER. */
    uint32_t lowered;    /* How many entries are ACTION_LOWER. */
} aggregate_script;

typedef struct {
    aggregate_script script;
    char *states; /* Slot s has its state at states + s * stride, aligned to 8 bytes. */
    size_t stride;
    const vector *args; /* Borrowed for the call. */
    uint32_t arg_rows;
    memory *mem;   /* For what a state owns. */
    arena *out;    /* For the result and its text, and for scratch space. */
    vector result; /* Set by `run`, unless nothing is lowered. */
    failure *err;
} aggregate_run;

/* An aggregate is immutable, so threads may run it on separate states at once. A state of all
 * zero bytes is empty, and a state may be moved with memcpy. An implementation embeds this
 * struct first in its own. */
typedef struct aggregate {
    const char *name;
    value_type type; /* Of the result. */
    size_t size;     /* Of a state: a multiple of 8. */
    status (*run)(const struct aggregate *self, aggregate_run *run);
    /* Folds `newer`, which is left as it is, into `state`. Only under LEAVE_NEVER, and NULL if
     * the state grows with the rows; such an aggregate gets no panes and no pre-aggregation. */
    status (*combine)(const struct aggregate *self, void *state, const void *newer, memory *mem);
    /* Frees what the state owns. NULL if it never owns anything. */
    void (*release)(const struct aggregate *self, void *state);
    /* Saves the state, or loads it into an empty one. */
    void (*persist)(const struct aggregate *self, void *state, memory *mem, archive *a);
} aggregate;

/* What the planner asks of a maker of aggregates. */
typedef struct {
    schema args;
    leave_order leave;
    double parameter; /* A quantile's p, ema's alpha, or how many of a time make a second. */
    /* For a function of arrival order under LEAVE_ANY: one more argument, an integer, gives each
     * row's place in that order, and so says which of several equal rows is leaving. */
    bool numbered;
    const sort_key *order; /* Of an `order by` within the call. Its columns are arguments. */
    int order_count;
    text_ref separator;
} aggregate_request;

/* Picks the form that suits the request. `variant` tells apart the functions that share a maker. */
typedef status aggregate_maker(const char *name, int variant, const aggregate_request *request,
                               arena *a, const aggregate **out);

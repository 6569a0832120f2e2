/* lanes.h: evaluates terms a column at a time: over a batch's rows for `lift`, and over all the
 * states that a batch asks for, for `lower`. Each term is evaluated once. */
#pragma once

#include "core/number/exact.h"
#include "functions/derive/term.h"

/* A term's values. Text and large integers are boxed; the rest is as for operation_on_reals. */
typedef struct {
    const double *reals;
    const datum *boxed;
    const char *sums; /* A TERM_SUM's exact_sums, from which `reals` is made if it is wanted. */
    /* For each row, where an integer overflowed on the way to its value; NULL if none did. Both
     * branches of an `if` are evaluated, so that is a fault only once the value is used. */
    const span **overflows;
} lane;

typedef struct {
    const ast_def *def;
    uint32_t rows;
    const vector *fields;
    lane *lanes; /* By term id, zeroed. The caller fills in those of the folds. */
    arena *arena;
    failure *err;
} lane_set;

static inline bool term_is_boxed(const term *t) {
    return t->large || type_is_text(t->type);
}

static inline int sum_degree(const term *sum) {
    return sum->count - 1;
}

/* Fills in s->lanes[t->id]. */
status lanes_evaluate(const lane_set *s, const term *t);
/* Fails if the value of an evaluated term overflowed in one of the `rows`; NULL means all. */
status lanes_check(const lane_set *s, const term *t, const uint8_t *rows);
status lanes_note_overflow(const lane_set *s, const term *t, uint32_t row, const span *at);
/* One value of an evaluated term. */
datum lanes_get(const lane_set *s, const term *t, uint32_t row);
/* Evaluates `t` to a column of lanes_column_type. */
status lanes_to_column(const lane_set *s, const term *t, vector *out);
/* The reverse. */
status lanes_from_column(const lane_set *s, const term *t, const vector *column);

static inline value_type lanes_column_type(const term *t) {
    return term_is_boxed(t) ? t->type : TYPE_REAL;
}

/* For a TERM_EXACT, in exact_lanes.c. One of `reals` and `boxed` is NULL. */
status lanes_evaluate_exactly(const lane_set *s, const term *t, double *reals, datum *boxed);

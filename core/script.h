/* script.h: the loop that takes an aggregate through a script.
 *
 * It is inlined into each aggregate with that aggregate's own two steps, so a row costs no call.
 * The steps see a local copy of what they need, which the compiler can keep in registers. */
#pragma once

#include "core/aggregate.h"

/* With many groups, a state is seldom in cache: it is fetched this many entries early. */
enum { SCRIPT_AHEAD = 16 };

typedef struct {
    const aggregate *self;
    const void *x, *y; /* The values of the first two arguments. */
    aggregate_run *run;
    memory *mem;
    vector result; /* It has a `valid` array. */
} script_context;

typedef status script_change(const script_context *c, void *state, uint32_t row, bool removing);
/* Sets position `at` of the result. */
typedef status script_lower(const script_context *c, void *state, uint32_t at);

/* Sets `*valid` to mark the rows with no NULL in the first `count` arguments; NULL if all. */
status script_complete_rows(const aggregate_run *run, int count, const uint8_t **valid);
/* The error for the removal of a row that the state does not hold. */
status script_missing_row(const aggregate_run *run);
/* Copies a prototype of `size` bytes, which starts with an aggregate, into `a`. */
status aggregate_copy(const void *prototype, size_t size, arena *a, const aggregate **out);

static inline status script_give_null(const script_context *c, uint32_t at) {
    vector result = c->result;
    vector_set(&result, at, &(value){.null = true});
    return OK;
}

/* Text is copied. */
static inline status script_give(const script_context *c, uint32_t at, value x) {
    vector result = c->result;
    TRY(value_keep(&x, c->run->out));
    vector_set(&result, at, &x);
    return OK;
}

/* NaN gives NULL. */
static inline status script_give_real(const script_context *c, uint32_t at, double x) {
    if (UNLIKELY(x != x))
        return script_give_null(c, at);
    c->result.f64[at] = x;
    return OK;
}

/* Makes room for the result, and sets `*valid` to mark the rows that have no NULL in the first
 * `strict_args` arguments; NULL if all. */
status script_begin(const aggregate *self, aggregate_run *run, int strict_args, script_context *c,
                    const uint8_t **valid);
status script_end(aggregate_run *run);

/* Rows with a NULL in one of the first `strict_args` arguments are passed over. */
ALWAYS_INLINE status script_run(const aggregate *self, aggregate_run *run, int strict_args,
                                script_change *change, script_lower *lower) {
    const aggregate_script script = run->script;
    char *const states = run->states;
    const size_t stride = run->stride;
    script_context begun;
    const uint8_t *complete;
    TRY(script_begin(self, run, strict_args, &begun, &complete));
    const uint8_t *const valid = complete;
    const script_context c = begun;
    if (!script.action) {
        for (uint32_t i = 0; i < script.count; i++) {
            __builtin_prefetch(states +
                               script.slot[MIN(i + SCRIPT_AHEAD, script.count - 1)] * stride);
            if (LIKELY(!valid) || valid[i])
                TRY(change(&c, states + script.slot[i] * stride, i, false));
        }
        return OK;
    }
    for (uint32_t i = 0, at = 0; i < script.count; i++) {
        void *state = states + script.slot[i] * stride;
        if (script.action[i] == ACTION_LOWER)
            TRY(lower(&c, state, at++));
        else if (LIKELY(!valid) || valid[script.row[i]])
            TRY(change(&c, state, script.row[i], script.action[i] == ACTION_REMOVE));
    }
    return script_end(run);
}

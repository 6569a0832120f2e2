/* aggregate_trial.h: takes an aggregate through random scripts, beside a naive recomputation. */
#pragma once

#include "core/aggregate.h"

enum { TRIAL_ROWS = 300, TRIAL_ARGS = 3 };

typedef struct aggregate_trial {
    const aggregate *subject;
    leave_order leave;
    vector args[TRIAL_ARGS]; /* TRIAL_ROWS rows each. */
    int arg_count;
    /* Checks the subject's value for a group that holds these rows, oldest first. */
    void (*check)(const struct aggregate_trial *t, const uint32_t *rows, int count, value got);
    const void *context;
    uint64_t random;
} aggregate_trial;

/* A number below `bound`, from a seeded sequence. */
uint64_t trial_random(uint64_t *state, uint64_t bound);
/* Orders two values of one type that are not NULL. */
int trial_compare(const value *a, const value *b);
/* Between scripts, states are saved and loaded, or rebuilt with `combine`. At the end, nothing
 * may be left allocated: not even before `release`, if the rows can all leave. */
void trial_run(aggregate_trial *t);
/* One state's value over `rows`, by ADDs alone. */
status trial_evaluate(const aggregate *subject, const vector *args, const uint32_t *rows, int count,
                      arena *a, value *out, failure *err);

/* aggregates.h: the built-in aggregate functions. `distinct` and `filter` are the operator's job.
 */
#pragma once

#include "core/aggregate.h"
#include "relops/expr.h"

/* What a second argument is, if it is no column. */
typedef enum {
    CONSTANT_NONE,
    CONSTANT_FRACTION,
    CONSTANT_WEIGHT,
    CONSTANT_SEPARATOR
} aggregate_constant;

typedef struct {
    const char *name;
    int min_args, max_args; /* count(*) has none. */
    argument_use uses[2];   /* USE_NUMBER arguments are given as TYPE_INT or TYPE_REAL. */
    bool gives_argument;    /* The result is one of the first argument's values. */
    bool needs_order;       /* The result depends on arrival order. */
    bool sorts;             /* Or on an `order by` within the call. */
    bool of_condition;      /* The argument is given as a boolean. */
    bool counts;            /* Over no rows it gives 0, not NULL. */
    bool is_series;         /* It compares each row with the one before. */
    bool is_timed;          /* The row's time is one more argument. */
    bool folds_one_way; /* The result depends on where `combine` is used: not on batches, then. */
    aggregate_constant constant;
    aggregate_maker *make;
    int variant;
    /* As in relops/scalar/function.h. An example aggregates all of examples/trades.csv. */
    const char *help, *example;
} aggregate_function;

/* Ignores case; NULL if there is none. */
const aggregate_function *aggregate_find(const char *name);
/* From 0; NULL past the last. */
const aggregate_function *aggregate_at(int index);
void aggregate_offer_names(nearest_name *search);

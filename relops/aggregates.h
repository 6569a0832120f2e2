/* aggregates.h: the built-in aggregate functions. `distinct` and `filter` are the operator's job.
 */
#pragma once

#include "core/aggregate.h"
#include "relops/expr.h"

typedef struct {
    const char *name;
    int min_args, max_args; /* count(*) has none. percentile's p counts here, but is no column. */
    argument_use uses[2];   /* USE_NUMBER arguments are given as TYPE_INT or TYPE_REAL. */
    bool gives_argument;    /* The result is one of the first argument's values. */
    bool needs_order;       /* The result depends on arrival order. */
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

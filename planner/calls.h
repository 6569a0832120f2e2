/* calls.h: calls of aggregates and of the functions that go with `over`. */
#pragma once

#include "planner/context.h"
#include "relops/aggregates.h"
#include "relops/over/over.h"

typedef struct {
    int id;
    const aggregate_function *builtin; /* Or else `def`; neither for `lag` and the ranks. */
    const def_aggregate *def;
    index_list args;
    int filter; /* A column, or -1. */
    bool distinct;
    double parameter;
    text_ref separator;
    sort_key *order; /* Within the call. Its columns are places in `args`. */
    int order_count;
    bool numbered; /* Set by lowering: see aggregate_request. */
    /* Under `over`. */
    over_function function;
    frame_unit unit;
    int64_t from, to;
} call_node;

typedef struct {
    call_node *items;
    int count;
} call_list;

/* A function that needs `over`. The help and the example are as in relops/scalar/function.h. */
typedef struct {
    const char *name, *help, *example;
} over_entry;

/* From 0; NULL past the last. */
const over_entry *over_entry_at(int index);

/* Of two calls without `over`. */
bool calls_equal(const call_node *a, const call_node *b);
/* The arguments and filters. */
id_set calls_read(planner *p, call_list calls);
/* OVER_AGGREGATE if the name is not that of a function that needs `over`. */
over_function over_function_named(const char *name);
/* The aggregate, in the form that suits how its rows leave. NULL after any error. */
const aggregate *call_make(planner *p, const call_node *call, leave_order leave);
/* As SQL. Column c is names[c]; with no names, it is written as its position in `ids`. */
void call_print(const call_node *call, const char *const *names, index_list ids, buffer *out);
void over_offer_names(nearest_name *search);

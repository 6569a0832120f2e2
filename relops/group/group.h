/* group.h: `group by`, in its general form and in the cheaper ones that a plan may allow.
 *
 * The output has the keys, then one column for each call. With no keys there is one group, which
 * is there from TIME_START even when it is empty. */
#pragma once

#include "core/aggregate.h"
#include "windows/window.h"

typedef struct {
    const aggregate *function;
    column_list args;
    int filter; /* A boolean column that a row must pass, or -1. */
    bool distinct;
} group_call;

typedef struct {
    column_list keys;
    const group_call *calls;
    int call_count;
    window_params window; /* For panes; else zeros. */
    bool partials;        /* The input comes straight from a PreAggregate. */
    bool snapshots;       /* Panes that have keys give snapshots, not changes. */
    bool of_snapshots;    /* Panes take snapshots that are `window.slide` apart, not a stream. */
} group_params;

/* Takes any changes. A group that changed gives its new row, then retracts its old one. */
extern const operator_class aggregate_class;
/* For append-only input of which only the last value is wanted: gives it once, at the end. */
extern const operator_class total_class;
/* For append-only input whose columns are the keys, and no calls. */
extern const operator_class distinct_class;
/* A slide window and its aggregate in one, keeping no rows. Its ticks are beats. Unless the range
 * is the slide, every function must have `combine`, and no call is distinct. */
extern const operator_class panes_class;
/* For snapshots that come in whole instants, with keys. It keeps nothing. */
extern const operator_class instants_class;
/* Before Total or Panes, with the same parameters; every function has `combine`, and no call is
 * distinct. It keeps nothing, so threads can share its work. It gives one row for each group and
 * pane of a batch, with all their rows aggregated in the payload. */
extern const operator_class pre_aggregate_class;

/* Adds a last column: each row's place in the order of arrival. A deletion gets the number of the
 * oldest row that equals it. It has no parameters. */
extern const operator_class number_class;

/* Aggregates input 1, and gives each row of input 0 followed by its group's results as they are at
 * that instant, if it has a group. Results that nobody asks for are never worked out. As in any
 * lookup, an answer is retracted only within its own instant, after a pause. */
typedef struct {
    group_params group;
    schema grouped;     /* Of input 1. */
    column_list probes; /* The columns of input 0 that equal the keys. */
    bool null_matches;  /* Whether NULL equals NULL. */
} group_lookup_params;

extern const operator_class group_lookup_class;

extern const payload_kind partials_payload;

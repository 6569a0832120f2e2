/* flow.h: what the files of the lowering share. */
#pragma once

#include "planner/lower/lower.h"
#include "windows/window.h"

/* An operation's output, and what is known of the changes in it. */
typedef struct {
    const operation *op; /* NULL after an error. */
    index_list ids;      /* Its columns, by position. */
    bool append_only;
    bool starts_empty; /* Nothing comes at TIME_START. */
    /* Rows that agree on `order_keys` leave in the order they came. */
    bool in_order;
    id_set order_keys;
    bool snapshots; /* See relops/stream/streams.h. */
} flow;

/* Whether the answer depends on the order in which some rows come. ORDER_KEPT is as
 * ORDER_SEEN, and holds all the way down. */
typedef enum { ORDER_UNSEEN, ORDER_BREAKS_TIES, ORDER_SEEN, ORDER_KEPT } order_use;

/* How the operators above use a subtree. */
typedef struct {
    bool final;      /* Only its value at the end. */
    order_use order; /* Where `final`. */
    unsigned wrap;   /* WRAP_TICKS, if every tick. */
    /* A window down the left side that they stand in for: its stream is wanted as it is. */
    const node *absorbed;
    bool lookup; /* That window is [now], and the joins on the way to it are lookups. */
    const node *snapshot_source; /* This node may give snapshots in place of changes. */
} usage;

/* The result has at least the columns `needed`. */
flow lower(planner *p, const node *n, id_set needed, usage above);

/* flow.c */
/* Adds an operation that reads `in`, and `second` unless it is NULL, and gives `ids`. The result
 * has the properties of `in`. `function.params` must outlive the plan. */
flow flow_then(planner *p, flow in, const flow *second, stage function, index_list ids);
/* Exactly these columns in this order. Those that `in` lacks are among `definitions`. */
flow flow_project(planner *p, flow in, index_list ids, definition_list definitions);
/* Drops the columns that are not `needed`. */
flow flow_narrow(planner *p, flow in, id_set needed);
flow flow_filter(planner *p, flow in, const expr *condition);
/* Cancels the deletions of a relation that, on balance, never loses a row. */
flow flow_net(planner *p, flow in);
/* Whether rows that agree on `keys` leave in the order they came, if they leave at all. */
bool flow_leaves_in_order(const planner *p, flow in, id_set keys);
/* `e` reading each column from its position in `ids`. */
const expr *by_position(planner *p, const expr *e, index_list ids);
column_list positions(planner *p, index_list of, index_list in);
order_params order_by_position(planner *p, ordering order, index_list in);
schema types_of(planner *p, index_list ids);
index_list list_append(planner *p, index_list a, index_list b);

/* words.c: an operator's parameters are put in words twice at once: by name for `explain`, and by
 * position as the key that it is shared by. */
typedef struct {
    planner *planner;
    index_list ids; /* The operator's input. */
    buffer detail, key;
} words;

words words_for(planner *p, index_list ids);
void say(words *w, const char *format, ...) PRINTF_LIKE(2);
void say_expr(words *w, const expr *e);
/* These three say nothing for an empty list. */
void say_columns(words *w, const char *lead, index_list ids);
void say_order(words *w, ordering order);
void say_calls(words *w, call_list calls);
void say_duration(words *w, int64_t duration, time_scale scale);
/* Gives forget_after for the keys of `n`. */
int64_t say_forget(words *w, const node *n);
/* A stage with those words. */
stage stage_of(words *w, const operator_class *class, const void *params);
stage plain_stage(const operator_class *class);

/* windows.c */
flow lower_window(planner *p, const node *n, id_set needed, usage above);
stage window_stage(planner *p, const node *n, index_list ids, usage above);
window_params describe_window(const node *n, words *w);
unsigned window_wrap(const planner *p, usage above);

/* groups.c */
flow lower_aggregate(planner *p, const node *n, id_set needed, usage above);
/* For a fused join: the left rows beside the results of their groups. */
flow lower_group_lookup(planner *p, flow left, const node *join, id_set needed);
/* Those of `calls` that are needed. */
call_list calls_needed(planner *p, call_list calls, id_set needed);
index_list calls_results(planner *p, call_list calls);

/* joins.c */
order_use order_use_below(const node *n, order_use above);
flow lower_join(planner *p, const node *n, id_set needed, usage above);
flow lower_union(planner *p, const node *n, id_set needed, usage above);

/* ranks.c */
flow lower_rank(planner *p, const node *n, id_set needed, usage above);
/* Sorts the whole of an append-only flow, at its end; each partition by `keys` apart. */
flow flow_sort(planner *p, flow in, index_list keys, ordering order);
/* Sorts each instant. */
flow flow_order(planner *p, flow in, ordering order);

/* frames.c */
flow lower_over(planner *p, const node *n, id_set needed, usage above);
flow lower_asof(planner *p, const node *n, id_set needed, usage above);

/* matches.c */
flow lower_match(planner *p, const node *n, id_set needed, usage above);

/* snapshots.c */
/* The slide at whose boundaries alone `n` changes and ticks, or NULL. */
const cadence *only_slide(const node *n);
/* The node beneath `n` whose snapshots would make those of `n`; NULL if there are to be none. */
const node *snapshot_source(const planner *p, const node *n);

/* streams.c */
flow lower_stream(planner *p, const node *n, id_set needed, bool nested);
/* lower.c */
flow input_flow(planner *p, plan_input *in);

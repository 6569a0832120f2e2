/* join.h: a hash join of two changing relations: inner, outer, or marking. */
#pragma once

#include "brooklet/operator.h"
#include "core/rows/rows.h"
#include "relops/expr.h"

typedef struct {
    schema types;
    column_list keys; /* Both sides' have the same types. */
    bool preserved;   /* A row with no match is given too, beside NULLs. */
    /* Rows with equal keys leave oldest first, if at all. Otherwise they need an index. */
    bool in_order;
    bool seldom_kept; /* Its rows mostly pass by, so a key should not have room for one. */
    int sorted_by;    /* How many of the bounds have columns on this side that rise together. */
} join_input;

enum { MAX_JOIN_BOUNDS = 2 };

/* One side's column is less than the other's, or unless `strict`, equal to it. */
typedef struct {
    int columns[2];
    int lesser;
    bool strict;
} join_bound;

typedef struct {
    join_input sides[2];
    const bool *null_matches; /* For each key: whether NULL equals NULL. */
    join_bound bounds[MAX_JOIN_BOUNDS];
    int bound_count;
    /* What else a pair must satisfy, over the left columns and then the right; or NULL. It must
     * repeat a bound that only one side is sorted by. */
    const expr *condition;
    /* Give each left row once, followed not by a right row but by whether it has any match. The
     * left side is then `preserved`. */
    bool marks;
    /* A left row lasts for its own instant, and is then forgotten with no deletion. */
    bool lookup;
    column_list output; /* Of the left columns and then the right, or the mark. */
} join_params;

extern const operator_class hash_join_class;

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
    int sorted_by; /* How many of the bounds have columns on this side that rise together. */
} join_input;

enum { MAX_JOIN_BOUNDS = 2, EITHER_SIDE = -1 };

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
    column_list tested; /* The columns that it reads. */
    /* Give each left row once, followed not by a right row but by whether it has any match. The
     * left side is then `preserved`. */
    bool marks;
    /* A left row lasts for its own instant, and is then forgotten with no deletion. */
    bool lookup;
    column_list output; /* Of the left columns and then the right, or the mark. */
    /* For table_join_class. */
    int indexed;   /* The side to index; with EITHER_SIDE, the smaller. */
    bool is_fixed; /* That is the right, and all of it comes before any left row. */
} join_params;

/* Takes any changes, and gives the changes that they make at each instant. */
extern const operator_class hash_join_class;
/* Takes any left changes if the right side is fixed. Otherwise it takes append-only sides of which
 * only the end is wanted, and gives their join at times and in an order of its own. */
extern const operator_class table_join_class;

/* Takes snapshots of one clock, whose last columns are their times and their last keys. The right
 * side `is_fixed`, for each instant. */
extern const operator_class instant_join_class;

/* Sets keys[i] to NO_ROW if a NULL keeps row i of `side` from matching anything. */
void join_drop_nulls(const join_params *params, int side, const vector *columns, uint32_t count,
                     uint32_t *keys);

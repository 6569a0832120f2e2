/* join.h: a hash join of two changing relations: inner, outer, or marking. */
#pragma once

#include "brooklet/operator.h"
#include "core/rows.h"
#include "relops/expr.h"

typedef struct {
    schema types;
    column_list keys; /* Both sides' have the same types. */
    bool preserved;   /* A row with no match is given too, beside NULLs. */
    /* Rows with equal keys leave oldest first, if at all. Otherwise they need an index. */
    bool in_order;
} join_input;

typedef struct {
    join_input sides[2];
    const bool *null_matches; /* For each key: whether NULL equals NULL. */
    /* What else a pair must satisfy, over the left columns and then the right; or NULL. */
    const expr *condition;
    /* Give each left row once, followed not by a right row but by whether it has any match. The
     * left side is then `preserved`. */
    bool marks;
    /* A left row lasts for its own instant, and is then forgotten with no deletion. */
    bool lookup;
    column_list output; /* Of the left columns and then the right, or the mark. */
} join_params;

extern const operator_class hash_join_class;

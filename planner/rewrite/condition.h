/* condition.h: a join's condition, as the parts that an index can serve and the rest. */
#pragma once

#include "planner/node.h"
#include "relops/join/join.h"

typedef struct {
    index_list keys[2];
    bool *null_matches;
    expr_list equalities; /* One for each key. */
    int key_count;
    join_bound bounds[MAX_JOIN_BOUNDS]; /* By column numbers. */
    int bound_count;
    int sorted_by[2];
    definition_list computed[2]; /* The keys and bounds that are no plain columns. */
    expr_list rest;
} split_condition;

split_condition split_keys(planner *p, const node *join);
/* Takes the bounds out of `c->rest`. */
void split_bounds(planner *p, const node *join, split_condition *c);

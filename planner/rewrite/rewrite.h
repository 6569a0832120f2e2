/* rewrite.h: the rewrites of a bound plan into one that gives the same rows for less. */
#pragma once

#include "planner/node.h"

/* Moves filters down, and chooses the order of joins. */
const node *rewrite_filters(planner *p, const node *n);

/* Marks each rstream whose joins can be lookups, and makes a lookup in all the keys of an
 * aggregate one node. */
const node *rewrite_lookups(planner *p, const node *n);

/* A stream of joined rows from finished files, with no times, is also their final value, for which
 * a join need keep only its smaller side. */
const node *rewrite_finished_joins(planner *p, const node *root);

/* A join as a filter by a mark, if that changes fewer rows; else NULL. Whether it may depends on
 * the columns that are `needed` of it, so it is applied on the way down that finds those. */
const node *rewrite_as_mark(planner *p, const node *join, id_set needed);

/* Whether `n` never has two rows that agree on `keys`. */
bool is_one_row_a_key(planner *p, const node *n, index_list keys);

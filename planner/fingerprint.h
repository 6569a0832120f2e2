/* fingerprint.h: numbers that stand for what a relation or a column is, wherever it is in a plan.
 *
 * Saved state is found by them, so they follow neither names, nor column numbers, nor the order of
 * filters and inner joins, nor the operators that are chosen. For the same reason no release may
 * change them: the kinds of nodes, windows and expressions can only be added to, at their ends. */
#pragma once

#include "planner/node.h"

/* Of which rows `n` has. It also gives a fingerprint to each column that `n` makes. */
uint64_t fingerprint_node(planner *p, const node *n);
/* `seed`, mixed with the columns in order. */
uint64_t fingerprint_columns(const planner *p, uint64_t seed, index_list ids);
/* Of an input, its timing and the columns that are read of it. */
uint64_t fingerprint_input(const plan_input *in);

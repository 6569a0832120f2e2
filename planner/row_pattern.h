/* row_pattern.h: `match_recognize` in the logical plan.
 *
 * Its node's `outputs` are the classifier and the match's number, and its `calls` are those of the
 * measures. In any call, `from` is the variable, and `to` says whether it is final. */
#pragma once

#include "parser/ast_match.h"
#include "planner/node.h"
#include "relops/match/match.h"

typedef struct {
    const char *name;
    int test;              /* A column, or -1. */
    const expr *condition; /* What reads the recalled calls; may be NULL. */
} pattern_variable;

struct row_pattern {
    match_pattern pattern;
    span at;
    pattern_variable *variables;
    int variable_count;
    call_list recalled;
    definition_list arguments; /* Of the calls: no node makes these columns. */
};

/* ANY_VARIABLE if there is none of that name, or the name is NULL. */
int pattern_find_variable(const row_pattern *r, const char *name);
/* Fills in the positions, and the variables' names. */
void pattern_unroll(planner *p, const ast_pattern *text, row_pattern *out);

/* match.h: `match_recognize` over an append-only stream.
 *
 * A *classified* row is an input row, then its variable's name and its match's number. The output
 * is every classified row of a match, or only its last, followed by one column for each measure.
 * A match has the time at which it became certain. */
#pragma once

#include "brooklet/operator.h"
#include "core/rows/rows.h"
#include "relops/aggregates.h"
#include "relops/expr.h"

/* A pattern is unrolled so that each use of a variable is a *position*, which takes one row.
 * Position 0 stands for both ends: a match starts with its choices, and ends by choosing it. */
typedef struct {
    int variable;
    int count;
    const uint16_t *choices; /* What may come next, in the order that backtracking would try. */
    int lowest, highest;     /* Of the positions that have this one among their choices. */
} match_position;

enum { ANY_VARIABLE = -1 };

/* An aggregate of the rows that one variable has taken. Its expressions read classified rows. */
typedef struct {
    const aggregate *function;
    const expr **args;
    int arg_count;
    const expr *filter; /* May be NULL. */
    int variable;
    bool distinct;
    bool final; /* Of the whole match, and not only as far as the row. */
} match_call;

typedef struct {
    const match_call *items;
    int count;
} match_calls;

typedef struct {
    text_ref name;
    int test; /* A boolean column that its rows must pass, or -1. */
    /* What else must hold, or NULL. It reads a classified row followed by the `recalled`. */
    const expr *condition;
} match_variable;

typedef enum { SKIP_PAST_LAST, SKIP_TO_NEXT, SKIP_TO_FIRST, SKIP_TO_LAST } match_skip;

typedef struct {
    const match_position *positions;
    int position_count;
    match_skip skip;
    int skip_variable;
    span skip_at;
    int64_t within; /* 0 for no limit. */
    bool all_rows;
} match_pattern;

typedef struct {
    match_pattern pattern;
    column_list partition;
    const match_variable *variables;
    match_calls recalled, measures;
    bool numbered; /* The matches' numbers are read, so a key that has had one is never idle. */
} match_params;

extern const operator_class match_class;

/* `first` and `last` as patterns have them: NULL is a value, and the parameter is how many rows
 * to step inward. Their states borrow text, so they must not outlive their rows. */
extern const aggregate_function match_first, match_last;

/* rank.h: row_number, rank and dense_rank over a relation, and `order by ... limit`.
 *
 * Rows that tie on `order` are numbered by arrival. The output has the input's columns, then an
 * integer for each function. */
#pragma once

#include "brooklet/operator.h"
#include "core/rows/rows.h"

typedef enum { RANK_ROW_NUMBER, RANK_RANK, RANK_DENSE_RANK } rank_function;

typedef struct {
    column_list partition;
    const sort_key *order;
    int order_count;
    const rank_function *functions;
    int function_count;
    /* Only rows whose `bounded` rank is above `after` and at most `through` are output. That
     * function need not be among `functions`. */
    rank_function bounded;
    int64_t after, through; /* 0 and INT64_MAX for all. */
    bool append_only;       /* Then a row that falls past `through` can be forgotten. */
    /* The input is append-only, and only the value at its end is wanted. It is emitted once, in
     * order, at the instant after the last one that was closed. */
    bool at_end;
} rank_params;

/* Takes any parameters. */
extern const operator_class rank_class;
/* The cheapest class that takes these. */
const operator_class *rank_class_for(const rank_params *params);

/* rank.h: row_number, rank and dense_rank over a relation, and `order by ... limit`.
 *
 * Rows that tie on `order` are numbered by arrival. The output has the input's columns, then an
 * integer for each function. */
#pragma once

#include "brooklet/operator.h"
#include "core/rows/rows.h"

typedef enum { RANK_ROW_NUMBER, RANK_RANK, RANK_DENSE_RANK } rank_function;
enum { RANK_FUNCTIONS = 3 };

/* Steps `ranks`, which are indexed by rank_function, on to the next row. */
static inline void ranks_advance(int64_t *ranks, bool is_peer) {
    ranks[RANK_ROW_NUMBER]++;
    ranks[RANK_RANK] = is_peer ? ranks[RANK_RANK] : ranks[RANK_ROW_NUMBER];
    ranks[RANK_DENSE_RANK] += !is_peer;
}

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
    bool snapshots; /* The input is snapshots (relops/stream/streams.h), as is the output. */
} rank_params;

static inline bool rank_is_dense(const rank_params *params) {
    for (int i = 0; i < params->function_count; i++)
        if (params->functions[i] == RANK_DENSE_RANK)
            return true;
    return params->bounded == RANK_DENSE_RANK;
}

/* Takes any changes, and gives the changes that they make at each instant. */
extern const operator_class rank_class;
/* These take snapshots, and give each in order. Or they take append-only input of which only the
 * end is wanted, and give ranges of it, with no columns, for a Gather to turn into rows: in order,
 * at the instant after the last one that was closed. The two differ only in the saved states that
 * they inherit: top_class takes over those of a Rank. */
extern const operator_class sort_class, top_class;
/* It has no parameters, and must be the only reader of those ranges. */
extern const operator_class gather_class;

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

/* Takes any changes, and gives the changes that they make at each instant. */
extern const operator_class rank_class;
/* These take snapshots, and give each in order. Or they take append-only input of which only the
 * end is wanted, and give that in order, at the instant after the last one that was closed. They
 * differ only in the saved states that they inherit: top_class takes over those of a Rank. */
extern const operator_class sort_class, top_class;

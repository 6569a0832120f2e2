/* ranking.h: the order that rows are ranked in, and one partition's rows kept in that order.
 *
 * A row carries its prefix (radix.h), so most comparisons read nothing else.
 * Positions count from 0 and ranks from 1. Every call on a `ranking` is O(log n). */
#pragma once

#include "brooklet/writer.h"
#include "core/rows/row_pool.h"
#include "core/rows/tree.h"
#include "relops/rank/radix.h"
#include "relops/rank/rank.h"

typedef struct {
    const rank_params *params;
    const row_pool *rows;
    row_layout output;
    uint64_t *tail;  /* Room for the words of an output row that follow the input's. */
    bool one_number; /* The only key is a number, so its prefix is all of it. */
    bool ties;       /* rank or dense_rank is output. */
    bool dense;      /* dense_rank is output or bounded. */
} rank_order;

/* For an operator's `open`, once `rows` is set up. */
status rank_order_init(rank_order *o, step *s, const row_pool *rows);
/* Writes a row of the pool, followed by those of `ranks` that are output. */
status rank_write(const rank_order *o, writer *w, uint32_t row, const int64_t *ranks, int64_t time,
                  int weight);

/* Negative, zero or positive: `row` against the pool's row `other`. */
ALWAYS_INLINE int rank_compare(const rank_order *o, uint64_t prefix, const uint64_t *row,
                               uint64_t other_prefix, uint32_t other) {
    if (LIKELY(prefix != other_prefix))
        return prefix < other_prefix ? -1 : 1;
    if (prefix_is_exact(o->one_number, prefix))
        return 0;
    return row_compare(&o->rows->layout, o->params->order, o->params->order_count, row,
                       row_pool_row(o->rows, other));
}

/* One occurrence of a row. Only rank_entry_size bytes of it exist. */
typedef struct rank_entry {
    tree_node node;
    uint64_t prefix;
    int64_t arrival;
    uint32_t row; /* In the pool. */
    /* These are the operator's. */
    bool emitted, marked, gone;
    struct rank_entry *next_equal, *next_marked;
    int64_t ranks[RANK_FUNCTIONS]; /* As emitted. */
    tree_node leader;              /* Linked in the first of each run of peers. */
} rank_entry;

size_t rank_entry_size(const rank_order *o);

/* All zeros is empty. */
typedef struct {
    tree entries; /* By order, then by arrival. */
    tree leaders; /* Kept only for dense_rank. */
} ranking;

/* By order alone, so that peers are equal; and by order, then arrival. */
int entry_compare_keys(const rank_order *o, const rank_entry *a, const rank_entry *b);
int entry_compare(const rank_order *o, const rank_entry *a, const rank_entry *b);

void ranking_add(ranking *r, const rank_order *o, rank_entry *e);
void ranking_remove(ranking *r, const rank_order *o, rank_entry *e);

typedef enum { BEFORE_PEERS, BEFORE_ENTRY, AFTER_ENTRY, AFTER_PEERS } entry_side;

/* The position at that side of `e`, which need not be in the ranking. */
int64_t ranking_position(const ranking *r, const rank_order *o, const rank_entry *e,
                         entry_side side);
/* How many entries have a `bounded` rank of at most `rank`. */
int64_t ranking_count_through(const ranking *r, const rank_order *o, int64_t rank);
/* Whether an entry added after all the others, and no peer of theirs, would be past the bound. */
bool ranking_is_full(const ranking *r, const rank_order *o);
/* The ranks of `e`, which is at `position`. Those that are not output may be wrong. */
void ranking_ranks(const ranking *r, const rank_order *o, const rank_entry *e, int64_t position,
                   int64_t *ranks);

static inline rank_entry *ranking_at(const ranking *r, int64_t position) {
    return (rank_entry *)tree_at(&r->entries, position);
}

static inline rank_entry *entry_next(const rank_entry *e) {
    return (rank_entry *)tree_next(&e->node);
}

static inline rank_entry *entry_previous(const rank_entry *e) {
    return (rank_entry *)tree_previous(&e->node);
}

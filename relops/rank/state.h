/* state.h: what the rank operator keeps, shared by the files that make it up.
 *
 * The *band* of a partition is the run of its rows that is within the bounds. Invariant: the
 * entries that are `emitted` are the band as it was when the last instant closed. A emitted entry
 * is `marked` once it is deleted, or a new entry is put directly after it. Only there and at the
 * band's edges can the output start to differ, so closing an instant looks nowhere else. Revising
 * the output after each change instead would take quadratic time in a large instant. */
#pragma once

#include "core/rows/keytable.h"
#include "core/rows/ring.h"
#include "relops/rank/ranking.h"

typedef struct {
    ranking ranking;
    rank_entry *first, *last; /* Of those emitted; they may be gone. */
    rank_entry *marked;       /* A list. */
    /* If set, a change after this entry cannot reach the band. It is `last`, or under
     * append_only, the last entry of all. */
    rank_entry *cutoff;
    bool touched;
} rank_partition;

/* The entries of one distinct row. */
typedef struct {
    rank_entry *oldest, *newest; /* Those not gone; not kept under append_only. */
    size_t uses;
} equal_rows;

typedef struct {
    rank_order order;
    keytable partitions; /* Of rank_partition. */
    keytable rows;       /* Of equal_rows. */
    arena entries;
    rank_entry *spare; /* Linked by next_equal. */
    int64_t arrivals;
    int64_t time; /* Of the open instant. */
    ring touched; /* Its partitions, in the order of their first change. */
    /* Empty between calls, and kept for their room. */
    ring marks, retractions, emptied;
} rank_state;

static inline rank_partition *rank_partition_at(const rank_state *st, uint32_t id) {
    return keytable_payload(&st->partitions, id);
}

/* A new entry for `row`, in no partition. */
status rank_entry_new(rank_state *st, const uint64_t *row, uint64_t prefix, rank_entry **out);
void rank_entry_free(rank_state *st, rank_entry *e);
/* Puts a new entry in the partition's ranking. */
void rank_entry_link(rank_state *st, rank_partition *p, rank_entry *e);
status rank_touch(rank_state *st, uint32_t partition);

static inline void rank_mark(rank_partition *p, rank_entry *e) {
    if (e->marked)
        return;
    e->marked = true;
    e->next_marked = p->marked;
    p->marked = e;
}

/* Writes the changes of the open instant, and lists in `emptied` the partitions that it left
 * without rows. */
status rank_settle(rank_state *st, writer *w);
void rank_persist(step *s, void *variable, archive *a);

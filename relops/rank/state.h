/* state.h: what the rank operator keeps, shared by the files that make it up.
 *
 * The *band* of a partition is the run of its rows that is within the bounds. Invariant: the
 * entries that are `emitted` are the band as it was when the last instant closed. A emitted entry
 * is `marked` once it is deleted, or a new entry is put directly after it. Only there and at the
 * band's edges can the output start to differ, so closing an instant looks nowhere else. Revising
 * the output after each change instead would take quadratic time in a large instant.
 *
 * Under a bound, a ranking that is full takes no new rows: they wait in the reserve. When an
 * instant closes, all that is still there has a greater prefix than the band's last entry. */
#pragma once

#include "core/rows/keytable.h"
#include "core/rows/ring.h"
#include "relops/rank/ranking.h"

typedef struct {
    ranking ranking;
    ring reserve;
    rank_entry *first, *last; /* Of those emitted; they may be gone. */
    rank_entry *marked;       /* A list. */
    /* If set, a change after this entry cannot reach the band. It is `last`, or under
     * append_only, the last entry of all. */
    rank_entry *cutoff;
    bool touched;
} rank_partition;

/* The copies of one distinct row. They are all in the reserve, or all in the ranking. */
typedef struct {
    rank_entry *oldest, *newest; /* Those not gone; not kept under append_only. */
    int64_t unlisted;            /* In the reserve, the oldest may be no more than its arrival. */
    uint32_t uses;
    bool has_unlisted, reserved;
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
    ring marks, retractions;
} rank_state;

static inline rank_partition *rank_partition_at(const rank_state *st, uint32_t id) {
    return keytable_payload(&st->partitions, id);
}

static inline equal_rows *equal_rows_at(const rank_state *st, uint32_t row) {
    return keytable_payload(&st->rows, row);
}

/* A new entry in no partition, `listed` as the newest of its row if so asked. NULL on failure. */
rank_entry *rank_entry_new(rank_state *st, uint32_t row, uint64_t prefix, int64_t arrival,
                           bool listed);
void rank_entry_free(rank_state *st, rank_entry *e);
/* Puts an entry in the partition's ranking, and marks the place. */
void rank_entry_place(rank_state *st, rank_partition *p, rank_entry *e);
status rank_touch(rank_state *st, uint32_t partition);

static inline void rank_mark(rank_partition *p, rank_entry *e) {
    if (e->marked)
        return;
    e->marked = true;
    e->next_marked = p->marked;
    p->marked = e;
}

/* Adds a copy of a row that has none in the ranking. */
status reserve_add(rank_state *st, rank_partition *p, uint32_t row, uint64_t prefix,
                   int64_t arrival);
/* Moves to the ranking whatever could be within the bound. */
status reserve_draw(rank_state *st, rank_partition *p);
/* Drops the slots of rows that have just been removed. */
void reserve_sweep(const rank_state *st, rank_partition *p);
void reserve_save(rank_state *st, const rank_partition *p, archive *a);

/* Writes the changes of the open instant. */
status rank_settle(rank_state *st, writer *w);
/* Removes the rows that have no copies, and the partitions that have no rows. */
void rank_sweep(rank_state *st);
void rank_persist(step *s, void *variable, archive *a);

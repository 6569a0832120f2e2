/* merge.h: which member is read next, and its chunks as those of the whole input.
 *
 * Members wait in a queue by how far they have come: at first, by the time of their first row. So
 * one is opened only when the others have reached it. Where time does not matter, all have come
 * equally far, and are read one after another. */
#pragma once

#include "io/files/members.h"

typedef struct {
    merge_point at; /* It may be behind what the Sequences have told since. */
    member *member;
} merge_turn;

/* Start from zeros, with `all` set; free `queue`. */
typedef struct {
    member_list *all;
    merge_turn *queue; /* The next is last. */
    size_t count, capacity;
    int64_t next_rank;
    int overlapping; /* How many in the queue have been begun. */
    member *in_hand; /* One that is out of the queue until its stint ends. */
    bool may_hold;   /* The Sequences may be waiting for a lane. */
} member_merge;

/* Queues the members that are due, and drops those that are gone. */
status merge_refill(member_merge *g, failure *err);
/* Leaves `*item` alone if no member is due, or if chunks must first be worked off. */
status merge_cut(member_merge *g, batch **item, failure *err);
/* Whether the next chunk is the last that the members have. */
bool merge_at_end(const member_merge *g);

static inline bool merge_is_empty(const member_merge *g) {
    return !g->count && !g->in_hand;
}

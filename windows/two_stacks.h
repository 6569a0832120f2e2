/* two_stacks.h: the aggregate of a queue of partial aggregates, with no need for an inverse.
 *
 * Invariant: each of the first `front` items holds itself combined with the rest of the front. The
 * others are as they came; once there are more than a few, `back` holds them all combined. So the
 * whole is a few states combined, and each operation takes amortised O(1) combines. */
#pragma once

#include "core/rows/key_queue.h"
#include "windows/aggregate_set.h"

/* All zeros is empty. It takes two_stacks_size bytes. */
typedef struct {
    size_t front;
    char *back;
    key_queue items;
} two_stacks;

/* What the queues of one operator share. */
typedef struct {
    const aggregate_set *set;
    key_queues queues;
} stacks_store;

void stacks_store_init(stacks_store *all, const aggregate_set *set, memory *mem);

static inline size_t two_stacks_size(size_t states_size) {
    return offsetof(two_stacks, items) + key_queue_size_for(states_size / sizeof(uint64_t));
}

/* Moves `states` to the end of the queue, and leaves them empty. */
status two_stacks_push(stacks_store *all, two_stacks *q, char *states);
status two_stacks_pop(stacks_store *all, two_stacks *q);
/* Combines the whole queue into the empty `states`. */
status two_stacks_total(const stacks_store *all, two_stacks *q, char *states);
void two_stacks_clear(stacks_store *all, two_stacks *q);
void two_stacks_persist(stacks_store *all, two_stacks *q, archive *a);

/* two_stacks.h: the aggregate of a queue of partial aggregates, with no need for an inverse.
 *
 * Invariant: each of the first `front` items holds itself combined with the rest of the front. The
 * others are as they came; once there are two of them, `back` holds them all combined. So the
 * whole is two states combined, and each operation takes amortised O(1) combines. */
#pragma once

#include "core/rows/ring.h"
#include "windows/aggregate_set.h"

/* All zeros is empty. */
typedef struct {
    ring items;
    size_t front;
    char *back;
} two_stacks;

/* Moves `states` to the end of the queue, and leaves them empty. */
status two_stacks_push(two_stacks *q, const aggregate_set *set, char *states, memory *mem);
status two_stacks_pop(two_stacks *q, const aggregate_set *set, memory *mem);
/* Combines the whole queue into the empty `states`. */
status two_stacks_total(const two_stacks *q, const aggregate_set *set, char *states, memory *mem);
void two_stacks_free(two_stacks *q, const aggregate_set *set);
void two_stacks_persist(two_stacks *q, const aggregate_set *set, memory *mem, archive *a);

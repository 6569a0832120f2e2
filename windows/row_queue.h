/* row_queue.h: a ring of packed rows that own their text, each followed by a time. */
#pragma once

#include "core/rows/ring.h"
#include "core/rows/rows.h"

ALWAYS_INLINE size_t row_queue_stride(const row_layout *l) {
    return (size_t)l->words + 1;
}

ALWAYS_INLINE uint64_t *row_queue_row(const ring *q, const row_layout *l, size_t index) {
    return ring_at(q, row_queue_stride(l), index);
}

/* TIME_NEVER past the end. */
ALWAYS_INLINE int64_t row_queue_time(const ring *q, const row_layout *l, size_t index) {
    return index < q->count ? (int64_t)row_queue_row(q, l, index)[l->words] : TIME_NEVER;
}

ALWAYS_INLINE status row_queue_push(ring *q, const row_layout *l, const uint64_t *row, int64_t time,
                                    memory *mem) {
    uint64_t *room = ring_push(q, row_queue_stride(l), mem);
    if (!room)
        return ERR_MEMORY;
    words_copy(room, row, l->words);
    room[l->words] = (uint64_t)time;
    return row_own(l, room, mem);
}

/* Adds rows [first, end) of `b`, each with its time plus `later`. */
status row_queue_push_all(ring *q, const row_layout *l, const batch *b, uint32_t first,
                          uint32_t end, int64_t later, memory *mem);
/* Drops the first `count` rows. */
void row_queue_drop(ring *q, const row_layout *l, uint32_t count);

void row_queue_free(ring *q, const row_layout *l);
/* Saves the row at `index`, or loads a row and adds it. NULL after any error. */
uint64_t *row_queue_persist_row(ring *q, const row_layout *l, size_t index, memory *mem,
                                archive *a);
/* Saves the queue, or loads it into an empty one. */
void row_queue_persist(ring *q, const row_layout *l, memory *mem, archive *a);

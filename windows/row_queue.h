/* row_queue.h: a ring of packed rows that own their text, each followed by a time. */
#pragma once

#include "brooklet/writer.h"
#include "core/rows/ring.h"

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

ALWAYS_INLINE void row_queue_drop(ring *q, const row_layout *l) {
    row_disown(l, row_queue_row(q, l, 0));
    ring_pop(q);
}

/* The first row leaves the window at `time`. */
ALWAYS_INLINE status row_queue_retract(ring *q, writer *w, int64_t time) {
    TRY(writer_put(w, row_queue_row(q, w->layout, 0), time, -1));
    row_queue_drop(q, w->layout);
    return OK;
}

/* Retracts the leading rows whose time is at most `through`, each at that time. */
ALWAYS_INLINE status row_queue_expire(ring *q, writer *w, int64_t through) {
    for (int64_t time; (time = row_queue_time(q, w->layout, 0)) <= through;)
        TRY(row_queue_retract(q, w, time));
    return OK;
}

void row_queue_free(ring *q, const row_layout *l);
/* Saves the queue, or loads it into an empty one. */
void row_queue_persist(ring *q, const row_layout *l, memory *mem, archive *a);

/* row_queue.h: a ring of packed rows that own their text, each followed by a time. */
#pragma once

#include "core/rows/ring.h"
#include "core/rows/rows.h"

/* All zeros may be freed without having been opened. */
typedef struct {
    row_layout layout;
    size_t stride;
    ring rows;
    slabs texts;
} row_queue;

void row_queue_init(row_queue *q, const row_layout *layout, memory *mem);
status row_queue_open(row_queue *q, schema types, memory *mem, arena *lasting);
void row_queue_free(row_queue *q);

ALWAYS_INLINE uint64_t *row_queue_row(const row_queue *q, size_t index) {
    return ring_at(&q->rows, q->stride, index);
}

/* TIME_NEVER past the end. */
ALWAYS_INLINE int64_t row_queue_time(const row_queue *q, size_t index) {
    return index < q->rows.count ? (int64_t)row_queue_row(q, index)[q->layout.words] : TIME_NEVER;
}

status row_queue_push(row_queue *q, const uint64_t *row, int64_t time);
/* Adds rows [first, end) of `b`, each with its time plus `later`. */
status row_queue_push_all(row_queue *q, const batch *b, uint32_t first, uint32_t end,
                          int64_t later);
/* Drops the first `count` rows. */
void row_queue_drop(row_queue *q, uint32_t count);

/* Saves the row at `index`, or loads a row and adds it. False after any error. */
bool row_queue_persist_row(row_queue *q, size_t index, archive *a);
/* Saves the queue, or loads it into an empty one. */
void row_queue_persist(row_queue *q, archive *a);

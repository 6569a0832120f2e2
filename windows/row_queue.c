#include "windows/row_queue.h"

/* Rows are packed where they will stay, in the one or two stretches that the ring has free. */
status row_queue_push_all(ring *q, const row_layout *l, const batch *b, uint32_t first,
                          uint32_t end, int64_t later, memory *mem) {
    const size_t stride = row_queue_stride(l);
    while (q->capacity - q->count < end - first)
        TRY(ring_grow(q, stride, mem));
    status owned = OK;
    for (uint32_t done = first, count; done < end; done += count) {
        uint64_t *rows = ring_at(q, stride, q->count);
        count = MIN(end - done, q->capacity - (uint32_t)((size_t)(rows - q->items) / stride));
        bool has_long_text = rows_pack_into(l, b->columns, NULL, done, count, rows, stride);
        const int64_t *time = b->time + done;
        for (uint64_t *at = rows + l->words; time < b->time + done + count; at += stride)
            *at = (uint64_t)time_after(*time++, later);
        for (uint32_t i = 0; has_long_text && i < count; i++)
            owned = row_own(l, rows + i * stride, mem) == OK ? owned : ERR_MEMORY;
        q->count += count;
    }
    return owned;
}

void row_queue_drop(ring *q, const row_layout *l, uint32_t count) {
    for (uint32_t i = 0; l->text_count && i < count; i++)
        row_disown(l, row_queue_row(q, l, i));
    ring_drop(q, count);
}

void row_queue_free(ring *q, const row_layout *l) {
    row_queue_drop(q, l, q->count);
    ring_free(q);
}

uint64_t *row_queue_persist_row(ring *q, const row_layout *l, size_t index, memory *mem,
                                archive *a) {
    uint64_t *row =
        a->loading ? ring_push(q, row_queue_stride(l), mem) : row_queue_row(q, l, index);
    if (!row) {
        archive_check(a, ERR_MEMORY);
        return NULL;
    }
    row_persist(l, row, a);
    archive_i64(a, (int64_t *)&row[l->words]);
    if (a->loading)
        archive_check(a, row_own(l, row, mem));
    return a->status == OK ? row : NULL;
}

void row_queue_persist(ring *q, const row_layout *l, memory *mem, archive *a) {
    size_t count = q->count;
    archive_count(a, &count);
    for (size_t i = 0; i < count && a->status == OK; i++)
        row_queue_persist_row(q, l, i, mem, a);
}

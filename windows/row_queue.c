#include "windows/row_queue.h"

void row_queue_init(row_queue *q, const row_layout *layout, memory *mem) {
    *q = (row_queue){*layout, (size_t)layout->words + 1, .texts.arena.mem = mem};
}

status row_queue_open(row_queue *q, schema types, memory *mem, arena *lasting) {
    row_layout layout;
    TRY(layout_make(&layout, types, lasting));
    row_queue_init(q, &layout, mem);
    return OK;
}

void row_queue_free(row_queue *q) {
    row_queue_drop(q, q->texts.large ? q->rows.count : 0);
    ring_free(&q->rows);
    slabs_free(&q->texts);
}

status row_queue_push(row_queue *q, const uint64_t *row, int64_t time) {
    uint64_t *room = ring_push(&q->rows, q->stride, q->texts.arena.mem);
    if (!room)
        return ERR_MEMORY;
    words_copy(room, row, q->layout.words);
    room[q->layout.words] = (uint64_t)time;
    return row_own(&q->layout, room, &q->texts);
}

/* Rows are packed where they will stay, in the one or two stretches that the ring has free. */
status row_queue_push_all(row_queue *q, const batch *b, uint32_t first, uint32_t end,
                          int64_t later) {
    const row_layout *l = &q->layout;
    const size_t stride = q->stride;
    ring *r = &q->rows;
    while (r->capacity - r->count < end - first)
        TRY(ring_grow(r, stride, q->texts.arena.mem));
    status owned = OK;
    for (uint32_t done = first, count; done < end; done += count) {
        uint64_t *rows = row_queue_row(q, r->count);
        count = MIN(end - done, r->capacity - (uint32_t)((size_t)(rows - r->items) / stride));
        bool has_long_text = rows_pack_into(l, b->columns, NULL, done, count, rows, stride);
        const int64_t *time = b->time + done, *last = time + count;
        for (uint64_t *at = rows + l->words; time < last; at += stride)
            *at = (uint64_t)time_after(*time++, later);
        for (uint32_t i = 0; has_long_text && i < count; i++)
            owned = row_own(l, rows + i * stride, &q->texts) == OK ? owned : ERR_MEMORY;
        r->count += count;
    }
    return owned;
}

void row_queue_drop(row_queue *q, uint32_t count) {
    for (uint32_t i = 0; slabs_are_used(&q->texts) && i < count; i++)
        row_disown(&q->layout, row_queue_row(q, i), &q->texts);
    ring_drop(&q->rows, count);
}

bool row_queue_persist_row(row_queue *q, size_t index, archive *a) {
    uint64_t *row =
        a->loading ? ring_push(&q->rows, q->stride, q->texts.arena.mem) : row_queue_row(q, index);
    if (!row)
        return archive_check(a, ERR_MEMORY);
    row_persist(&q->layout, row, a);
    archive_i64(a, (int64_t *)&row[q->layout.words]);
    return archive_check(a, a->loading ? row_own(&q->layout, row, &q->texts) : OK);
}

void row_queue_persist(row_queue *q, archive *a) {
    size_t count = q->rows.count;
    archive_count(a, &count);
    for (size_t i = 0; i < count && a->status == OK; i++)
        row_queue_persist_row(q, i, a);
}

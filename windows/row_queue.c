#include "windows/row_queue.h"

void row_queue_free(ring *q, const row_layout *l) {
    while (l->text_count && q->count)
        row_queue_drop(q, l);
    ring_free(q);
}

void row_queue_persist(ring *q, const row_layout *l, memory *mem, archive *a) {
    size_t count = q->count;
    archive_count(a, &count);
    for (size_t i = 0; i < count && a->status == OK; i++) {
        uint64_t *row =
            a->loading ? ring_push(q, row_queue_stride(l), mem) : row_queue_row(q, l, i);
        if (!row) {
            archive_check(a, ERR_MEMORY);
            return;
        }
        row_persist(l, row, a);
        archive_i64(a, (int64_t *)&row[l->words]);
        if (a->loading)
            archive_check(a, row_own(l, row, mem));
    }
}

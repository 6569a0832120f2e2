#include "core/rows/ring.h"

status ring_grow(ring *r, size_t words, memory *mem) {
    size_t capacity = (size_t)r->capacity + r->capacity / 2 + 2;
    uint64_t *items =
        capacity > INT32_MAX ? NULL : mem_resize(mem, r->items, capacity * words * sizeof *items);
    if (!items)
        return ERR_MEMORY;
    if ((size_t)r->first + r->count > r->capacity) {
        /* The ring wraps: its front part moves to the new end. */
        size_t front = r->capacity - r->first;
        memmove(items + (capacity - front) * words, items + r->first * words,
                front * words * sizeof *items);
        r->first = (uint32_t)(capacity - front);
    }
    r->items = items;
    r->capacity = (uint32_t)capacity;
    return OK;
}

void ring_persist_words(ring *r, memory *mem, archive *a) {
    size_t count = r->count;
    archive_count(a, &count);
    for (size_t i = 0; i < count && a->status == OK; i++) {
        int64_t *word = a->loading ? ring_push(r, 1, mem) : ring_at(r, 1, i);
        if (word)
            archive_i64(a, word);
        else
            archive_check(a, ERR_MEMORY);
    }
}

status batch_queue_push(ring *r, batch *b, memory *mem) {
    batch **room = ring_push(r, 1, mem);
    if (room)
        *room = b;
    else
        batch_release(b);
    return room ? OK : ERR_MEMORY;
}

void batch_queue_free(ring *r) {
    while (r->count)
        batch_release(batch_queue_take(r));
    ring_free(r);
}

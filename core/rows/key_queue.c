#include "core/rows/key_queue.h"

void key_queues_init(key_queues *all, const row_layout *layout, int extra, memory *mem) {
    *all = (key_queues){*layout, MAX(layout->words + extra, 1), .slabs.arena.mem = mem};
}

void key_queues_free(key_queues *all) {
    slabs_free(&all->slabs);
}

static size_t block_size(const key_queues *all, size_t items) {
    return items * (size_t)all->words * sizeof(uint64_t);
}

static void return_block(key_queues *all, const key_queue *q) {
    slabs_return(&all->slabs, q->items, block_size(all, (size_t)q->mask + 1));
}

/* Afterwards even a single item is in a block, so a push must follow. */
status key_queue_grow(key_queues *all, key_queue *q) {
    uint64_t *block =
        q->count <= UINT32_MAX / 2 ? slabs_take(&all->slabs, block_size(all, 2 * q->count)) : NULL;
    if (!block)
        return ERR_MEMORY;
    for (uint32_t i = 0; i < q->count; i++)
        words_copy(block + i * (size_t)all->words, key_queue_at(all, q, i), all->words);
    if (q->count > 1)
        return_block(all, q);
    *q = (key_queue){q->count, .items = block, .mask = 2 * q->count - 1};
    return OK;
}

/* The count has just come down to 1, but the item is still in its block. */
void key_queue_shrink(key_queues *all, key_queue *q) {
    key_queue old = *q;
    words_copy(key_queue_at(all, q, 0), old.items + (old.first & old.mask) * (size_t)all->words,
               all->words);
    return_block(all, &old);
}

void key_queue_remove(key_queues *all, key_queue *q, uint32_t index) {
    row_disown(&all->layout, key_queue_at(all, q, index), &all->slabs);
    for (; index; index--)
        words_copy(key_queue_at(all, q, index), key_queue_at(all, q, index - 1), all->words);
    words_clear(key_queue_at(all, q, 0), all->words);
    key_queue_pop(all, q);
}

void key_queue_clear(key_queues *all, key_queue *q) {
    for (uint32_t i = 0; all->layout.text_count && i < q->count; i++)
        row_disown(&all->layout, key_queue_at(all, q, i), &all->slabs);
    if (q->count > 1)
        return_block(all, q);
    q->count = 0;
}

uint64_t *key_queue_persist_row(key_queues *all, key_queue *q, size_t index, archive *a) {
    const row_layout *l = &all->layout;
    if (a->loading && key_queue_is_full(q) && !archive_check(a, key_queue_grow(all, q)))
        return NULL;
    uint64_t *item = key_queue_at(all, q, a->loading ? q->count++ : (uint32_t)index);
    row_persist(l, item, a);
    if (a->loading)
        archive_check(a, row_own(l, item, &all->slabs));
    return a->status == OK ? item : NULL;
}

void key_queue_persist(key_queues *all, key_queue *q, const split_layout *l, const uint64_t *key,
                       uint64_t *room, archive *a) {
    size_t count = q->count;
    archive_count(a, &count);
    words_copy(room + l->rest.words, key, l->key.words);
    for (uint32_t i = 0; i < count && a->status == OK; i++) {
        if (!a->loading)
            words_copy(room, key_queue_at(all, q, i), l->rest.words);
        row_persist(&l->by_column, room, a);
        archive_i64(a, &(int64_t){0});
        if (a->loading && a->status == OK && !key_queue_push(all, q, room))
            archive_check(a, ERR_MEMORY);
    }
}

void key_queue_persist_rows(key_queues *all, key_queue *q, archive *a) {
    size_t count = q->count;
    archive_count(a, &count);
    uint64_t *item;
    for (size_t i = 0; i < count && (item = key_queue_persist_row(all, q, i, a)); i++)
        for (int word = all->layout.words; word < all->words; word++)
            archive_i64(a, (int64_t *)&item[word]);
}

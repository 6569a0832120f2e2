/* key_queue.h: a queue of rows for each of very many keys, with no allocation for each.
 *
 * A queue lies in its key's payload, and holds a single item there. A longer one is a ring in a
 * block whose size is a power of two, cut from slabs that all the queues share. */
#pragma once

#include "core/rows/rows.h"

/* All zeros is empty. It takes key_queue_size bytes. */
typedef struct {
    uint32_t count, first;
    union {
        uint64_t only[2]; /* If `count` is 1: the item, which may run on past these words. */
        struct {          /* If it is more. */
            uint64_t *items;
            uint32_t mask;
        };
    };
} key_queue;

/* What one operator's queues share. An item is a row that owns its text, then `extra` words. */
typedef struct {
    row_layout layout;
    int words;   /* In an item. */
    slabs slabs; /* For the blocks, and the text. */
} key_queues;

/* All zeros may be freed without having been set up. Every queue must be cleared first. */
void key_queues_init(key_queues *all, const row_layout *layout, int extra, memory *mem);
void key_queues_free(key_queues *all);

static inline size_t key_queue_size_for(size_t words) {
    return sizeof(key_queue) + (MAX(words, 2) - 2) * sizeof(uint64_t);
}

static inline size_t key_queue_size(const key_queues *all) {
    return key_queue_size_for((size_t)all->words);
}

ALWAYS_INLINE uint64_t *key_queue_at(const key_queues *all, key_queue *q, uint32_t index) {
    return q->count > 1 ? q->items + ((q->first + index) & q->mask) * (size_t)all->words
                        : (uint64_t *)(q + 1) - COUNT_OF(q->only);
}

ALWAYS_INLINE bool key_queue_is_full(const key_queue *q) {
    return q->count == 1 || (q->count && q->count > q->mask);
}

/* The rare halves of the calls below. */
status key_queue_grow(key_queues *all, key_queue *q);
void key_queue_shrink(key_queues *all, key_queue *q);

/* Adds a copy of `row`, and gives its item, whose extra words are left to fill in; or NULL. */
ALWAYS_INLINE uint64_t *key_queue_push(key_queues *all, key_queue *q, const uint64_t *row) {
    if (key_queue_is_full(q) && key_queue_grow(all, q) != OK)
        return NULL;
    uint64_t *item = key_queue_at(all, q, q->count++);
    words_copy(item, row, all->layout.words);
    return row_own(&all->layout, item, &all->slabs) == OK ? item : NULL;
}

ALWAYS_INLINE void key_queue_pop(key_queues *all, key_queue *q) {
    row_disown(&all->layout, key_queue_at(all, q, 0), &all->slabs);
    q->first++;
    if (--q->count == 1)
        key_queue_shrink(all, q);
}

/* As a pop and a push. */
ALWAYS_INLINE uint64_t *key_queue_rotate(key_queues *all, key_queue *q, const uint64_t *row) {
    row_disown(&all->layout, key_queue_at(all, q, 0), &all->slabs);
    q->first++;
    uint64_t *item = key_queue_at(all, q, q->count - 1);
    words_copy(item, row, all->layout.words);
    return row_own(&all->layout, item, &all->slabs) == OK ? item : NULL;
}

/* For a queue whose oldest item is about to be read, and a new one added. */
ALWAYS_INLINE void key_queue_prefetch(const key_queues *all, key_queue *q) {
    __builtin_prefetch(key_queue_at(all, q, 0));
    __builtin_prefetch(key_queue_at(all, q, q->count));
}

/* For a short queue, with no branch on whether it has a block. */
ALWAYS_INLINE void key_queue_prefetch_rows(const key_queue *q) {
    const void *choices[] = {q, q->items};
    __builtin_prefetch(choices[q->count > 1]);
}

/* Costs in proportion to `index`. */
void key_queue_remove(key_queues *all, key_queue *q, uint32_t index);
void key_queue_clear(key_queues *all, key_queue *q);
/* Saves the rows of `l`, each whole and followed by a 0, so that it takes at least a byte; or loads
 * them. `room` is for one such row. */
void key_queue_persist(key_queues *all, key_queue *q, const split_layout *l, const uint64_t *key,
                       uint64_t *room, archive *a);
/* Saves the row at `index`, or loads a row and adds it. Gives its item, or NULL after any error. */
uint64_t *key_queue_persist_row(key_queues *all, key_queue *q, size_t index, archive *a);
/* Saves every item, with its extra words, or loads them into an empty queue. */
void key_queue_persist_rows(key_queues *all, key_queue *q, archive *a);

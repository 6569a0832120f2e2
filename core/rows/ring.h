/* ring.h: a queue of items of a fixed number of words. All zeros is the empty ring.
 *
 * The width is an argument, not a field, because there may be a ring for every key. */
#pragma once

#include "core/archive.h"

typedef struct {
    uint64_t *items;
    uint32_t first, count, capacity;
} ring;

/* Grows the room by half. */
status ring_grow(ring *r, size_t words, memory *mem);

ALWAYS_INLINE void *ring_at(const ring *r, size_t words, size_t index) {
    size_t at = r->first + index;
    return r->items + (at < r->capacity ? at : at - r->capacity) * words;
}

/* Room for one more item at the back, or NULL. */
ALWAYS_INLINE void *ring_push(ring *r, size_t words, memory *mem) {
    if (UNLIKELY(r->count == r->capacity) && ring_grow(r, words, mem) != OK)
        return NULL;
    return ring_at(r, words, r->count++);
}

/* Drops items from the front, which stay readable until the next push. */
ALWAYS_INLINE void ring_drop(ring *r, uint32_t count) {
    r->first += r->first + count < r->capacity ? count : count - r->capacity;
    r->count -= count;
}

ALWAYS_INLINE void ring_pop(ring *r) {
    ring_drop(r, 1);
}

static inline void ring_free(ring *r) {
    mem_free(r->items);
    *r = (ring){0};
}

/* For rings of plain words or pointers. */
static inline status ring_push_word(ring *r, uint64_t word, memory *mem) {
    uint64_t *room = ring_push(r, 1, mem);
    if (!room)
        return ERR_MEMORY;
    *room = word;
    return OK;
}

static inline uint64_t ring_word(const ring *r, size_t index) {
    return *(const uint64_t *)ring_at(r, 1, index);
}

/* Saves a ring of plain words, or loads it into an empty one. */
void ring_persist_words(ring *r, memory *mem, archive *a);

/* For rings of batches, each a reference. A push takes the reference over even on failure. */
status batch_queue_push(ring *r, batch *b, memory *mem);
void batch_queue_free(ring *r);

static inline batch *batch_queue_at(const ring *r, size_t index) {
    return *(batch **)ring_at(r, 1, index);
}

static inline batch *batch_queue_take(ring *r) {
    batch *first = batch_queue_at(r, 0);
    ring_pop(r);
    return first;
}

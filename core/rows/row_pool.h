/* row_pool.h: packed rows that own their text, each with a payload and a small stable number.
 *
 * Numbers are reused, so they stay dense. Adding a row may move the others: hold numbers, not
 * pointers. */
#pragma once

#include "core/rows/rows.h"

#define NO_ROW UINT32_MAX

typedef struct {
    row_layout layout;
    memory *mem;
    size_t stride; /* Words in an entry: the row, then its payload. */
    char *block;
    uint64_t *entries;
    bool *live;
    uint32_t count;
    uint32_t used; /* Every number is below this. */
    uint32_t capacity;
    uint32_t next; /* Where the search for a free number goes on. */
    slabs *texts;  /* NULL if the rows have no text. */
} row_pool;

/* A pool of all zeros may be freed without having been set up. */
void row_pool_init(row_pool *p, const row_layout *layout, size_t payload_size, memory *mem);
void row_pool_free(row_pool *p);
/* Removes every row, and keeps the room. */
void row_pool_clear(row_pool *p);
status row_pool_grow(row_pool *p);

ALWAYS_INLINE uint64_t *row_pool_row(const row_pool *p, uint32_t id) {
    return p->entries + id * p->stride;
}

ALWAYS_INLINE void *row_pool_payload(const row_pool *p, uint32_t id) {
    return row_pool_row(p, id) + p->layout.words;
}

ALWAYS_INLINE void row_pool_remove(row_pool *p, uint32_t id) {
    row_disown(&p->layout, row_pool_row(p, id), p->texts);
    p->live[id] = false;
    p->count--;
}

/* Adds an entry that is left for the caller to fill. Free numbers are sought in turn, and only
 * while they are common: a list through their entries would cost a cache miss for each. */
ALWAYS_INLINE status row_pool_take(row_pool *p, uint32_t *id) {
    uint32_t taken = p->used;
    if (p->used - p->count > p->used / 16) {
        const bool *unused = memchr(p->live + p->next, false, p->used - p->next);
        taken = (uint32_t)((unused ? unused : (bool *)memchr(p->live, false, p->next)) - p->live);
        p->next = taken + 1;
    } else {
        if (UNLIKELY(p->used == p->capacity))
            TRY(row_pool_grow(p));
        p->used++;
    }
    p->live[taken] = true;
    p->count++;
    *id = taken;
    return OK;
}

/* Adds a copy of `row`, which is not in the pool. The payload is left for the caller to set. */
ALWAYS_INLINE status row_pool_add(row_pool *p, const uint64_t *row, uint32_t *id) {
    TRY(row_pool_take(p, id));
    uint64_t *entry = row_pool_row(p, *id);
    words_copy(entry, row, p->layout.words);
    if (LIKELY(row_own(&p->layout, entry, p->texts) == OK))
        return OK;
    row_pool_remove(p, *id);
    return ERR_MEMORY;
}

/* A doubly linked list of a pool's rows, each of whose payloads starts with a row_links. Both
 * hold numbers plus one, so that all zeros is empty. */
typedef struct {
    uint32_t first, last;
} row_list;

typedef struct {
    uint32_t previous, next;
} row_links;

ALWAYS_INLINE uint32_t row_list_first(const row_list *list) {
    return list->first - 1;
}

ALWAYS_INLINE uint32_t row_list_next(const row_pool *p, uint32_t id) {
    return ((const row_links *)row_pool_payload(p, id))->next - 1;
}

ALWAYS_INLINE void row_list_append(row_list *list, const row_pool *p, uint32_t id) {
    *(row_links *)row_pool_payload(p, id) = (row_links){list->last, 0};
    if (list->last)
        ((row_links *)row_pool_payload(p, list->last - 1))->next = id + 1;
    else
        list->first = id + 1;
    list->last = id + 1;
}

ALWAYS_INLINE void row_list_unlink(row_list *list, const row_pool *p, uint32_t id) {
    row_links links = *(row_links *)row_pool_payload(p, id);
    if (links.previous)
        ((row_links *)row_pool_payload(p, links.previous - 1))->next = links.next;
    else
        list->first = links.next;
    if (links.next)
        ((row_links *)row_pool_payload(p, links.next - 1))->previous = links.previous;
    else
        list->last = links.previous;
}

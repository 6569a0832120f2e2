#include "core/rows/row_pool.h"

enum { CACHE_LINE = 64 };

void row_pool_init(row_pool *p, const row_layout *layout, size_t payload_size, memory *mem) {
    size_t stride = (size_t)layout->words + (payload_size + 7) / 8;
    *p = (row_pool){.layout = *layout, .mem = mem, .stride = MAX(stride, 1), .first_free = NO_ROW};
}

void row_pool_clear(row_pool *p) {
    for (uint32_t id = 0; p->texts && p->texts->large && id < p->used; id++)
        if (p->live[id])
            row_disown(&p->layout, row_pool_row(p, id), p->texts);
    if (p->texts)
        slabs_free(p->texts);
    p->count = p->used = 0;
    p->first_free = NO_ROW;
}

void row_pool_free(row_pool *p) {
    row_pool_clear(p);
    mem_free(p->block);
    p->block = NULL;
    mem_free(p->live);
    mem_free(p->texts);
    p->texts = NULL;
    p->entries = NULL;
    p->live = NULL;
    p->capacity = 0;
}

/* Entries start on a cache line, so that as few as possible straddle two. */
static status resize_entries(row_pool *p, size_t capacity) {
    size_t size = p->stride * sizeof *p->entries;
    size_t old_skew = p->block ? (size_t)((char *)p->entries - p->block) : 0;
    char *block = mem_resize(p->mem, p->block, capacity * size + CACHE_LINE);
    if (!block)
        return ERR_MEMORY;
    size_t skew = -(uintptr_t)block % CACHE_LINE;
    if (skew != old_skew)
        memmove(block + skew, block + old_skew, p->used * size);
    p->block = block;
    p->entries = (uint64_t *)(block + skew);
    return OK;
}

/* The new room is not cleared, so its pages cost nothing until they are used. */
status row_pool_grow(row_pool *p) {
    if (p->capacity > UINT32_MAX / 4)
        return ERR_MEMORY;
    if (!p->texts && p->layout.text_count) {
        if (!(p->texts = mem_alloc(p->mem, sizeof *p->texts)))
            return ERR_MEMORY;
        *p->texts = (slabs){.arena.mem = p->mem};
    }
    uint32_t capacity = MAX(p->capacity * 2, 4);
    TRY(resize_entries(p, capacity));
    /* The keytable reads the first entry in place of one that it has not found. */
    if (!p->capacity)
        memset(p->entries, 0, p->stride * sizeof *p->entries);
    bool *live = mem_resize(p->mem, p->live, capacity * sizeof *live);
    if (!live)
        return ERR_MEMORY;
    p->live = live;
    p->capacity = capacity;
    return OK;
}

#include "core/rows/row_pool.h"

void row_pool_init(row_pool *p, const row_layout *layout, size_t payload_size, memory *mem) {
    size_t stride = (size_t)layout->words + (payload_size + 7) / 8;
    *p = (row_pool){.layout = *layout, .mem = mem, .stride = MAX(stride, 1)};
}

void row_pool_clear(row_pool *p) {
    for (uint32_t id = 0; p->texts && p->texts->large && id < p->used; id++)
        if (p->live[id])
            row_disown(&p->layout, row_pool_row(p, id), p->texts);
    if (p->texts)
        slabs_free(p->texts);
    p->count = p->used = p->next = 0;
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

status row_pool_grow(row_pool *p) {
    if (p->capacity > UINT32_MAX / 4)
        return ERR_MEMORY;
    if (!p->texts && p->layout.text_count) {
        if (!(p->texts = mem_alloc(p->mem, sizeof *p->texts)))
            return ERR_MEMORY;
        *p->texts = (slabs){.arena.mem = p->mem};
    }
    size_t size = p->stride * sizeof *p->entries;
    uint32_t capacity = (uint32_t)mem_next_capacity(p->capacity, size);
    uint64_t *entries = mem_resize_lines(p->mem, &p->block, p->used * size, capacity * size);
    if (!entries)
        return ERR_MEMORY;
    p->entries = entries;
    /* The keytable reads the first entry in place of one that it has not found. */
    if (!p->used)
        memset(entries, 0, size);
    bool *live = mem_resize(p->mem, p->live, capacity * sizeof *live);
    if (!live)
        return ERR_MEMORY;
    p->live = live;
    p->capacity = capacity;
    return OK;
}

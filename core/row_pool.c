#include "core/row_pool.h"

void row_pool_init(row_pool *p, const row_layout *layout, size_t payload_size, memory *mem) {
    size_t stride = (size_t)layout->words + (payload_size + 7) / 8;
    *p = (row_pool){.layout = *layout, .mem = mem, .stride = MAX(stride, 1), .first_free = NO_ROW};
}

void row_pool_clear(row_pool *p) {
    for (uint32_t id = 0; p->layout.text_count && id < p->used; id++)
        if (p->live[id])
            row_disown(&p->layout, row_pool_row(p, id));
    p->count = p->used = 0;
    p->first_free = NO_ROW;
}

void row_pool_free(row_pool *p) {
    row_pool_clear(p);
    mem_free(p->entries);
    mem_free(p->live);
    p->entries = NULL;
    p->live = NULL;
    p->capacity = 0;
}

/* The new room is not cleared, so its pages cost nothing until they are used. */
status row_pool_grow(row_pool *p) {
    if (p->capacity > UINT32_MAX / 4)
        return ERR_MEMORY;
    uint32_t capacity = MAX(p->capacity * 2, 4);
    uint64_t *entries = mem_resize(p->mem, p->entries, capacity * p->stride * sizeof *entries);
    if (!entries)
        return ERR_MEMORY;
    p->entries = entries;
    bool *live = mem_resize(p->mem, p->live, capacity * sizeof *live);
    if (!live)
        return ERR_MEMORY;
    p->live = live;
    p->capacity = capacity;
    return OK;
}

#include "core/slabs.h"

#include <string.h>

enum { STEP = 16, FINE_CLASSES = 16, LARGEST_BLOCK = 8 << 10, LARGEST_SLAB = 16 << 20 };

/* Rounds `*size` up to its class's: a multiple of STEP, and then one of four to a power of two. */
static size_t class_of(size_t *size) {
    if (*size <= STEP * FINE_CLASSES) {
        *size = (*size + STEP - 1) / STEP * STEP;
        return *size / STEP;
    }
    int shift = 61 - __builtin_clzll(*size - 1);
    size_t quarters = ((*size - 1) >> shift) + 1;
    *size = quarters << shift;
    return (size_t)shift * 4 + quarters - 12;
}

/* Slabs grow with their total, so that the later ones are in huge pages. */
static void *cut(slabs *s, size_t size) {
    if (size > s->left) {
        size_t room = MAX(size, MIN(s->total / 4 / STEP * STEP, LARGEST_SLAB));
        char *slab = arena_alloc(&s->arena, room);
        if (!slab)
            return NULL;
        s->slab = slab;
        s->left = room;
        s->total += room;
    }
    s->left -= size;
    return (s->slab += size) - size;
}

void *slabs_take(slabs *s, size_t size) {
    if (size > LARGEST_BLOCK) {
        void *block = mem_alloc(s->arena.mem, size);
        s->large += block != NULL;
        return block;
    }
    void **unused = &s->unused[class_of(&size)];
    void *block = *unused;
    if (!block)
        return cut(s, size);
    memcpy(unused, block, sizeof block);
    __builtin_prefetch(*unused);
    return block;
}

void slabs_return(slabs *s, void *block, size_t size) {
    if (size > LARGEST_BLOCK) {
        s->large--;
        mem_free(block);
        return;
    }
    void **unused = &s->unused[class_of(&size)];
    memcpy(block, unused, sizeof block);
    *unused = block;
}

void slabs_free(slabs *s) {
    arena_free(&s->arena);
    *s = (slabs){.arena = s->arena};
}

/* slabs.h: very many small blocks for one thread, without malloc's cost or its headers.
 *
 * Blocks are cut from slabs, and reused by size. The slabs are freed together. */
#pragma once

#include "core/arena.h"

enum { SLAB_CLASSES = 48 };

/* Start from {.arena.mem = account}. */
typedef struct {
    arena arena;
    char *slab; /* The newest. */
    size_t left, total;
    void *unused[SLAB_CLASSES];
    size_t large; /* Blocks too large for a slab. Each must be returned before slabs_free. */
} slabs;

/* Aligned to 16 bytes; NULL on failure. */
void *slabs_take(slabs *s, size_t size);
void slabs_return(slabs *s, void *block, size_t size);
/* Leaves it ready for use. */
void slabs_free(slabs *s);

static inline bool slabs_are_used(const slabs *s) {
    return s->total || s->large;
}

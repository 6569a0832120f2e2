/* memory.h: all allocation, counted against a limit.
 *
 * A `memory` is an account. The root holds the limit; a child (one for each operator) also counts
 * its own bytes. Any thread may allocate and free. An account must outlive its blocks. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "core/base.h"
#include "core/pages.h"

enum { MEMORY_CACHE_CLASSES = 40 };

typedef struct memory {
    struct memory *root; /* Itself, for a root. */
    atomic_size_t used;  /* A root's count includes its children's. */
    atomic_size_t peak;
    /* The rest is used in a root only. */
    size_t limit;
    atomic_bool over_limit; /* The last failure was the limit's, not the system's. */
    atomic_long fail_after; /* For tests: if positive, the allocation of that number fails. */
    page_policy pages;
    pthread_mutex_t lock; /* Guards the cache of freed batch-sized blocks. */
    void *cache[MEMORY_CACHE_CLASSES];
    size_t cached;
} memory;

void memory_init(memory *root, size_t limit);
void memory_init_child(memory *child, memory *parent);
void memory_destroy(memory *root);

/* Blocks are aligned to 16 bytes. These return NULL on failure; a failed resize keeps `block`. */
void *mem_alloc(memory *mem, size_t size);
void *mem_zalloc(memory *mem, size_t size);
void *mem_resize(memory *mem, void *block, size_t size);
/* Resizes `*block` to hold `size` bytes that start on a cache line, and gives those. The first
 * `kept` are as they were. */
void *mem_resize_lines(memory *mem, char **block, size_t kept, size_t size);
char *mem_strdup(memory *mem, const char *text);
void mem_free(void *block);

/* Counts bytes that are held for the account but allocated elsewhere; false if they do not fit. */
bool mem_charge(memory *mem, size_t size);
void mem_refund(memory *mem, size_t size);

/* How many items of `size` bytes an array that is full should grow to. A large block has its pages
 * from the start and is moved without a copy, so it grows by little. */
static inline size_t mem_next_capacity(size_t capacity, size_t size) {
    return capacity + (capacity * size < 2 << 20 ? MAX(capacity, 4) : capacity / 8 + 1);
}

/* Makes the array at `*items` hold at least `wanted` elements; new ones are zero. */
status mem_grow(memory *mem, void *items, size_t *capacity, size_t wanted, size_t size);
#define RESERVE(mem, items, capacity, wanted)                                                      \
    (LIKELY((size_t)(wanted) <= (capacity))                                                        \
         ? OK                                                                                      \
         : mem_grow(mem, (void *)&(items), &(capacity), wanted, sizeof *(items)))

/* mem_alloc and mem_free, in the form in which PCRE2 takes an allocator. */
void *mem_alloc_callback(size_t size, void *mem);
void mem_free_callback(void *block, void *mem);

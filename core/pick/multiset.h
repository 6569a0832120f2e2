/* multiset.h: a multiset of ranks (entry.h) in sorted arrays, of which the nth can be asked for.
 *
 * A few ranks are inline, and up to MULTISET_BLOCK are one array. More are a list of such arrays,
 * with a finger on the one last asked for. A change costs a binary search and a move within one
 * array, and asking costs O(1) near the last answer. A counted tree does the same with a cache
 * miss and a wrong branch at every level. */
#pragma once

#include "core/archive.h"

enum { MULTISET_INLINE = 2, MULTISET_BLOCK = 256 };

/* All zeros is the empty set, which owns nothing. */
typedef struct {
    uint32_t count;
    uint32_t capacity; /* Of `array`: 0 while `few` is in use, and MULTISET_IN_BLOCKS for `list`. */
    union {
        uint64_t few[MULTISET_INLINE];
        uint64_t *array;
        struct block_list *list;
    };
} multiset;

#define MULTISET_IN_BLOCKS UINT32_MAX

status multiset_add(multiset *s, uint64_t rank, memory *mem);
bool multiset_has(const multiset *s, uint64_t rank);
/* Returns whether it was there. */
bool multiset_remove(multiset *s, uint64_t rank);
/* A removal and an addition in one, which moves only the ranks between the two. Gives ERR_DATA,
 * with no failure, if `old` is not there. */
status multiset_replace(multiset *s, uint64_t old, uint64_t rank, memory *mem);
uint64_t multiset_block_at(struct block_list *list, uint32_t index);
void multiset_clear(multiset *s);
void multiset_persist(multiset *s, memory *mem, archive *a);

ALWAYS_INLINE void prefetch_ranks(const uint64_t *ranks, uint32_t count) {
    for (uint32_t i = 0; i < count; i += 8)
        __builtin_prefetch(ranks + i);
}

/* The least is at index 0. */
static inline uint64_t multiset_at(multiset *s, uint32_t index) {
    if (s->capacity == MULTISET_IN_BLOCKS)
        return multiset_block_at(s->list, index);
    return s->capacity ? s->array[index] : s->few[index];
}

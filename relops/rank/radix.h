/* radix.h: sorts the numbers of rows by some of their columns. The sort is stable. */
#pragma once

#include "core/type/value.h"

/* How a row stands to the one before it. */
typedef uint8_t sort_mark;
enum { SORT_GREATER, SORT_TIED, SORT_UNSORTED };

typedef struct {
    const vector *columns;
    const sort_key *keys;
    int key_count;
    uint32_t unsorted; /* A run of up to so many rows is left unsorted, though in its place. */
    uint64_t *codes, *spare; /* Working room. */
} sorter;

/* Makes room in `a` for runs of up to `most` rows. */
status sorter_reserve(sorter *s, uint32_t most, arena *a);
/* Sorts each *run*, which is a row and those after it that are marked unsorted, and marks them. */
void sorter_sort(const sorter *s, uint32_t *rows, sort_mark *marks, uint32_t count);

/* The *prefix* of each of `count` values of a key's column: a word that is less only for a value
 * that sorts earlier. */
void sort_prefixes(const vector *v, const sort_key *key, uint32_t count, uint64_t *prefixes);

/* Whether rows that share `prefix` tie on a key of this type. The extremes are also NULL's. */
static inline bool prefix_is_exact(bool is_number, uint64_t prefix) {
    return is_number && prefix && prefix != UINT64_MAX;
}

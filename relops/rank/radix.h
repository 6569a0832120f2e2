/* radix.h: sorts the numbers of rows by some of their columns. The sort is stable. */
#pragma once

#include "core/type/value.h"

typedef struct {
    const vector *columns;
    const sort_key *keys;
    int key_count;
    uint64_t *codes, *spare; /* Working room. */
} sorter;

/* Makes room in `a` to sort up to `most` rows at a time. */
status sorter_reserve(sorter *s, uint32_t most, arena *a);
/* Sorts `rows`, and sets tied[i] to whether rows[i] then has the same keys as the row before. */
void sorter_sort(const sorter *s, uint32_t *rows, bool *tied, uint32_t count);

/* The *prefix* of each of `count` values of a key's column: a word that is less only for a value
 * that sorts earlier. */
void sort_prefixes(const vector *v, const sort_key *key, uint32_t count, uint64_t *prefixes);

/* Whether rows that share `prefix` tie on a key of this type. The extremes are also NULL's. */
static inline bool prefix_is_exact(bool is_number, uint64_t prefix) {
    return is_number && prefix && prefix != UINT64_MAX;
}

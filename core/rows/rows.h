/* rows.h: rows packed into words, which is how operators keep, hash and compare them.
 *
 * A number takes one word and a bit in a mask word; text takes two words. NULLs and zeros are
 * packed one way only, so rows without long text are equal exactly when their words are. */
#pragma once

#include "core/archive.h"
#include "core/slabs.h"

typedef struct {
    value_type type;
    int at;      /* Its first word. */
    int mask_at; /* A number is NULL when this word has the bit `mask`. */
    uint64_t mask;
} row_field;

typedef struct {
    int words;
    int count;
    const row_field *fields;
    int text_count;
    const int *text_at; /* The first word of each text field. */
} row_layout;

/* Some columns of a batch, by position. */
typedef struct {
    int count;
    const int *at;
} column_list;

status layout_make(row_layout *out, schema types, arena *a);
status layout_of_columns(row_layout *out, schema types, column_list columns, arena *a);
/* The layout of a row of `first` followed directly by a row of `second`. */
status layout_concat(row_layout *out, const row_layout *first, const row_layout *second, arena *a);
/* The same words, of which only `fields` are looked at. For unpacking, not for comparing. */
status layout_select(row_layout *out, const row_layout *from, column_list fields, arena *a);

/* Rows packed as the rest of their columns and then a key, so that those that are kept under their
 * key can leave it out. */
typedef struct {
    column_list rest_columns;
    row_layout rest, key;
    row_layout by_column; /* Its fields are the columns in order. For unpacking and saving. */
} split_layout;

/* `repeated`, unless it is NULL, says of each column of the key whether the rest has it too. */
status layout_split(split_layout *out, schema types, column_list keys, const bool *repeated,
                    arena *a);

/* Packs `count` rows of `columns` (those in `picks`, or all if it is NULL) from row `first` on.
 * The result borrows their text, and lives in `a` or in the columns. NULL on failure. */
const uint64_t *rows_pack(const row_layout *l, const vector *columns, const int *picks,
                          size_t first, size_t count, arena *a);
/* The same, into rows that are `stride` words apart. Returns whether any may have long text. */
bool rows_pack_into(const row_layout *l, const vector *columns, const int *picks, size_t first,
                    size_t count, uint64_t *rows, size_t stride);
/* Fills in one vector for each field, borrowing the rows' text. Rows are `stride` words apart. */
status rows_unpack(const row_layout *l, const uint64_t *rows, size_t stride, size_t count, arena *a,
                   vector *columns);
/* The same for the rows whose numbers are `picks`, with their long text copied to `a`. */
status rows_gather(const row_layout *l, const uint64_t *rows, size_t stride, const uint32_t *picks,
                   size_t count, arena *a, vector *columns);

value row_get(const row_layout *l, const uint64_t *row, int field);
void row_set_nulls(const row_layout *l, uint64_t *row);
/* Negative, zero or positive. A key's column is a field of the layout. */
int row_compare(const row_layout *l, const sort_key *keys, int key_count, const uint64_t *a,
                const uint64_t *b);
/* Saves a row, or loads one whose text borrows from the archive. */
void row_persist(const row_layout *l, uint64_t *row, archive *a);

ALWAYS_INLINE void words_copy(uint64_t *restrict to, const uint64_t *restrict from, int words) {
    /* Rows are short, and a call to memcpy would cost more than the copy. */
    if (words < 2) {
        if (words)
            *to = *from;
        return;
    }
    size_t last = (size_t)words - 2;
    memcpy(to, from, 2 * sizeof *to);
    memcpy(to + last, from + last, 2 * sizeof *to);
    for (size_t i = 2; i < last; i += 2) {
        memcpy(to + i, from + i, 2 * sizeof *to);
        __asm__("" : "+r"(i));
    }
}

ALWAYS_INLINE void words_clear(uint64_t *to, int words) {
    for (uint64_t *end = to + words; end - to > 1; to += 2) {
        memset(to, 0, 2 * sizeof *to);
        __asm__("" : "+r"(to));
    }
    if (words % 2)
        *to = 0;
}

ALWAYS_INLINE bool row_has_long_text(const row_layout *l, const uint64_t *row) {
    if (!l->text_count)
        return false;
    uint32_t longest = ((const text_ref *)(row + l->text_at[0]))->length;
    for (int i = 1; UNLIKELY(i < l->text_count); i++)
        longest = MAX(longest, ((const text_ref *)(row + l->text_at[i]))->length);
    return UNLIKELY(longest > TEXT_INLINE);
}

/* The general forms of the functions below. */
bool long_row_equal(const row_layout *l, const uint64_t *a, const uint64_t *b);
uint64_t long_row_hash(const row_layout *l, const uint64_t *row);
status long_row_own(const row_layout *l, uint64_t *row, slabs *texts);
void long_row_disown(const row_layout *l, uint64_t *row, slabs *texts);
status long_row_keep(const row_layout *l, uint64_t *row, arena *a);

ALWAYS_INLINE bool words_equal(const uint64_t *a, const uint64_t *b, int words) {
    uint64_t difference = 0;
#pragma GCC unroll 4
    for (int i = 0; i < words; i++)
        difference |= a[i] ^ b[i];
    return !difference;
}

#define HASH_SPREAD UINT64_C(0x9E3779B97F4A7C15)

ALWAYS_INLINE uint64_t hash_mix(uint64_t a, uint64_t b) {
    __uint128_t product =
        (__uint128_t)(a ^ UINT64_C(0x9E3779B97F4A7C15)) * (b ^ UINT64_C(0xD6E8FEB86659FD93));
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

ALWAYS_INLINE uint64_t words_hash(const uint64_t *row, int words) {
    uint64_t hash = 0;
    for (int i = 0; i < words; i += 2)
        hash = hash_mix(row[i] ^ hash, i + 1 < words ? row[i + 1] : 0);
    return hash * HASH_SPREAD;
}

ALWAYS_INLINE bool row_equal(const row_layout *l, const uint64_t *a, const uint64_t *b) {
    return words_equal(a, b, l->words) || (row_has_long_text(l, a) && long_row_equal(l, a, b));
}

/* The high half is the better mixed. */
ALWAYS_INLINE uint64_t row_hash(const row_layout *l, const uint64_t *row) {
    return row_has_long_text(l, row) ? long_row_hash(l, row) : words_hash(row, l->words);
}

/* Gives the row its own copy of its long text. Even after a failure it must be disowned. */
ALWAYS_INLINE status row_own(const row_layout *l, uint64_t *row, slabs *texts) {
    return row_has_long_text(l, row) ? long_row_own(l, row, texts) : OK;
}

ALWAYS_INLINE void row_disown(const row_layout *l, uint64_t *row, slabs *texts) {
    if (row_has_long_text(l, row))
        long_row_disown(l, row, texts);
}

/* Copies the row's long text to `a`. */
ALWAYS_INLINE status row_keep(const row_layout *l, uint64_t *row, arena *a) {
    return row_has_long_text(l, row) ? long_row_keep(l, row, a) : OK;
}

/* entry.h: values of any type in one comparable form, and pairs of them. */
#pragma once

#include "core/archive.h"

/* A number as an unsigned integer of the same order. No real has the rank 0 or UINT64_MAX. */
static inline uint64_t rank_of(const void *column, bool real, size_t row) {
    if (!real)
        return ((const uint64_t *)column)[row] ^ 1ULL << 63;
    double x = ((const double *)column)[row] + 0.0; /* There is only one zero. */
    int64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return (uint64_t)(bits ^ ((bits >> 63) | INT64_MIN));
}

/* The bits of the number that has this rank. */
static inline int64_t rank_bits(uint64_t rank, bool real) {
    return (int64_t)rank ^ ((real ? (int64_t)~rank >> 63 : 0) | INT64_MIN);
}

/* Text is itself. A number is its rank in the second word, and NULL is a mark in the first; both
 * have the length 0, so any cell can be owned and disowned as text is. */
typedef text_ref cell;

static inline cell cell_of_rank(uint64_t rank) {
    return (cell){.words = {0, rank}};
}

static inline bool cell_is_null(const cell *c) {
    return !c->length && c->bytes[0];
}

static inline cell cell_at(const vector *v, size_t row) {
    if (vector_is_null(v, row))
        return (cell){.bytes = {1}};
    return type_is_text(v->type) ? v->text[row]
                                 : cell_of_rank(rank_of(v->data, v->type == TYPE_REAL, row));
}

/* NULL comes last. */
static inline int cell_compare(const cell *a, const cell *b) {
    if (a->head | b->head) {
        int nulls = cell_is_null(a) - cell_is_null(b);
        return nulls ? nulls : text_compare(a, b);
    }
    return (a->words[1] > b->words[1]) - (a->words[1] < b->words[1]);
}

/* Text is borrowed. */
static inline value cell_value(const cell *c, value_type type) {
    value x = {.type = type, .null = cell_is_null(c)};
    if (type_is_text(type))
        x.text = *c;
    else
        x.i64 = rank_bits(c->words[1], type == TYPE_REAL);
    return x;
}

/* A cell that is not in use is all zeros. */
typedef struct {
    cell key, value;
} entry;

/* Entries go by key, up or down, and then by value, up. */
typedef struct {
    value_type key_type, value_type;
    bool descending;
} entry_order;

static inline int entry_compare(const entry *a, const entry *b, bool descending) {
    int order = cell_compare(&a->key, &b->key);
    if (order)
        return descending ? -order : order;
    return cell_compare(&a->value, &b->value);
}

/* On failure the entry owns nothing. */
static inline status entry_own(entry *e, memory *mem) {
    if (e->key.length <= TEXT_INLINE && e->value.length <= TEXT_INLINE)
        return OK;
    TRY(text_own(&e->key, mem));
    status s = text_own(&e->value, mem);
    if (s != OK)
        text_disown(&e->key);
    return s;
}

static inline void entry_disown(entry *e) {
    if (e->key.length > TEXT_INLINE || e->value.length > TEXT_INLINE) {
        text_disown(&e->key);
        text_disown(&e->value);
    }
}

/* These save cells as plain values, leaving out one of TYPE_NULL. Loaded text is borrowed. */
void cell_persist(cell *c, value_type type, archive *a);
void entry_persist(entry *e, const entry_order *order, archive *a);
/* Saves a rank as the number that it stands for. */
void entry_rank_persist(uint64_t *rank, value_type type, archive *a);

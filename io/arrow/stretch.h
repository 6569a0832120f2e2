/* stretch.h: what read.c and read_text.c share. */
#pragma once

#include "io/arrow/columns.h"

/* Rows of one array. */
typedef struct {
    const arrow_column *column;
    const struct ArrowArray *array;
    int64_t first; /* In its buffers, so past its offset. */
    uint32_t rows;
    const int64_t *picks; /* For a dictionary's values: the places instead, from `first`. */
    arena *arena;
    arrow_values *out;
} stretch;

static inline int64_t place_of(const stretch *s, uint32_t row) {
    return s->first + (s->picks ? s->picks[row] : row);
}

static inline bool bit_at(const void *bits, int64_t place) {
    return ((const uint8_t *)bits)[place >> 3] >> (place & 7) & 1;
}

/* The processor's own prefetching stops at the end of each page. */
static inline void prefetch_past(const void *place) {
    __builtin_prefetch((const char *)place + 2048);
}

static inline bool is_absent(const stretch *s, uint32_t row) {
    return s->out->values.valid && !s->out->values.valid[row];
}

static inline status set_null(const stretch *s, uint32_t row) {
    TRY(vector_allow_nulls(&s->out->values, s->rows, s->arena));
    vector_set(&s->out->values, row, &(value){.null = true});
    return OK;
}

static inline status set_unfit(const stretch *s, uint32_t row) {
    if (!s->out->unfit && !(s->out->unfit = arena_zalloc(s->arena, s->rows)))
        return ERR_MEMORY;
    s->out->unfit[row] = 1;
    return set_null(s, row);
}

static inline status allocate(const stretch *s) {
    vector *v = &s->out->values;
    v->data = arena_alloc(s->arena, s->rows * type_width(v->type));
    return v->data ? OK : ERR_MEMORY;
}

/* GCC may take a narrow load_bytes through the stack, where reading it back stalls. */
ALWAYS_INLINE uint64_t load_unsigned(const char *bytes, int width) {
    uint32_t four;
    uint16_t two;
    switch (width) {
    case 1: return (uint8_t)*bytes;
    case 2: memcpy(&two, bytes, sizeof two); return two;
    case 4: memcpy(&four, bytes, sizeof four); return four;
    default: return load_bytes(bytes, 8);
    }
}

ALWAYS_INLINE int64_t load_integer(const char *data, int64_t place, int width, bool is_signed) {
    int unused = 64 - 8 * width;
    uint64_t bits = load_unsigned(data + place * width, width);
    return is_signed ? (int64_t)(bits << unused) >> unused : (int64_t)bits;
}

/* read_text.c: for LAYOUT_OFFSETS and LAYOUT_VIEWS, once the validity has been read. */
status arrow_read_text(const stretch *s);

/* value.h: text, single values and columns of them. */
#pragma once

#include <string.h>

#include "core/arena.h"
#include "core/type/type.h"

enum { TEXT_INLINE = 12 };

/* Text of up to 12 bytes is inline and padded with zeros, so equal texts have equal words.
 * Longer text keeps its first four bytes inline and borrows the whole from elsewhere. */
typedef union {
    struct {
        uint32_t length;
        char bytes[TEXT_INLINE];
    };
    struct {
        uint64_t head;
        const char *pointer;
    };
    uint64_t words[2];
} text_ref;

static inline const char *text_data(const text_ref *t) {
    return t->length <= TEXT_INLINE ? t->bytes : t->pointer;
}

static inline uint64_t load_bytes(const char *bytes, size_t size) {
    uint64_t word = 0;
    memcpy(&word, bytes, size);
    return word;
}

/* The words are put together in registers, from loads that overlap and stay within the text. */
static inline text_ref text_borrow(const char *bytes, size_t length) {
    uint64_t first = 0, rest = 0;
    if (length >= 4) {
        first = load_bytes(bytes, 4);
        rest = length > TEXT_INLINE ? (uintptr_t)bytes
               : length >= 8        ? load_bytes(bytes + length - 8, 8) >> 8 * (12 - length)
                                    : load_bytes(bytes + length - 4, 4) >> 8 * (8 - length);
    } else if (length) {
        first = load_bytes(bytes, 1) | load_bytes(bytes + length / 2, 1) << 8 * (length / 2) |
                load_bytes(bytes + length - 1, 1) << 8 * (length - 1);
    }
    return (text_ref){.words = {(uint32_t)length | first << 32, rest}};
}

static inline bool text_equal(const text_ref *a, const text_ref *b) {
    if (a->head != b->head)
        return false;
    return a->words[1] == b->words[1] ||
           (a->length > TEXT_INLINE && !memcmp(a->pointer, b->pointer, a->length));
}

/* Bytewise order: negative, zero or positive. */
static inline int text_compare(const text_ref *a, const text_ref *b) {
    uint64_t x = __builtin_bswap32((uint32_t)(a->head >> 32)),
             y = __builtin_bswap32((uint32_t)(b->head >> 32));
    if (x != y)
        return x < y ? -1 : 1;
    int order;
    if ((a->length > TEXT_INLINE) | (b->length > TEXT_INLINE)) {
        order = memcmp(text_data(a), text_data(b), MIN(a->length, b->length));
    } else {
        x = __builtin_bswap64(a->words[1]), y = __builtin_bswap64(b->words[1]);
        order = (x > y) - (x < y);
    }
    return order ? order : (a->length > b->length) - (a->length < b->length);
}

/* Makes long text point at a copy in `a`, or at a block of its own that text_disown frees. */
status text_keep(text_ref *t, arena *a);
status text_own(text_ref *t, memory *mem);
void text_disown(text_ref *t);

typedef struct {
    value_type type;
    bool null;
    union {
        int64_t i64;
        double f64;
        text_ref text;
    };
} value;

/* These take values that are not NULL, and the first takes two of one type. */
static inline int value_compare(const value *a, const value *b) {
    return descriptor_of(a->type)->compare(&a->i64, &b->i64);
}

/* Whether all of `text` spells a value of `x->type`, which `x` then holds. Text is borrowed. */
bool value_parse(value *x, const char *text, size_t length);
/* `x` as it is printed. The result may borrow from `x`, or from `room`, of FORMATTED_MAX bytes. */
text_ref value_format(const value *x, char *room);

/* Makes whatever `x` borrows point at a copy in `a`. */
static inline status value_keep(value *x, arena *a) {
    return type_owns_memory(x->type) && !x->null ? text_keep(&x->text, a) : OK;
}

/* A column. Its length is the batch's. A NULL's slot holds a harmless value of the type. */
typedef struct {
    value_type type;
    uint8_t *valid; /* 1 or 0 for each row; NULL when no row is NULL. */
    union {
        void *data;
        int64_t *i64;
        double *f64;
        text_ref *text;
    };
} vector;

static inline bool vector_is_null(const vector *v, size_t row) {
    return v->valid && !v->valid[row];
}

/* Uninitialised room for `rows` values, none of them NULL. */
status vector_alloc(vector *v, value_type type, size_t rows, arena *a);
/* Gives `v` a `valid` array of all ones, unless it has one. */
status vector_allow_nulls(vector *v, size_t rows, arena *a);
value vector_get(const vector *v, size_t row);
/* Text is borrowed. To store a NULL, `v` must have a `valid` array. */
static inline void vector_set(vector *v, size_t row, const value *x) {
    if (type_is_text(v->type))
        v->text[row] = x->null ? (text_ref){.words = {0, 0}} : x->text;
    else
        v->i64[row] = x->null ? 0 : x->i64;
    if (v->valid)
        v->valid[row] = !x->null;
}
/* As value_keep, for the first `rows` values. */
status vector_keep(vector *v, size_t rows, arena *a);
/* out[i] = v[picks[i]]. Text is borrowed. */
status vector_gather(const vector *v, const uint32_t *picks, size_t count, arena *a, vector *out);
/* The same column, from row `first` on. */
vector vector_from(const vector *v, size_t first);

/* The types of a row. */
typedef struct {
    int count;
    const value_type *types;
} schema;

typedef struct {
    int column;
    bool descending, nulls_first;
} sort_key;

/* value.h: types, text, single values and columns of them. */
#pragma once

#include <string.h>

#include "core/arena.h"

/* Booleans (0 or 1), integers and timestamps (microseconds since 1970, UTC) are all int64_t.
 * TYPE_NULL is the type of the literal NULL, and is stored like an integer. A real is never NaN. */
typedef enum { TYPE_NULL, TYPE_BOOL, TYPE_INT, TYPE_REAL, TYPE_TIME, TYPE_TEXT } value_type;

const char *type_name(value_type type);
/* Reads a declared type such as "varchar"; false if it is unknown. */
bool type_from_name(const char *name, value_type *type);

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

static inline text_ref text_borrow(const char *bytes, size_t length) {
    text_ref t = {.words = {0, 0}};
    t.length = (uint32_t)length;
    if (length > TEXT_INLINE) {
        memcpy(t.bytes, bytes, 4);
        t.pointer = bytes;
    } else if (length) {
        memcpy(t.bytes, bytes, length);
    }
    return t;
}

static inline bool text_equal(const text_ref *a, const text_ref *b) {
    if (a->head != b->head)
        return false;
    return a->words[1] == b->words[1] ||
           (a->length > TEXT_INLINE && !memcmp(a->pointer, b->pointer, a->length));
}

/* Bytewise order: negative, zero or positive. */
int text_compare(const text_ref *a, const text_ref *b);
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

static inline size_t type_width(value_type type) {
    return type == TYPE_TEXT ? sizeof(text_ref) : sizeof(int64_t);
}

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
    if (v->type == TYPE_TEXT)
        v->text[row] = x->null ? (text_ref){.words = {0, 0}} : x->text;
    else
        v->i64[row] = x->null ? 0 : x->i64;
    if (v->valid)
        v->valid[row] = !x->null;
}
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

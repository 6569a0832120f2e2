/* types.h: Sawzall's types, each with the IR type that lays out its values.
 *
 * A string is an ir_text that is valid UTF-8 and has no NUL; whatever makes one must see to that.
 * A function is the address of its routine and the frame that it was made in. A table is the
 * address of its szl_table. */
#pragma once

#include "core/buffer.h"
#include "functions/machine/objects.h"

typedef enum {
    SZL_VOID,
    SZL_BOOL,
    SZL_INT,
    SZL_UINT,
    SZL_FINGERPRINT,
    SZL_TIME,
    SZL_FLOAT,
    SZL_STRING,
    SZL_BYTES,
    SZL_ARRAY,
    SZL_MAP,
    SZL_TUPLE,
    SZL_FUNCTION,
    SZL_TABLE
} szl_kind;

typedef enum {
    TABLE_COLLECTION,
    TABLE_SUM,
    TABLE_MAXIMUM,
    TABLE_MINIMUM,
    TABLE_TOP,
    TABLE_UNIQUE,
    TABLE_SET,
    TABLE_SAMPLE,
    TABLE_QUANTILE,
    TABLE_KINDS
} szl_table_kind;

typedef struct szl_type szl_type;

typedef struct {
    const char *name; /* May be NULL. */
    const szl_type *type;
    struct szl_node *declaration;
} szl_part;

typedef struct {
    szl_table_kind kind;
    const szl_type *kept;   /* A value's type, or string if it is formatted. */
    const szl_type *weight; /* May be NULL. */
    /* These are statics, or NULL. */
    word *size, *path;
    span size_at, path_at;
    struct ir_function *format; /* Takes the indices and the value. */
    span format_at;
} szl_table_form;

struct szl_type {
    szl_kind kind;
    const ir_type *ir;
    const char *name;        /* May be NULL. */
    const szl_type *element; /* Or a function's result, or a table's value. */
    const szl_type *key;     /* A table's is its one index, or else the tuple of them. */
    szl_part *parts;         /* Fields, parameters or indices. */
    int count;
    const szl_table_form *table;
    int depth, size; /* Of a tuple: its levels of tuples, and its fields at all of them. */
    bool is_open;    /* Its declaration has not ended. */
};

typedef struct {
    const char *name;
    const szl_type *type;
    int number;      /* In the order of declaration. */
    int channel;     /* Of stdout, stderr and output; else -1. */
    bool ends_lines; /* It adds a newline to each value. */
    span at;
} szl_table;

/* By kind, up to SZL_BYTES. */
extern const szl_type szl_scalars[SZL_BYTES + 1];
#define SZL(kind) (&szl_scalars[SZL_##kind])
extern const szl_type szl_ints, szl_strings, szl_bytes_array;
extern const ir_type szl_closure, szl_any_frame;
extern const char *const szl_table_kind_names[TABLE_KINDS];

static inline bool szl_is_scalar(const szl_type *t) {
    return t->kind >= SZL_BOOL && t->kind <= SZL_BYTES;
}

static inline bool szl_is_text(const szl_type *t) {
    return t->kind == SZL_STRING || t->kind == SZL_BYTES;
}

static inline bool szl_is_whole(const szl_type *t) {
    return t->kind == SZL_INT || t->kind == SZL_UINT;
}

static inline bool szl_is_number(const szl_type *t) {
    return szl_is_whole(t) || t->kind == SZL_FLOAT;
}

static inline const word *szl_field(const szl_type *tuple, const word *x, int i) {
    return x + tuple->ir->parts[i].offset;
}

/* Pairs of types that a comparison has met, and takes to be related. Start from zeros. */
enum { MAX_TYPE_PAIRS = 500 };
typedef struct {
    const szl_type *pairs[MAX_TYPE_PAIRS][2];
    int count;
    bool is_full;
} szl_pairs;

/* Adds the pair, and returns whether it is new and had room. */
bool szl_pairs_add(szl_pairs *seen, const szl_type *a, const szl_type *b);
/* By structure, whatever the names. */
bool szl_types_equal(const szl_type *a, const szl_type *b);
/* Whether it is, or has at any level, a function or a table. */
bool szl_type_holds_code(const szl_type *t);

typedef struct {
    char text[120];
} szl_type_words;
/* For messages; it is cut short if need be. */
szl_type_words szl_type_text(const szl_type *t);

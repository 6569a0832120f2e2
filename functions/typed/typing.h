/* typing.h: the types that are inferred for a `def`'s values, and how each is kept.
 *
 * The language has no declarations, and one name may hold values of several kinds. A shape
 * (def/shape.h) says what a value is likely to be, to find faults and the types of columns. A
 * typing says what it is certain to be, null included, and so decides how it is kept:
 *
 *   null alone                 no words
 *   a real                     an ir_f64, with NaN for null
 *   one other plain kind       an ir_i64 or an ir_text, after a flag if it may be null
 *   one form of tuple, record  its parts, likewise; or for a row of columns, the row's number
 *   a list, or several kinds   a datum: it is *boxed*, and so is all within it */
#pragma once

#include "functions/def/shape.h"
#include "functions/ir/ir.h"

enum { NULL_KIND = KIND_BIT(KIND_NULL), PLAIN_KINDS = KIND_BIT(KIND_LIST) - 1 };

typedef struct typing typing;

/* Immutable. With no kinds, it is the typing of what never gets a value. */
struct typing {
    unsigned kinds;
    const typing *element; /* If it may be a list. */
    /* If, when it is not null, it is a tuple or record of just this form. Else its parts may be
     * anything. */
    bool has_parts;
    const typing *const *parts;
    const text_ref *names;
    int count;
    bool is_row; /* Of the columns that are being read; `first_field` leads to them. */
    int first_field;
    int depth, size;               /* Bounded, so that inference ends. */
    const ir_type *type, *payload; /* As it is kept, and the same without the flag. */
};

extern const typing typing_nothing, typing_null, typing_anything;

/* If there is no memory, these fail the module and give typing_anything. */
const typing *typing_of_kinds(ir_module *m, unsigned plain_kinds);
const typing *typing_of_list(ir_module *m, const typing *element);
/* A tuple, or with `names` a record. Both arrays are kept. */
const typing *typing_of_parts(ir_module *m, const typing *const *parts, const text_ref *names,
                              int count);
/* Of a row of those columns. `names` may be NULL. See typed_column. */
const typing *typing_of_row(ir_module *m, schema columns, const text_ref *names, int first_field);
const typing *typing_with_null(ir_module *m, const typing *t, bool may_be_null);
/* With records in place of rows, so that it can outlast the columns. */
const typing *typing_detached(ir_module *m, const typing *t);
/* What may be either. It is `a` itself if `b` adds nothing. */
const typing *typing_join(ir_module *m, const typing *a, const typing *b);
bool typings_equal(const typing *a, const typing *b);

/* Of a part of a value that is a tuple or record, by position; and of a field, or -1. */
const typing *typing_part(const typing *t, int index);
int typing_find_field(const typing *t, const text_ref *key);

static inline bool typing_is_boxed(const typing *t) {
    return t->type == &ir_any;
}

static inline bool typing_may_be(const typing *t, datum_kind kind) {
    return t->kinds & KIND_BIT(kind);
}

/* Whether it may be one of `kinds`, and else only null. */
static inline bool typing_is(const typing *t, unsigned kinds) {
    return t->kinds & kinds && !(t->kinds & ~(kinds | NULL_KIND));
}

/* KIND_NULL, or its one other kind. For what is not boxed. */
static inline datum_kind typing_kind(const typing *t) {
    return t->kinds > NULL_KIND ? (datum_kind)(31 - __builtin_clz(t->kinds)) : KIND_NULL;
}

static inline const typing *typing_element(const typing *t) {
    return t->element ? t->element : &typing_nothing;
}

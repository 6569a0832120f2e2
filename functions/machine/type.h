/* type.h: the types of the intermediate form, and how their values lie in memory.
 *
 * A value is a fixed number of 8-byte words, with no tag and no box. A record is its parts, one
 * after another. All zeros is a value of every type: 0, empty text, an empty array. */
#pragma once

#include "core/type/value.h"

typedef union word {
    int64_t i; /* An IR_I32 too, with its sign extended. */
    uint64_t u;
    double d;
    float f;
    void *p;
    struct object *o;
} word;

typedef enum {
    IR_VOID,
    IR_I32,
    IR_I64, /* Also a truth value: 1 or 0. */
    IR_U64,
    IR_POINTER, /* To memory that the machine does not own. */
    IR_F32,
    IR_F64,
    IR_TEXT, /* A text_ref: any bytes. They never change. */
    IR_ANY,  /* A datum, whose three words are its parts. Only in a unit that does not collect. */
    IR_RECORD,
    /* Each of these is one word, which points at an object. */
    IR_ARRAY,
    IR_MAP, /* Its entries stay in the order in which they were added. */
    IR_BOX  /* One element. Unlike the two above it is not a value: its copies are the same box. */
} ir_kind;

typedef struct ir_type ir_type;

typedef struct {
    const ir_type *type;
    int offset;
} ir_member;

struct ir_type {
    ir_kind kind;
    int words;
    bool refers;   /* Some word of it may point into a heap. */
    bool contains; /* Some word of it is an array or a map. */
    /* Of an array, a map or a box. They may be set later, which is how a type comes to hold itself.
     */
    const ir_type *element, *key;
    ir_member *parts; /* Of a record. */
    int part_count;
};

extern const ir_type ir_void, ir_i32, ir_i64, ir_u64, ir_pointer, ir_f32, ir_f64, ir_text, ir_any;

/* The whole word is written, because a load of more than was just stored is slow. */
static inline word word_of_f32(float x) {
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    return (word){.u = bits};
}

static inline text_ref *text_at(const word *words) {
    return (text_ref *)words;
}

static inline void move_words(word *to, const word *from, size_t count) {
    for (size_t i = 0; i < count; i++)
        to[i] = from[i];
}

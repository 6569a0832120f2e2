/* packed.h: a value as bytes whose order is the value's. This is how tables take values, so that
 * they hash, sort, keep and save nothing but text.
 *
 * A number is 8 big-endian bytes. Text has 255 after each NUL, and ends in two NULs; but a value
 * that is only text is just its bytes. A tuple is its fields. Each element of an array, and each
 * key and value of a map by ascending key, follows a 1; a 0 ends them. */
#pragma once

#include "functions/library/library.h"

enum { PACKED_NUMBER = 8 };

#define PACKED_SIGN (UINT64_C(1) << 63)

/* The number as it is compared. All NaNs are one, which comes last. */
static inline uint64_t packed_bits(szl_kind kind, word x) {
    if (kind != SZL_FLOAT)
        return kind == SZL_INT ? x.u ^ PACKED_SIGN : x.u;
    return x.d != x.d ? UINT64_MAX : x.i < 0 ? ~x.u : x.u | PACKED_SIGN;
}

static inline text_ref packed_number(szl_kind kind, word x) {
    uint64_t bytes = __builtin_bswap64(packed_bits(kind, x));
    return (text_ref){.words = {PACKED_NUMBER | bytes << 32, bytes >> 32}};
}

static inline word unpack_number(szl_kind kind, const char *bytes) {
    uint64_t bits = __builtin_bswap64(load_bytes(bytes, PACKED_NUMBER));
    if (kind != SZL_FLOAT)
        return (word){.u = kind == SZL_INT ? bits ^ PACKED_SIGN : bits};
    return (word){.u = bits & PACKED_SIGN ? bits ^ PACKED_SIGN : ~bits};
}

/* Appends a value as it is within another. */
status szl_pack(machine *m, buffer *out, const szl_type *t, const word *x);

/* A reader never passes `end`, whatever the bytes. */
typedef struct {
    const char *next, *end;
} packed_reader;

static inline packed_reader packed_reader_of(const text_ref *text) {
    return (packed_reader){text_data(text), text_data(text) + text->length};
}

word packed_take_number(packed_reader *r, szl_kind kind);
/* Whether another element or key follows. */
bool packed_take_more(packed_reader *r);
/* Takes a value that is within another, and prints it as a table does, unless `out` is NULL. A
 * tuple has braces if it `is_inner`. */
void packed_take(packed_reader *r, const szl_type *t, bool is_inner, buffer *out);

/* Prints a whole value. */
void packed_print(buffer *out, const szl_type *t, const text_ref *packed);
void packed_print_number(buffer *out, szl_kind kind, word x);
/* Prints `name[index] = `. */
void packed_print_head(buffer *out, const szl_table *table, const text_ref *index);

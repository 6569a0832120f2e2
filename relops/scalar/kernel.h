/* kernel.h: what the kernels that evaluate expressions share.
 *
 * An expression is evaluated on a frame: all the rows of the input, or some. Its result is dense,
 * with one value for each row of the frame. A result may be borrowed, so it is never changed. */
#pragma once

#include "core/number/number.h"
#include "core/time/calendar.h"
#include "relops/expr.h"

enum { FEW_ARGUMENTS = 4 };

typedef struct {
    const vector *columns;
    const uint32_t *picks; /* The rows of `columns` that are in the frame; NULL for the first. */
    uint32_t rows;
    arena *arena;
    failure *err;
} frame;

/* Row i is at index `i & mask`: a constant is stored once, has a mask of 0, and is not NULL. */
typedef struct {
    vector v;
    uint32_t mask;
    uint8_t *integral; /* For a mixed real: 1 in the rows that are integers. */
} operand;

static inline int64_t operand_integer(const operand *x, uint32_t row) {
    return x->v.i64[row & x->mask];
}

static inline double operand_real(const operand *x, uint32_t row) {
    return x->v.f64[row & x->mask];
}

static inline const text_ref *operand_text(const operand *x, uint32_t row) {
    return &x->v.text[row & x->mask];
}

static inline bool operand_is_integer(const operand *x, uint32_t row) {
    return x->v.type != TYPE_REAL || (x->integral && x->integral[row]);
}

/* Truncates, and saturates. */
static inline int64_t real_to_integer(double x) {
    return x >= 0x1p63 ? INT64_MAX : x <= -0x1p63 ? INT64_MIN : (int64_t)x;
}

#define DIGEST_SPREAD UINT64_C(0x9e3779b97f4a7c15)

/* A quick hash, of the length and of the first and last bytes. */
static inline uint64_t text_digest(const text_ref *text) {
    uint64_t last = text->length > TEXT_INLINE ? load_bytes(text->pointer + text->length - 8, 8)
                                               : text->words[1];
    return last * DIGEST_SPREAD + text->head;
}

/* How much of a value a message quotes. */
static inline int quoted_length(const text_ref *text) {
    return (int)MIN(text->length, 80);
}

/* evaluate.c */

status evaluate(const expr *e, const frame *f, operand *out);
/* Uninitialised room for the result of `e`, which is NULL wherever one of `args` is. */
status result_start(const expr *e, const frame *f, const operand *args, int count, operand *out);
status result_inherit_nulls(const frame *f, const vector *from, operand *out);
status result_set_null(const frame *f, operand *out, uint32_t row);

/* Each of these computes `e` from its evaluated arguments, into a result that is started. */

status arithmetic_run(const expr *e, const frame *f, const operand *args, operand *out);
status cast_run(const expr *e, const frame *f, const operand *arg, operand *out);
status concat_run(const frame *f, const operand *args, int count, operand *out);
status function_run(const expr *e, const frame *f, const operand *args, operand *out);

/* compare.c: each writes to `picks` the rows where its test is `wanted`, and returns how many. */

/* EXPR_EQUAL to EXPR_IS. */
uint32_t compare_pick(expr_op op, const operand *args, uint32_t rows, bool wanted, uint32_t *picks);
uint32_t set_pick(const expr *e, const operand *x, uint32_t rows, bool wanted, uint32_t *picks);
/* Prepares an EXPR_IN. */
status set_prepare(expr *e, arena *a);

/* cast.c */

/* Integers as reals; a real is left alone. */
status operand_widen(const frame *f, operand *x);
/* For these three, spaces around the text do not count. */
const char *text_trimmed(const text_ref *text, size_t *length);
number text_to_number(const text_ref *text);
bool text_to_time(const text_ref *text, parsed_time *time);

/* Timestamps that are computed stay within this many of their units of 1970 (146,000 years of
 * microseconds), so that the difference of two always fits. */
#define TIMESTAMP_LIMIT (INT64_MAX / 2)

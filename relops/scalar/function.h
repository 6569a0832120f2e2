/* function.h: what a scalar function is. Each file of them ends with its table.
 *
 * To add one, write its kernel, add a row, and run `make pages`:
 *
 *     {"instr", "tt", TYPE_INT, .row = instr_row,
 *      .help = "(s, part): where `part` first is, or 0", .example = "instr('stream', 'e') => 4"},
 *
 * The manual, the shell's help and completion, and the hints all come from the rows, and the tests
 * run every example. A row with only a name is another name for the function above it. */
#pragma once

#include "core/number/digits.h"
#include "relops/scalar/kernel.h"

/* One run of a function over a frame. */
typedef struct {
    const expr *e;
    const frame *f;
    const operand *args;
    operand *out;
} call;

typedef struct scalar_function {
    const char *name;
    /* A letter for each parameter. Those after | are optional, and + repeats the last.
     *   t  text      i  integer      r  real      T  timestamp
     *   n  an integer or a real; text that spells no number is NULL
     *   N  a number, which `make` converts
     *   x  any type, as it is
     *   o  any type, compared with the others
     *   a  any type, which may be the result */
    const char *parameters;
    value_type result; /* TYPE_NULL: the type that holds all the arguments. */
    bool cheap, can_fail;
    bool takes_nulls; /* Otherwise a NULL argument gives NULL, without a call. */

    /* Optional: given a call with converted arguments, makes what stands for it. */
    const expr *(*make)(expr_maker *m, expr shape);
    /* Optional: checks constant arguments, and may set e->prepared. */
    status (*prepare)(expr *e, arena *a, failure *err);

    /* Unless `make` never leaves a call, one of these computes it. */
    status (*row)(const call *c, uint32_t row);
    status (*column)(const call *c);
    double (*real)(double); /* NaN stands for NULL. */

    const char *help;    /* "(PARAMETERS): what it gives", on one line of Markdown. */
    const char *example; /* "EXPRESSION => what it prints", where NULL prints as NULL. */
} scalar_function;

/* Each ends with an entry that has no name. */
extern const scalar_function choice_functions[], number_functions[], text_functions[],
    unicode_functions[], format_functions[], like_functions[], regex_functions[], json_functions[],
    log_functions[], cast_functions[], time_functions[], calendar_functions[];

/* The tables, under their headings in the manual. The last has no title. */
typedef struct {
    const char *title;
    const scalar_function *functions;
} function_group;
extern const function_group function_groups[];

static inline const scalar_function *function_meant(const scalar_function *row) {
    while (!row->parameters)
        row--;
    return row;
}

/* Ignores case; NULL if there is none. An operator's name is its symbol. */
const scalar_function *function_find(const char *name);

/* The ways to read text as a mixed real. They differ on text that is not just a number: it gives
 * the number that it starts with, or NULL, or infinity. */
extern const scalar_function number_prefix, number_or_null, number_or_infinity;

/* Bytes that are borrowed. */
typedef struct {
    const char *bytes;
    size_t length;
} slice;

static inline slice slice_of(const text_ref *text) {
    return (slice){text_data(text), text->length};
}

static inline slice call_text(const call *c, int argument, uint32_t row) {
    return slice_of(operand_text(&c->args[argument], row));
}

/* The text must outlive the result, unless it is short enough to be inline. */
static inline status call_return_text(const call *c, uint32_t row, const char *bytes,
                                      size_t length) {
    c->out->v.text[row] = text_borrow(bytes, length);
    return OK;
}

enum { MAX_TEXT_BYTES = 1000000000 };
status text_check_length(const frame *f, size_t length);

/* Gives `*bytes`, where the caller writes `length` bytes of `out` and then calls text_finish. */
static inline status text_start(const frame *f, size_t length, text_ref *out, char **bytes) {
    *out = (text_ref){.words = {0, 0}};
    *bytes = out->bytes;
    if (length > TEXT_INLINE) {
        TRY(text_check_length(f, length));
        out->pointer = *bytes = arena_alloc(f->arena, length);
    }
    out->length = (uint32_t)length;
    return *bytes ? OK : ERR_MEMORY;
}

static inline status text_finish(text_ref *out) {
    if (out->length > TEXT_INLINE)
        memcpy(out->bytes, out->pointer, 4);
    return OK;
}

/* Copies the text. */
status call_return_buffer(const call *c, uint32_t row, const buffer *text);

static inline status call_return_null(const call *c, uint32_t row) {
    return result_set_null(c->f, c->out, row);
}

/* For a `column` kernel with something to keep from row to row, or to free after the last. */
static inline status call_each_row(const call *c, void *state,
                                   status compute(const call *c, uint32_t row, void *state)) {
    for (uint32_t i = 0; i < c->f->rows; i++)
        TRY(vector_is_null(&c->out->v, i) ? call_return_null(c, i) : compute(c, i, state));
    return OK;
}

/* The bytes in the UTF-8 character that starts at `at`, which is before `end`. */
static inline size_t character_width(const char *at, const char *end) {
    size_t width = 1;
    if ((unsigned char)*at >= 0xc0)
        while (at + width < end && (at[width] & 0xc0) == 0x80)
            width++;
    return width;
}

#define EACH_BYTE(x) (UINT64_C(0x0101010101010101) * (uint8_t)(x))

static inline bool is_ascii(slice text) {
    uint64_t all = text.length >= 8 ? load_bytes(text.bytes + text.length - 8, 8) : 0;
    for (size_t i = 0; text.length < 8 && i < text.length; i++)
        all |= (uint8_t)text.bytes[i];
    for (size_t i = 0; i + 8 < text.length; i += 8)
        all |= load_bytes(text.bytes + i, 8);
    return !(all & EACH_BYTE(0x80));
}

/* Flips the case of those of eight bytes that are among the 26 letters from `first`. */
static inline uint64_t flip_letters(uint64_t word, char first) {
    uint64_t low = word & EACH_BYTE(0x7f);
    uint64_t letters =
        (low + EACH_BYTE(0x80 - first)) & ~(low + EACH_BYTE(0x80 - first - 26)) & ~word;
    return word ^ (letters & EACH_BYTE(0x80)) >> 2;
}

static inline bool bytes_match(const char *at, slice wanted, bool any_case) {
    size_t i = 0;
    while (i + 8 <= wanted.length && load_bytes(at + i, 8) == load_bytes(wanted.bytes + i, 8))
        i += 8;
    for (; i < wanted.length; i++)
        if (at[i] != wanted.bytes[i] &&
            !(any_case && ascii_lower(at[i]) == ascii_lower(wanted.bytes[i])))
            return false;
    return true;
}

/* The first place from `at` on that has `wanted`, or NULL. */
const char *text_find(const char *at, const char *end, slice wanted, bool any_case);

/* The constant text in an argument of `e`; NULL if the argument is anything else. */
static inline const text_ref *constant_text(const expr *e, int argument) {
    const expr *arg = e->args[argument];
    return arg->op == EXPR_CONSTANT && !arg->constant.null ? &arg->constant.text : NULL;
}

/* A bad argument is a fault of the query if it is a constant, and else of the data. */
static inline status argument_fault(const expr *e, int argument) {
    return e->args[argument]->op == EXPR_CONSTANT ? ERR_QUERY : ERR_DATA;
}

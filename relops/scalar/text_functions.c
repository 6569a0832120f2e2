/* text_functions.c: || and the functions that measure, cut and rewrite text.
 *
 * Positions count UTF-8 characters from 1. A result that is a part of its argument borrows from
 * it, and a short one is built in place, so most rows allocate nothing. */
#include "relops/scalar/function.h"

enum { MAX_TEXT_BYTES = 1000000000 };

/* Gives `*bytes`, where the caller writes `length` bytes of `out` and then calls text_finish. */
static status text_start(const frame *f, size_t length, text_ref *out, char **bytes) {
    *out = (text_ref){.words = {0, 0}};
    *bytes = out->bytes;
    if (length > MAX_TEXT_BYTES)
        return fail(f->err, ERR_DATA, "text would be longer than %d bytes", MAX_TEXT_BYTES);
    out->length = (uint32_t)length;
    if (length > TEXT_INLINE)
        out->pointer = *bytes = arena_alloc(f->arena, length);
    return *bytes ? OK : ERR_MEMORY;
}

static status text_finish(text_ref *out) {
    if (out->length > TEXT_INLINE)
        memcpy(out->bytes, out->pointer, 4);
    return OK;
}

status concat_run(const frame *f, const operand *args, operand *out) {
    for (uint32_t i = 0; i < f->rows; i++) {
        slice a = slice_of(operand_text(&args[0], i));
        slice b = slice_of(operand_text(&args[1], i));
        char *bytes;
        TRY(text_start(f, a.length + b.length, &out->v.text[i], &bytes));
        memcpy(mempcpy(bytes, a.bytes, a.length), b.bytes, b.length);
        text_finish(&out->v.text[i]);
    }
    return OK;
}

static int64_t count_characters(const char *at, const char *end) {
    int64_t count = 0;
    for (; at < end; at += character_width(at, end))
        count++;
    return count;
}

static const char *skip_characters(const char *at, const char *end, int64_t count) {
    for (; at < end && count > 0; count--)
        at += character_width(at, end);
    return at;
}

static const char *find(const char *at, const char *end, slice wanted) {
    return memmem(at, (size_t)(end - at), wanted.bytes, wanted.length);
}

/* `wanted` is not empty. */
static size_t count_occurrences(slice text, slice wanted) {
    size_t count = 0;
    const char *end = text.bytes + text.length;
    for (const char *at = text.bytes; (at = find(at, end, wanted)); at += wanted.length)
        count++;
    return count;
}

static status length_row(const call *c, uint32_t row) {
    slice text = call_text(c, 0, row);
    c->out->v.i64[row] = count_characters(text.bytes, text.bytes + text.length);
    return OK;
}

/* Flips the case of the 26 letters from `first`. */
static status change_case(const call *c, uint32_t row, char first) {
    slice text = call_text(c, 0, row);
    char *bytes;
    TRY(text_start(c->f, text.length, &c->out->v.text[row], &bytes));
    for (size_t i = 0; i < text.length; i++)
        bytes[i] = (char)(text.bytes[i] ^ ((unsigned char)(text.bytes[i] - first) < 26 ? 0x20 : 0));
    return text_finish(&c->out->v.text[row]);
}

static status lower_row(const call *c, uint32_t row) {
    return change_case(c, row, 'A');
}

static status upper_row(const call *c, uint32_t row) {
    return change_case(c, row, 'a');
}

/* The width of the character of `set` that `text` starts with, or ends with; 0 if none. */
static size_t edge_in_set(slice text, slice set, bool at_end) {
    const char *end = set.bytes + set.length;
    for (size_t width; set.bytes < end; set.bytes += width) {
        width = character_width(set.bytes, end);
        if (width <= text.length &&
            !memcmp(at_end ? text.bytes + text.length - width : text.bytes, set.bytes, width))
            return width;
    }
    return 0;
}

static status trim_ends(const call *c, uint32_t row, bool left, bool right) {
    slice text = call_text(c, 0, row);
    slice set = c->e->count > 1 ? call_text(c, 1, row) : (slice){" ", 1};
    for (size_t width; left && (width = edge_in_set(text, set, false)); text.length -= width)
        text.bytes += width;
    for (size_t width; right && (width = edge_in_set(text, set, true));)
        text.length -= width;
    return call_return_text(c, row, text.bytes, text.length);
}

static status trim_row(const call *c, uint32_t row) {
    return trim_ends(c, row, true, true);
}

static status ltrim_row(const call *c, uint32_t row) {
    return trim_ends(c, row, true, false);
}

static status rtrim_row(const call *c, uint32_t row) {
    return trim_ends(c, row, false, true);
}

/* An argument that is a position or a count, held where sums of two cannot overflow. */
static int64_t position_argument(const call *c, int argument, uint32_t row) {
    int64_t x = operand_integer(&c->args[argument], row);
    return MIN(MAX(x, INT64_MIN / 4), INT64_MAX / 4);
}

/* A negative start counts from the end, and a negative length takes what is before the start. */
static status substr_row(const call *c, uint32_t row) {
    slice text = call_text(c, 0, row);
    const char *end = text.bytes + text.length;
    int64_t start = position_argument(c, 1, row);
    int64_t length = c->e->count > 2 ? position_argument(c, 2, row) : INT64_MAX / 2;
    start += start < 0 ? count_characters(text.bytes, end) : -1;
    int64_t first = MAX(MIN(start, start + length), 0);
    const char *from = skip_characters(text.bytes, end, first);
    const char *to = skip_characters(from, end, MAX(start, start + length) - first);
    return call_return_text(c, row, from, (size_t)(to - from));
}

static status replace_row(const call *c, uint32_t row) {
    slice text = call_text(c, 0, row);
    slice old = call_text(c, 1, row);
    slice new = call_text(c, 2, row);
    size_t count = old.length ? count_occurrences(text, old) : 0;
    if (!count)
        return call_return_text(c, row, text.bytes, text.length);
    char *bytes;
    TRY(text_start(c->f, text.length - count * old.length + count * new.length,
                   &c->out->v.text[row], &bytes));
    const char *at = text.bytes;
    const char *end = at + text.length;
    for (const char *hit; (hit = find(at, end, old)); at = hit + old.length)
        bytes = mempcpy(mempcpy(bytes, at, (size_t)(hit - at)), new.bytes, new.length);
    memcpy(bytes, at, (size_t)(end - at));
    return text_finish(&c->out->v.text[row]);
}

static status instr_row(const call *c, uint32_t row) {
    slice text = call_text(c, 0, row);
    const char *hit = find(text.bytes, text.bytes + text.length, call_text(c, 1, row));
    c->out->v.i64[row] = hit ? count_characters(text.bytes, hit) + 1 : 0;
    return OK;
}

/* A negative number counts from the end, and an empty separator splits into characters. */
static status split_part_row(const call *c, uint32_t row) {
    slice text = call_text(c, 0, row);
    slice separator = call_text(c, 1, row);
    int64_t part = position_argument(c, 2, row);
    const char *at = text.bytes;
    const char *end = at + text.length;
    if (part < 0)
        part += separator.length ? (int64_t)count_occurrences(text, separator) + 2
                                 : count_characters(at, end) + 1;
    if (part <= 0)
        return call_return_text(c, row, "", 0);
    if (!separator.length) {
        at = skip_characters(at, end, part - 1);
        return call_return_text(c, row, at, at < end ? character_width(at, end) : 0);
    }
    const char *hit = find(at, end, separator);
    for (; part > 1 && hit; part--) {
        at = hit + separator.length;
        hit = find(at, end, separator);
    }
    return call_return_text(c, row, at, part > 1 ? 0 : (size_t)((hit ? hit : end) - at));
}

const scalar_function text_functions[] = {
    {"length", "t", TYPE_INT, .row = length_row},
    {"lower", "t", TYPE_TEXT, .row = lower_row},
    {"upper", "t", TYPE_TEXT, .row = upper_row},
    {"trim", "t|t", TYPE_TEXT, .row = trim_row},
    {"ltrim", "t|t", TYPE_TEXT, .row = ltrim_row},
    {"rtrim", "t|t", TYPE_TEXT, .row = rtrim_row},
    {"substr", "ti|i", TYPE_TEXT, .row = substr_row},
    {"substring", "ti|i", TYPE_TEXT, .row = substr_row},
    {"replace", "ttt", TYPE_TEXT, .row = replace_row},
    {"instr", "tt", TYPE_INT, .row = instr_row},
    {"split_part", "tti", TYPE_TEXT, .row = split_part_row},
    {0},
};

/* text_functions.c: || and the functions that measure, cut and rewrite text.
 *
 * Positions count UTF-8 characters from 1. A result that is a part of its argument borrows from
 * it, and a short one is built in place, so most rows allocate nothing. */
#include "relops/scalar/function.h"

enum { MAX_TEXT_BYTES = 1000000000 };

static status check_length(const frame *f, size_t length) {
    return length <= MAX_TEXT_BYTES
               ? OK
               : fail(f->err, ERR_DATA, "text would be longer than %d bytes", MAX_TEXT_BYTES);
}

/* Gives `*bytes`, where the caller writes `length` bytes of `out` and then calls text_finish. */
static status text_start(const frame *f, size_t length, text_ref *out, char **bytes) {
    *out = (text_ref){.words = {0, 0}};
    *bytes = out->bytes;
    TRY(check_length(f, length));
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

/* The results lie end to end in one block. They are all written before any is read back, since
 * a load that spans two recent stores must wait for them. */
status concat_run(const frame *f, const operand *args, int count, operand *out) {
    text_ref *results = out->v.text;
    size_t total = 0;
    for (uint32_t i = 0; i < f->rows; i++) {
        size_t length = 0;
        for (int a = 0; a < count; a++)
            length += operand_text(&args[a], i)->length;
        TRY(check_length(f, length));
        total += results[i].length = (uint32_t)length;
    }
    char *block = arena_alloc(f->arena, total + TEXT_INLINE), *at = block;
    if (!block)
        return ERR_MEMORY;
    for (uint32_t i = 0; i < f->rows; i++) {
        for (int a = 0; a < count; a++) {
            const text_ref *part = operand_text(&args[a], i);
            if (part->length <= TEXT_INLINE)
                memcpy(at, part->bytes, TEXT_INLINE);
            else
                memcpy(at, part->pointer, part->length);
            at += part->length;
        }
    }
    for (uint32_t i = 0; i < f->rows; block += results[i++].length)
        results[i] = text_borrow(block, results[i].length);
    return OK;
}

static const char *skip_characters(const char *at, const char *end, int64_t count) {
    if (count >= end - at)
        return end;
    for (; count > 0 && end - at >= 8 && !(load_bytes(at, 8) & EACH_BYTE(0x80)); count -= 8)
        at += MIN(count, 8);
    for (; at < end && count > 0; count--)
        at += character_width(at, end);
    return at;
}

static int64_t count_characters(const char *at, const char *end) {
    if (end - at >= 8) {
        uint64_t all = load_bytes(end - 8, 8);
        for (const char *word = at; end - word > 8; word += 8)
            all |= load_bytes(word, 8);
        if (!(all & EACH_BYTE(0x80)))
            return end - at;
    }
    int64_t count = 0;
    for (; at < end; at += character_width(at, end))
        count++;
    return count;
}

/* Tries eight places at a time for the first and the last byte. On short text that beats memmem,
 * which builds a table for each call; it takes over where its bound on the cost matters. */
const char *text_find(const char *at, const char *end, slice wanted, bool any_case) {
    if (!wanted.length || (!any_case && wanted.length > 64))
        return memmem(at, (size_t)(end - at), wanted.bytes, wanted.length);
    size_t reach = wanted.length - 1;
    ptrdiff_t places = end - at - (ptrdiff_t)reach;
    uint64_t first = EACH_BYTE(wanted.bytes[0]), last = EACH_BYTE(wanted.bytes[reach]);
    uint64_t heeded = EACH_BYTE(any_case ? ~0x20 : ~0);
    for (ptrdiff_t i = 0; places >= 8 && i < places; i += 8) {
        const char *p = at + MIN(i, places - 8);
        uint64_t unlike = ((load_bytes(p, 8) ^ first) | (load_bytes(p + reach, 8) ^ last)) & heeded;
        for (uint64_t hits = (unlike - EACH_BYTE(1)) & ~unlike & EACH_BYTE(0x80); hits;
             hits &= hits - 1)
            if (bytes_match(p + __builtin_ctzll(hits) / 8, wanted, any_case))
                return p + __builtin_ctzll(hits) / 8;
    }
    for (ptrdiff_t i = 0; places < 8 && i < places; i++)
        if (bytes_match(at + i, wanted, any_case))
            return at + i;
    return NULL;
}

static const char *find(const char *at, const char *end, slice wanted) {
    return text_find(at, end, wanted, false);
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

static status change_case(const call *c, uint32_t row, char first) {
    slice text = call_text(c, 0, row);
    char *bytes;
    TRY(text_start(c->f, text.length, &c->out->v.text[row], &bytes));
    /* Inline text is two words that overlap, with zeros after it. */
    size_t last = MAX(text.length, TEXT_INLINE) - 8;
    for (size_t i = 0; i < last + 8; i += 8) {
        uint64_t word = flip_letters(load_bytes(text.bytes + MIN(i, last), 8), first);
        memcpy(bytes + MIN(i, last), &word, sizeof word);
    }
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

static status replace_byte(const call *c, uint32_t row, slice text, char old, char new) {
    char *bytes;
    TRY(text_start(c->f, text.length, &c->out->v.text[row], &bytes));
    for (size_t i = 0; i < text.length; i++)
        bytes[i] = (char)(text.bytes[i] ^ ((old ^ new) & -(text.bytes[i] == old)));
    return text_finish(&c->out->v.text[row]);
}

static status replace_row(const call *c, uint32_t row) {
    slice text = call_text(c, 0, row);
    slice old = call_text(c, 1, row);
    slice new = call_text(c, 2, row);
    if (old.length == 1 && new.length == 1)
        return replace_byte(c, row, text, *old.bytes, *new.bytes);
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

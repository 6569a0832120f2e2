/* text_functions.c: the functions that measure, cut, fill and rewrite text.
 *
 * Positions count UTF-8 characters from 1. A result that is a part of its argument borrows from
 * it, and a short one is built in place, so most rows allocate nothing. */
#include "relops/scalar/function.h"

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
    if (is_ascii((slice){at, (size_t)(end - at)}))
        return end - at;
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

static status contains_row(const call *c, uint32_t row) {
    slice text = call_text(c, 0, row);
    c->out->v.i64[row] = find(text.bytes, text.bytes + text.length, call_text(c, 1, row)) != NULL;
    return OK;
}

static status starts_with_row(const call *c, uint32_t row) {
    slice text = call_text(c, 0, row), part = call_text(c, 1, row);
    c->out->v.i64[row] = part.length <= text.length && bytes_match(text.bytes, part, false);
    return OK;
}

static status ends_with_row(const call *c, uint32_t row) {
    slice text = call_text(c, 0, row), part = call_text(c, 1, row);
    c->out->v.i64[row] = part.length <= text.length &&
                         bytes_match(text.bytes + text.length - part.length, part, false);
    return OK;
}

/* The place after `count` characters, or before the last -count. */
static const char *cut_at(slice text, int64_t count) {
    const char *end = text.bytes + text.length;
    return skip_characters(text.bytes, end,
                           count < 0 ? MAX(count + count_characters(text.bytes, end), 0) : count);
}

static status left_row(const call *c, uint32_t row) {
    slice text = call_text(c, 0, row);
    const char *end = cut_at(text, position_argument(c, 1, row));
    return call_return_text(c, row, text.bytes, (size_t)(end - text.bytes));
}

static status right_row(const call *c, uint32_t row) {
    slice text = call_text(c, 0, row);
    int64_t count = position_argument(c, 1, row);
    const char *end = text.bytes + text.length, *start = count ? cut_at(text, -count) : end;
    return call_return_text(c, row, start, (size_t)(end - start));
}

/* A result that is `kept` beside `filled` bytes of `fill`, over and over. */
typedef struct {
    slice kept, fill;
    size_t filled;
} filling;

/* Any count past the limit is as bad as another, and this one cannot overflow. */
static int64_t count_argument(const call *c, uint32_t row) {
    return MIN(MAX(operand_integer(&c->args[1], row), 0), MAX_TEXT_BYTES + 1);
}

static status plan_repeat(const call *c, uint32_t row, filling *plan) {
    slice text = call_text(c, 0, row);
    *plan = (filling){{"", 0}, text, text.length * (size_t)count_argument(c, row)};
    return OK;
}

static status plan_padding(const call *c, uint32_t row, filling *plan) {
    slice text = call_text(c, 0, row);
    slice fill = c->e->count > 2 ? call_text(c, 2, row) : (slice){" ", 1};
    int64_t width = count_argument(c, row);
    int64_t missing = width - count_characters(text.bytes, text.bytes + text.length);
    *plan = (filling){text, fill, 0};
    if (missing <= 0) {
        plan->kept.length = (size_t)(cut_at(text, width) - text.bytes);
    } else if (fill.length == 1) {
        plan->filled = (size_t)missing;
    } else if (fill.length) {
        int64_t each = count_characters(fill.bytes, fill.bytes + fill.length);
        plan->filled = (size_t)(missing / each) * fill.length +
                       (size_t)(cut_at(fill, missing % each) - fill.bytes);
    } else {
        return fail_at(c->f->err, ERR_DATA, c->e->at, "%s() cannot fill with empty text",
                       c->e->function->name);
    }
    return OK;
}

static char *write_fill(char *at, const filling *plan) {
    size_t done = MIN(plan->fill.length, plan->filled);
    if (done == 1)
        return (char *)memset(at, *plan->fill.bytes, plan->filled) + plan->filled;
    for (memcpy(at, plan->fill.bytes, done); done < plan->filled; done *= 2)
        memcpy(at + done, at, MIN(done, plan->filled - done));
    return at + plan->filled;
}

/* All rows are measured first, so that counts which memory cannot hold are refused at no cost. */
static status fill_column(const call *c, status plan_row(const call *, uint32_t, filling *),
                          bool on_left) {
    filling *plans = ARENA_ARRAY(c->f->arena, filling, c->f->rows);
    size_t total = 0;
    if (!plans)
        return ERR_MEMORY;
    for (uint32_t i = 0; i < c->f->rows; i++) {
        plans[i] = (filling){{"", 0}, {"", 0}, 0};
        if (!vector_is_null(&c->out->v, i))
            TRY(plan_row(c, i, &plans[i]));
        TRY(text_check_length(c->f, plans[i].kept.length + plans[i].filled));
        total += plans[i].kept.length + plans[i].filled;
    }
    char *block = arena_alloc(c->f->arena, total), *at = block;
    if (!block)
        return ERR_MEMORY;
    for (const filling *p = plans; p < plans + c->f->rows; p++)
        at = on_left ? mempcpy(write_fill(at, p), p->kept.bytes, p->kept.length)
                     : write_fill(mempcpy(at, p->kept.bytes, p->kept.length), p);
    for (uint32_t i = 0; i < c->f->rows; block += c->out->v.text[i++].length)
        c->out->v.text[i] = text_borrow(block, plans[i].kept.length + plans[i].filled);
    return OK;
}

static status lpad_column(const call *c) {
    return fill_column(c, plan_padding, true);
}

static status rpad_column(const call *c) {
    return fill_column(c, plan_padding, false);
}

static status repeat_column(const call *c) {
    return fill_column(c, plan_repeat, false);
}

const scalar_function text_functions[] = {
    {"length", "t", TYPE_INT, .row = length_row, .help = "(s): how many characters",
     .example = "length('naïve') => 5"},
    {.name = "len"},
    {.name = "char_length"},
    {"trim", "t|t", TYPE_TEXT, .row = trim_row,
     .help = "(s [, chars]): `s` without spaces, or any of `chars`, at its ends",
     .example = "trim('[a]', '[]') => a"},
    {"ltrim", "t|t", TYPE_TEXT, .row = ltrim_row, .help = "(s [, chars]): as `trim`, at the start",
     .example = "ltrim('0070', '0') => 70"},
    {"rtrim", "t|t", TYPE_TEXT, .row = rtrim_row, .help = "(s [, chars]): as `trim`, at the end",
     .example = "rtrim('/a/', '/') => /a"},
    {"substr", "ti|i", TYPE_TEXT, .row = substr_row,
     .help = "(s, start [, count]): a part; a negative `start` counts from the end",
     .example = "substr('stream', -3) => eam"},
    {.name = "substring"},
    {"left", "ti", TYPE_TEXT, .row = left_row,
     .help = "(s, n): the first `n` characters, or all but the last `-n`",
     .example = "left('stream', 3) => str"},
    {"right", "ti", TYPE_TEXT, .row = right_row,
     .help = "(s, n): the last `n` characters, or all but the first `-n`",
     .example = "right('stream', -2) => ream"},
    {"split_part", "tti", TYPE_TEXT, .row = split_part_row,
     .help = "(s, separator, n): the `n`th field, from the end if `n` is negative; or empty text",
     .example = "split_part('/api/users', '/', 2) => api"},
    {"replace", "ttt", TYPE_TEXT, .row = replace_row,
     .help = "(s, old, new): `s` with each `old` replaced",
     .example = "replace('a-b-c', '-', '+') => a+b+c"},
    {"instr", "tt", TYPE_INT, .row = instr_row, .help = "(s, part): where `part` first is, or 0",
     .example = "instr('stream', 'e') => 4"},
    {.name = "strpos"},
    {.name = "position"},
    {"contains", "tt", TYPE_BOOL, .row = contains_row,
     .help = "(s, part): whether `part` is in `s`", .example = "contains('stream', 'tre') => true"},
    {"starts_with", "tt", TYPE_BOOL, .cheap = true, .row = starts_with_row,
     .help = "(s, part): whether `s` starts with `part`",
     .example = "starts_with('/api/users', '/API') => false"},
    {.name = "prefix"},
    {"ends_with", "tt", TYPE_BOOL, .cheap = true, .row = ends_with_row,
     .help = "(s, part): whether `s` ends with `part`",
     .example = "ends_with('app.css', '.css') => true"},
    {.name = "suffix"},
    {"lpad", "ti|t", TYPE_TEXT, .can_fail = true, .column = lpad_column,
     .help = "(s, n [, fill]): `s` cut to `n` characters, or with spaces or `fill` before it",
     .example = "lpad('7', 3, '0') => 007"},
    {"rpad", "ti|t", TYPE_TEXT, .can_fail = true, .column = rpad_column,
     .help = "(s, n [, fill]): as `lpad`, filled at the end",
     .example = "rpad('ab', 5, '.') => ab..."},
    {"repeat", "ti", TYPE_TEXT, .can_fail = true, .column = repeat_column,
     .help = "(s, n): `s`, `n` times", .example = "repeat('ab', 3) => ababab"},
    {0},
};

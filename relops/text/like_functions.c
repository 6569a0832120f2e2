/* like_functions.c: `like` and `ilike`.
 *
 * No pattern can hang a query: matching goes back only to its latest %, so it costs at most the
 * product of the two lengths. */
#include "relops/scalar/function.h"

static bool starts_with(const char *at, const char *end, slice prefix) {
    return prefix.length && prefix.length <= (size_t)(end - at) &&
           !memcmp(at, prefix.bytes, prefix.length);
}

/* Matches one element of a pattern, other than %, and moves past it on both sides. */
static bool like_step(const char **text, const char *text_end, const char **pattern,
                      const char *pattern_end, bool escaped) {
    if (*text == text_end || *pattern == pattern_end)
        return false;
    if (**pattern == '_' && !escaped) {
        *text += character_width(*text, text_end);
        ++*pattern;
        return true;
    }
    return ascii_lower(*(*text)++) == ascii_lower(*(*pattern)++);
}

/* The plain bytes that a pattern starts with. */
static slice literal_at(const char *p, const char *end, slice escape) {
    slice literal = {p, 0};
    while (p < end && *p != '%' && *p != '_' && (!escape.length || *p != *escape.bytes))
        p++, literal.length++;
    return literal;
}

static bool like(slice text, slice pattern, slice escape) {
    const char *t = text.bytes;
    const char *t_end = t + text.length;
    const char *p = pattern.bytes;
    const char *p_end = p + pattern.length;
    slice after_percent = {0};
    const char *tried = NULL; /* Where in the text the pattern after the % is being tried. */
    while (t < t_end || p < p_end) {
        bool escaped = starts_with(p, p_end, escape);
        p += escaped ? escape.length : 0;
        if (!escaped && p < p_end && *p == '%') {
            if (++p == p_end)
                return true;
            after_percent = literal_at(p, p_end, escape);
            tried = t;
        } else if (like_step(&t, t_end, &p, p_end, escaped)) {
            continue;
        } else if (!tried || tried == t_end) {
            return false;
        } else {
            tried += character_width(tried, t_end);
        }
        /* A search by bytes could find a byte that continues a character inside one. */
        size_t known = (*after_percent.bytes & 0xc0) == 0x80 ? 0 : after_percent.length;
        if (known && !(tried = text_find(tried, t_end, after_percent, true)))
            return false;
        t = tried + known;
        p = after_percent.bytes + known;
    }
    return true;
}

/* A constant pattern with no _ and no escape: the plain texts around and between its % signs. */
typedef struct {
    int count; /* At least two. */
    slice *parts;
} like_parts;

static status prepare_like(expr *e, arena *a, failure *err) {
    (void)err;
    const text_ref *text = e->count == 2 ? constant_text(e, 1) : NULL;
    if (!text || !memchr(text_data(text), '%', text->length))
        return OK;
    like_parts *made = ARENA_NEW(a, like_parts);
    if (!made)
        return ERR_MEMORY;
    for (const char *p = text_data(text), *end = p + text->length;; p++) {
        slice part = literal_at(p, end, (slice){0});
        TRY(APPEND(a, made->parts, made->count, part));
        p += part.length;
        if ((p < end && *p == '_') || (part.length && (*part.bytes & 0xc0) == 0x80))
            return OK;
        if (p == end)
            break;
    }
    e->prepared = made;
    return OK;
}

static bool has_parts(slice text, const like_parts *pattern) {
    slice first = pattern->parts[0], last = pattern->parts[pattern->count - 1];
    if (text.length < first.length + last.length)
        return false;
    const char *at = text.bytes + first.length, *end = text.bytes + text.length - last.length;
    if (!bytes_match(text.bytes, first, true) || !bytes_match(end, last, true))
        return false;
    for (int i = 1; i < pattern->count - 1; at += pattern->parts[i++].length)
        if (!(at = text_find(at, end, pattern->parts[i], true)))
            return false;
    return true;
}

static status like_row(const call *c, uint32_t row) {
    if (c->e->prepared) {
        c->out->v.i64[row] = has_parts(call_text(c, 0, row), c->e->prepared);
        return OK;
    }
    slice escape = {"", 0};
    if (c->e->count > 2) {
        escape = call_text(c, 2, row);
        if (!escape.length ||
            character_width(escape.bytes, escape.bytes + escape.length) != escape.length)
            return fail_at(c->f->err, ERR_DATA, c->e->at, "the escape must be one character");
    }
    c->out->v.i64[row] = like(call_text(c, 0, row), call_text(c, 1, row), escape);
    return OK;
}

static const expr *make_ilike(expr_maker *m, expr shape) {
    for (int i = 0; i < shape.count; i++)
        if (!(shape.args[i] = expr_call(m, "lower", &shape.args[i], 1, shape.at)))
            return NULL;
    return expr_call(m, "like", shape.args, shape.count, shape.at);
}

const scalar_function like_functions[] = {
    {"like", "tt|t", TYPE_BOOL, .can_fail = true, .prepare = prepare_like, .row = like_row,
     .help = "(pattern, s [, escape]): `s like pattern`", .example = "like('a%', 'Abc') => true"},
    {"ilike", "tt|t", TYPE_BOOL, .make = make_ilike,
     .help = "(s, pattern [, escape]): `s ilike pattern`", .example = "'ÉTÉ' ilike 'é%' => true"},
    {0},
};

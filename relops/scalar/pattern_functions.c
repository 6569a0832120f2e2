/* pattern_functions.c: `like`, `regexp` and regexp_extract.
 *
 * No pattern can hang a query. `like` goes back only to its latest %, so it costs at most the
 * product of the two lengths. A regular expression fails at a limit on its steps. */
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "relops/scalar/function.h"

enum { MATCH_STEP_LIMIT = 10000000, MATCH_HEAP_LIMIT_KIB = 64 << 10 };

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

static void free_code(void *code) {
    pcre2_code_free(code);
}

static status refuse_pattern(const expr *e, const text_ref *pattern, int problem, failure *err) {
    PCRE2_UCHAR reason[160];
    pcre2_get_error_message(problem, reason, sizeof reason);
    return fail_at(err, constant_text(e, 1) ? ERR_QUERY : ERR_DATA, e->at,
                   "bad regular expression '%.*s': %s", quoted_length(pattern), text_data(pattern),
                   (const char *)reason);
}

static status compile(const expr *e, const text_ref *pattern, memory *mem, failure *err,
                      pcre2_code **code) {
    pcre2_general_context *general =
        pcre2_general_context_create(mem_alloc_callback, mem_free_callback, mem);
    pcre2_compile_context *context = general ? pcre2_compile_context_create(general) : NULL;
    int problem = PCRE2_ERROR_HEAP_FAILED;
    PCRE2_SIZE offset;
    *code = NULL;
    if (context)
        *code = pcre2_compile((PCRE2_SPTR)text_data(pattern), pattern->length,
                              PCRE2_UTF | PCRE2_MATCH_INVALID_UTF | PCRE2_NEVER_BACKSLASH_C,
                              &problem, &offset, context);
    pcre2_compile_context_free(context);
    pcre2_general_context_free(general);
    if (*code)
        return OK;
    return problem == PCRE2_ERROR_HEAP_FAILED ? ERR_MEMORY
                                              : refuse_pattern(e, pattern, problem, err);
}

static status prepare_regex(expr *e, arena *a, failure *err) {
    const text_ref *pattern = constant_text(e, 1);
    if (!pattern)
        return OK;
    pcre2_code *code;
    TRY(compile(e, pattern, a->mem, err, &code));
    pcre2_jit_compile(code, PCRE2_JIT_COMPLETE); /* If this fails, the interpreter matches. */
    e->prepared = code;
    return arena_defer(a, free_code, code);
}

/* What matching needs for one frame. A pattern that is not constant is compiled when it changes. */
typedef struct {
    pcre2_general_context *general;
    pcre2_match_context *limits;
    pcre2_match_data *groups;
    pcre2_code *own_code;
    const pcre2_code *code;
    const text_ref *pattern;
} matcher;

static status matcher_start(matcher *m, memory *mem) {
    if (!(m->general = pcre2_general_context_create(mem_alloc_callback, mem_free_callback, mem)) ||
        !(m->limits = pcre2_match_context_create(m->general)))
        return ERR_MEMORY;
    pcre2_set_match_limit(m->limits, MATCH_STEP_LIMIT);
    pcre2_set_heap_limit(m->limits, MATCH_HEAP_LIMIT_KIB);
    return OK;
}

static void matcher_forget_pattern(matcher *m) {
    pcre2_match_data_free(m->groups);
    pcre2_code_free(m->own_code);
    m->groups = NULL;
    m->own_code = NULL;
}

static status matcher_use(matcher *m, const call *c, const text_ref *pattern) {
    if (m->pattern && text_equal(m->pattern, pattern))
        return OK;
    matcher_forget_pattern(m);
    if (!c->e->prepared)
        TRY(compile(c->e, pattern, c->f->arena->mem, c->f->err, &m->own_code));
    m->code = c->e->prepared ? c->e->prepared : m->own_code;
    m->pattern = pattern;
    m->groups = pcre2_match_data_create_from_pattern(m->code, m->general);
    return m->groups ? OK : ERR_MEMORY;
}

/* `*groups` is 0 if there is no match, else one more than the last group that took part. */
static status match(const matcher *m, const call *c, slice text, int *groups) {
    PCRE2_SPTR subject = (PCRE2_SPTR)text.bytes;
    int found = pcre2_match(m->code, subject, text.length, 0, 0, m->groups, m->limits);
    if (found == PCRE2_ERROR_JIT_STACKLIMIT)
        found = pcre2_match(m->code, subject, text.length, 0, PCRE2_NO_JIT, m->groups, m->limits);
    *groups = MAX(found, 0);
    if (found >= PCRE2_ERROR_NOMATCH)
        return OK;
    if (found == PCRE2_ERROR_NOMEMORY)
        return ERR_MEMORY;
    return with_hint(c->f->err,
                     fail_at(c->f->err, ERR_DATA, c->e->at,
                             "the regular expression '%.*s' passed the match limit",
                             quoted_length(m->pattern), text_data(m->pattern)),
                     "Avoid a repetition inside a repetition, such as (a+)+.");
}

static status match_row(matcher *m, const call *c, uint32_t row) {
    slice text = call_text(c, 0, row);
    int groups;
    TRY(matcher_use(m, c, operand_text(&c->args[1], row)));
    TRY(match(m, c, text, &groups));
    if (c->e->type == TYPE_BOOL) {
        c->out->v.i64[row] = groups > 0;
        return OK;
    }
    int64_t group = c->e->count > 2 ? operand_integer(&c->args[2], row) : 0;
    if (group < 0 || group >= groups)
        return call_return_text(c, row, "", 0);
    const PCRE2_SIZE *bounds = pcre2_get_ovector_pointer(m->groups) + 2 * group;
    if (bounds[0] >= bounds[1])
        return call_return_text(c, row, "", 0);
    return call_return_text(c, row, text.bytes + bounds[0], bounds[1] - bounds[0]);
}

static status regex_column(const call *c) {
    matcher m = {0};
    status result = matcher_start(&m, c->f->arena->mem);
    for (uint32_t i = 0; result == OK && i < c->f->rows; i++)
        result =
            vector_is_null(&c->out->v, i) ? result_set_null(c->f, c->out, i) : match_row(&m, c, i);
    matcher_forget_pattern(&m);
    pcre2_match_context_free(m.limits);
    pcre2_general_context_free(m.general);
    return result;
}

const scalar_function pattern_functions[] = {
    {"like", "tt|t", TYPE_BOOL, .can_fail = true, .prepare = prepare_like, .row = like_row},
    {"regexp", "tt", TYPE_BOOL, .can_fail = true, .prepare = prepare_regex, .column = regex_column},
    {"regexp_extract", "tt|i", TYPE_TEXT, .can_fail = true, .prepare = prepare_regex,
     .column = regex_column},
    {0},
};

/* regex_functions.c: regular expressions, by PCRE2. A match fails at a limit on its steps. */
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "relops/scalar/function.h"

enum { MATCH_STEP_LIMIT = 10000000, MATCH_HEAP_LIMIT_KIB = 64 << 10 };

/* How a call has its pattern compiled and used. */
typedef struct {
    uint32_t options;
    bool global;
    const pcre2_code *code; /* NULL unless the pattern is constant. */
} regex;

static void free_code(void *code) {
    pcre2_code_free(code);
}

static status refuse_pattern(const expr *e, const text_ref *pattern, int problem, failure *err) {
    PCRE2_UCHAR reason[160];
    pcre2_get_error_message(problem, reason, sizeof reason);
    return with_hint(err,
                     fail_at(err, argument_fault(e, 1), e->at, "bad regular expression '%.*s': %s",
                             quoted_length(pattern), text_data(pattern), (const char *)reason),
                     "To match punctuation as it is, put a backslash before it.");
}

static status compile(const expr *e, const text_ref *pattern, uint32_t options, memory *mem,
                      failure *err, pcre2_code **code) {
    pcre2_general_context *general =
        pcre2_general_context_create(mem_alloc_callback, mem_free_callback, mem);
    pcre2_compile_context *context = general ? pcre2_compile_context_create(general) : NULL;
    int problem = PCRE2_ERROR_HEAP_FAILED;
    PCRE2_SIZE offset;
    *code = NULL;
    if (context)
        *code = pcre2_compile((PCRE2_SPTR)text_data(pattern), pattern->length,
                              options | PCRE2_UTF | PCRE2_MATCH_INVALID_UTF, &problem, &offset,
                              context);
    pcre2_compile_context_free(context);
    pcre2_general_context_free(general);
    if (*code)
        return OK;
    return problem == PCRE2_ERROR_HEAP_FAILED ? ERR_MEMORY
                                              : refuse_pattern(e, pattern, problem, err);
}

static status read_flags(const expr *e, int argument, regex *r, failure *err) {
    const text_ref *flags = constant_text(e, argument);
    bool known = flags != NULL;
    for (uint32_t i = 0; known && i < flags->length; i++) {
        switch (text_data(flags)[i]) {
        case 'c': r->options &= ~PCRE2_CASELESS; break;
        case 'i': r->options |= PCRE2_CASELESS; break;
        case 'l': r->options |= PCRE2_LITERAL; break;
        case 's': r->options |= PCRE2_DOTALL; break;
        case 'm':
        case 'n':
        case 'p': r->options &= ~PCRE2_DOTALL; break;
        case 'g': known = r->global = !strcmp(e->function->name, "regexp_replace"); break;
        default: known = false;
        }
    }
    if (r->options & PCRE2_LITERAL)
        r->options &= ~(PCRE2_DOTALL | PCRE2_DOLLAR_ENDONLY | PCRE2_NEVER_BACKSLASH_C);
    if (known)
        return OK;
    fail_at(err, ERR_QUERY, e->at, "%s() has bad flags", e->function->name);
    return with_hint(err, ERR_QUERY,
                     "They are a constant: i ignores case, s lets . match a newline, l is for "
                     "plain text, and in regexp_replace, g replaces every match.");
}

/* The flags, if there are any, are at `flags_at`. */
static status prepare_pattern(expr *e, uint32_t options, int flags_at, arena *a, failure *err) {
    regex *r = ARENA_NEW(a, regex);
    if (!(e->prepared = r))
        return ERR_MEMORY;
    r->options = options | PCRE2_NEVER_BACKSLASH_C;
    if (flags_at < e->count)
        TRY(read_flags(e, flags_at, r, err));
    if (!constant_text(e, 1))
        return OK;
    pcre2_code *code;
    TRY(compile(e, constant_text(e, 1), r->options, a->mem, err, &code));
    pcre2_jit_compile(code, PCRE2_JIT_COMPLETE); /* If this fails, the interpreter matches. */
    r->code = code;
    return arena_defer(a, free_code, code);
}

static status prepare_regex(expr *e, arena *a, failure *err) {
    return prepare_pattern(e, 0, 3, a, err);
}

static status prepare_matches(expr *e, arena *a, failure *err) {
    return prepare_pattern(e, PCRE2_DOLLAR_ENDONLY, 2, a, err);
}

static status prepare_full_match(expr *e, arena *a, failure *err) {
    return prepare_pattern(e, PCRE2_DOLLAR_ENDONLY | PCRE2_ANCHORED | PCRE2_ENDANCHORED, 2, a, err);
}

/* Each backslash must come before another, or before the number of one of the groups. */
static status check_replacement(const expr *e, slice new, const pcre2_code *code, failure *err) {
    uint32_t groups = 0;
    pcre2_pattern_info(code, PCRE2_INFO_CAPTURECOUNT, &groups);
    for (const char *p = new.bytes, *end = p + new.length; p < end; p++) {
        if (*p != '\\' ||
            (++p < end && (*p == '\\' || (is_digit(*p) && (uint32_t)(*p - '0') <= groups))))
            continue;
        fail_at(err, argument_fault(e, 2), e->at, "\\%.*s in the replacement is none of the groups",
                p < end ? (int)character_width(p, end) : 0, p);
        return with_hint(err, argument_fault(e, 2),
                         "\\1 is the pattern's first (...), \\0 the match, and \\\\ a backslash.");
    }
    return OK;
}

static status prepare_replace(expr *e, arena *a, failure *err) {
    TRY(prepare_pattern(e, PCRE2_DOLLAR_ENDONLY, 3, a, err));
    const regex *r = e->prepared;
    const text_ref *new = constant_text(e, 2);
    return r->code && new ? check_replacement(e, slice_of(new), r->code, err) : OK;
}

/* What matching needs for one frame. A pattern that is not constant is compiled when it changes. */
typedef struct {
    pcre2_general_context *general;
    pcre2_match_context *limits;
    pcre2_match_data *groups;
    pcre2_code *own_code;
    const pcre2_code *code;
    const text_ref *pattern;
    buffer replaced;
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
    const regex *r = c->e->prepared;
    if (m->pattern && (r->code || text_equal(m->pattern, pattern)))
        return OK;
    matcher_forget_pattern(m);
    if (!r->code)
        TRY(compile(c->e, pattern, r->options, c->f->arena->mem, c->f->err, &m->own_code));
    m->code = r->code ? r->code : m->own_code;
    m->pattern = pattern;
    m->groups = pcre2_match_data_create_from_pattern(m->code, m->general);
    return m->groups ? OK : ERR_MEMORY;
}

/* `*groups` is 0 if there is no match, else one more than the last group that took part. */
static status match(const matcher *m, const call *c, slice text, size_t from, int *groups) {
    PCRE2_SPTR subject = (PCRE2_SPTR)text.bytes;
    int found = m->own_code
                    ? PCRE2_ERROR_JIT_BADOPTION
                    : pcre2_jit_match(m->code, subject, text.length, from, 0, m->groups, m->limits);
    if (found == PCRE2_ERROR_JIT_STACKLIMIT || found == PCRE2_ERROR_JIT_BADOPTION)
        found =
            pcre2_match(m->code, subject, text.length, from, PCRE2_NO_JIT, m->groups, m->limits);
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

/* Empty if the group took no part. */
static slice group_text(const matcher *m, slice text, int64_t group, int groups) {
    if (group < 0 || group >= groups)
        return (slice){"", 0};
    const PCRE2_SIZE *bounds = pcre2_get_ovector_pointer(m->groups) + 2 * group;
    return bounds[0] < bounds[1] ? (slice){text.bytes + bounds[0], bounds[1] - bounds[0]}
                                 : (slice){"", 0};
}

static status match_row(const call *c, uint32_t row, void *state) {
    slice text = call_text(c, 0, row);
    int groups;
    TRY(matcher_use(state, c, operand_text(&c->args[1], row)));
    TRY(match(state, c, text, 0, &groups));
    if (c->e->type == TYPE_BOOL) {
        c->out->v.i64[row] = groups > 0;
        return OK;
    }
    slice part =
        group_text(state, text, c->e->count > 2 ? operand_integer(&c->args[2], row) : 0, groups);
    return call_return_text(c, row, part.bytes, part.length);
}

static status append_replacement(matcher *m, const call *c, slice text, slice new, int groups) {
    const char *p = new.bytes, *end = p + new.length;
    for (const char *slash; (slash = memchr(p, '\\', (size_t)(end - p))); p = slash + 2) {
        slice part =
            slash[1] == '\\' ? (slice){slash, 1} : group_text(m, text, slash[1] - '0', groups);
        TRY(text_check_length(c->f, m->replaced.length + part.length));
        buffer_append(&m->replaced, p, (size_t)(slash - p));
        buffer_append(&m->replaced, part.bytes, part.length);
    }
    buffer_append(&m->replaced, p, (size_t)(end - p));
    TRY(buffer_status(&m->replaced));
    return text_check_length(c->f, m->replaced.length);
}

/* An empty match does not count where the match before it ended. */
static status replace_row(const call *c, uint32_t row, void *state) {
    matcher *m = state;
    const regex *r = c->e->prepared;
    slice text = call_text(c, 0, row), new = call_text(c, 2, row);
    TRY(matcher_use(m, c, operand_text(&c->args[1], row)));
    if (!r->code || !constant_text(c->e, 2))
        TRY(check_replacement(c->e, new, m->code, c->f->err));
    const PCRE2_SIZE *bounds = pcre2_get_ovector_pointer(m->groups);
    size_t copied = 0, from = 0;
    bool found = false;
    m->replaced.length = 0;
    do {
        int groups;
        TRY(match(m, c, text, from, &groups));
        if (!groups)
            break;
        if (!found || bounds[1] > copied) {
            buffer_append(&m->replaced, text.bytes + copied, bounds[0] - copied);
            TRY(append_replacement(m, c, text, new, groups));
        }
        found = true;
        from = copied = bounds[1];
        if (bounds[0] == from && from < text.length)
            from += character_width(text.bytes + from, text.bytes + text.length);
    } while (r->global && copied < text.length);
    if (!found)
        return call_return_text(c, row, text.bytes, text.length);
    buffer_append(&m->replaced, text.bytes + copied, text.length - copied);
    return call_return_buffer(c, row, &m->replaced);
}

static status match_rows(const call *c, status compute(const call *, uint32_t, void *)) {
    matcher m = {.replaced.mem = c->f->arena->mem};
    status result = matcher_start(&m, c->f->arena->mem);
    if (result == OK)
        result = call_each_row(c, &m, compute);
    matcher_forget_pattern(&m);
    pcre2_match_context_free(m.limits);
    pcre2_general_context_free(m.general);
    buffer_free(&m.replaced);
    return result;
}

static status match_column(const call *c) {
    return match_rows(c, match_row);
}

static status replace_column(const call *c) {
    return match_rows(c, replace_row);
}

#define MATCHES(how) .can_fail = true, .prepare = (how), .column = match_column

const scalar_function regex_functions[] = {
    {"regexp", "tt", TYPE_BOOL, MATCHES(prepare_regex), .help = "(pattern, s): `s regexp pattern`",
     .example = "'took 42 ms' regexp '\\d+' => true"},
    {"regexp_matches", "tt|t", TYPE_BOOL, MATCHES(prepare_matches),
     .help = "(s, pattern [, flags]): whether some part of `s` matches",
     .example = "regexp_matches('An ERROR', 'error', 'i') => true"},
    {"regexp_full_match", "tt|t", TYPE_BOOL, MATCHES(prepare_full_match),
     .help = "(s, pattern [, flags]): whether all of `s` matches",
     .example = "'took 42 ms' ~ '\\d+' => false"},
    {"~", "tt", TYPE_BOOL, MATCHES(prepare_full_match)},
    {"regexp_extract", "tt|it", TYPE_TEXT, MATCHES(prepare_regex),
     .help = "(s, pattern [, group [, flags]]): the first match, or a group of it; or empty text",
     .example = "regexp_extract('took 42 ms', '(\\d+) ms', 1) => 42"},
    {"regexp_replace", "ttt|t", TYPE_TEXT, .can_fail = true, .prepare = prepare_replace,
     .column = replace_column,
     .help = "(s, pattern, new [, flags]): `s` with the first match replaced; `\\1` is a group",
     .example = "regexp_replace('/u/12/p/9', '\\d+', 'N', 'g') => /u/N/p/N"},
    {0},
};

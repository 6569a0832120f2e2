/* patterns.c: matching and sawing. Strings are valid UTF-8, so PCRE2 does not check them. A match
 * that takes too many steps or too much memory is an error. */
#include "functions/library/patterns.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <inttypes.h>
#include <pcre2.h>

#include "functions/library/runs.h"

enum { STEP_LIMIT = 50000000, HEAP_LIMIT_KIB = 256 << 10, WORTH_MACHINE_CODE = 8 };

struct szl_pattern {
    text_ref text; /* Owned. */
    pcre2_code *code;
    uint32_t groups;
    int uses;      /* Of one that a context compiled. */
    bool is_quick; /* It has machine code. */
    bool is_runs;
    character_class class;
};

typedef struct szl_matcher {
    pcre2_general_context *general;
    pcre2_match_context *limits;
    pcre2_match_data *found;
    uint32_t groups; /* For which that has room. */
} szl_matcher;

/* ---- Compiling ---- */

static void free_pattern(void *pattern) {
    szl_pattern *p = pattern;
    if (!p)
        return;
    pcre2_code_free(p->code);
    text_disown(&p->text);
    mem_free(p);
}

/* If this fails, PCRE2's interpreter matches. */
static void make_quick(szl_pattern *p) {
    size_t size = 0;
    p->is_quick = !pcre2_jit_compile(p->code, PCRE2_JIT_COMPLETE) &&
                  !pcre2_pattern_info(p->code, PCRE2_INFO_JITSIZE, &size) && size;
}

/* PCRE2 itself says what is in the class. */
static status learn_class(szl_pattern *p) {
    pcre2_match_data *found = pcre2_match_data_create_from_pattern(p->code, NULL);
    int matched = found ? 0 : PCRE2_ERROR_NOMEMORY;
    for (int c = 0; matched >= PCRE2_ERROR_NOMATCH && c <= 0x80; c++) {
        uint8_t probe[2] = {c < 0x80 ? (uint8_t)c : 0xC3, 0xA9};
        matched = pcre2_match(p->code, probe, c < 0x80 ? 1 : 2, 0, PCRE2_NO_JIT, found, NULL);
        if (c < 0x80)
            p->class.rows[c & 15] |= (uint8_t)((matched > 0) << (c >> 4));
    }
    p->class.has_others = matched > 0;
    p->is_runs = true;
    pcre2_match_data_free(found);
    return matched >= PCRE2_ERROR_NOMATCH ? OK : ERR_MEMORY;
}

static status compile_into(szl_pattern *p, const text_ref *text, memory *mem, span at,
                           failure *err) {
    pcre2_general_context *general =
        pcre2_general_context_create(mem_alloc_callback, mem_free_callback, mem);
    pcre2_compile_context *context = general ? pcre2_compile_context_create(general) : NULL;
    int problem = PCRE2_ERROR_HEAP_FAILED;
    if (context)
        p->code =
            pcre2_compile((PCRE2_SPTR)text_data(text), text->length,
                          PCRE2_UTF | PCRE2_NEVER_BACKSLASH_C, &problem, &(PCRE2_SIZE){0}, context);
    pcre2_compile_context_free(context);
    pcre2_general_context_free(general);
    if (!p->code && problem != PCRE2_ERROR_HEAP_FAILED) {
        PCRE2_UCHAR reason[160];
        pcre2_get_error_message(problem, reason, sizeof reason);
        return fail_at(err, ERR_QUERY, at, "bad pattern `%.*s`: %s", (int)MIN(text->length, 100),
                       text_data(text), (const char *)reason);
    }
    text_ref copy = *text;
    TRY(p->code ? text_own(&copy, mem) : ERR_MEMORY);
    p->text = copy;
    pcre2_pattern_info(p->code, PCRE2_INFO_CAPTURECOUNT, &p->groups);
    return pattern_is_runs(text_data(text), text->length) ? learn_class(p) : OK;
}

status szl_pattern_compile(const text_ref *text, arena *a, span at, const szl_pattern **out,
                           failure *err) {
    szl_pattern *p = mem_zalloc(a->mem, sizeof *p);
    TRY(p ? arena_defer(a, free_pattern, p) : ERR_MEMORY);
    TRY(compile_into(p, text, a->mem, at, err));
    make_quick(p);
    *out = p;
    return OK;
}

static status find_pattern(machine *m, const word *args, const szl_pattern **out) {
    szl_context *c = szl_context_of(m);
    if ((*out = args->p))
        return OK;
    for (szl_pattern **known = c->patterns; known < c->patterns + SZL_PATTERNS; known++) {
        if (*known && text_equal(&(*known)->text, text_at(args + 1))) {
            if ((*known)->uses < WORTH_MACHINE_CODE && ++(*known)->uses == WORTH_MACHINE_CODE)
                make_quick(*known);
            *out = *known;
            return OK;
        }
    }
    szl_pattern *p = mem_zalloc(c->scratch.mem, sizeof *p);
    status outcome =
        p ? compile_into(p, text_at(args + 1), c->scratch.mem, m->site->at, m->err) : ERR_MEMORY;
    szl_pattern **oldest = &c->patterns[c->next_pattern++ % SZL_PATTERNS];
    free_pattern(outcome == OK ? *oldest : p);
    if (outcome == OK)
        *out = *oldest = p;
    return outcome == ERR_QUERY ? ERR_DATA : outcome;
}

void szl_patterns_close(szl_context *c) {
    for (int i = 0; i < SZL_PATTERNS; i++)
        free_pattern(c->patterns[i]);
    if (!c->matcher)
        return;
    pcre2_match_data_free(c->matcher->found);
    pcre2_match_context_free(c->matcher->limits);
    pcre2_general_context_free(c->matcher->general);
    mem_free(c->matcher);
}

/* ---- Matching ---- */

static status prepare_matcher(szl_context *c, uint32_t groups) {
    memory *mem = c->scratch.mem;
    szl_matcher *x = c->matcher = c->matcher ? c->matcher : mem_zalloc(mem, sizeof *x);
    if (x && !x->general)
        x->general = pcre2_general_context_create(mem_alloc_callback, mem_free_callback, mem);
    if (x && x->general && !x->limits)
        x->limits = pcre2_match_context_create(x->general);
    if (!x || !x->limits)
        return ERR_MEMORY;
    pcre2_set_match_limit(x->limits, STEP_LIMIT);
    pcre2_set_heap_limit(x->limits, HEAP_LIMIT_KIB);
    pcre2_match_data_free(x->found);
    x->groups = groups;
    return (x->found = pcre2_match_data_create(groups + 1, x->general)) ? OK : ERR_MEMORY;
}

/* A match lasts until the next. */
typedef struct {
    const char *subject;
    const PCRE2_SIZE *ends; /* NULL if there is none. */
    uint32_t groups;
} match;

static status search(machine *m, const word *pattern, const char *subject, size_t length,
                     match *out) {
    szl_context *c = szl_context_of(m);
    const szl_pattern *p = NULL;
    TRY(machine_heed(m));
    TRY(find_pattern(m, pattern, &p));
    if (!c->matcher || !c->matcher->found || c->matcher->groups < p->groups)
        TRY(prepare_matcher(c, p->groups));
    const szl_matcher *x = c->matcher;
    int count = p->is_quick ? pcre2_jit_match(p->code, (PCRE2_SPTR)subject, length, 0, 0, x->found,
                                              x->limits)
                            : PCRE2_ERROR_JIT_STACKLIMIT;
    if (count == PCRE2_ERROR_JIT_STACKLIMIT)
        count = pcre2_match(p->code, (PCRE2_SPTR)subject, length, 0,
                            PCRE2_NO_JIT | PCRE2_NO_UTF_CHECK, x->found, x->limits);
    *out = (match){subject, count > 0 ? pcre2_get_ovector_pointer(x->found) : NULL, p->groups};
    if (count >= PCRE2_ERROR_NOMATCH || count == PCRE2_ERROR_NOMEMORY)
        return count == PCRE2_ERROR_NOMEMORY ? ERR_MEMORY : OK;
    return machine_fail(m, "the pattern `%.*s` takes too many steps to match",
                        (int)MIN(p->text.length, 100), text_data(&p->text));
}

static status add_groups(machine *m, const match *x, uint32_t first, uint32_t last,
                         heap_object **to) {
    word *added = NULL;
    TRY(first <= last ? array_grow(m, szl_strings.ir, to, last + 1 - first, &added) : OK);
    for (size_t g = first; g <= last; g++, added += ir_text.words) {
        size_t start = x->ends[2 * g], end = x->ends[2 * g + 1];
        *text_at(added) =
            start < end ? text_borrow(x->subject + start, end - start) : (text_ref){0};
    }
    return OK;
}

static status run_match(machine *m, const void *data, const word *args, word *result) {
    const text_ref *s = text_at(args + SZL_PATTERN_WORDS);
    char gives = ((const szl_function *)data)->gives;
    match x;
    TRY(search(m, args, text_data(s), s->length, &x));
    result->i = x.ends && gives == 'b';
    if (!x.ends || gives != 'I')
        return x.ends && gives == 'S' ? add_groups(m, &x, 0, x.groups, &result->o) : OK;
    TRY(array_new(m, szl_ints.ir, 2 * ((int64_t)x.groups + 1), &result->o));
    for (int64_t i = 0; i < result->o->count; i++)
        result->o->items[i].i =
            x.ends[i] == PCRE2_UNSET ? -1 : (int64_t)szl_count_characters(x.subject, x.ends[i]);
    return OK;
}

const szl_function szl_pattern_functions[] = {{"match", "ps", 'b', run_match, 0},
                                              {"matchstrs", "ps", 'S', run_match, 0},
                                              {"matchposns", "ps", 'I', run_match, 0},
                                              {0}};

/* ---- Sawing ---- */

typedef struct {
    machine *m;
    const szl_saw_plan *plan;
    const word *patterns;
    const char *next, *end;
    bool has_matched;
    word *result;
} sawing;

/* Sets `x->ends` to NULL on a failure. */
static status saw_once(sawing *s, const word *pattern, match *x) {
    TRY(search(s->m, pattern, s->next, (size_t)(s->end - s->next), x));
    if (x->ends && !x->ends[1] && s->has_matched && s->plan->pattern_count == 1) {
        x->ends = NULL;
        if (s->next == s->end)
            return OK;
        while (++s->next < s->end && szl_continues_character(*s->next))
            ;
        TRY(search(s->m, pattern, s->next, (size_t)(s->end - s->next), x));
    }
    s->next += x->ends ? x->ends[1] : 0;
    s->has_matched = true;
    return OK;
}

static status saw_round(sawing *s, bool *goes_on) {
    const word *pattern = s->patterns;
    const char *start = s->next;
    word *rest = s->result + 1;
    int64_t had = object_count(s->result->o);
    *goes_on = false;
    for (const szl_saw_step *step = s->plan->steps; step < s->plan->steps + s->plan->count;
         step++) {
        if (*step == SAW_REST) {
            rest->i = true;
            *text_at(rest + 1) = text_borrow(s->next, (size_t)(s->end - s->next));
            rest += 1 + ir_text.words;
            continue;
        }
        match x;
        TRY(saw_once(s, pattern, &x));
        if (!x.ends)
            return OK;
        pattern += SZL_PATTERN_WORDS;
        if (*step != SAW_SKIP)
            TRY(add_groups(s->m, &x, *step == SAW_SUBMATCH, *step == SAW_KEEP ? 0 : x.groups,
                           &s->result->o));
    }
    *goes_on = s->next > start || s->plan->pattern_count == 1;
    if (!*goes_on && s->result->o)
        s->result->o->count = had;
    return OK;
}

static status saw(machine *m, const szl_saw_plan *plan, int64_t rounds, const word *args,
                  word *result) {
    const char *text = text_data(text_at(args));
    sawing s = {
        m, plan, args + ir_text.words, text, text + text_at(args)->length, .result = result};
    if (rounds < 0)
        return machine_fault(m, "sawn() cannot go round %" PRId64 " times", rounds);
    memset(result, 0,
           (1 + (size_t)(plan->count - plan->pattern_count) * (1 + ir_text.words)) *
               sizeof *result);
    for (bool goes_on = true; goes_on && rounds; rounds--)
        TRY(saw_round(&s, &goes_on));
    return OK;
}

status szl_saw(machine *m, const void *data, const word *args, word *result) {
    return saw(m, data, args->i, args + 1, result);
}

status szl_saw_all(machine *m, const void *data, const word *args, word *result) {
    const szl_pattern *p = NULL;
    TRY(find_pattern(m, args + ir_text.words, &p));
    return p->is_runs ? split_into_runs(m, &p->class, text_at(args), result)
                      : saw(m, data, INT64_MAX, args, result);
}

/* pattern.c: log lines, split by the named groups of a PCRE2 expression.
 *
 * A pattern in ASCII matches bytes, so a stray byte in a log costs nothing. Any other pattern
 * matches characters, and a line must then be valid UTF-8. */
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <strings.h>

#include "io/convert/lines.h"

/* What one line may cost before it is rejected. */
enum { MATCH_STEPS = 1000000, MATCH_HEAP_KIB = 32 << 10 };

typedef struct {
    pcre2_general_context *allocator;
    pcre2_compile_context *compiling;
    pcre2_match_context *limits;
    pcre2_code *code;
    pcre2_match_data *match;
    uint32_t group_count;     /* Counting group 0, the whole match. */
    const char **group_names; /* NULL for a group that has none. */
    int *group_fields;        /* -1 for a group that is not wanted. */
    int field_count;
} matcher;

static void free_matcher(void *object) {
    matcher *m = object;
    pcre2_match_data_free(m->match);
    pcre2_code_free(m->code);
    pcre2_match_context_free(m->limits);
    pcre2_compile_context_free(m->compiling);
    pcre2_general_context_free(m->allocator);
}

static bool is_ascii(const char *text) {
    while (*text && !(*text & 0x80))
        text++;
    return !*text;
}

static status list_groups(matcher *m, arena *a) {
    uint32_t names, entry_size;
    const unsigned char *entry;
    pcre2_pattern_info(m->code, PCRE2_INFO_CAPTURECOUNT, &m->group_count);
    pcre2_pattern_info(m->code, PCRE2_INFO_NAMECOUNT, &names);
    pcre2_pattern_info(m->code, PCRE2_INFO_NAMEENTRYSIZE, &entry_size);
    pcre2_pattern_info(m->code, PCRE2_INFO_NAMETABLE, (void *)&entry);
    if (!(m->group_names = arena_zalloc(a, ++m->group_count * sizeof *m->group_names)))
        return ERR_MEMORY;
    /* An entry is a group's number in two bytes, then its name. */
    for (; names; names--, entry += entry_size)
        m->group_names[entry[0] << 8 | entry[1]] = (const char *)entry + 2;
    return OK;
}

static status compile(const char *pattern, arena *a, matcher **out, failure *err) {
    matcher *m = *out = ARENA_NEW(a, matcher);
    if (!m || arena_defer(a, free_matcher, m) != OK ||
        !(m->allocator =
              pcre2_general_context_create(mem_alloc_callback, mem_free_callback, a->mem)) ||
        !(m->compiling = pcre2_compile_context_create(m->allocator)))
        return ERR_MEMORY;
    int code;
    size_t offset;
    m->code = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED,
                            PCRE2_DUPNAMES | (is_ascii(pattern) ? 0 : PCRE2_UTF), &code, &offset,
                            m->compiling);
    if (m->code)
        return list_groups(m, a);
    if (code == PCRE2_ERROR_HEAP_FAILED)
        return ERR_MEMORY;
    unsigned char cause[160];
    pcre2_get_error_message(code, cause, sizeof cause);
    return fail(err, ERR_USAGE, "the pattern is wrong at character %zu: %s", offset + 1, cause);
}

static int find_name(const char *const *names, int count, const char *name,
                     int compare(const char *, const char *)) {
    for (int i = 0; name && i < count; i++)
        if (names[i] && !compare(names[i], name))
            return i;
    return -1;
}

static status find_columns(const char *pattern, const char *sample, size_t length, arena *a,
                           record_columns *out, failure *err) {
    (void)sample, (void)length;
    matcher *m;
    TRY(compile(pattern, a, &m, err));
    *out = (record_columns){0};
    for (uint32_t group = 1; group < m->group_count; group++) {
        const char *name = m->group_names[group];
        if (name && find_name(out->names, out->count, name, strcmp) < 0)
            TRY(APPEND(a, out->names, out->count, name));
    }
    if (out->count)
        return OK;
    return with_hint(err, fail(err, ERR_USAGE, "the pattern has no named group"),
                     "Write each column as a group with its name, such as (?<status>\\d+).");
}

/* The field of the group's very name; else one that differs in case, and is no group's own. */
static int find_field(const matcher *m, const char *const *names, const char *group) {
    int i = find_name(names, m->field_count, group, strcmp);
    if (i >= 0)
        return i;
    i = find_name(names, m->field_count, group, strcasecmp);
    return i >= 0 && find_name(m->group_names, (int)m->group_count, names[i], strcmp) < 0 ? i : -1;
}

static status open_splitter(const char *pattern, const char *const *names, int count, arena *a,
                            void **splitter) {
    matcher *m;
    failure ignored; /* find_columns has accepted the pattern. */
    TRY(compile(pattern, a, &m, &ignored));
    if (!(m->match = pcre2_match_data_create_from_pattern(m->code, m->allocator)) ||
        !(m->limits = pcre2_match_context_create(m->allocator)) ||
        !(m->group_fields = ARENA_ARRAY(a, int, m->group_count)))
        return ERR_MEMORY;
    pcre2_set_match_limit(m->limits, MATCH_STEPS);
    pcre2_set_heap_limit(m->limits, MATCH_HEAP_KIB);
    /* Where there is no JIT, the interpreter matches instead. */
    pcre2_jit_compile(m->code, PCRE2_JIT_COMPLETE);
    m->field_count = count;
    for (uint32_t group = 0; group < m->group_count; group++)
        m->group_fields[group] = find_field(m, names, m->group_names[group]);
    *splitter = m;
    return OK;
}

static const char *explain_miss(int code) {
    if (code == PCRE2_ERROR_NOMATCH)
        return "the line does not match the pattern";
    if (code <= PCRE2_ERROR_UTF8_ERR1 && code >= PCRE2_ERROR_UTF8_ERR21)
        return "the line is not valid UTF-8";
    return "the pattern passed its match limit on this line";
}

static status split(void *splitter, const char *line, size_t length, arena *text,
                    record_field *fields, const char **why) {
    (void)text;
    const matcher *m = splitter;
    int groups = pcre2_match(m->code, (PCRE2_SPTR)line, length, 0, 0, m->match, m->limits);
    if (groups == PCRE2_ERROR_JIT_STACKLIMIT)
        groups =
            pcre2_match(m->code, (PCRE2_SPTR)line, length, 0, PCRE2_NO_JIT, m->match, m->limits);
    if (groups < 0) {
        *why = explain_miss(groups);
        return groups == PCRE2_ERROR_NOMEMORY ? ERR_MEMORY : ERR_DATA;
    }
    for (int i = 0; i < m->field_count; i++)
        fields[i] = (record_field){0};
    /* Backward, so that of several groups with one name, the first that matched wins. */
    const size_t *bounds = pcre2_get_ovector_pointer(m->match);
    for (int group = groups - 1; group > 0; group--) {
        size_t start = bounds[2 * group], end = bounds[2 * group + 1];
        if (m->group_fields[group] >= 0 && start != PCRE2_UNSET)
            fields[m->group_fields[group]] = (record_field){line + start, (uint32_t)(end - start)};
    }
    return OK;
}

const line_format pattern_format = {find_columns, open_splitter, .split = split};
const text_format pattern_text = {.lines = &pattern_format, .scan = lines_scan};

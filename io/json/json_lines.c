/* json_lines.c: one JSON object a line. Keys are columns, and nested keys are joined by points.
 * This is the general path, which defines what is read and words the faults.
 *
 * Lines nearly always have their keys in one order, so the search for a key's column starts after
 * the last one found. */
#include <float.h>
#include <strings.h>

#include "core/number/number.h"
#include "io/bytes/utf8.h"
#include "io/json/json_walk.h"
#include "io/json/plain_lines.h"
#include "io/text/line_format.h"

_Static_assert((int)JSON_PADDING <= (int)ARENA_PADDING, "a line is followed by enough bytes");

/* One more than an input may have, so that the caller sees that there are too many. */
enum { MOST_COLUMNS = 4097 };

typedef struct {
    const char *name;
    size_t length;
    bool exact;                           /* While splitting: the line has had this very name. */
    bool booleans, others, strings, bare; /* While sampling: what its values have been. */
    bool number_lists, other_lists;
} json_column;

typedef struct {
    void *walker;
    plain_splitter *plain;
    json_column *columns;
    int count, next;
    code_page code_page;
    /* For the line in hand. */
    arena *arena;
    record_field *fields;
    const char *fault; /* Why the visitor stopped; NULL if memory ran out. */
} json_splitter;

static status open_walker(json_splitter *r, arena *a) {
    if (!(r->walker = arena_alloc(a, json_walker_size())))
        return ERR_MEMORY;
    json_outcome outcome = json_walker_init(r->walker);
    TRY(arena_defer(a, json_walker_destroy, r->walker));
    return outcome == JSON_OK ? OK : ERR_MEMORY;
}

/* The column that has the member's very name; else -1, and `*similar` may differ only in case. */
static int find_column(json_splitter *r, const json_member *m, int *similar) {
    for (int tried = 0, i = r->next; tried < r->count; tried++, i++) {
        i = i < r->count ? i : 0;
        const json_column *c = &r->columns[i];
        if (c->length != m->path_length || (c->name[0] ^ m->path[0]) & ~0x20)
            continue;
        if (!memcmp(c->name, m->path, c->length)) {
            r->next = i + 1;
            return i;
        }
        if (!c->exact && !strncasecmp(c->name, m->path, c->length))
            *similar = i;
    }
    return -1;
}

ALWAYS_INLINE bool is_bare(const json_member *m, const char *word) {
    return m->kind == JSON_BARE && m->length == strlen(word) &&
           !memcmp(m->text, word, strlen(word));
}

/* NaN and Infinity are not JSON, but Python writes them. */
static bool is_null(const json_member *m) {
    return is_bare(m, "null") || is_bare(m, "NaN");
}

static bool is_boolean(const json_member *m) {
    return is_bare(m, "true") || is_bare(m, "false");
}

static bool check_member(json_splitter *r, const json_member *m) {
    if (m->kind != JSON_BARE || is_json_number(m->text, m->length) || is_null(m) || is_boolean(m) ||
        is_bare(m, "Infinity") || is_bare(m, "-Infinity"))
        return true;
    r->fault = "the line is not valid JSON";
    return false;
}

static bool has_name(const json_member *m) {
    return m->path && m->path_length;
}

static bool take_member(void *context, const json_member *m) {
    json_splitter *r = context;
    if (!check_member(r, m))
        return false;
    int similar = -1, i = has_name(m) ? find_column(r, m, &similar) : -1;
    if (i >= 0)
        r->columns[i].exact = true;
    else if ((i = similar) < 0)
        return true;
    if (m->kind == JSON_BROKEN) {
        r->fault = "a JSON string has a bad escape";
        return false;
    }
    const char *text =
        m->kind == JSON_ESCAPED ? json_keep_string(m->text, m->length, r->arena) : m->text;
    r->fields[i] = is_null(m) ? (record_field){0} : (record_field){text, (uint32_t)m->length};
    return text;
}

static status walk(json_splitter *r, const char *line, size_t length, json_visitor *visit,
                   const char **why) {
    r->fault = NULL;
    json_outcome outcome = json_walk(r->walker, line, length, visit, r);
    if (outcome == JSON_NOT_UTF8) {
        uint32_t size = (uint32_t)length;
        TRY(utf8_repair(&line, &size, &r->code_page, r->arena));
        outcome = json_walk(r->walker, line, size, visit, r);
    }
    switch (outcome) {
    case JSON_OK: return OK;
    case JSON_NO_MEMORY: return ERR_MEMORY;
    case JSON_STOPPED: *why = r->fault; break;
    case JSON_NOT_OBJECT: *why = "the line is not a JSON object"; break;
    case JSON_TOO_DEEP: *why = "the line has more than 1,000 levels of nesting"; break;
    case JSON_NOT_UTF8:
    case JSON_MALFORMED: *why = "the line is not valid JSON"; break;
    }
    return *why ? ERR_DATA : ERR_MEMORY;
}

static status split(void *splitter, const char *line, size_t length, arena *text,
                    record_field *fields, const char **why) {
    json_splitter *r = splitter;
    r->arena = text;
    r->fields = fields;
    for (int i = 0; i < r->count; i++) {
        fields[i] = (record_field){0};
        r->columns[i].exact = false;
    }
    return walk(r, line, length, take_member, why);
}

static status open_splitter(const char *argument, const char *const *names, int count, arena *a,
                            void **splitter) {
    (void)argument;
    json_splitter *r = *splitter = ARENA_NEW(a, json_splitter);
    if (!r || !(r->columns = ARENA_ARRAY(a, json_column, count)))
        return ERR_MEMORY;
    for (; r->count < count; r->count++)
        r->columns[r->count] =
            (json_column){.name = names[r->count], .length = strlen(names[r->count])};
    TRY(open_walker(r, a));
    return (r->plain = plain_splitter_new(names, count, r->walker, a)) ? OK : ERR_MEMORY;
}

static status split_plain(void *splitter, line_run *run) {
    return split_plain_lines(((json_splitter *)splitter)->plain, run);
}

/* A number of more digits than a real keeps is likely an identifier. */
static void note_array(json_column *c, const json_member *m) {
    bool in_fraction = false;
    for (size_t i = 1, digits = 0; i + 1 < m->length && !c->other_lists; i++) {
        char next = m->text[i];
        digits = next >= '0' && next <= '9' ? digits + 1 : 0;
        in_fraction = next == '.' || (in_fraction && digits);
        c->number_lists |= digits > 0;
        c->other_lists = (digits > DBL_DIG && !in_fraction) || strchr("\"[{tf", next);
    }
}

static bool note_member(void *context, const json_member *m) {
    json_splitter *r = context;
    if (!check_member(r, m))
        return false;
    if (!has_name(m) || m->kind == JSON_OBJECT || memchr(m->path, '\0', m->path_length))
        return true;
    int ignored, i = find_column(r, m, &ignored);
    if (i < 0) {
        if ((i = r->count) == MOST_COLUMNS)
            return true;
        json_column fresh = {.name = arena_strndup(r->arena, m->path, m->path_length),
                             .length = m->path_length};
        if (!fresh.name || APPEND(r->arena, r->columns, r->count, fresh) != OK)
            return false;
    }
    r->columns[i].booleans |= is_boolean(m);
    r->columns[i].others |= !is_boolean(m) && !is_null(m);
    bool is_string = m->kind != JSON_BARE && m->kind != JSON_ARRAY;
    r->columns[i].strings |= is_string;
    r->columns[i].bare |= !is_string && !is_null(m);
    if (m->kind == JSON_ARRAY)
        note_array(&r->columns[i], m);
    return true;
}

static status note_lines(json_splitter *r, const char *line, const char *end) {
    while (line < end) {
        const char *stop = line, *why;
        while (stop < end && *stop != '\n' && *stop != '\r')
            stop++;
        int known = r->count;
        status result = walk(r, line, (size_t)(stop - line), note_member, &why);
        if (result == ERR_MEMORY)
            return result;
        if (result != OK) /* A bad line names no column. */
            r->count = known;
        line = stop + 1;
    }
    return OK;
}

static status find_columns(const char *argument, const char *sample, size_t length, arena *a,
                           record_columns *out, failure *err) {
    (void)argument, (void)err;
    arena scratch = {.mem = a->mem};
    json_splitter r = {.arena = a};
    status result = open_walker(&r, &scratch);
    if (result == OK && length)
        result = note_lines(&r, sample, sample + length);
    arena_free(&scratch);
    TRY(result);
    *out =
        (record_columns){ARENA_ARRAY(a, const char *, r.count), ARENA_ARRAY(a, value_type, r.count),
                         r.count, ARENA_ARRAY(a, uint8_t, r.count)};
    if (!out->names || !out->types || !out->carries)
        return ERR_MEMORY;
    for (int i = 0; i < r.count; i++) {
        const json_column *c = &r.columns[i];
        out->names[i] = c->name;
        out->types[i] = c->booleans && !c->others ? TYPE_BOOL : TYPE_NULL;
        out->carries[i] = c->strings * CARRIES_STRINGS | (c->bare || !c->strings) * CARRIES_BARE;
        if (c->number_lists && !c->other_lists)
            out->carries[i] |= CARRIES_NUMBER_LISTS;
    }
    return OK;
}

const line_format json_lines_format = {find_columns, open_splitter, split, split_plain,
                                       .is_utf8 = true};

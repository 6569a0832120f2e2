/* late_key.c: a key of JSON Lines that a query names, and that the first rows lack.
 *
 * It is looked for in later rows, so that it gets the type of its values. If it is not found in
 * live input it may yet come, and is taken on trust unless it looks like a misspelling. */
#include <strings.h>

#include "io/in/lookahead.h"
#include "io/in/survey.h"

typedef struct {
    lookahead ahead;
    const char *name;
    field_layout field; /* Its name is NULL until the key is found. */
} search;

static bool resembles_a_field(const layout *l, const char *name) {
    nearest_name nearest = {.word = name};
    for (int i = 0; i < l->field_count; i++)
        nearest_name_offer(&nearest, l->fields[i].name);
    return nearest.best;
}

/* As many lines as a survey takes its types from. */
static size_t first_rows_length(const char *text, size_t length) {
    size_t at = 0;
    for (int lines = 0; lines < FIRST_ROWS && at < length; lines++)
        at += line_length(text + at, length - at);
    return at;
}

static status survey_field(search *k, const char *text, size_t length, arena *scratch) {
    source *s = k->ahead.source;
    layout alone = {.format = FORMAT_JSON_LINES, .fields = &k->field, .field_count = 1};
    survey v;
    TRY(survey_open(&v, &alone, &s->options, scratch));
    TRY(survey_read(&v, text, length, s->mem));
    survey_conclude(&v);
    if (!s->layout.order)
        s->layout.order = alone.order;
    return OK;
}

/* An object is found by the keys inside it. */
static status look_in(search *k, const char *text, size_t length, arena *scratch) {
    record_columns keys;
    TRY(json_lines_format.find_columns(NULL, text, length, scratch, &keys, k->ahead.err));
    for (int i = 0; i < keys.count; i++) {
        size_t size = strlen(k->name);
        const char *rest = strncasecmp(keys.names[i], k->name, size) ? NULL : keys.names[i] + size;
        if (rest && (!*rest || *rest == '.')) {
            k->field = (field_layout){k->name, .type = *rest ? TYPE_NULL : keys.types[i]};
            return survey_field(k, text, length, scratch);
        }
    }
    return OK;
}

/* Looks through `reach` bytes at most, then puts the input back as it was. */
static status look_ahead(search *k, int64_t reach) {
    source *s = k->ahead.source;
    int64_t start = source_offset(s);
    int64_t deadline = lookahead_deadline(s);
    size_t from = s->given, to;
    TRY(lookahead_pad(s, &to));
    do {
        for (size_t length; from < to && !k->field.name; from += length) {
            arena scratch = {.mem = s->mem};
            length = first_rows_length(s->text.data + from, to - from);
            status outcome = look_in(k, s->text.data + from, length, &scratch);
            arena_free(&scratch);
            TRY(outcome);
        }
        if (k->field.name || s->intake.position - start > reach)
            break;
        TRY(lookahead_further(&k->ahead, deadline, &from, &to));
    } while (from < to);
    return lookahead_return(&k->ahead, start);
}

status source_seek_column(source *s, const char *name, bool *added, failure *err) {
    layout *l = &s->layout;
    *added = false;
    if (l->format != FORMAT_JSON_LINES || s->pushed || s->options.declared_count || s->sequences ||
        l->field_count >= MAX_COLUMNS || layout_field(l, name) >= 0)
        return OK;
    bool misspelt = resembles_a_field(l, name);
    search k = {{s, .err = err}, .name = name};
    TRY(look_ahead(&k, misspelt ? MAX_RECORD : INT64_MAX));
    if (!k.field.name) {
        if (misspelt || !s->info.live || s->flow == FLOW_END)
            return OK;
        k.field.style = NUMBER_POINT;
        report_say(&s->report, REPORT_NOTICE,
                   "%s has had no key \"%s\" so far; it is NULL in the rows that lack it",
                   s->report.label, name);
    }
    k.field.name = arena_strndup(&s->layout_arena, name, strlen(name));
    TRY(k.field.name ? APPEND(&s->layout_arena, l->fields, l->field_count, k.field) : ERR_MEMORY);
    *added = true;
    return source_name_columns(s, err);
}

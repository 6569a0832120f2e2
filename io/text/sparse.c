/* sparse.c: columns of which the first rows say nothing: a key of JSON Lines that they lack, or a
 * field that is empty in all of them.
 *
 * If the query depends on one, later rows are searched for its first values, which give its type.
 * A run that is resumed goes by what the first run found. */
#include <strings.h>

#include "io/schema/inference.h"
#include "io/text/lookahead.h"

/* How long a pipe that trickles without a pause may hold up the start of a query. */
enum { SEARCH_MICROS = 500000 };

typedef struct {
    lookahead ahead;
    input_field field; /* What is known of it. */
    int position;      /* Among the layout's fields; -1 for a key that is not one yet. */
    bool found;
} search;

static bool can_search(const source *s) {
    return !s->pushed && !s->resumed && !s->sequences;
}

/* As many lines as a survey takes its types from. */
static size_t first_rows_length(const char *text, size_t length) {
    size_t at = 0;
    for (int lines = 0; lines < FIRST_ROWS && at < length; lines++)
        at += line_length(text + at, length - at);
    return at;
}

/* An object is found by the keys inside it. */
static status find_key(search *k, const char *text, size_t length, arena *scratch) {
    record_columns keys;
    size_t size = strlen(k->field.name);
    TRY(json_lines_format.find_columns(NULL, text, length, scratch, &keys, k->ahead.err));
    for (int i = 0; i < keys.count && !k->found; i++) {
        const char *key = keys.names[i];
        k->found = !strncasecmp(key, k->field.name, size) && (!key[size] || key[size] == '.');
        if (k->found && !key[size])
            k->field.type = keys.types[i];
    }
    return OK;
}

static status look_in(search *k, const char *text, size_t length, arena *scratch) {
    source *s = k->ahead.source;
    input_schema trial = s->schema;
    if (k->position < 0) {
        TRY(find_key(k, text, length, scratch));
        if (!k->found)
            return OK;
        trial.fields = &k->field;
        trial.field_count = 1;
    } else {
        trial.fields = arena_copy(scratch, trial.fields, trial.field_count * sizeof *trial.fields);
    }
    inference v;
    TRY(trial.fields ? inference_open(&v, &trial, &s->options, scratch) : ERR_MEMORY);
    v.only_field = MAX(k->position, 0);
    TRY(inference_read(&v, text, length, s->mem));
    inference_conclude(&v);
    input_field field = trial.fields[v.only_field];
    k->found |= field.type != TYPE_NULL;
    if (!k->found)
        return OK;
    /* What the first rows or the options have settled stands. */
    field.style = k->field.style ? k->field.style : field.style;
    if (k->field.nanos_per_number)
        field.nanos_per_number = k->field.nanos_per_number;
    s->schema.order = s->schema.order ? s->schema.order : trial.order;
    k->field = field;
    return OK;
}

/* Looks through `reach` bytes at most, then puts the input back as it was. */
static status look_ahead(search *k, int64_t reach) {
    source *s = k->ahead.source;
    int64_t start = source_offset(s);
    int64_t last_call = source_clock() + SEARCH_MICROS;
    size_t from = s->given, to;
    TRY(lookahead_pad(s, &to));
    do {
        for (size_t length; from < to && !k->found; from += length) {
            arena scratch = {.mem = s->mem};
            length = first_rows_length(s->text.data + from, to - from);
            status outcome = look_in(k, s->text.data + from, length, &scratch);
            arena_free(&scratch);
            TRY(outcome);
        }
        if (k->found || s->decoder.position - start > reach)
            break;
        TRY(lookahead_further(&k->ahead, MIN(lookahead_deadline(s), last_call), &from, &to));
    } while (from < to);
    return lookahead_return(&k->ahead, start);
}

static bool may_yet_come(const source *s) {
    return s->info.live && s->flow != FLOW_END;
}

/* ---- Keys ---- */

static bool resembles_a_field(const input_schema *l, const char *name) {
    nearest_name nearest = {.word = name};
    for (int i = 0; i < l->field_count; i++)
        nearest_name_offer(&nearest, l->fields[i].name);
    return nearest.best;
}

status source_seek_column(source *s, const char *name, bool *added, failure *err) {
    input_schema *l = &s->schema;
    *added = false;
    if (l->format != FORMAT_JSON_LINES || !can_search(s) || s->options.declared_count ||
        l->field_count >= MAX_COLUMNS || schema_field(l, name) >= 0)
        return OK;
    bool misspelt = resembles_a_field(l, name);
    search k = {{s, .err = err}, {name, .style = NUMBER_POINT}, .position = -1};
    TRY(look_ahead(&k, misspelt ? MAX_RECORD : INT64_MAX));
    if (!k.found && (misspelt || !may_yet_come(s)))
        return OK;
    if (!k.found)
        report_say(&s->report, REPORT_NOTICE,
                   "%s has had no key \"%s\" so far; it is NULL in the rows that lack it",
                   s->report.label, name);
    k.field.name = arena_strndup(&s->schema_arena, name, strlen(name));
    TRY(k.field.name ? APPEND(&s->schema_arena, l->fields, l->field_count, k.field) : ERR_MEMORY);
    *added = true;
    return source_name_columns(s, err);
}

/* ---- Empty fields ---- */

status source_type_column(source *s, int column, bool is_sorted, failure *err) {
    input_schema *l = &s->schema;
    input_field *field = &l->fields[l->field_of[column]];
    if (l->columns[column].type != TYPE_NULL || field->searched || !can_search(s))
        return OK;
    search k = {{s, .err = err}, *field, .position = l->field_of[column]};
    TRY(look_ahead(&k, INT64_MAX));
    *field = k.field;
    field->searched = true;
    l->columns[column].type = field->type;
    if (!k.found && is_sorted && may_yet_come(s))
        report_say(
            &s->report, REPORT_NOTICE,
            "%s: column \"%s\" has had no value so far, and is compared as text; if it holds "
            "numbers or times, declare its type or cast it",
            s->report.label, field->name);
    return OK;
}

/* NULL unless another input of the run has shown how its times are written. */
static const input_field *neighbours_time(const source *s) {
    for (const source *other = s->report.to->sources; other; other = other->next) {
        const input_schema *l = &other->schema;
        if (other->started && l->time_column >= 0 &&
            l->fields[l->field_of[l->time_column]].time_type)
            return &l->fields[l->field_of[l->time_column]];
    }
    return NULL;
}

status source_type_time(source *s, failure *err) {
    input_schema *l = &s->schema;
    int column = l->time_column;
    if (column < 0 || l->columns[column].type != TYPE_NULL || !may_yet_come(s) || !can_search(s))
        return OK;
    input_field *field = &l->fields[l->field_of[column]];
    const input_field *model = neighbours_time(s);
    if (model) {
        field->time_type = model->time_type;
        field->nanos_per_number = model->nanos_per_number;
        return OK;
    }
    /* A heartbeat let it start with no row, but has no time to count from until one comes. */
    bool alone = s->report.to->sources == s && !s->next;
    if (!alone || s->decoder.raw.follow || s->options.heartbeat < 0)
        return OK;
    if (complete_lines(s->text.data, s->text.length) <= s->given)
        TRY(lookahead_fill(&(lookahead){s, .err = err}, 1, TIME_NEVER));
    return source_type_column(s, column, false, err);
}

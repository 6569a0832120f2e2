/* describe.c: settles the schema of text from its first rows, and searches later ones for what
 * those leave open. Nothing is consumed but the header. */
#include "io/text/describe.h"

#include <unistd.h>

#include "io/schema/options.h"
#include "io/text/lookahead.h"
#include "io/text/scanner.h"

enum {
    SAMPLE_LINES = FIRST_ROWS + 100,
    /* How long a pipe that trickles without a pause may hold up the start of a query. */
    SEARCH_MICROS = 500000
};

/* ---- The first rows ---- */

/* Finds the fields, and infers their types, in what has been read so far. */
static status look(lookahead *t, inference *v, preamble *above) {
    source *s = t->source;
    sample first = {.options = &s->options, .label = s->report.label};
    TRY(lookahead_pad(t, &first.length));
    first.text = t->in->lines.text.data;
    if ((first.length ? line_length(first.text, first.length) : t->in->lines.text.length) >
        MAX_RECORD)
        return report_long_line(&s->report, 1, t->err);
    TRY(text_find_fields(&s->schema, &first, above, t->err));
    TRY(inference_open(v, &s->schema, &s->options, &s->schema.arena));
    return text_infer(v, first.text + above->length, first.length - above->length, s->mem);
}

/* Whether the query can be planned before any row has come. */
static bool needs_no_rows(const source *s) {
    const source_options *o = &s->options;
    if (o->heartbeat >= 0)
        return true;
    int time = schema_time_field(&s->schema, o);
    bool time_known = time < 0 || options_time(o).nanos_per_number;
    for (int i = 0; i < o->declared_count; i++)
        time_known |= type_is_timestamp(o->declared[i].type) &&
                      schema_field(&s->schema, o->declared[i].name) == time;
    return o->declared_count && time_known;
}

static status await_line(lookahead *t) {
    source *s = t->source;
    size_t lines = t->lines + 1;
    if (!s->silence.noticed && !isatty(t->in->decoder.raw.fd)) {
        TRY(lookahead_fill(t, lines, s->silence.heard + NOTICE_MICROS));
        if (t->lines >= lines || !t->dry)
            return OK;
        s->silence.noticed = true;
        report_say(
            &s->report, REPORT_NOTICE,
            "waiting for the first row of %s; with --heartbeat, other inputs need not wait for it",
            s->report.label);
    }
    return lookahead_fill(t, lines, TIME_NEVER);
}

/* However many comments and blank lines stand at the top, they are no part of the sample. */
static status fill_sample(lookahead *t) {
    const buffer *text = &t->in->lines.text;
    int64_t deadline = lookahead_deadline(t);
    size_t length = 0;
    for (size_t remarks = 0, known = SIZE_MAX; remarks != known;) {
        known = remarks;
        TRY(lookahead_fill(t, remarks + SAMPLE_LINES, deadline));
        const char *rest = text->data ? text->data + length : "";
        size_t more = remarks_length(rest, complete_lines(rest, text->length - length));
        remarks += count_lines(rest, more);
        length += more;
    }
    return OK;
}

static status read_first_rows(lookahead *t, inference *v, preamble *above) {
    for (text_input *in = t->in;;) {
        TRY(await_line(t));
        TRY(fill_sample(t));
        TRY(look(t, v, above));
        size_t length = in->lines.text.length;
        if (v->rows || in->flow == FLOW_END || t->lines >= SAMPLE_LINES || length > MAX_RECORD ||
            (t->lines && needs_no_rows(t->source)) ||
            (in->flow == FLOW_FILE_END && length > above->length))
            return OK;
        if (in->flow == FLOW_FILE_END) {
            decoder_advance(&in->decoder);
            in->flow = FLOW_MORE;
            in->lines.text.length = t->lines = 0;
        }
    }
}

/* Looks at later rows while a date or a number has two meanings. */
static status settle_doubts(lookahead *t, inference *v) {
    int64_t deadline = lookahead_deadline(t);
    size_t from, to;
    TRY(lookahead_pad(t, &to));
    while (inference_in_doubt(v)) {
        TRY(lookahead_further(t, deadline, &from, &to));
        if (from == to)
            break;
        TRY(text_infer(v, t->in->lines.text.data + from, to - from, t->source->mem));
    }
    return OK;
}

status text_describe(source *s, failure *err) {
    lookahead t = {s, s->state, .err = err};
    const buffer *text = &t.in->lines.text;
    inference v = {0};
    preamble above = {0};
    TRY(read_first_rows(&t, &v, &above));
    s->lines_before = count_lines(text->data, above.length);
    int64_t skipped = (int64_t)MIN(above.length, text->length);
    TRY(settle_doubts(&t, &v));
    if (!s->schema.field_count && !text->length)
        report_say(&s->report, REPORT_NOTICE, "%s is empty, so it has no columns", s->report.label);
    if (above.borrowed)
        report_say(&s->report, REPORT_NOTICE, "%s has no header, so that of %s.csv is used",
                   s->report.label, s->options.name);
    source_conclude(s, &v);
    s->report.to->bytes += t.in->decoder.packing == CODING_APPLIED ? 0 : skipped;
    return lookahead_return(&t, skipped);
}

/* ---- Later rows ---- */

/* As many lines as types are taken from. */
static size_t first_rows_length(const char *text, size_t length) {
    size_t at = 0;
    for (int lines = 0; lines < FIRST_ROWS && at < length; lines++)
        at += line_length(text + at, length - at);
    return at;
}

/* An object is found by the keys inside it. */
static status find_key(const lookahead *t, field_search *k, const char *text, size_t length) {
    const input_schema *l = k->inference.schema;
    input_field *field = &l->fields[k->inference.only_field];
    size_t size = strlen(field->name);
    arena scratch = {.mem = t->source->mem};
    record_columns keys;
    status outcome =
        text_format_of(l)->lines->find_columns(l->pattern, text, length, &scratch, &keys, t->err);
    for (int i = 0; outcome == OK && i < keys.count && !k->found; i++) {
        const char *key = keys.names[i];
        k->found = !strncasecmp(key, field->name, size) && (!key[size] || key[size] == '.');
        if (k->found && !key[size] && keys.types)
            field->type = keys.types[i];
    }
    arena_free(&scratch);
    return outcome;
}

static status search_lines(const lookahead *t, field_search *k, size_t from, size_t to) {
    for (size_t length; from < to && !k->found; from += length) {
        const char *text = t->in->lines.text.data + from;
        length = first_rows_length(text, to - from);
        if (k->is_new)
            TRY(find_key(t, k, text, length));
        if (k->found || !k->is_new)
            TRY(text_infer(&k->inference, text, length, t->source->mem));
        k->found |= k->inference.rows > 0;
    }
    return OK;
}

status text_search(source *s, field_search *k, failure *err) {
    lookahead t = {s, s->state, .err = err};
    const line_buffer *lines = &t.in->lines;
    if (k->is_new && !text_format_of(&s->schema)->has_keys)
        return OK;
    if (k->waits && complete_lines(lines->text.data, lines->text.length) <= lines->given)
        TRY(lookahead_fill(&t, 1, TIME_NEVER));
    int64_t start = text_offset(t.in);
    int64_t last_call = source_clock() + SEARCH_MICROS;
    size_t from = lines->given, to;
    TRY(lookahead_pad(&t, &to));
    do {
        TRY(search_lines(&t, k, from, to));
        if (k->found || t.in->decoder.position - start > k->reach)
            break;
        TRY(lookahead_further(&t, MIN(lookahead_deadline(&t), last_call), &from, &to));
    } while (from < to);
    k->may_yet_come = s->info.live && t.in->flow != FLOW_END;
    return lookahead_return(&t, start);
}

/* start.c: settles an input's layout from its first rows. Nothing is consumed but the header. */
#include <unistd.h>

#include "io/options.h"
#include "io/schema/inference.h"
#include "io/text/lookahead.h"

enum { SAMPLE_LINES = FIRST_ROWS + 100 };

typedef struct {
    source *source;
    failure *err;
    lookahead ahead;
    arena scratch; /* The survey's. */
    inference inference;
    preamble above;
} starter;

/* Finds the fields, and surveys the rows, in what has been read so far. */
static status look(starter *t) {
    source *s = t->source;
    arena_free(&t->scratch);
    arena_free(&s->schema_arena);
    sample first = {&s->options, s->report.label,
                    .table = s->decoder.table ? &s->table_columns : NULL};
    TRY(lookahead_pad(s, &first.length));
    first.text = s->text.data;
    if ((first.length ? line_length(first.text, first.length) : s->text.length) > MAX_RECORD)
        return refuse_long_line(s, 1, t->err);
    TRY(schema_find_fields(&s->schema, &first, &s->schema_arena, &t->above, t->err));
    TRY(inference_open(&t->inference, &s->schema, &s->options, &t->scratch));
    return inference_read(&t->inference, first.text + t->above.length,
                          first.length - t->above.length, s->mem);
}

/* Whether the query can be planned before any row has come. */
static bool needs_no_rows(const source *s) {
    const source_options *o = &s->options;
    if (o->heartbeat >= 0)
        return true;
    int time = schema_time_field(&s->schema, o);
    bool time_known = time < 0 || options_time(o).nanos_per_number;
    for (int i = 0; i < o->declared_count; i++)
        time_known |= o->declared[i].type == TYPE_TIME &&
                      schema_field(&s->schema, o->declared[i].name) == time;
    return o->declared_count && time_known;
}

static status await_line(starter *t) {
    source *s = t->source;
    size_t lines = t->ahead.lines + 1;
    if (!s->noticed && !isatty(s->decoder.raw.fd)) {
        TRY(lookahead_fill(&t->ahead, lines, s->heard + NOTICE_MICROS));
        if (t->ahead.lines >= lines || !t->ahead.dry)
            return OK;
        s->noticed = true;
        report_say(
            &s->report, REPORT_NOTICE,
            "waiting for the first row of %s; with --heartbeat, other inputs need not wait for it",
            s->report.label);
    }
    return lookahead_fill(&t->ahead, lines, TIME_NEVER);
}

/* However many comments and blank lines stand at the top, they are no part of the sample. */
static status fill_sample(starter *t) {
    source *s = t->source;
    int64_t deadline = lookahead_deadline(s);
    size_t length = 0;
    for (size_t remarks = 0, known = SIZE_MAX; remarks != known;) {
        known = remarks;
        TRY(lookahead_fill(&t->ahead, remarks + SAMPLE_LINES, deadline));
        const char *rest = s->text.data ? s->text.data + length : "";
        size_t more = remarks_length(rest, complete_lines(rest, s->text.length - length));
        remarks += count_lines(rest, more);
        length += more;
    }
    return OK;
}

static status read_first_rows(starter *t) {
    source *s = t->source;
    for (;;) {
        TRY(await_line(t));
        TRY(fill_sample(t));
        TRY(look(t));
        if (t->inference.rows || s->flow == FLOW_END || t->ahead.lines >= SAMPLE_LINES ||
            s->text.length > MAX_RECORD || (t->ahead.lines && needs_no_rows(s)))
            return OK;
        if (s->flow == FLOW_FILE_END && s->text.length > t->above.length)
            return OK;
        if (s->flow == FLOW_FILE_END) {
            decoder_advance(&s->decoder);
            s->flow = FLOW_MORE;
            s->text.length = t->ahead.lines = 0;
        }
    }
}

/* Surveys later rows while a date or a number has two meanings. */
static status settle_doubts(starter *t) {
    source *s = t->source;
    int64_t deadline = lookahead_deadline(s);
    size_t from, to;
    TRY(lookahead_pad(s, &to));
    while (inference_in_doubt(&t->inference)) {
        TRY(lookahead_further(&t->ahead, deadline, &from, &to));
        if (from == to)
            break;
        TRY(inference_read(&t->inference, s->text.data + from, to - from, s->mem));
    }
    return OK;
}

static void conclude(const starter *t) {
    source *s = t->source;
    inference_conclude(&t->inference);
    int time = schema_time_field(&s->schema, &s->options);
    int64_t unit = options_time(&s->options).nanos_per_number;
    if (time >= 0 && unit)
        s->schema.fields[time].nanos_per_number = unit;
    if (!s->schema.field_count && !s->text.length)
        report_say(&s->report, REPORT_NOTICE, "%s is empty, so it has no columns", s->report.label);
    if (t->above.borrowed)
        report_say(&s->report, REPORT_NOTICE, "%s has no header, so that of %s.csv is used",
                   s->report.label, s->options.name);
    const char *assumed = inference_assumed_point(&t->inference);
    if (assumed)
        report_say(&s->report, REPORT_NOTICE,
                   "%s: the point in column \"%s\" is read as a decimal point; if it sets off "
                   "thousands, give --decimal ,",
                   s->report.label, assumed);
}

static status start_reading(starter *t) {
    source *s = t->source;
    TRY(read_first_rows(t));
    s->lines_before = count_lines(s->text.data, t->above.length);
    size_t skipped = MIN(t->above.length, s->text.length);
    TRY(settle_doubts(t));
    conclude(t);
    s->report.to->bytes += s->decoder.packing == CODING_APPLIED ? 0 : (int64_t)skipped;
    return lookahead_return(&t->ahead, (int64_t)skipped);
}

/* The first number among pushed rows gives the unit of their times, as it does in text. */
static void inference_pushed_rows(source *s, const batch *rows) {
    for (int c = 0; c < rows->column_count && c < s->schema.field_count; c++) {
        input_field *f = &s->schema.fields[c];
        value x = vector_get(&rows->columns[c], 0);
        if (!f->nanos_per_number && !x.null && (x.type == TYPE_INT || x.type == TYPE_REAL))
            f->nanos_per_number = nanos_by_size(x.type == TYPE_INT ? (double)x.i64 : x.f64);
    }
}

/* Pushed input has the declared layout, whatever has been pushed so far. */
static status start_pushed(starter *t) {
    source *s = t->source;
    static const char nothing[ARENA_PADDING];
    sample none = {.options = &s->options, .label = s->report.label, .text = nothing};
    TRY(schema_find_fields(&s->schema, &none, &s->schema_arena, &t->above, t->err));
    TRY(inference_open(&t->inference, &s->schema, &s->options, &t->scratch));
    for (size_t i = 0; i < s->queued.count; i++) {
        const chunk *c = batch_payload(*(batch **)ring_at(&s->queued, 1, i), &chunk_payload);
        if (c->rows)
            inference_pushed_rows(s, c->rows);
        else
            TRY(inference_read(&t->inference, c->text, c->length, s->mem));
    }
    conclude(t);
    return OK;
}

status source_start(source *s, failure *err) {
    if (s->started)
        return OK;
    starter t = {s, err, {s, .err = err}, .scratch.mem = s->mem};
    status outcome = s->pushed ? start_pushed(&t) : start_reading(&t);
    arena_free(&t.scratch);
    return outcome == OK ? source_name_columns(s, err) : outcome;
}

/* start.c: reading enough of an input to know its layout.
 *
 * Nothing is consumed but the header: what has been read stays in `text` for the first chunks. */
#include <errno.h>
#include <limits.h>
#include <poll.h>

#include "io/in/options.h"
#include "io/in/state.h"
#include "io/in/survey.h"

enum { SAMPLE_LINES = FIRST_ROWS + 100, SAMPLE_BLOCK = 64 << 10, LOOK_MICROS = 100000 };

typedef struct {
    source *source;
    failure *err;
    arena scratch; /* The survey's. */
    survey survey;
    preamble above;
    size_t lines;
    bool dry;
} starter;

static bool is_interrupted(const source *s) {
    return s->options.interrupt && atomic_load(s->options.interrupt);
}

static status read_more(starter *t) {
    source *s = t->source;
    size_t before = s->text.length;
    flow state;
    if (is_interrupted(s))
        return ERR_STOPPED;
    TRY(intake_read(&s->intake, &s->text, SAMPLE_BLOCK, &state, t->err));
    t->dry = state == FLOW_DRY;
    s->flow = t->dry ? FLOW_MORE : state;
    if (s->text.length == before)
        return OK;
    if (!t->lines && memchr(s->text.data + before - (before > 0), '\r', s->text.length - before)) {
        intake_sniff_line_ends(&s->intake, &s->text);
        before = 0;
    }
    t->lines += count_lines(s->text.data + before, s->text.length - before);
    return OK;
}

static status await(const starter *t, int64_t deadline) {
    const source *s = t->source;
    int64_t wait = deadline == TIME_NEVER ? TIME_NEVER : MAX(deadline - source_clock(), 0);
    if (s->intake.origin.follow)
        wait = MIN(wait, LOOK_MICROS);
    struct pollfd fds[] = {{.fd = s->options.interrupt_fd, .events = POLLIN},
                           {.fd = origin_poll_fd(&s->intake.origin), .events = POLLIN}};
    int millis = wait == TIME_NEVER ? -1 : (int)MIN((wait + 999) / 1000, INT_MAX);
    if (poll(fds, COUNT_OF(fds), millis) < 0 && errno != EINTR)
        return fail(t->err, ERR_IO, "cannot wait for %s: %s", s->report.label, strerror(errno));
    return fds[0].revents ? ERR_STOPPED : OK;
}

/* Pads the text, and gives the length of its whole lines. A last line that has no line end is lent
 * one from the padding. */
static status pad_text(source *s, size_t *length) {
    char *end = buffer_reserve(&s->text, 1 + ARENA_PADDING);
    if (!end)
        return ERR_MEMORY;
    memset(end, 0, 1 + ARENA_PADDING);
    *length = whole_lines(s->text.data, s->text.length);
    if (s->flow != FLOW_MORE && *length < s->text.length) {
        *end = '\n';
        *length = s->text.length + 1;
    }
    return OK;
}

/* Finds the fields, and surveys the rows, in what has been read so far. */
static status look(starter *t) {
    source *s = t->source;
    arena_free(&t->scratch);
    arena_free(&s->layout_arena);
    sample first = {&s->options, s->report.label,
                    .table = s->intake.table ? &s->table_columns : NULL};
    TRY(pad_text(s, &first.length));
    first.text = s->text.data;
    if ((first.length ? line_length(first.text, first.length) : s->text.length) > MAX_RECORD)
        return refuse_long_line(s, 1, t->err);
    TRY(layout_find_fields(&s->layout, &first, &s->layout_arena, &t->above, t->err));
    TRY(survey_open(&t->survey, &s->layout, &s->options, &t->scratch));
    return survey_read(&t->survey, first.text + t->above.length, first.length - t->above.length,
                       s->mem);
}

/* Whether the query can be planned before any row has come. */
static bool needs_no_rows(const source *s) {
    const source_options *o = &s->options;
    if (o->heartbeat >= 0)
        return true;
    int time = layout_time_field(&s->layout, o);
    bool time_known = time < 0 || options_time(o).nanos_per_number;
    for (int i = 0; i < o->declared_count; i++)
        time_known |= o->declared[i].type == TYPE_TIME &&
                      layout_field(&s->layout, o->declared[i].name) == time;
    return o->declared_count && time_known;
}

/* Reads until there are enough lines, or the input ends, or it is dry past `deadline`. */
static status fill(starter *t, size_t lines, int64_t deadline) {
    source *s = t->source;
    while (t->lines < lines && s->text.length <= MAX_RECORD && s->flow == FLOW_MORE) {
        TRY(read_more(t));
        if (t->dry && source_clock() >= deadline)
            break;
        if (t->dry)
            TRY(await(t, deadline));
    }
    return OK;
}

/* A file is as it is, but the writer of a pipe gets a pause's time to send more. */
static int64_t patience(const source *s) {
    return s->intake.origin.regular ? 0 : source_clock() + PAUSE_MICROS;
}

static status await_line(starter *t) {
    source *s = t->source;
    size_t lines = t->lines + 1;
    if (s->options.path && !s->noticed) {
        TRY(fill(t, lines, s->heard + NOTICE_MICROS));
        if (t->lines >= lines || !t->dry)
            return OK;
        s->noticed = true;
        report_say(&s->report, REPORT_NOTICE,
                   "waiting for the first row of %s; with --heartbeat, its header is enough",
                   s->report.label);
    }
    return fill(t, lines, TIME_NEVER);
}

static status read_first_rows(starter *t) {
    source *s = t->source;
    for (;;) {
        TRY(await_line(t));
        TRY(fill(t, SAMPLE_LINES, patience(s)));
        TRY(look(t));
        if (t->survey.rows || s->flow == FLOW_END || t->lines >= SAMPLE_LINES ||
            s->text.length > MAX_RECORD || (t->lines && needs_no_rows(s)))
            return OK;
        if (s->flow == FLOW_FILE_END && s->text.length > t->above.length)
            return OK;
        if (s->flow == FLOW_FILE_END) {
            intake_advance(&s->intake);
            s->flow = FLOW_MORE;
            s->text.length = t->lines = 0;
        }
    }
}

/* Surveys later rows while a date or a number has two meanings. A finished file is read to its end
 * if need be, and then again; other input, as far as it can be held. */
static status settle_doubts(starter *t, bool *must_rewind) {
    source *s = t->source;
    bool can_rewind = !s->info.live && !s->intake.table;
    int64_t deadline = patience(s);
    size_t done;
    TRY(pad_text(s, &done));
    while (survey_in_doubt(&t->survey) && s->flow == FLOW_MORE && done <= s->text.length) {
        if (can_rewind) {
            memmove(s->text.data, s->text.data + done, s->text.length -= done);
            done = 0;
            *must_rewind = true;
        }
        size_t length;
        TRY(fill(t, t->lines + FIRST_ROWS, deadline));
        TRY(pad_text(s, &length));
        if (length == done)
            break;
        TRY(survey_read(&t->survey, s->text.data + done, length - done, s->mem));
        done = length;
    }
    return OK;
}

static void conclude(const starter *t) {
    source *s = t->source;
    survey_conclude(&t->survey);
    int time = layout_time_field(&s->layout, &s->options);
    int64_t unit = options_time(&s->options).nanos_per_number;
    if (time >= 0 && unit)
        s->layout.fields[time].nanos_per_number = unit;
    if (!s->layout.field_count && !s->text.length)
        report_say(&s->report, REPORT_NOTICE, "%s is empty, so it has no columns", s->report.label);
    if (t->above.borrowed)
        report_say(&s->report, REPORT_NOTICE, "%s has no header, so that of %s.csv is used",
                   s->report.label, s->options.name);
    const char *assumed = survey_assumed_point(&t->survey);
    if (assumed)
        report_say(&s->report, REPORT_NOTICE,
                   "%s: the point in column \"%s\" is read as a decimal point; if it sets off "
                   "thousands, give --decimal ,",
                   s->report.label, assumed);
}

static status start_reading(starter *t) {
    source *s = t->source;
    bool must_rewind = false;
    TRY(read_first_rows(t));
    s->lines_before = count_lines(s->text.data, t->above.length);
    size_t skipped = MIN(t->above.length, s->text.length);
    TRY(settle_doubts(t, &must_rewind));
    conclude(t);
    s->report.to->bytes += s->intake.packing == CODING_APPLIED ? 0 : (int64_t)skipped;
    if (!must_rewind) {
        s->given = s->searched = skipped;
        return OK;
    }
    s->flow = FLOW_MORE;
    return intake_seek(&s->intake, (int64_t)skipped, &s->text, t->err);
}

/* The first number among pushed rows gives the unit of their times, as it does in text. */
static void survey_pushed_rows(source *s, const batch *rows) {
    for (int c = 0; c < rows->column_count && c < s->layout.field_count; c++) {
        field_layout *f = &s->layout.fields[c];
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
    TRY(layout_find_fields(&s->layout, &none, &s->layout_arena, &t->above, t->err));
    TRY(survey_open(&t->survey, &s->layout, &s->options, &t->scratch));
    for (size_t i = 0; i < s->queued.count; i++) {
        const chunk *c = (*(batch **)ring_at(&s->queued, 1, i))->payload;
        if (c->rows)
            survey_pushed_rows(s, c->rows);
        else
            TRY(survey_read(&t->survey, c->text, c->length, s->mem));
    }
    conclude(t);
    return OK;
}

status source_start(source *s, failure *err) {
    if (s->started)
        return OK;
    starter t = {.source = s, .err = err, .scratch.mem = s->mem};
    status outcome = s->pushed ? start_pushed(&t) : start_reading(&t);
    arena_free(&t.scratch);
    return outcome == OK ? source_name_columns(s, err) : outcome;
}

/* describe.c: settles the schema of text from its first rows, and searches later ones for what
 * those leave open. Nothing is consumed but the header: what has been read stays in the line
 * buffer, or is read again. */
#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <unistd.h>

#include "io/schema/options.h"
#include "io/text/input.h"
#include "io/text/scanner.h"

enum {
    SAMPLE_BLOCK = 64 << 10,
    SAMPLE_LINES = FIRST_ROWS + 100,
    /* How long a pipe that trickles without a pause may hold up the start of a query. */
    SEARCH_MICROS = 500000
};

/* ---- Reading ahead ---- */

typedef struct {
    source *source;
    text_input *in;
    failure *err;
    size_t lines;     /* How many have been read. */
    bool dry;         /* The last read found nothing, though more may come. */
    bool must_rewind; /* Text has been dropped to make room. */
} lookahead;

static status read_more(lookahead *t) {
    buffer *text = &t->in->lines.text;
    size_t before = text->length;
    flow state;
    int64_t objects = t->in->decoder.joiner.objects;
    const atomic_bool *interrupt = t->source->options.interrupt;
    if (interrupt && atomic_load(interrupt))
        return ERR_STOPPED;
    TRY(decoder_read(&t->in->decoder, text, SAMPLE_BLOCK, &state, t->err));
    t->dry = state == FLOW_DRY;
    t->in->flow = t->dry ? FLOW_MORE : state;
    if (text->length == before)
        return OK;
    size_t nuls = before ? 0 : count_nuls(text->data, text->length);
    if (nuls)
        memmove(text->data, text->data + nuls, text->length -= nuls);
    if (!t->source->started && !t->lines &&
        memchr(text->data + before - (before > 0), '\r', text->length - before)) {
        decoder_sniff_line_ends(&t->in->decoder, text);
        before = 0;
    }
    t->lines += t->in->decoder.layout == JSON_SPREAD
                    ? (size_t)(t->in->decoder.joiner.objects - objects)
                    : count_lines(text->data + before, text->length - before);
    return OK;
}

static status await(const lookahead *t, int64_t deadline) {
    int64_t wait = deadline == TIME_NEVER ? TIME_NEVER : MAX(deadline - source_clock(), 0);
    source_wakeup more = source_wakeup_of(t->source);
    wait = more.interval ? MIN(wait, more.interval) : wait;
    struct pollfd fds[] = {{.fd = t->source->options.interrupt_fd, .events = POLLIN},
                           {.fd = more.fd, .events = POLLIN}};
    int millis = wait == TIME_NEVER ? -1 : (int)MIN((wait + 999) / 1000, INT_MAX);
    if (poll(fds, COUNT_OF(fds), millis) < 0 && errno != EINTR)
        return fail(t->err, ERR_IO, "cannot wait for %s: %s", t->source->report.label,
                    strerror(errno));
    return fds[0].revents ? ERR_STOPPED : OK;
}

/* Pads the text, and gives the length of its complete lines. A last line that has no line end is
 * lent one from the padding. */
static status lookahead_pad(lookahead *t, size_t *length) {
    buffer *text = &t->in->lines.text;
    char *end = buffer_reserve(text, 1 + ARENA_PADDING);
    if (!end)
        return ERR_MEMORY;
    memset(end, 0, 1 + ARENA_PADDING);
    *length = complete_lines(text->data, text->length);
    if (t->in->flow != FLOW_MORE && *length < text->length) {
        *end = '\n';
        *length = text->length + 1;
    }
    return OK;
}

/* Reads until there are enough lines, or the input ends, or it is dry past `deadline`. */
static status lookahead_fill(lookahead *t, size_t lines, int64_t deadline) {
    buffer *text = &t->in->lines.text;
    while (t->lines < lines && text->length <= MAX_RECORD && t->in->flow == FLOW_MORE) {
        TRY(read_more(t));
        if (t->dry && source_clock() >= deadline)
            break;
        if (t->dry)
            TRY(await(t, deadline));
    }
    return OK;
}

/* A file is as it is, but the writer of a pipe gets a pause's time to send more. */
static int64_t lookahead_deadline(const lookahead *t) {
    return t->in->decoder.raw.regular ? 0 : source_clock() + PAUSE_MICROS;
}

/* Moves from the complete lines that end at `*to` in the text to the next ones; `*from` equals
 * `*to` if there are none. A finished file can be read to its end; other input, as far as it is
 * held. */
static status lookahead_further(lookahead *t, int64_t deadline, size_t *from, size_t *to) {
    buffer *text = &t->in->lines.text;
    *from = *to;
    if (t->in->flow != FLOW_MORE)
        return OK;
    if (!t->source->info.live) {
        memmove(text->data, text->data + *to, text->length -= *to);
        *from = 0;
        t->must_rewind = true;
    }
    TRY(lookahead_fill(t, t->lines + FIRST_ROWS, deadline));
    return lookahead_pad(t, to);
}

/* Makes the first chunk start at this position of the input's text. */
static status lookahead_return(lookahead *t, int64_t position) {
    buffer *text = &t->in->lines.text;
    if (!t->must_rewind) {
        t->in->lines.given = t->in->lines.searched =
            text->length - (size_t)(t->in->decoder.position - position);
        return OK;
    }
    t->in->lines.given = t->in->lines.searched = 0;
    t->in->flow = FLOW_MORE;
    return decoder_seek(&t->in->decoder, position, text, t->err);
}

/* ---- The first rows ---- */

/* Finds the fields, and infers their types, in what has been read so far. */
static status look(lookahead *t, inference *v, preamble *above) {
    source *s = t->source;
    sample first = {.options = &s->options, .label = s->report.label};
    TRY(lookahead_pad(t, &first.length));
    first.text = t->in->lines.text.data;
    if ((first.length ? line_length(first.text, first.length) : t->in->lines.text.length) >
        MAX_RECORD)
        return report_long_line(&s->report, (place){.line = 1}, t->err);
    TRY(text_find_fields(&s->schema, &first, above, t->err));
    TRY(inference_open(v, &s->schema, &s->options, &s->schema.arena));
    return text_infer(v, first.text + above->length, first.length - above->length, s->mem);
}

bool text_needs_no_rows(const source *s) {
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
            (t->lines && text_needs_no_rows(t->source)) ||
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

void text_note_writing(source *s) {
    const raw_input *raw = &((const text_input *)s->state)->decoder.raw;
    struct stat file;
    if (raw->regular && !fstat(raw->fd, &file))
        s->schema.written = MAX(MIN(file.st_mtime, INT64_C(1) << 40), 1) * MICROS_PER_SECOND;
}

/* Nothing is read, so nothing is waited for. */
static status describe_raw_lines(source *s) {
    s->schema.format = format_given(&s->options);
    s->schema.row_bytes = LARGEST_CHUNK / CHUNK_ROWS;
    TRY(schema_add_field(&s->schema, field_of_text("input"), false));
    s->schema.fields->type = TYPE_TEXT;
    return OK;
}

status text_describe(source *s, failure *err) {
    if (s->options.raw_lines)
        return describe_raw_lines(s);
    lookahead t = {s, s->state, .err = err};
    const buffer *text = &t.in->lines.text;
    inference v = {0};
    preamble above = {0};
    TRY(read_first_rows(&t, &v, &above));
    s->lines_before = count_lines(text->data, above.length);
    int64_t skipped =
        t.in->decoder.position - (int64_t)(text->length - MIN(above.length, text->length));
    TRY(settle_doubts(&t, &v));
    if (!s->schema.field_count && !text->length && !s->options.is_member)
        report_say(&s->report, REPORT_NOTICE, "%s is empty, so it has no columns", s->report.label);
    if (s->schema.is_windows_1252)
        report_say(&s->report, REPORT_NOTICE,
                   "%s is not UTF-8, so it is read as Windows-1252; --encoding names any other",
                   s->report.label);
    if (above.borrowed)
        report_say(&s->report, REPORT_NOTICE, "%s has no header, so that of %s.csv is used",
                   s->report.label, s->options.name);
    if (above.may_be_table)
        report_say(&s->report, REPORT_NOTICE,
                   "%s does not look like a table, so each line is a row, in column \"line\"; if "
                   "the first is a header, give --input-format csv",
                   s->report.label);
    source_conclude(s, &v);
    text_note_writing(s);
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
static status find_key(field_search *k, const char *text, size_t length, memory *mem,
                       failure *err) {
    const input_schema *l = k->inference.schema;
    input_field *field = &l->fields[k->inference.only_field];
    size_t size = strlen(field->name);
    arena scratch = {.mem = mem};
    record_columns keys;
    record_field plain = {text, (uint32_t)length};
    status outcome = undress_lines(&plain, l->prefixed, &scratch);
    if (outcome == OK)
        outcome = text_format_of(l)->lines->find_columns(l->pattern, plain.bytes, plain.length,
                                                         &scratch, &keys, err);
    for (int i = 0; outcome == OK && i < keys.count && !k->found; i++) {
        const char *key = keys.names[i];
        k->found = !strncasecmp(key, field->name, size) && (!key[size] || key[size] == '.');
        if (k->found && !key[size] && keys.carries)
            field->carries = keys.carries[i];
        if (k->found && !key[size] && keys.types)
            field->type = keys.types[i];
    }
    arena_free(&scratch);
    return outcome;
}

status text_search_lines(field_search *k, const char *text, size_t length, memory *mem,
                         failure *err) {
    for (size_t part; length && !k->found; text += part, length -= part) {
        part = first_rows_length(text, length);
        if (k->is_new)
            TRY(find_key(k, text, part, mem, err));
        if (k->found || !k->is_new)
            TRY(text_infer(&k->inference, text, part, mem));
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
        TRY(text_search_lines(k, lines->text.data + from, MAX(to, from) - from, s->mem, err));
        if (k->found || t.in->decoder.position - start > k->reach)
            break;
        TRY(lookahead_further(&t, MIN(lookahead_deadline(&t), last_call), &from, &to));
    } while (from < to);
    k->may_yet_come = s->info.live && t.in->flow != FLOW_END;
    return lookahead_return(&t, start);
}

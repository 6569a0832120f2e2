/* splitter.c: text to records, one at a time. What all formats of lines do alike is done here:
 * undressing, --skip-unmatched and --multiline.
 *
 * A record of several lines is never cut in two (see whole_records), so it ends with the text. */
#include "io/text/format.h"

static int slot_named(const char *const *names, int count, const char *name) {
    while (count && strcmp(names[count - 1], name) != 0)
        count--;
    return count - 1;
}

status splitter_open(splitter *s, const input_schema *l, const char *const *names, int count,
                     arena *a) {
    const text_format *format = text_format_of(l);
    *s = (splitter){.schema = l};
    if (!format->lines)
        return format->open(l, a, &s->state);
    bool has_last = l->width > 0 && l->width <= l->field_count;
    const char *last = has_last ? l->fields[l->width - 1].name : "";
    s->last_slot = slot_named(names, count, format->continued ? format->continued : last);
    s->source_slot = l->prefixed ? slot_named(names, count, SOURCE_COLUMN) : -1;
    s->fields = ARENA_ARRAY(a, record_field, 2 * count);
    s->spare = s->fields + count;
    return s->fields ? format->lines->open(l->pattern, names, count, a, &s->state) : ERR_MEMORY;
}

typedef struct {
    record_kind kind; /* RECORD_BAD if it does not fit. */
    record_field text, source;
    const char *why;
} split_line;

/* A pattern is shown lines as they are, since it may have been written for their colours. */
static status split_first(splitter *s, const char *text, size_t length, arena *keep,
                          record_field *fields, split_line *out) {
    const input_schema *l = s->schema;
    *out = (split_line){RECORD_NOISE, .text = first_line(text, length)};
    if (l->format != FORMAT_PATTERN)
        TRY(without_colours(&out->text, keep));
    if (l->prefixed)
        out->source = take_prefix(&out->text);
    if (!field_trim(out->text).length)
        return OK;
    status outcome = text_format_of(l)->lines->split(s->state, out->text.bytes, out->text.length,
                                                     keep, fields, &out->why);
    out->kind = outcome == OK ? RECORD_ROW : out->why ? RECORD_BAD : RECORD_NOISE;
    return outcome == ERR_DATA ? OK : outcome;
}

static bool same_source(record_field a, record_field b) {
    return a.length == b.length && (!a.length || !memcmp(a.bytes, b.bytes, a.length));
}

/* Blank lines count only if more of the record follows them. */
static status add_lines(splitter *s, record_field text, record_field source, arena *keep,
                        buffer *more, record *r) {
    for (size_t at = r->length, blanks = 0; at < text.length;) {
        split_line next;
        TRY(split_first(s, text.bytes + at, text.length - at, keep, s->spare, &next));
        if (next.kind == RECORD_ROW || !same_source(source, next.source))
            return OK;
        at += line_length(text.bytes + at, text.length - at);
        blanks++;
        if (next.kind == RECORD_NOISE)
            continue;
        for (r->length = at; blanks; blanks--, r->lines++)
            buffer_append(more, "\n", 1);
        buffer_append(more, next.text.bytes, next.text.length);
    }
    return OK;
}

static status continue_record(splitter *s, record_field text, record_field source, arena *keep,
                              record *r) {
    buffer more = {.mem = keep->mem};
    status outcome = add_lines(s, text, source, keep, &more, r);
    outcome = outcome == OK ? buffer_status(&more) : outcome;
    if (outcome == OK && more.length && s->last_slot >= 0) {
        record_field *last = &s->fields[s->last_slot];
        size_t skipped = !last->bytes, length = last->length + more.length - skipped;
        char *whole = arena_alloc(keep, 1 + length);
        if (whole)
            *whole++ = '"'; /* In JSON it is now a string: see field.h. */
        if (whole)
            memcpy(mempcpy(whole, skipped ? "" : last->bytes, last->length), more.data + skipped,
                   more.length - skipped);
        *last = (record_field){whole, (uint32_t)length};
        outcome = whole ? OK : ERR_MEMORY;
    }
    buffer_free(&more);
    return outcome;
}

static status next_line(splitter *s, record_field text, arena *keep, record *out) {
    const input_schema *l = s->schema;
    const line_format *format = text_format_of(l)->lines;
    split_line line;
    TRY(split_first(s, text.bytes, text.length, keep, s->fields, &line));
    *out = (record){line.kind, line_length(text.bytes, text.length), 1, s->fields, line.why};
    bool is_taken = line.kind == RECORD_BAD && l->skip_unmatched;
    if (line.kind == RECORD_ROW && format->join)
        TRY(format->join(s->state, text, keep, s->fields, &is_taken));
    if (is_taken)
        out->kind = RECORD_NOISE;
    else if (line.kind == RECORD_BAD && format->takes_any)
        out->kind = RECORD_ROW;
    if (s->source_slot >= 0)
        s->fields[s->source_slot] = line.source;
    return l->multiline && line.kind == RECORD_ROW && !is_taken
               ? continue_record(s, text, line.source, keep, out)
               : OK;
}

status splitter_next(splitter *s, const char *text, size_t length, arena *keep, record *out) {
    const text_format *format = text_format_of(s->schema);
    record_field all = {text, (uint32_t)length};
    if (!*text) {
        *out = (record){RECORD_NOISE, .length = count_nuls(text, length)};
        return OK;
    }
    return format->lines ? next_line(s, all, keep, out)
                         : format->next(s->schema, s->state, all, keep, out);
}

/* Leaves `*length` alone if no line starts a record. */
static status find_last_start(const input_schema *l, const char *text, size_t held, size_t *length,
                              arena *a) {
    splitter s;
    TRY(splitter_open(&s, l, NULL, 0, a));
    split_line line = {.kind = RECORD_NOISE};
    size_t start = *length;
    while (start > held && line.kind != RECORD_ROW) {
        start = complete_lines(text, start - 1);
        TRY(split_first(&s, text + start, *length - start, a, s.fields, &line));
    }
    *length = line.kind == RECORD_ROW ? start : held ? 0 : *length;
    return OK;
}

status whole_records(const input_schema *l, const char *text, size_t held, size_t *length,
                     memory *mem) {
    const line_format *format = text_format_of(l)->lines;
    arena scratch = {.mem = mem};
    status outcome = l->multiline ? find_last_start(l, text, held, length, &scratch) : OK;
    arena_free(&scratch);
    *length = format->whole_records ? format->whole_records(text, *length) : *length;
    return outcome;
}

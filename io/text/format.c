#include "io/text/format.h"

#include "io/bytes/utf8.h"
#include "io/bytes/utf8_check.h"

uint32_t count_lines(const char *text, size_t length) {
    uint32_t lines = 0;
    for (const char *p = text; length && (p = memchr(p, '\n', length - (size_t)(p - text))); p++)
        lines++;
    return lines;
}

size_t remarks_length(const char *text, size_t length) {
    size_t at = 0;
    while (at < length && (text[at] == '#' || text[at] == '\n' || !strncmp(text + at, "\r\n", 2) ||
                           !strncmp(text + at, "//", 2) || !strncmp(text + at, "```", 3)))
        at += line_length(text + at, length - at);
    return at;
}

status lines_find_fields(input_schema *l, const sample *s, failure *err) {
    record_columns found = {0};
    TRY(text_format_of(l)->lines->find_columns(l->pattern, s->text, s->length, &l->arena, &found,
                                               err));
    for (int i = 0; i < found.count; i++) {
        TRY(schema_add_field(l, field_of_text(found.names[i]), false));
        l->fields[i].type = found.types ? found.types[i] : TYPE_NULL;
    }
    return OK;
}

status text_find_fields(input_schema *l, const sample *s, preamble *above, failure *err) {
    int given = format_given(s->options);
    bool is_open = given == FORMAT_NONE || !input_formats[given].text;
    schema_reset(l, is_open ? FORMAT_DEFAULT : given, s->options);
    for (int f = 0; given != FORMAT_PATTERN && f < input_format_count; f++) {
        const text_format *format = input_formats[f].text;
        bool is_mine = false;
        if (format && format->recognise)
            TRY(format->recognise(s, &is_mine, err));
        l->format = is_open && is_mine ? f : l->format;
        is_open &= !is_mine;
    }
    *above = (preamble){0};
    l->is_windows_1252 =
        s->length && !utf8_is_valid(s->text, s->length) && utf8_is_mostly_bad(s->text, s->length);
    const text_format *format = text_format_of(l);
    return format->find_fields ? format->find_fields(l, s, above, err)
                               : lines_find_fields(l, s, err);
}

status splitter_open(splitter *s, const input_schema *l, const char *const *names, int count,
                     arena *a) {
    const text_format *format = text_format_of(l);
    *s = (splitter){.schema = l};
    if (!format->lines)
        return format->open(l, a, &s->state);
    s->fields = ARENA_ARRAY(a, record_field, count);
    return s->fields ? format->lines->open(l->pattern, names, count, a, &s->state) : ERR_MEMORY;
}

status splitter_next(splitter *s, const char *text, size_t length, arena *keep, record *out) {
    const text_format *format = text_format_of(s->schema);
    if (!*text) {
        *out = (record){RECORD_NOISE, .length = count_nuls(text, length)};
        return OK;
    }
    if (!format->lines)
        return format->next(s->schema, s->state, (record_field){text, (uint32_t)length}, keep, out);
    *out = (record){RECORD_NOISE, line_length(text, length), .lines = 1, .fields = s->fields};
    record_field line = {text, (uint32_t)out->length - 1};
    if (!field_trim(line).length)
        return OK;
    line.length -= text[line.length - 1] == '\r';
    status outcome = format->lines->split(s->state, text, line.length, keep, s->fields, &out->why);
    out->kind = outcome == OK ? RECORD_ROW : RECORD_BAD;
    return outcome == ERR_DATA ? OK : outcome;
}

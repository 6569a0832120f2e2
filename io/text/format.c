#include "io/text/format.h"

#include "io/text/guess.h"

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
        l->fields[l->field_count - 1].type = found.types ? found.types[i] : TYPE_NULL;
        l->fields[l->field_count - 1].carries = found.carries ? found.carries[i] : 0;
    }
    return OK;
}

status text_find_fields(input_schema *l, const sample *s, preamble *above, failure *err) {
    int given = format_given(s->options);
    if (given != FORMAT_NONE && input_formats[given].text)
        return find_fields_as(given, l, s, above, err);
    for (int f = 0; f < input_format_count; f++) {
        const text_format *format = input_formats[f].text;
        bool is_mine = false;
        if (format && format->recognise)
            TRY(format->recognise(s, &is_mine, err));
        if (is_mine)
            return find_fields_as(f, l, s, above, err);
    }
    return guess_fields(l, s, above, err);
}

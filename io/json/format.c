/* format.c: telling JSON Lines from other text, and naming its fields. */
#include "io/convert/lines.h"
#include "io/schema/options.h"

enum { SNIFFED_LINES = 20 };

static char first_mark(const sample *s, size_t *at) {
    while (*at < s->length && (is_padding(s->text[*at]) || s->text[*at] == '\n'))
        ++*at;
    return *at < s->length ? s->text[(*at)++] : '\0';
}

static bool starts_object(const sample *s, size_t at) {
    char first = first_mark(s, &at);
    char second = first_mark(s, &at);
    return first == '{' && (second == '"' || second == '}');
}

/* A log may start with a banner, or with the torn end of a line, so later lines have a say too. */
static bool is_json_lines(const sample *s, size_t at) {
    if (starts_object(s, at))
        return true;
    int lines = 0, objects = 0;
    for (size_t size; at < s->length && lines < SNIFFED_LINES; at += size, lines++) {
        size = line_length(s->text + at, s->length - at);
        record_field line = field_trim((record_field){s->text + at, (uint32_t)size - 1});
        objects += line.length && line.bytes[line.length - 1] == '}' && starts_object(s, at);
    }
    return 2 * objects > lines;
}

static status recognise(const sample *s, bool *is_mine, failure *err) {
    (void)err;
    *is_mine = is_json_lines(s, remarks_length(s->text, s->length));
    return OK;
}

/* A key that the options name is a field even if the first rows lack it. */
static status find_fields(input_schema *l, const sample *s, preamble *above, failure *err) {
    record_field *given;
    int given_count;
    above->length = remarks_length(s->text, s->length);
    TRY(lines_find_fields(l, s, err));
    TRY(options_names(s->options, &l->arena, &given, &given_count));
    for (int i = 0; i < given_count; i++)
        if (schema_find(l, given[i]) < 0)
            TRY(schema_add_field(l, given[i], false));
    return OK;
}

const text_format json_text = {.lines = &json_lines_format,
                               .has_keys = true,
                               .recognise = recognise,
                               .find_fields = find_fields,
                               .scan = lines_scan};

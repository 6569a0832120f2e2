#include "io/text/record.h"

status splitter_open(splitter *s, const input_schema *l, const char *const *names, int count,
                     arena *a) {
    *s = (splitter){.schema = l};
    const line_format *format = schema_line_format(l);
    if (!format)
        return csv_splitter_open(l->delimiter, MAX(l->width, 1), a, &s->csv);
    s->fields = ARENA_ARRAY(a, record_field, count);
    return s->fields ? format->open(l->pattern, names, count, a, &s->keyed) : ERR_MEMORY;
}

static status next_keyed(splitter *s, const char *text, size_t length, arena *keep, record *out) {
    *out = (record){.length = line_length(text, length), .lines = 1, .fields = s->fields};
    record_field line = {text, (uint32_t)out->length - 1};
    if (!field_trim(line).length) {
        out->kind = RECORD_NOISE;
        return OK;
    }
    line.length -= text[line.length - 1] == '\r';
    status outcome = schema_line_format(s->schema)->split(s->keyed, text, line.length, keep,
                                                          s->fields, &out->why);
    out->kind = outcome == OK ? RECORD_ROW : RECORD_BAD;
    return outcome == ERR_DATA ? OK : outcome;
}

static bool has_right_fields(const input_schema *l, const csv_splitter *csv) {
    if (csv->count < l->field_count || csv->count > l->width)
        return false;
    for (int i = l->field_count; i < csv->count; i++)
        if (csv->fields[i].length)
            return false;
    return true;
}

static status next_delimited(splitter *s, const char *text, size_t length, arena *keep,
                             record *out) {
    const input_schema *l = s->schema;
    record_extent extent = csv_extent(text, length, l->delimiter);
    *out = (record){.kind = RECORD_BAD,
                    .length = extent.length,
                    .lines = count_lines(text, extent.length),
                    .fields = s->csv->fields};
    if (extent.shape == SHAPE_OPEN) {
        out->kind = RECORD_OPEN;
    } else if (extent.shape == SHAPE_BROKEN) {
        out->why = "a quoted field is not closed, or has text after its closing quote";
    } else if (is_noise(l, text)) {
        out->kind = RECORD_NOISE;
    } else {
        TRY(csv_split(s->csv, text, extent.length, keep));
        if (!s->csv->count) /* A database row of one NULL. */
            s->csv->fields[s->csv->count++] = (record_field){0};
        out->count = s->csv->count;
        out->kind = has_right_fields(l, s->csv) ? RECORD_ROW : RECORD_BAD;
    }
    return OK;
}

status splitter_next(splitter *s, const char *text, size_t length, arena *keep, record *out) {
    return s->csv ? next_delimited(s, text, length, keep, out)
                  : next_keyed(s, text, length, keep, out);
}

size_t record_length(const input_schema *l, const char *text, size_t length) {
    return schema_line_format(l) ? line_length(text, length)
                                 : csv_extent(text, length, l->delimiter).length;
}

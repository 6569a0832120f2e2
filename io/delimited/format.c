/* format.c: delimited text as a text_format. */
#include "io/delimited/format.h"
#include "io/delimited/csv.h"

enum { TOP_LINES = 64 };

/* ---- Headers ---- */

static int count_known_names(const input_schema *l, const char *line, size_t length) {
    int known = 0;
    for (size_t at = 0, end; at < length; at = end + 1) {
        for (end = at; line[end] != l->delimiter && line[end] != '\n';)
            end++;
        record_field name = field_trim((record_field){line + at, (uint32_t)(end - at)});
        if (name.length >= 2 && name.bytes[0] == '"')
            name = (record_field){name.bytes + 1, name.length - 2};
        for (int f = 0; f < l->field_count; f++)
            known += is_named(name, l->fields[f].name);
    }
    return known;
}

/* Under other names, or in another order, the new file's columns would be misread. */
static status skip_header(const input_schema *l, const sample *s, size_t *skipped, failure *err) {
    for (size_t at = 0, line = 0, size; at < s->length && line < TOP_LINES; line++, at += size) {
        const char *text = s->text + at;
        size = line_length(text, s->length - at);
        if (csv_is_header(text, l->header_key, l->delimiter)) {
            *skipped = at + size;
            break;
        }
        if (count_known_names(l, text, size) >= 2)
            return fail(err, ERR_DATA, "%s has been replaced by a file with other columns",
                        s->label);
        if (csv_extent(text, size, l->delimiter).fields >= l->field_count &&
            !csv_is_empty(text, l->delimiter))
            break;
    }
    return OK;
}

/* ---- Records ---- */

static status open_splitter(const input_schema *l, arena *a, void **state) {
    return csv_splitter_open(l->delimiter, MAX(l->width, 1), a, (csv_splitter **)state);
}

static bool has_right_fields(const input_schema *l, const csv_splitter *csv) {
    if (csv->count < l->field_count || csv->count > l->width)
        return false;
    for (int i = l->field_count; i < csv->count; i++)
        if (csv->fields[i].length)
            return false;
    return true;
}

static const char *word_count_fault(const input_schema *l, csv_splitter *csv, arena *keep) {
    if (csv->count != csv->worded_count)
        csv->words = arena_printf(keep, "the row has %d field%s, not %d", csv->count,
                                  csv->count == 1 ? "" : "s", l->field_count);
    csv->worded_count = csv->count;
    return csv->words;
}

static status next_record(const input_schema *l, void *state, record_field text, arena *keep,
                          record *out) {
    csv_splitter *csv = state;
    record_extent extent = csv_extent(text.bytes, text.length, l->delimiter);
    *out = (record){RECORD_BAD, extent.length, count_lines(text.bytes, extent.length),
                    .fields = csv->fields};
    if (extent.shape == SHAPE_OPEN) {
        out->kind = RECORD_OPEN;
        out->why = "a quote is never closed";
    } else if (extent.shape == SHAPE_BROKEN) {
        out->why = "a quoted field is not closed, or has text after its closing quote";
    } else if (csv_is_noise(l, text.bytes)) {
        out->kind = RECORD_NOISE;
    } else {
        TRY(csv_split(csv, text.bytes, extent.length, keep));
        if (has_right_fields(l, csv))
            out->kind = RECORD_ROW;
        else if (!(out->why = word_count_fault(l, csv, keep)))
            return ERR_MEMORY;
    }
    return OK;
}

/* Every quote in it is doubled. */
static bool stays_open(const char *text, size_t length) {
    const char *end = text + length;
    for (const char *p = text; (p = memchr(p, '"', (size_t)(end - p))); p += 2)
        if (p[1] != '"')
            return false;
    return true;
}

static bool is_row(const input_schema *l, const char *text, size_t length) {
    record_extent line = csv_extent(text, length, l->delimiter);
    return line.shape == SHAPE_COMPLETE && line.fields >= l->field_count && line.fields <= l->width;
}

const text_format delimited_text = {.find_fields = delimited_find_fields,
                                    .skip_header = skip_header,
                                    .scan = delimited_scan,
                                    .open = open_splitter,
                                    .next = next_record,
                                    .stays_open = stays_open,
                                    .is_row = is_row};

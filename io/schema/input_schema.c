#include "io/schema/input_schema.h"

#include <strings.h>

#include "io/bytes/utf8.h"
#include "io/delimited/csv.h"
#include "io/delimited/header.h"
#include "io/options.h"

enum { SNIFFED_LINES = 20 };

const line_format *schema_line_format(const input_schema *l) {
    if (l->format == FORMAT_JSON_LINES)
        return &json_lines_format;
    return l->format == FORMAT_PATTERN ? &pattern_format : NULL;
}

static int find_field(const input_schema *l, record_field name) {
    for (int i = 0; i < l->field_count; i++)
        if (is_named(name, l->fields[i].name))
            return i;
    return -1;
}

int schema_field(const input_schema *l, const char *name) {
    return find_field(l, field_of_text(name));
}

int schema_time_field(const input_schema *l, const source_options *o) {
    static const char *const usual[] = {"_time",      "ts",   "timestamp", "datetime",
                                        "event_time", "time", "date"};
    time_option option = options_time(o);
    if (option.timing == TIMING_ROW || option.timing == TIMING_ARRIVAL)
        return -1;
    int field = find_field(l, option.column);
    for (size_t i = 0; field < 0 && i < COUNT_OF(usual); i++)
        field = schema_field(l, usual[i]);
    return field;
}

/* ---- Fields ---- */

/* A field with no name is `columnN`, and one whose name is taken is `NAME_N`, by its position. */
static status add_field(input_schema *l, record_field name, arena *a) {
    name = field_trim(name);
    TRY(utf8_repair(&name.bytes, &name.length, &(code_page){0}, a));
    int position = l->field_count + 1;
    input_field field = {0};
    if (!name.length)
        field.name = arena_printf(a, "column%d", position);
    else if (!schema_line_format(l) && find_field(l, name) >= 0)
        field.name = arena_printf(a, "%.*s_%d", (int)name.length, name.bytes, position);
    else
        field.name = arena_strndup(a, name.bytes, name.length);
    return field.name ? APPEND(a, l->fields, l->field_count, field) : ERR_MEMORY;
}

static status check_width(int count, const sample *s, failure *err) {
    if (count <= MAX_COLUMNS)
        return OK;
    return fail(err, ERR_DATA, "%s has more than the limit of 4,096 columns", s->label);
}

static status take_header(input_schema *l, const header *h, const sample *s, arena *a,
                          failure *err) {
    TRY(check_width(h->count, s, err));
    l->delimiter = h->delimiter;
    l->width = h->width;
    for (int i = 0; i < h->count; i++)
        TRY(add_field(l, h->names[i], a));
    l->header_key = csv_header_key(h->names, h->count, h->delimiter, a);
    return l->header_key ? OK : ERR_MEMORY;
}

static status find_delimited(input_schema *l, const sample *s, arena *a, preamble *above,
                             failure *err) {
    arena scratch = {.mem = a->mem};
    header h;
    status outcome = header_find(s, &scratch, &h, err);
    if (outcome == OK) {
        *above = h.above;
        outcome = take_header(l, &h, s, a, err);
    }
    arena_free(&scratch);
    return outcome;
}

/* Text is left to the survey, because times and numbers are often stored as text. */
static status take_columns(input_schema *l, const record_columns *found, const sample *s, arena *a,
                           failure *err) {
    TRY(check_width(found->count, s, err));
    for (int i = 0; i < found->count; i++) {
        TRY(add_field(l, field_of_text(found->names[i]), a));
        value_type type = found->types ? found->types[i] : TYPE_NULL;
        bool stands = l->format == FORMAT_TABLE ? type != TYPE_TEXT : type == TYPE_BOOL;
        l->fields[i].type = stands ? type : TYPE_NULL;
        l->fields[i].typed = l->format == FORMAT_TABLE && l->fields[i].type != TYPE_NULL;
    }
    l->width = l->field_count;
    return OK;
}

/* A key that the options name is a field even if the first rows lack it. */
static status find_keyed(input_schema *l, const sample *s, arena *a, failure *err) {
    record_columns found = {0};
    record_field *given;
    int given_count;
    TRY(schema_line_format(l)->find_columns(l->pattern, s->text, s->length, a, &found, err));
    TRY(take_columns(l, &found, s, a, err));
    TRY(options_names(s->options, a, &given, &given_count));
    for (int i = 0; l->format == FORMAT_JSON_LINES && i < given_count; i++)
        if (find_field(l, given[i]) < 0)
            TRY(add_field(l, given[i], a));
    l->width = l->field_count;
    return OK;
}

static char first_mark(const sample *s, size_t *at) {
    while (*at < s->length && (is_padding(s->text[*at]) || s->text[*at] == '\n'))
        ++*at;
    return *at < s->length ? s->text[(*at)++] : '\0';
}

size_t remarks_length(const char *text, size_t length) {
    size_t at = 0;
    while (at < length && (text[at] == '#' || text[at] == '\n' || !strncmp(text + at, "\r\n", 2) ||
                           !strncmp(text + at, "//", 2) || !strncmp(text + at, "```", 3)))
        at += line_length(text + at, length - at);
    return at;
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

static status sniff_format(input_schema *l, const sample *s, failure *err) {
    size_t top = remarks_length(s->text, s->length), at = top;
    if (!options_format(s->options, &l->format))
        l->format = is_json_lines(s, top) ? FORMAT_JSON_LINES : FORMAT_DELIMITED;
    char first = first_mark(s, &at);
    size_t after_first = at;
    char second = first_mark(s, &at);
    bool is_array = first == '[' && second == '{';
    bool is_spread =
        first == '{' && second == '"' && memchr(s->text + after_first, '\n', at - after_first);
    if (l->format == FORMAT_PATTERN || !(is_array || is_spread))
        return OK;
    fail(err, ERR_DATA, "%s is %s, not JSON Lines", s->label,
         is_array ? "one JSON array" : "JSON with several lines to an object");
    failure_hint(err, "Put each object on a line of its own, as jq -c %s does.",
                 is_array ? "'.[]'" : ".");
    return ERR_DATA;
}

status schema_find_fields(input_schema *l, const sample *s, arena *a, preamble *above,
                          failure *err) {
    *l = (input_schema){.delimiter = ',', .pattern = s->options->pattern};
    *above = (preamble){0};
    if (s->table) {
        l->format = FORMAT_TABLE;
        return take_columns(l, s->table, s, a, err);
    }
    TRY(sniff_format(l, s, err));
    if (l->format == FORMAT_JSON_LINES)
        above->length = remarks_length(s->text, s->length);
    return schema_line_format(l) ? find_keyed(l, s, a, err) : find_delimited(l, s, a, above, err);
}

/* ---- Columns ---- */

static int column_of(const input_schema *l, int field) {
    for (int c = 0; c < l->column_count; c++)
        if (l->field_of[c] == field)
            return c;
    return -1;
}

static void add_column(input_schema *l, int field, source_column column) {
    l->field_of[l->column_count] = field;
    l->columns[l->column_count++] = column;
}

static source_column undeclared_column(const input_field *field, bool hidden) {
    return (source_column){field->name, field->typed, field->type, hidden};
}

static status missing_column(const input_schema *l, const char *label, const char *name,
                             failure *err) {
    nearest_name nearest = {.word = name};
    for (int i = 0; i < l->field_count; i++)
        nearest_name_offer(&nearest, l->fields[i].name);
    fail(err, ERR_DATA, "%s has no column \"%s\", which is declared", label, name);
    if (nearest.best)
        failure_hint(err, "Did you mean \"%s\"?", nearest.best);
    return ERR_DATA;
}

/* The column of `field`, which is added as a hidden one if it was not declared. */
static int reveal(input_schema *l, int field) {
    if (field >= 0 && column_of(l, field) < 0)
        add_column(l, field, undeclared_column(&l->fields[field], true));
    return field < 0 ? -1 : column_of(l, field);
}

status schema_name_columns(input_schema *l, const source_options *o, const char *label, arena *a,
                           failure *err) {
    l->pattern = o->pattern;
    l->time_format = o->time_format;
    l->column_count = 0;
    l->columns = ARENA_ARRAY(a, source_column, l->field_count + o->declared_count);
    l->field_of = ARENA_ARRAY(a, int, l->field_count + o->declared_count);
    if (!l->columns || !l->field_of)
        return ERR_MEMORY;
    for (int i = 0; i < o->declared_count; i++) {
        const declared_column *declared = &o->declared[i];
        int field = schema_field(l, declared->name);
        if (field < 0)
            return missing_column(l, label, declared->name, err);
        add_column(l, field, (source_column){declared->name, true, declared->type, false});
    }
    for (int i = 0; !o->declared_count && i < l->field_count; i++)
        add_column(l, i, undeclared_column(&l->fields[i], i >= l->width));

    l->time_column = reveal(l, schema_time_field(l, o));
    int stamp = reveal(l, schema_field(l, "_time"));
    l->op_column = stamp < 0 ? -1 : reveal(l, schema_field(l, "_op"));
    if (stamp >= 0)
        l->columns[stamp].hidden = true;
    if (l->op_column >= 0)
        l->columns[l->op_column].hidden = true;
    return OK;
}

/* ---- Saving ---- */

static int64_t persist_number(archive *a, int64_t x, int64_t greatest) {
    archive_i64(a, &x);
    return archive_check(a, x >= 0 && x <= greatest ? OK : ERR_DATA) ? x : 0;
}

static void persist_name(archive *a, const char **name, arena *home) {
    text_ref text = text_borrow(*name, *name ? strlen(*name) : 0);
    archive_text(a, &text);
    if (a->loading && !(*name = arena_strndup(home, text_data(&text), text.length)))
        archive_check(a, ERR_MEMORY);
}

static void persist_field(archive *a, input_field *f, arena *home) {
    input_field copy = *f;
    persist_name(a, &copy.name, home);
    copy.type = (value_type)persist_number(a, copy.type, TYPE_TEXT);
    archive_bool(a, &copy.typed);
    copy.style = (number_style)persist_number(a, copy.style, NUMBER_COMMA);
    copy.time_type = (value_type)persist_number(a, copy.time_type, TYPE_TEXT);
    archive_bool(a, &copy.time_of_day);
    copy.nanos_per_number = persist_number(a, copy.nanos_per_number, INT64_MAX);
    *f = copy;
}

void schema_persist(input_schema *l, archive *a, arena *home) {
    l->format = (input_format)persist_number(a, l->format, FORMAT_TABLE);
    l->delimiter = (char)persist_number(a, l->delimiter, 0x7F);
    l->field_count = (int)persist_number(a, l->field_count, 2 * MAX_COLUMNS);
    l->width = (int)persist_number(a, l->width, 2 * MAX_COLUMNS);
    l->order = (date_order)persist_number(a, l->order, ORDER_MONTH_FIRST);
    l->row_bytes = persist_number(a, l->row_bytes, INT32_MAX);
    bool has_header = l->header_key != NULL;
    archive_bool(a, &has_header);
    if (has_header)
        persist_name(a, &l->header_key, home);
    if (a->loading) {
        l->fields = arena_zalloc(home, (size_t)l->field_count * sizeof *l->fields);
        archive_check(a, l->fields ? OK : ERR_MEMORY);
    }
    for (int i = 0; l->fields && i < l->field_count; i++)
        persist_field(a, &l->fields[i], home);
}

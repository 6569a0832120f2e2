#include "io/schema/input_schema.h"

#include <limits.h>

#include "core/paths.h"
#include "io/bytes/utf8.h"
#include "io/schema/options.h"
#include "io/source/lane.h"

bool is_given_null(const char *nulls, record_field f) {
    for (const char *end; nulls && f.bytes; nulls = *end ? end + 1 : NULL)
        if ((end = strchrnul(nulls, '\n')) - nulls == f.length && !memcmp(nulls, f.bytes, f.length))
            return true;
    return false;
}

int schema_find(const input_schema *l, record_field name) {
    for (int i = 0; i < l->field_count; i++)
        if (is_named(name, l->fields[i].name))
            return i;
    return -1;
}

int schema_field(const input_schema *l, const char *name) {
    return schema_find(l, field_of_text(name));
}

const char *schema_nearest(const input_schema *l, const char *name) {
    nearest_name nearest = {.word = name};
    for (int i = 0; i < l->field_count; i++)
        nearest_name_offer(&nearest, l->fields[i].name);
    return nearest.best;
}

int schema_time_field(const input_schema *l, const source_options *o) {
    static const char *const usual[] = {"_time",    "ts",         "timestamp",
                                        "datetime", "event_time", "time",
                                        "date",     "@timestamp", "__REALTIME_TIMESTAMP"};
    static const char *const of_nginx[] = {"msec", "time_iso8601", "time_local"};
    time_option option = options_time(o);
    if (option.timing == TIMING_ROW || option.timing == TIMING_ARRIVAL)
        return -1;
    int field = schema_find(l, option.column);
    for (size_t i = 0; field < 0 && o->log_format && i < COUNT_OF(of_nginx); i++)
        field = schema_field(l, of_nginx[i]);
    for (size_t i = 0; field < 0 && i < COUNT_OF(usual); i++)
        field = schema_field(l, usual[i]);
    return field;
}

/* ---- Fields ---- */

static void take_options(input_schema *l, const source_options *o) {
    l->pattern = o->pattern ? o->pattern : o->log_format ? o->log_format : l->pattern;
    l->time_format = o->time_format ? o->time_format : l->time_format;
    l->nulls = o->nulls;
    l->zone = o->zone;
    l->multiline = o->multiline;
    l->skip_unmatched = o->skip_unmatched;
}

void schema_reset(input_schema *l, int format, const source_options *o) {
    arena_free(&l->arena);
    *l = (input_schema){l->arena, format, .delimiter = ','};
    take_options(l, o);
}

status schema_add_field(input_schema *l, record_field name, bool renames) {
    arena *a = &l->arena;
    name = field_trim(name);
    TRY(utf8_repair(&name.bytes, &name.length, &(code_page){.is_usual = l->is_windows_1252}, a));
    int position = l->field_count + 1;
    l->width = MAX(l->width, position);
    input_field field = {0};
    if (!name.length)
        field.name = arena_printf(a, "column%d", position);
    else if (renames && schema_find(l, name) >= 0)
        field.name = arena_printf(a, "%.*s_%d", (int)name.length, name.bytes, position);
    else
        field.name = arena_strndup(a, name.bytes, name.length);
    return field.name ? APPEND(a, l->fields, l->field_count, field) : ERR_MEMORY;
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
    uint8_t carries = field->carries ? field->carries : CARRIES_UNTYPED;
    return (source_column){field->name, field->typed, field->type, hidden,
                           field->typed ? 0 : carries};
}

static status missing_column(const input_schema *l, const char *label, const char *name,
                             failure *err) {
    const char *nearest = schema_nearest(l, name);
    fail(err, ERR_DATA, "%s has no column \"%s\", which is declared", label, name);
    return nearest ? with_hint(err, ERR_DATA, "Did you mean \"%s\"?", nearest) : ERR_DATA;
}

/* The column of `field`, which is added as a hidden one if it was not declared. */
static int reveal(input_schema *l, int field) {
    if (field >= 0 && column_of(l, field) < 0)
        add_column(l, field, undeclared_column(&l->fields[field], true));
    return field < 0 ? -1 : column_of(l, field);
}

/* A message with no time column by name is timed by its only column of timestamps, or by its own
 * timestamp if it has none. */
static void reveal_message_parts(input_schema *l, const source_options *o) {
    int stamps = 0, stamp = -1;
    for (int c = 0; c < l->column_count; c++) {
        bool is_one = l->field_of[c] < l->width && type_is_timestamp(l->columns[c].type);
        stamps += is_one;
        stamp = is_one ? c : stamp;
    }
    for (int f = l->width; f < l->field_count && l->fields[f].typed; f++)
        reveal(l, f);
    if (l->time_column < 0 && options_time(o).timing == TIMING_NONE && stamps <= 1)
        l->time_column = stamps ? stamp : column_of(l, schema_field(l, TIMESTAMP_COLUMN));
}

status schema_name_columns(input_schema *l, const source_options *o, const char *label,
                           failure *err) {
    arena *a = &l->arena;
    if (l->field_count > MAX_COLUMNS)
        return fail(err, ERR_DATA, "%s has more than the limit of 4,096 columns", label);
    take_options(l, o);
    l->column_count = 0;
    l->columns = ARENA_ARRAY(a, source_column, l->field_count + o->declared_count);
    l->field_of = ARENA_ARRAY(a, int, l->field_count + o->declared_count);
    if (!l->columns || !l->field_of)
        return ERR_MEMORY;
    for (int i = 0; i < o->declared_count; i++) {
        const declared_column *declared = &o->declared[i];
        int field = schema_field(l, declared->name);
        if (field < 0 && o->is_member)
            continue;
        if (field < 0)
            return missing_column(l, label, declared->name, err);
        /* Pushed values have their types before any query sees them. */
        bool is_fine = declared->type == TYPE_TIME && l->fields[field].type == TYPE_TIME_NS &&
                       (o->path || o->fd >= 0);
        value_type type = is_fine ? TYPE_TIME_NS : declared->type;
        add_column(l, field, (source_column){declared->name, true, type, false, 0});
    }
    for (int i = 0; !o->declared_count && i < l->field_count; i++)
        add_column(l, i, undeclared_column(&l->fields[i], i >= l->width));

    if (schema_field(l, FILE_COLUMN) >= l->width)
        reveal(l, schema_field(l, FILE_COLUMN));
    l->time_column = reveal(l, schema_time_field(l, o));
    if (path_is_topic(o->path))
        reveal_message_parts(l, o);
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

static void persist_optional(archive *a, const char **name, arena *home) {
    bool exists = *name != NULL;
    archive_bool(a, &exists);
    if (exists)
        persist_name(a, name, home);
}

static void persist_field(archive *a, input_field *f, arena *home) {
    persist_name(a, &f->name, home);
    f->type = (value_type)persist_number(a, f->type, TYPE_COUNT - 1);
    archive_bool(a, &f->typed);
    f->style = (number_style)persist_number(a, f->style, NUMBER_COMMA);
    f->time_type = (value_type)persist_number(a, f->time_type, TYPE_COUNT - 1);
    archive_bool(a, &f->time_of_day);
    f->nanos_per_number = persist_number(a, f->nanos_per_number, INT64_MAX);
    if (a->loading && a->version < 2)
        return;
    f->unit = (uint64_t)persist_number(a, (int64_t)f->unit, INT64_MAX);
    f->carries = (uint8_t)persist_number(a, f->carries, CARRIES_MARKED - 1);
}

void schema_persist(input_schema *l, archive *a) {
    arena *home = &l->arena;
    l->format = (int)persist_number(a, l->format, INT_MAX);
    l->delimiter = (char)persist_number(a, l->delimiter, 0x7F);
    l->field_count = (int)persist_number(a, l->field_count, 2 * MAX_COLUMNS);
    l->width = (int)persist_number(a, l->width, 2 * MAX_COLUMNS);
    l->order = (date_order)persist_number(a, l->order, ORDER_MONTH_FIRST);
    l->row_bytes = persist_number(a, l->row_bytes, INT32_MAX);
    persist_optional(a, &l->header_key, home);
    if (!a->loading || a->version >= 2) {
        persist_optional(a, &l->pattern, home);
        persist_optional(a, &l->time_format, home);
        archive_bool(a, &l->prefixed);
        archive_bool(a, &l->is_windows_1252);
    }
    int count = l->field_count;
    l->field_count = a->loading ? 0 : count;
    l->fields = a->loading ? NULL : l->fields;
    for (int i = 0; i < count; i++) {
        if (a->loading &&
            !archive_check(a, APPEND(home, l->fields, l->field_count, (input_field){0})))
            return;
        persist_field(a, &l->fields[i], home);
    }
}

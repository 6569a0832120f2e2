#include "io/arrow/columns.h"

#include <stdlib.h>

#include "core/time/calendar.h"
#include "io/schema/input_schema.h"

#define MICROS_PER_DAY (INT64_C(86400) * MICROS_PER_SECOND)

/* A format that ends in a colon has parameters. */
static const struct known_format {
    const char *format;
    arrow_cells cells;
    value_type type;
    int64_t factor;
} known_formats[] = {
    {"n", {LAYOUT_NULL, 0}, TYPE_NULL, 1},
    {"b", {LAYOUT_BITS, 0}, TYPE_BOOL, 1},
    {"c", {LAYOUT_SIGNED, 1}, TYPE_INT, 1},
    {"s", {LAYOUT_SIGNED, 2}, TYPE_INT, 1},
    {"i", {LAYOUT_SIGNED, 4}, TYPE_INT, 1},
    {"l", {LAYOUT_SIGNED, 8}, TYPE_INT, 1},
    {"C", {LAYOUT_UNSIGNED, 1}, TYPE_INT, 1},
    {"S", {LAYOUT_UNSIGNED, 2}, TYPE_INT, 1},
    {"I", {LAYOUT_UNSIGNED, 4}, TYPE_INT, 1},
    {"L", {LAYOUT_UNSIGNED, 8}, TYPE_INT, 1},
    {"e", {LAYOUT_REAL, 2}, TYPE_REAL, 1},
    {"f", {LAYOUT_REAL, 4}, TYPE_REAL, 1},
    {"g", {LAYOUT_REAL, 8}, TYPE_REAL, 1},
    {"d:", {LAYOUT_DECIMAL, 16}, TYPE_REAL, 1},
    {"u", {LAYOUT_OFFSETS, 4}, TYPE_TEXT, 1},
    {"U", {LAYOUT_OFFSETS, 8}, TYPE_TEXT, 1},
    {"vu", {LAYOUT_VIEWS, 16}, TYPE_TEXT, 1},
    {"tdD", {LAYOUT_SIGNED, 4}, TYPE_TIME, MICROS_PER_DAY},
    {"tdm", {LAYOUT_SIGNED, 8}, TYPE_TIME, 1000},
    {"tss:", {LAYOUT_SIGNED, 8}, TYPE_TIME, MICROS_PER_SECOND},
    {"tsm:", {LAYOUT_SIGNED, 8}, TYPE_TIME, 1000},
    {"tsu:", {LAYOUT_SIGNED, 8}, TYPE_TIME, 1},
    {"tsn:", {LAYOUT_SIGNED, 8}, TYPE_TIME_NS, 1},
};

static const struct known_format *find_format(const char *format) {
    for (const struct known_format *k = known_formats; k < known_formats + COUNT_OF(known_formats);
         k++)
        if (strchr(k->format, ':') ? !strncmp(format, k->format, strlen(k->format))
                                   : !strcmp(format, k->format))
            return k;
    return NULL;
}

static const char *describe_other(const char *format) {
    static const char *const kinds[][2] = {
        {"+l", "a list"},     {"+L", "a list"},          {"+v", "a list"},
        {"+w", "a list"},     {"+m", "a map"},           {"+u", "a union"},
        {"+s", "a struct"},   {"+r", "run-end encoded"}, {"tt", "a time of day"},
        {"tD", "a duration"}, {"ti", "an interval"},     {"z", "binary"},
        {"Z", "binary"},      {"vz", "binary"},          {"w:", "binary"}};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (!strncmp(format, kinds[i][0], strlen(kinds[i][0])))
            return kinds[i][1];
    return "of an unknown type";
}

/* "d:PRECISION,SCALE", and perhaps ",BITS". One with no fraction is an integer. */
static bool describe_decimal(const char *format, arrow_column *c) {
    char *rest = strchr(format, ',');
    long scale = rest ? strtol(rest + 1, &rest, 10) : 0;
    long bits = rest && *rest == ',' ? strtol(rest + 1, &rest, 10) : 128;
    c->scale = (int)scale;
    c->cells.width = (int)(bits / 8);
    c->type = scale ? TYPE_REAL : TYPE_INT;
    return rest && !*rest && scale > -200 && scale < 200 &&
           (bits == 32 || bits == 64 || bits == 128 || bits == 256);
}

static void describe_leaf(const struct ArrowSchema *schema, arrow_column *c) {
    const char *format = schema->dictionary ? schema->dictionary->format : schema->format;
    const struct known_format *known = find_format(format), *indices = find_format(schema->format);
    bool is_indexed = indices && indices->type == TYPE_INT;
    if (known) {
        c->cells = known->cells;
        c->type = known->type;
        c->factor = known->factor;
        c->is_local = type_is_timestamp(c->type) && !format[strlen(known->format)];
    }
    if (schema->dictionary && is_indexed)
        c->indices = indices->cells;
    if (!known || (known->cells.layout == LAYOUT_DECIMAL && !describe_decimal(format, c)) ||
        (schema->dictionary && (!is_indexed || schema->dictionary->dictionary))) {
        c->cells.layout = LAYOUT_OTHER;
        c->type = TYPE_TEXT;
        c->other = describe_other(format);
    }
}

static status add_children(const struct ArrowSchema *parent, arrow_column c, arena *a,
                           arrow_columns *out) {
    const char *prefix = c.name;
    c.depth++;
    for (int i = 0; i < parent->n_children && out->count <= MAX_COLUMNS; i++) {
        const struct ArrowSchema *child = parent->children[i];
        const char *name = child->name ? child->name : "";
        c.path[c.depth - 1] = i;
        if (!(c.name = arena_printf(a, "%s%s%s", prefix ? prefix : "", prefix ? "." : "", name)))
            return ERR_MEMORY;
        if (!strcmp(child->format, "+s") && child->n_children && c.depth < MAX_ARROW_DEPTH) {
            TRY(add_children(child, c, a, out));
            continue;
        }
        TRY(APPEND(a, out->at, out->count, c));
        describe_leaf(child, &out->at[out->count - 1]);
    }
    return OK;
}

status arrow_describe(const struct ArrowSchema *schema, const char *label, arena *a,
                      arrow_columns *out, failure *err) {
    *out = (arrow_columns){0};
    if (strcmp(schema->format, "+s") != 0)
        return with_hint(err, fail(err, ERR_DATA, "%s is a single column, not a table", label),
                         "Make a table of it, in which it has a name.");
    return add_children(schema, (arrow_column){.label = label}, a, out);
}

status arrow_refuse(const char *label, const char *name, const char *other, failure *err) {
    return with_hint(
        err,
        fail(err, ERR_QUERY, "column \"%s\" of %s is %s, which cql cannot read", name, label,
             other),
        "Name the other columns. It reads numbers, booleans, text, dates, timestamps and structs.");
}

/* columns.c: Items turns the input's rows into items, and Rows the last items into the result's.
 *
 * An item has a column for each scalar in it, named by the way there: `size`, `quote[0]`,
 * `value.real`. So what one program prints, another can read. */
#include <math.h>
#include <stdio.h>
#include <strings.h>

#include "core/time/calendar.h"
#include "functions/machine/objects.h"
#include "io/feed.h"
#include "planner/streamit/running.h"

enum { MAX_COLUMNS = 4096 };

/* The parameters of both. */
typedef struct {
    const si_graph *graph;
    const si_port *port;
    const char **names;
    const si_type **scalars;
    value_type *types;
    int count;
} layout;

/* ---- An item's scalars ---- */

static status add_column(layout *l, const char *name, const si_type *scalar) {
    static const value_type types[] = {
        [SI_BOOLEAN] = TYPE_BOOL, TYPE_INT, TYPE_INT, TYPE_REAL, TYPE_REAL, TYPE_REAL};
    arena *a = l->graph->arena;
    if (l->count == MAX_COLUMNS)
        return fail_at(l->graph->err, ERR_QUERY, l->port->at,
                       "an item of %s passes the limit of 4,096 columns", l->port->name);
    TRY(APPEND(a, l->names, (int){l->count}, name));
    TRY(APPEND(a, l->scalars, (int){l->count}, scalar));
    return APPEND(a, l->types, l->count, types[scalar->kind]);
}

static status add_columns(layout *l, const char *name, const si_type *type, const word *sample) {
    arena *a = l->graph->arena;
    if (!name)
        return ERR_MEMORY;
    if (type->element && !(sample && object_count(sample->o)))
        return fail_at(l->graph->err, ERR_QUERY, l->port->at,
                       "the items of %s cannot be rows, since %s has no size", l->port->name, name);
    for (int64_t i = 0; type->element && i < sample->o->count; i++)
        TRY(add_columns(l, arena_printf(a, "%s[%d]", name, (int)i), type->element,
                        object_item(sample->o, i)));
    for (int i = 0; i < type->ir->part_count; i++)
        TRY(add_columns(l, arena_printf(a, "%s%s%s", name, *name ? "." : "", type->members[i].name),
                        type->members[i].type, sample ? sample + type->ir->parts[i].offset : NULL));
    return type->element || type->members ? OK : add_column(l, name, type);
}

static status layout_new(const si_graph *g, const si_port *port, bool is_one_number, layout **out) {
    layout *l = *out = arena_copy(g->arena, &(layout){g, .port = port}, sizeof *l);
    if (!l)
        return ERR_MEMORY;
    return is_one_number ? add_column(l, "value", port->type)
                         : add_columns(l, port->type->kind == SI_RECORD ? "" : "value", port->type,
                                       port->sample);
}

/* Lists where an item's scalars are, after the `found` so far. Gives how many there are then, or
 * more than `room` if they do not fit. */
static int find_scalars(const si_type *type, word *item, word **places, int found, int room) {
    if (!type->element && !type->members && found < room)
        places[found] = item;
    for (int64_t i = 0; type->element && item->o && i < item->o->count && found <= room; i++)
        found = find_scalars(type->element, object_item(item->o, i), places, found, room);
    for (int i = 0; type->members && i < type->ir->part_count; i++)
        found = find_scalars(type->members[i].type, item + type->ir->parts[i].offset, places, found,
                             room);
    return found + (!type->element && !type->members);
}

/* ---- Rows ---- */

/* A column holds no NaN, so that is NULL. */
static status put_cell(batch *out, int c, uint32_t row, const si_type *scalar, word x) {
    vector *column = &out->columns[c];
    if (scalar->kind < SI_FLOAT) {
        column->i64[row] = x.i;
        return OK;
    }
    double real = scalar->kind == SI_FLOAT ? si_widen_as_printed(x.f) : x.d;
    column->f64[row] = isnan(real) ? 0 : real;
    if (isnan(real)) {
        TRY(vector_allow_nulls(column, out->rows, &out->arena));
        column->valid[row] = 0;
    }
    return OK;
}

static status fill_rows(step *s, const batch *items, batch *out) {
    const layout *l = s->params;
    const si_type *type = l->port->type;
    word **places = ARENA_ARRAY(s->scratch, word *, l->count), *item = si_items_of(items);
    if (!places)
        return ERR_MEMORY;
    memset(out->time, 0, out->rows * sizeof *out->time);
    for (uint32_t row = 0; row < out->rows; row++, item += type->ir->words) {
        if (find_scalars(type, item, places, 0, l->count) != l->count)
            return fail_at(s->err, ERR_DATA, l->port->at,
                           "in %s: an item's arrays are not of the sizes that its type gives",
                           l->port->name);
        for (int c = 0; c < l->count; c++)
            TRY(put_cell(out, c, row, l->scalars[c], *places[c]));
    }
    return OK;
}

static status fire_rows(step *s, batch *items, int port) {
    (void)port;
    batch *out = batch_alloc(s->batch_mem, s->output, items->rows);
    return step_emit_filled(s, out, out ? fill_rows(s, items, out) : ERR_MEMORY);
}

status si_add_rows(si_graph *g, program *p, int *queue, result_shape *shape) {
    static const operator_class rows_class = {.name = "Rows", .fire = fire_rows};
    layout *l;
    TRY(layout_new(g, &g->ends.out, false, &l));
    shape->types = (schema){l->count, l->types};
    shape->names = l->names;
    shape->verbatim = false;
    return program_then(p, &(stage){&rows_class, l, .costly = g->talkers == 1}, shape->types,
                        queue);
}

/* ---- Items ---- */

static status read_cell(const step *s, const vector *column, int c, uint32_t row, word *out) {
    const layout *l = s->params;
    const si_type *scalar = l->scalars[c];
    double x = column->type == TYPE_REAL ? column->f64[row] : (double)column->i64[row];
    bool fits = scalar->kind == SI_INT ? x >= INT32_MIN && x <= INT32_MAX
                                       : scalar->kind == SI_DOUBLE || isinf((float)x) == isinf(x);
    if (!fits)
        return with_hint(s->err,
                         fail_at(s->err, ERR_DATA, l->port->at,
                                 "%s takes %s, which cannot hold %.17g from the column \"%s\"",
                                 l->port->name, scalar->name, x, l->names[c]),
                         "A double can.");
    si_convert_scalar(&si_basic_types[SI_DOUBLE], &(word){.d = x}, scalar, out);
    return OK;
}

/* A filter has no NULL to compute with. */
static bool skips_row(step *s, const batch *rows, uint32_t row) {
    const layout *l = s->params;
    const plan_options *options = l->graph->settings->options;
    bool *has_warned = s->state;
    int c = 0;
    while (c < l->count && !vector_is_null(&rows->columns[c], row))
        c++;
    if (c < l->count && !*has_warned) {
        char text[200];
        (void)snprintf(text, sizeof text,
                       "warning: rows that have no value for \"%.100s\" are skipped", l->names[c]);
        options->notice(options->context, text);
        *has_warned = true;
    }
    return c < l->count;
}

static status fill_items(step *s, const batch *rows, batch *out) {
    const layout *l = s->params;
    const si_type *type = l->port->type;
    word **places = ARENA_ARRAY(s->scratch, word *, l->count), *item = si_items_of(out);
    if (!places)
        return ERR_MEMORY;
    out->rows = 0;
    for (uint32_t row = 0; row < rows->rows; row++) {
        if (skips_row(s, rows, row))
            continue;
        if (l->port->sample) {
            move_words(item, l->port->sample, (size_t)type->ir->words);
            TRY(values_keep(type->ir, item, 1, &out->arena));
        }
        find_scalars(type, item, places, 0, l->count);
        for (int c = 0; c < l->count; c++)
            TRY(read_cell(s, &rows->columns[c], c, row, places[c]));
        item += type->ir->words;
        out->rows++;
    }
    return OK;
}

/* A value that does not fit is a failure like a filter's: the items before it count. */
static status fire_items(step *s, batch *rows, int port) {
    (void)port;
    if (!rows->rows)
        return OK;
    batch *out =
        si_items_new(s->batch_mem, ((const layout *)s->params)->port->type, NULL, rows->rows);
    status filled = out ? fill_items(s, rows, out) : ERR_MEMORY;
    if (filled == ERR_DATA) {
        filled = si_attach_failure(out, s->err);
        *s->err = (failure){0};
    }
    return step_emit_filled(s, out, filled);
}

/* ---- Finding the input's columns ---- */

static status with_columns(const si_graph *g, const source *s, const char *advice) {
    const source_info *info = source_describe(s);
    buffer names = {.mem = g->arena->mem};
    for (int c = 0; c < info->column_count; c++)
        if (!info->columns[c].hidden)
            buffer_printf(&names, "%s%s", names.length ? ", " : "", info->columns[c].name);
    size_t length = strlen(g->err->message);
    (void)snprintf(g->err->message + length, sizeof g->err->message - length,
                   "; its columns are %s", names.length ? names.data : "unknown");
    failure_hint(g->err, "%s", advice);
    buffer_free(&names);
    return names.failed ? ERR_MEMORY : ERR_QUERY;
}

static status find_named(const si_graph *g, source *s, const char *name, int *out) {
    for (bool is_added = true; is_added;) {
        const source_info *info = source_describe(s);
        for (*out = 0; *out < info->column_count; ++*out)
            if (!strcasecmp(info->columns[*out].name, name))
                return OK;
        TRY(source_seek_column(s, name, &is_added, g->err));
    }
    fail_at(g->err, ERR_QUERY, g->ends.in.at, "%s has no column \"%s\"", source_describe(s)->name,
            name);
    return with_columns(g, s,
                        si_is_scalar(g->ends.in.type)
                            ? "Name one of them with --field."
                            : "An item takes columns by its fields' names.");
}

/* A column that has had no values yet counts only if there is no better one. */
static status find_number(const si_graph *g, source *s, int *out) {
    source_time time;
    TRY(source_find_time(s, false, &time, g->err));
    const source_info *info = source_describe(s);
    for (int c = 0; !info->live && c < info->column_count; c++)
        TRY(info->columns[c].hidden ? OK : source_type_column(s, c, false, g->err));
    int numbers = 0, unknown = 0, others = 0, first_unknown = 0;
    for (int c = info->column_count - 1; c >= 0; c--) {
        value_type type = info->columns[c].type;
        if (info->columns[c].hidden || (time.timing == TIMING_COLUMN && time.column == c))
            continue;
        bool is_number = type == TYPE_INT || type == TYPE_REAL ||
                         (g->ends.in.type->kind == SI_BOOLEAN && type != TYPE_NULL);
        *out = is_number ? c : *out;
        first_unknown = type == TYPE_NULL ? c : first_unknown;
        numbers += is_number;
        unknown += type == TYPE_NULL;
        others += !is_number && type != TYPE_NULL;
    }
    *out = numbers ? *out : first_unknown;
    if (numbers == 1 ||
        (!numbers && (unknown == 1 || (unknown && !others && (!info->live || source_at_end(s))))))
        return OK;
    fail_at(g->err, ERR_QUERY, g->ends.in.at, "%s takes one number, but %s has %s", g->ends.in.name,
            info->name, numbers ? "several numeric columns" : "no numeric column");
    return with_columns(g, s, "Choose one with --field COLUMN.");
}

static status choose_columns(const si_graph *g, source *s, layout *l, scan_spec *spec) {
    const char *field = g->settings->field;
    int *columns = arena_zalloc(g->arena, (size_t)l->count * sizeof *columns);
    if (!columns)
        return ERR_MEMORY;
    spec->columns = columns;
    if (!source_describe(s)->column_count)
        return OK;
    spec->count = l->count;
    spec->types = (schema){l->count, l->types};
    if (!si_is_scalar(l->port->type)) {
        for (int c = 0; c < l->count; c++)
            TRY(find_named(g, s, l->names[c], &columns[c]));
        return OK;
    }
    TRY(field ? find_named(g, s, field, columns) : find_number(g, s, columns));
    *l->names = arena_printf(g->arena, "%s", source_describe(s)->columns[*columns].name);
    return *l->names ? OK : ERR_MEMORY;
}

static status add_scan(si_graph *g, translation *t, layout *l, int *queue) {
    const plan_options *options = g->settings->options;
    span at = g->ends.in.at;
    catalog_entry entry;
    if (!g->settings->input)
        return fail(g->err, ERR_USAGE,
                    "a StreamIt program reads one input, and several were given");
    TRY(options->find(options->context, g->settings->input, false, at, &entry, g->err));
    if (!entry.source || source_describe(entry.source)->changing)
        return fail_at(g->err, ERR_QUERY, at, "%s cannot read %s, which is no stream of rows",
                       g->ends.in.name, g->settings->input);
    scan_spec spec = {.scale = row_scale(MICROS_PER_SECOND), .state_key = "$reader"};
    TRY(choose_columns(g, entry.source, l, &spec));
    TRY(translation_input(t, entry.source, queue));
    return source_add_scan(entry.source, &spec, t->program, queue, g->err);
}

status si_add_input(si_graph *g, translation *t, int queue) {
    static const operator_class items_class = {
        .name = "Items", .state.size = sizeof(bool), .fire = fire_items};
    layout *l;
    int rows;
    TRY(layout_new(g, &g->ends.in, si_is_scalar(g->ends.in.type), &l));
    TRY(g->settings->is_explained ? program_input(t->program, "rows", &rows)
                                  : add_scan(g, t, l, &rows));
    return program_add(t->program, &(stage){&items_class, .params = l},
                       &(operator_decl){.inputs = {1, &rows}, .outputs = {1, &queue}});
}

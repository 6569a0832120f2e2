#include "io/sinks/columns.h"

#include <strings.h>

#include "core/time/calendar.h"

static int count_named(const output_column *columns, int count, const char *name) {
    int found = 0;
    for (int i = 0; i < count; i++)
        found += !strcasecmp(columns[i].name, name);
    return found;
}

/* From the last to the first, so that the columns before each still have their own names. */
static status make_distinct(output_columns *list, arena *a) {
    for (int i = list->count - 1; i > 0; i--) {
        const char *name = list->at[i].name, *numbered;
        int number = count_named(list->at, i, name);
        if (!number)
            continue;
        do {
            if (!(numbered = arena_printf(a, "%s_%d", name, ++number)))
                return ERR_MEMORY;
        } while (count_named(list->at, list->count, numbered));
        list->at[i].name = numbered;
    }
    return OK;
}

status output_columns_list(const result_shape *shape, bool distinct, arena *a,
                           output_columns *out) {
    *out = (output_columns){.at = ARENA_ARRAY(a, output_column, shape->types.count + 2)};
    if (!out->at)
        return ERR_MEMORY;
    if (shape->show_time)
        out->at[out->count++] = (output_column){"_time", shape->scale.type, COLUMN_TIME, 0};
    if (shape->show_op)
        out->at[out->count++] = (output_column){"_op", TYPE_TEXT, COLUMN_OP, 0};
    for (int i = 0; i < shape->types.count; i++)
        out->at[out->count++] = (output_column){shape->names[i], shape->types.types[i], i,
                                                shape->carried ? shape->carried[i] : 0};
    return distinct ? make_distinct(out, a) : OK;
}

/* With no prefix it cannot start with a digit, nor with the __ that Prometheus keeps for itself. */
static char *make_identifier(const char *prefix, const char *name, arena *a) {
    static const char allowed[] = "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    char *made = arena_alloc(a, strlen(prefix) + strlen(name) + 2);
    if (!made)
        return NULL;
    char *start = stpcpy(made, prefix), *end = start;
    while (!*prefix && !strncmp(name, "__", 2))
        name++;
    for (size_t length; *(name += strcspn(name, allowed)); name += length) {
        if (end > start || (!*prefix && *name <= '9'))
            *end++ = '_';
        end = mempcpy(end, name, length = strspn(name, allowed));
    }
    *end = '\0';
    return made;
}

status output_columns_as_identifiers(const result_shape *shape, const char *prefix, arena *a,
                                     output_columns *out, failure *err) {
    static const char advice[] = "Name it with as, in ASCII letters, digits and _.";
    TRY(output_columns_list(shape, false, a, out));
    for (output_column *c = out->at; c < out->at + out->count; c++) {
        const char *name = c->name;
        if (!(c->name = make_identifier(prefix, name, a)))
            return ERR_MEMORY;
        if (!strcmp(c->name, prefix))
            return with_hint(err, fail(err, ERR_QUERY, "column \"%s\" needs another name", name),
                             advice);
        for (const output_column *other = out->at; other < c; other++)
            if (!strcmp(other->name, c->name))
                return with_hint(err,
                                 fail(err, ERR_QUERY,
                                      "column \"%s\" would be %s, as an earlier one is", name,
                                      c->name),
                                 advice);
    }
    return OK;
}

value output_value(const result_shape *shape, const batch *rows, size_t row,
                   const output_column *column) {
    if (column->source == COLUMN_TIME)
        return clock_time_value(rows->time[row], &shape->scale);
    if (column->source == COLUMN_OP)
        return (value){.type = TYPE_TEXT,
                       .text = text_borrow(batch_weight(rows, row) > 0 ? "+" : "-", 1)};
    return vector_get(&rows->columns[column->source], row);
}

#include "io/sinks/columns.h"

#include <strings.h>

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
        out->at[out->count++] = (output_column){"_time", shape->scale.type, COLUMN_TIME, false};
    if (shape->show_op)
        out->at[out->count++] = (output_column){"_op", TYPE_TEXT, COLUMN_OP, false};
    for (int i = 0; i < shape->types.count; i++)
        out->at[out->count++] = (output_column){shape->names[i], shape->types.types[i], i,
                                                shape->carried && shape->carried[i]};
    return distinct ? make_distinct(out, a) : OK;
}

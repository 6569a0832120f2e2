/* column.c: finding the column that has an input's times, and their scale. */
#include <stdio.h>

#include "io/schema/options.h"
#include "io/source/class.h"

static time_scale scale_of(const input_schema *l, int column) {
    const input_field *f = field_of_column(l, column);
    value_type declared = l->columns[column].declared ? l->columns[column].type : TYPE_NULL;
    value_type type = declared == TYPE_INT || type_is_timestamp(declared) ? declared : f->time_type;
    if (type == TYPE_NULL)
        type = declared == TYPE_REAL ? TYPE_REAL : f->nanos_per_number ? TYPE_INT : TYPE_TIME;
    if (type_is_timestamp(type))
        return timestamp_scale(type);
    int64_t nanos = f->nanos_per_number ? f->nanos_per_number : NANOS_PER_SECOND;
    bool fine = nanos < 1000 || (type == TYPE_REAL && nanos == 1000);
    int64_t per_number = fine ? nanos : nanos / 1000;
    return (time_scale){type, fine ? NANOS_PER_SECOND : MICROS_PER_SECOND, per_number,
                        type == TYPE_INT ? per_number : 1};
}

/* --time is given to all inputs, and is meant for those that have the column. */
static bool any_input_has(const source *s, record_field column) {
    for (const source *other = s->report.to->sources; other; other = other->next) {
        const input_schema *l = &other->schema;
        if (other->started && other->options.time &&
            !strcmp(other->options.time, s->options.time) && l->time_column >= 0 &&
            is_named(column, field_of_column(l, l->time_column)->name))
            return true;
    }
    return false;
}

static status refuse_time_option(const source *s, record_field wanted, failure *err) {
    char name[256];
    snprintf(name, sizeof name, "%.*s", (int)wanted.length, wanted.bytes);
    const char *nearest = schema_nearest(&s->schema, name);
    fail(err, ERR_QUERY, "%s has no column \"%s\" to take the time from", s->report.label, name);
    return nearest ? with_hint(err, ERR_QUERY, "Did you mean --time %s?", nearest) : ERR_QUERY;
}

static status find_only_timestamps(const source *s, int *column, failure *err) {
    const input_schema *l = &s->schema;
    buffer names = {.mem = s->mem};
    int count = 0;
    for (int c = 0; c < l->column_count; c++) {
        if (type_is_timestamp(l->columns[c].type)) {
            buffer_printf(&names, "%s\"%s\"", count++ ? ", " : "", l->columns[c].name);
            *column = c;
        }
    }
    status outcome = buffer_status(&names);
    if (outcome == OK && count > 1) {
        outcome = fail(err, ERR_QUERY, "%s has several columns of timestamps: %s", s->report.label,
                       names.data);
        with_hint(err, outcome, "Choose one with --time.");
    }
    buffer_free(&names);
    return outcome;
}

status source_find_time(source *s, bool needs_durations, source_time *out, failure *err) {
    const input_schema *l = &s->schema;
    time_option option = options_time(&s->options);
    int column = l->time_column;
    if (option.timing == TIMING_COLUMN && l->field_count && !any_input_has(s, option.column))
        return refuse_time_option(s, option.column, err);
    TRY(source_type_time(s, err));
    if (column < 0 && option.timing == TIMING_NONE && needs_durations)
        TRY(find_only_timestamps(s, &column, err));
    if (column >= 0)
        *out = (source_time){TIMING_COLUMN, column, scale_of(l, column)};
    else if (option.timing == TIMING_ARRIVAL)
        *out = (source_time){TIMING_ARRIVAL, -1, timestamp_scale(TYPE_TIME)};
    else
        *out = (source_time){option.timing == TIMING_ROW ? TIMING_ROW : TIMING_NONE, -1,
                             row_scale(MICROS_PER_SECOND)};
    return OK;
}

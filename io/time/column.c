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
        *out = (source_time){TIMING_COLUMN, column, scale_of(l, column),
                             field_of_column(l, column)->steps_back && s->options.lateness <= 0};
    else if (option.timing == TIMING_ARRIVAL)
        *out = (source_time){TIMING_ARRIVAL, -1, .scale = timestamp_scale(TYPE_TIME)};
    else
        *out = (source_time){option.timing == TIMING_ROW ? TIMING_ROW : TIMING_NONE, -1,
                             .scale = row_scale(MICROS_PER_SECOND)};
    return OK;
}

/* ---- Notices ---- */

static bool reads_as_time(const scan_plan *plan, const input_field *f) {
    for (int i = 0; i < plan->conversion_count; i++) {
        const conversion *t = &plan->conversions[i];
        if (t->field == f && (t->role == AS_CLOCK || type_is_timestamp(t->type)))
            return true;
    }
    return false;
}

static void mention_reading(const source *s, const input_field *f) {
    const char *date = f->doubtful_date, *label = s->report.label;
    if (*date)
        report_say(&s->report, REPORT_NOTICE,
                   "%s: %s in column \"%s\" is read with its year last, as 20%s; if the year comes "
                   "first, say so, as in --time-format '%%y%c%%m%c%%d %%H:%%M:%%S'",
                   label, date, f->name, strrchr(date, date[2]) + 1, date[2], date[2]);
    if (s->schema.time_remark && !strcmp(f->name, "ts"))
        report_say(&s->report, REPORT_NOTICE, "%s: %s", label, s->schema.time_remark);
}

static void mention_day_numbers(const source *s, const input_field *f) {
    if (f->like_day_numbers && !options_time(&s->options).nanos_per_number)
        report_say(&s->report, REPORT_NOTICE,
                   "%s: the times in column \"%s\" are read as seconds; if they are a "
                   "spreadsheet's day numbers, save them as dates; if not, --time %s:s says so",
                   s->report.label, f->name, f->name);
}

static void mention_arrival(const source *s) {
    const input_field *f = NULL;
    for (int i = s->schema.field_count; i--;)
        if (type_is_timestamp(s->schema.fields[i].type) || s->schema.fields[i].like_instants)
            f = &s->schema.fields[i];
    if (f && options_time(&s->options).timing != TIMING_ARRIVAL)
        report_say(&s->report, REPORT_NOTICE,
                   "%s: rows are timed by their arrival; to go by column \"%s\", give --time %s",
                   s->report.label, f->name, f->name);
}

void source_mention_guesses(source *s, const scan_plan *plan) {
    for (int i = 0; i < s->schema.field_count; i++) {
        const input_field *f = &s->schema.fields[i];
        bool is_first = reads_as_time(plan, f);
        for (const scan_plan *other = s->plans; other; other = other->next)
            is_first &= !reads_as_time(other, f);
        if (is_first)
            mention_reading(s, f);
    }
    if (source_is_timed(s, plan->timing))
        return;
    if (plan->timing == TIMING_COLUMN)
        mention_day_numbers(s, plan->conversions[plan->clock].field);
    else if (plan->timing == TIMING_ARRIVAL && s->schema.time_column < 0)
        mention_arrival(s);
}

/* scan_plan.c: finding an input's time, and attaching a query to it. */
#include <inttypes.h>
#include <stdio.h>

#include "core/number/digits.h"
#include "io/delimited/scan.h"
#include "io/options.h"
#include "io/source/state.h"

static const input_field *field_of_column(const input_schema *l, int column) {
    return &l->fields[l->field_of[column]];
}

/* ---- Time ---- */

static time_scale scale_of(const input_schema *l, int column) {
    const input_field *f = field_of_column(l, column);
    value_type declared = l->columns[column].declared ? l->columns[column].type : TYPE_NULL;
    value_type type = declared == TYPE_INT || declared == TYPE_TIME ? declared : f->time_type;
    if (type == TYPE_NULL)
        type = declared == TYPE_REAL ? TYPE_REAL : f->nanos_per_number ? TYPE_INT : TYPE_TIME;
    if (type == TYPE_TIME)
        return (time_scale){TYPE_TIME, MICROS_PER_SECOND, MICROS_PER_SECOND, 1};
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
    nearest_name nearest = {.word = name};
    for (int i = 0; i < s->schema.field_count; i++)
        nearest_name_offer(&nearest, s->schema.fields[i].name);
    fail(err, ERR_QUERY, "%s has no column \"%s\" to take the time from", s->report.label, name);
    if (nearest.best)
        failure_hint(err, "Did you mean --time %s?", nearest.best);
    return ERR_QUERY;
}

static status find_only_timestamps(const source *s, int *column, failure *err) {
    const input_schema *l = &s->schema;
    buffer names = {.mem = s->mem};
    int count = 0;
    for (int c = 0; c < l->column_count; c++) {
        if (l->columns[c].type == TYPE_TIME) {
            buffer_printf(&names, "%s\"%s\"", count++ ? ", " : "", l->columns[c].name);
            *column = c;
        }
    }
    status outcome = buffer_status(&names);
    if (outcome == OK && count > 1) {
        outcome = fail(err, ERR_QUERY, "%s has several columns of timestamps: %s", s->report.label,
                       names.data);
        failure_hint(err, "Choose one with --time.");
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
        *out =
            (source_time){TIMING_ARRIVAL, -1, {TYPE_TIME, MICROS_PER_SECOND, MICROS_PER_SECOND, 1}};
    else
        *out = (source_time){option.timing == TIMING_ROW ? TIMING_ROW : TIMING_NONE,
                             -1,
                             {TYPE_INT, MICROS_PER_SECOND, MICROS_PER_SECOND, MICROS_PER_SECOND}};
    return OK;
}

/* The field that completes a time of day with its date, or a date with its time of day; or -1. */
static int other_half(const input_schema *l, int field) {
    int date = schema_field(l, "date");
    int time = schema_field(l, "time");
    if (field == date)
        return time >= 0 && l->fields[time].time_of_day ? time : -1;
    if (!l->fields[field].time_of_day)
        return -1;
    int dates = 0;
    for (int f = 0; date < 0 && f < l->field_count; f++)
        dates += l->fields[f].type == TYPE_TIME;
    for (int f = 0; dates == 1 && f < l->field_count; f++)
        date = l->fields[f].type == TYPE_TIME ? f : date;
    return date;
}

int64_t plan_time_of(const scan_plan *r, int64_t micros) {
    int64_t factor = MAX(r->scale.per_second / MICROS_PER_SECOND, 1);
    int64_t limit = (TIME_RANGE - 1) / factor;
    return MAX(MIN(micros, limit), -limit) * factor;
}

/* ---- Targets ---- */

/* Leaves the target's position in `*index`. */
static status add_target(scan_plan *r, int field, conversion t, int *index, arena *a) {
    const input_schema *l = r->schema;
    t.schema = l;
    t.field = &l->fields[field];
    t.scale = r->scale;
    t.slot = field;
    t.column = 0;
    for (int c = 0; c < l->column_count; c++)
        t.column = l->field_of[c] == field ? c : t.column;
    t.declared = l->columns[t.column].declared;
    if (schema_line_format(l)) {
        for (t.slot = 0; t.slot < r->name_count && r->names[t.slot] != t.field->name;)
            t.slot++;
        if (t.slot == r->name_count)
            TRY(APPEND(a, r->names, r->name_count, t.field->name));
    }
    *index = r->conversion_count;
    return APPEND(a, r->conversions, r->conversion_count, t);
}

static status add_clock(scan_plan *r, int column, arena *a) {
    static const conversion clock = {.role = AS_CLOCK, .type = TYPE_INT};
    int field = r->schema->field_of[column];
    int other = r->scale.type == TYPE_TIME ? other_half(r->schema, field) : -1;
    bool is_micros = r->scale.type == TYPE_TIME && r->scale.per_second == MICROS_PER_SECOND;
    for (int i = 0; is_micros && other < 0 && i < r->types.count; i++) {
        conversion *t = &r->conversions[i];
        if (t->column == column && t->type == TYPE_TIME) {
            t->role = clock.role;
            t->type = clock.type;
            r->clock = i;
            return OK;
        }
    }
    TRY(add_target(r, field, clock, &r->clock, a));
    if (other < 0)
        return OK;
    TRY(add_target(r, other, clock, &r->date, a));
    r->conversions[r->schema->fields[field].time_of_day ? r->date : r->clock].is_date = true;
    return OK;
}

static status add_targets(scan_plan *r, const scan_spec *spec, arena *a) {
    const input_schema *l = r->schema;
    for (int i = 0, index; i < spec->count; i++)
        TRY(add_target(r, l->field_of[spec->columns[i]], (conversion){.type = spec->types.types[i]},
                       &index, a));
    if (spec->timing == TIMING_COLUMN)
        TRY(add_clock(r, spec->time_column, a));
    if (l->op_column < 0)
        return OK;
    return add_target(r, l->field_of[l->op_column],
                      (conversion){.role = AS_WEIGHT, .type = TYPE_INT}, &r->weight, a);
}

/* Scan looks at a row's first byte, or at its second if the first is a quote. */
static void mark_noise(scan_plan *r) {
    const char *key = r->schema->header_key;
    if (!key)
        return;
    memset(r->starts_noise, true, ' ' + 1);
    const char starts[] = {'"', '\xEF', r->schema->delimiter, *key, (char)(*key & ~0x20)};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        r->starts_noise[(uint8_t)starts[i]] |= i < 4 || is_letter(*key);
}

/* ---- Attaching ---- */

static const char *keep_words(buffer *words, arena *a) {
    const char *kept = words->failed ? NULL : arena_strndup(a, words->data, words->length);
    buffer_free(words);
    return kept;
}

static const char *share_key(const scan_spec *spec, arena *a) {
    buffer key = {.mem = a->mem};
    bool by_column = spec->timing == TIMING_COLUMN;
    buffer_printf(&key, "%d %d %d %" PRId64 " %" PRId64 " %" PRId64, spec->timing,
                  by_column ? spec->time_column : -1, spec->scale.type, spec->scale.per_second,
                  spec->scale.per_number, spec->timing == TIMING_NONE ? spec->base : 0);
    for (int i = 0; i < spec->count; i++)
        buffer_printf(&key, " %d:%d", spec->columns[i], spec->types.types[i]);
    return keep_words(&key, a);
}

static const char *describe_columns(const input_schema *l, const scan_spec *spec, arena *a) {
    buffer words = {.mem = a->mem};
    for (int i = 0; i < spec->count; i++)
        buffer_printf(&words, "%s%s %s", i ? ", " : "", l->columns[spec->columns[i]].name,
                      type_name(spec->types.types[i]));
    buffer_puts(&words, spec->count ? "" : "no columns");
    return keep_words(&words, a);
}

static const char *describe_timing(const input_schema *l, const scan_spec *spec, arena *a) {
    switch (spec->timing) {
    case TIMING_COLUMN: return arena_printf(a, "by %s", l->columns[spec->time_column].name);
    case TIMING_ROW: return "by row number";
    case TIMING_ARRIVAL: return "by arrival";
    case TIMING_FIXED: return "fixed table";
    default: return "untimed";
    }
}

static void mention_day_numbers(const source *s, int column) {
    const input_field *f = field_of_column(&s->schema, column);
    if (f->like_day_numbers && !s->by_column && !options_time(&s->options).nanos_per_number)
        report_say(&s->report, REPORT_NOTICE,
                   "%s: the times in column \"%s\" are read as seconds; if they are a "
                   "spreadsheet's day numbers, save them as dates; if not, --time %s:s says so",
                   s->report.label, f->name, f->name);
}

static void enlist(source *s, scan_plan *r) {
    bool is_new = true;
    for (const scan_plan *other = s->plans; other; other = other->next)
        is_new &= strcmp(other->key, r->key) != 0;
    s->distinct_readers += is_new;
    s->by_column |= r->timing == TIMING_COLUMN;
    s->by_arrival |= r->timing == TIMING_ARRIVAL;
    r->next = s->plans;
    s->plans = r;
}

static status make_reader(source *s, const scan_spec *spec, scan_plan *r) {
    const source_options *o = &s->options;
    arena *a = &s->arena;
    *r = (scan_plan){.source = s,
                     .schema = &s->schema,
                     .key = share_key(spec, a),
                     .types = {spec->count, arena_copy(a, spec->types.types,
                                                       (size_t)spec->count * sizeof(value_type))},
                     .timing = spec->timing,
                     .scale = spec->scale,
                     .base = spec->base,
                     .max_gap = INT64_MAX,
                     .clock = -1,
                     .date = -1,
                     .weight = -1,
                     .simd = o->portable ? SIMD_NONE : simd_best()};
    if (!r->key || !r->types.types)
        return ERR_MEMORY;
    if (spec->timing == TIMING_COLUMN) {
        r->lateness =
            o->lateness == LATENESS_UNBOUNDED ? o->lateness : plan_time_of(r, MAX(o->lateness, 0));
        r->max_gap = o->max_gap < 0 ? INT64_MAX : plan_time_of(r, o->max_gap);
        r->keeps_text = o->max_gap >= 0;
    }
    mark_noise(r);
    return add_targets(r, spec, a);
}

status source_add_scan(source *s, const scan_spec *spec, program *p, int *queue, failure *err) {
    for (int i = 0; s->pushed && i < spec->count; i++) {
        const source_column *column = &s->schema.columns[spec->columns[i]];
        if (column->declared && column->type != spec->types.types[i])
            return fail(err, ERR_QUERY, "\"%s\" is declared as %s", column->name,
                        type_name(column->type));
    }
    scan_plan *r = ARENA_NEW(&s->arena, scan_plan);
    if (!r)
        return ERR_MEMORY;
    TRY(make_reader(s, spec, r));
    stage scan = {.class = &scan_class,
                  .params = r,
                  .detail = describe_columns(&s->schema, spec, p->arena),
                  .share_key = r->key,
                  .costly = true};
    stage order = {.class = &sequence_class,
                   .params = r,
                   .detail = describe_timing(&s->schema, spec, p->arena),
                   .share_key = r->key,
                   .state_key = spec->state_key,
                   .format1_key = spec->format1_key};
    if (!scan.detail || !order.detail)
        return ERR_MEMORY;
    if (spec->timing == TIMING_COLUMN)
        mention_day_numbers(s, spec->time_column);
    enlist(s, r);
    TRY(program_then(p, &scan, r->types, queue));
    return program_then(p, &order, r->types, queue);
}

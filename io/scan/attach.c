/* attach.c: attaching a query to a source: its scan_plan, and the operators that follow it. */
#include <inttypes.h>

#include "io/arrow/columns.h"
#include "io/scan/member.h"
#include "io/scan/operators.h"
#include "io/source/class.h"
#include "io/time/range.h"

enum { MANY_WINDOWS = 1000000 };

/* ---- Conversions ---- */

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
        dates += type_is_timestamp(l->fields[f].type);
    for (int f = 0; dates == 1 && f < l->field_count; f++)
        date = type_is_timestamp(l->fields[f].type) ? f : date;
    return date;
}

/* Leaves the conversion's position in `*index`. */
static status add_conversion(scan_plan *r, int field, conversion t, int *index, arena *a) {
    const input_schema *l = r->schema;
    t.column = 0;
    for (int c = 0; c < l->column_count; c++)
        t.column = l->field_of[c] == field ? c : t.column;
    t.declared = l->columns[t.column].declared;
    *index = r->conversion_count;
    return plan_add_conversion(r, field, t, a);
}

static status add_clock(scan_plan *r, int column, arena *a) {
    conversion clock = {.role = AS_CLOCK, .type = TYPE_INT, .scale = r->scale};
    int field = r->schema->field_of[column];
    int other = type_is_timestamp(r->scale.type) ? other_half(r->schema, field) : -1;
    const char *format = r->schema->time_format;
    r->lacks_date =
        type_is_timestamp(r->scale.type) && other < 0 &&
        (r->schema->fields[field].time_of_day || (format && !strpbrk(format, "YymdejbBhsFDxc")));
    for (int i = 0; type_is_timestamp(r->scale.type) && other < 0 && i < r->types.count; i++) {
        conversion *t = &r->conversions[i];
        if (t->column == column && type_per_second(t->type) == r->scale.per_second) {
            t->role = clock.role;
            t->type = clock.type;
            t->scale = clock.scale;
            r->clock = i;
            return OK;
        }
    }
    TRY(add_conversion(r, field, clock, &r->clock, a));
    if (other < 0)
        return OK;
    TRY(add_conversion(r, other, clock, &r->date, a));
    r->conversions[r->schema->fields[field].time_of_day ? r->date : r->clock].is_date = true;
    return OK;
}

/* `since` and `until` are given to all inputs, and are meant for those that have times. */
static bool any_input_has_times(const source *s) {
    for (const source *other = s->report.to->sources; other; other = other->next)
        if (other != s && other->started && other->schema.time_column >= 0)
            return true;
    return false;
}

/* A query that does not look at time gets a clock for the range alone. */
static status add_range(scan_plan *r, failure *err) {
    source *s = r->source;
    if ((!s->options.since && !s->options.until) || r->timing == TIMING_FIXED)
        return OK;
    if (r->timing != TIMING_COLUMN) {
        source_time found;
        TRY(source_find_time(s, true, &found, err));
        if (found.timing != TIMING_COLUMN && (any_input_has_times(s) || !r->schema->field_count))
            return OK;
        if (found.timing != TIMING_COLUMN)
            return with_hint(err,
                             fail(err, ERR_QUERY,
                                  "--since and --until need times, and %s has no time column",
                                  s->report.label),
                             "Name it with --time COLUMN.");
        time_scale own = r->scale;
        r->scale = found.scale;
        TRY(add_clock(r, found.column, &s->arena));
        plan_set_range(r);
        r->scale = own;
        return OK;
    }
    plan_set_range(r);
    return OK;
}

static status check_readable(const source *s, const scan_spec *spec, failure *err) {
    for (int i = 0; i < spec->count; i++) {
        const input_field *f =
            field_of_column(&s->schema, spec->columns[i] % s->schema.column_count);
        if (f->unreadable)
            return arrow_refuse(s->report.label, f->name, f->unreadable, err);
    }
    return OK;
}

static status add_conversions(scan_plan *r, const scan_spec *spec, arena *a) {
    const input_schema *l = r->schema;
    for (int i = 0, index; i < spec->count; i++) {
        conversion t = {.type = spec->types.types[i],
                        .is_marked = spec->columns[i] >= l->column_count,
                        .is_output = true};
        TRY(add_conversion(r, l->field_of[spec->columns[i] % l->column_count], t, &index, a));
    }
    if (spec->timing == TIMING_COLUMN)
        TRY(add_clock(r, spec->time_column, a));
    if (l->op_column < 0)
        return OK;
    return add_conversion(r, l->field_of[l->op_column],
                          (conversion){.role = AS_WEIGHT, .type = TYPE_INT}, &r->weight, a);
}

/* ---- Sharing ---- */

static bool converts_alike(const conversion *a, const conversion *b) {
    return a->field == b->field && a->role == b->role && a->type == b->type &&
           a->is_marked == b->is_marked && a->is_date == b->is_date &&
           a->scale.type == b->scale.type && a->scale.per_second == b->scale.per_second &&
           a->scale.per_number == b->scale.per_number;
}

static status join_group(scan_group *group, scan_plan *r, arena *a) {
    scan_plan *all = &group->all;
    for (r->part = 0; r->part < group->count; r->part++)
        if (!strcmp(group->plans[r->part]->key, r->key))
            return OK;
    if (!(r->in_group = ARENA_ARRAY(a, int, r->conversion_count)))
        return ERR_MEMORY;
    all->keeps_text |= r->keeps_text;
    for (int i = 0; i < r->conversion_count; i++) {
        const conversion *t = &r->conversions[i];
        int at = 0;
        while (at < all->conversion_count && !converts_alike(&all->conversions[at], t))
            at++;
        if (at == all->conversion_count)
            TRY(add_conversion(all, (int)(t->field - r->schema->fields), *t, &at, a));
        all->conversions[at].is_output |= t->is_output;
        r->in_group[i] = at;
    }
    return APPEND(a, group->plans, group->count, r);
}

/* Finds the Scan of the chunks in `queue`, or else adds one. */
static status find_scan(const scan_plan *r, program *p, int queue, operator_decl **out) {
    for (*out = p->operators; r->source->options.share && *out < p->operators + p->operator_count;
         ++*out)
        if ((*out)->stages->class == &scan_class && (*out)->inputs.at[0] == queue)
            return OK;
    scan_group *group = ARENA_NEW(p->arena, scan_group);
    if (!group)
        return ERR_MEMORY;
    group->all = (scan_plan){r->source, r->schema, .simd = r->simd};
    stage scan = {.class = &scan_class, .params = group, .costly = true};
    TRY(program_then(p, &scan, (schema){0}, &queue));
    *out = &p->operators[p->operator_count - 1];
    return OK;
}

/* ---- Attaching ---- */

static const char *keep_words(buffer *words, arena *a) {
    const char *kept = words->failed ? NULL : arena_strndup(a, words->data, words->length);
    buffer_free(words);
    return kept;
}

static const char *share_key(const scan_spec *spec, int column_count, arena *a) {
    buffer key = {.mem = a->mem};
    bool by_column = spec->timing == TIMING_COLUMN;
    buffer_printf(&key, "%d %d %d %" PRId64 " %" PRId64 " %" PRId64, spec->timing,
                  by_column ? spec->time_column : -1, spec->scale.type, spec->scale.per_second,
                  spec->scale.per_number, spec->timing == TIMING_NONE ? spec->base : 0);
    for (int i = 0; i < spec->count; i++)
        buffer_printf(&key, " %d:%d:%d", spec->columns[i] % column_count,
                      spec->columns[i] / column_count, spec->types.types[i]);
    return keep_words(&key, a);
}

static const char *describe_columns(const scan_group *group, arena *a) {
    buffer words = {.mem = a->mem};
    for (int i = 0; i < group->all.conversion_count; i++) {
        const conversion *t = &group->all.conversions[i];
        if (t->is_output)
            buffer_printf(&words, "%s%s %s", words.length ? ", " : "",
                          t->schema->columns[t->column].name,
                          type_name(t->role == AS_CLOCK ? t->scale.type : t->type));
    }
    buffer_puts(&words, words.length ? "" : "no columns");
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

static status make_plan(source *s, const scan_spec *spec, scan_plan *r) {
    const source_options *o = &s->options;
    arena *a = &s->arena;
    *r = (scan_plan){.source = s,
                     .schema = &s->schema,
                     .progress = ARENA_NEW(a, scan_progress),
                     .next = s->plans,
                     .key = share_key(spec, s->schema.column_count, a),
                     .types = {spec->count, arena_copy(a, spec->types.types,
                                                       (size_t)spec->count * sizeof(value_type))},
                     .timing = spec->timing,
                     .scale = spec->scale,
                     .base = spec->base,
                     .max_gap = INT64_MAX,
                     .since = TIME_START,
                     .until = TIME_NEVER,
                     .clock = -1,
                     .date = -1,
                     .weight = -1,
                     .simd = o->portable ? SIMD_NONE : simd_best()};
    if (!r->key || !r->progress || !r->types.types)
        return ERR_MEMORY;
    if (spec->timing == TIMING_COLUMN) {
        r->lateness = o->lateness == LATENESS_UNBOUNDED || o->is_unordered
                          ? LATENESS_UNBOUNDED
                          : plan_time_of(r, MAX(o->lateness, 0));
        r->max_gap = o->max_gap < 0 ? INT64_MAX : plan_time_of(r, o->max_gap);
        r->keeps_text = o->max_gap >= 0;
    }
    if (o->max_gap >= 0 || !spec->slide ||
        __builtin_mul_overflow(spec->slide, MANY_WINDOWS, &r->long_gap))
        r->long_gap = r->max_gap;
    for (scan_plan *other = s->plans; other; other = other->next)
        if (!strcmp(other->key, r->key)) /* Only one of the two may run. */
            r->long_gap = other->long_gap = MIN(r->long_gap, other->long_gap);
    return add_conversions(r, spec, a);
}

static void mention_skipped_table(const source *s, const scan_plan *r) {
    bool is_like_table =
        r->timing == TIMING_FIXED || (s->schema.time_column < 0 && any_input_has_times(s));
    if (is_like_table && s->options.from_end && s->position && !s->resumed && !s->plans)
        report_say(
            &s->report, REPORT_NOTICE,
            "%s is read from its end too; to look things up in it, declare it with create table",
            s->report.label);
}

status source_add_scan(source *s, const scan_spec *spec, program *p, int *queue, failure *err) {
    TRY(check_readable(s, spec, err));
    for (int i = 0; s->class->is_pushed && i < spec->count; i++) {
        const source_column *column = &s->schema.columns[spec->columns[i] % s->schema.column_count];
        if (column->declared && column->type != spec->types.types[i])
            return fail(err, ERR_QUERY, "\"%s\" is declared as %s", column->name,
                        type_name(column->type));
    }
    scan_plan *r = ARENA_NEW(&s->arena, scan_plan);
    if (!r)
        return ERR_MEMORY;
    TRY(make_plan(s, spec, r));
    TRY(add_range(r, err));
    mention_skipped_table(s, r);
    operator_decl *scan;
    TRY(find_scan(r, p, *queue, &scan));
    TRY(join_group((scan_group *)scan->stages->params, r, p->arena));
    scan->stages->detail = describe_columns(scan->stages->params, p->arena);
    *queue = scan->outputs.at[0];
    stage order = {.class = &sequence_class,
                   .params = r,
                   .detail = describe_timing(&s->schema, spec, p->arena),
                   .share_key = r->key,
                   .only_adds = !s->info.changing,
                   .form = "",
                   .state_key = spec->state_key,
                   .format1_key = spec->format1_key};
    if (!scan->stages->detail || !order.detail)
        return ERR_MEMORY;
    source_mention_guesses(s, r);
    s->plans = r;
    return program_then(p, &order, r->types, queue);
}

/* inputs.c: which inputs are fixed tables, and where the others get their times. */
#include "planner/inputs.h"

#include <inttypes.h>
#include <strings.h>

#include "core/time/calendar.h"
#include "planner/fingerprint.h"

/* Untimed inputs are read one after another, each in a stretch of time of its own. */
#define FIRST_BASE (-(INT64_C(1) << 62))
#define BASE_STEP (INT64_C(1) << 48)

plan_input *input_for(planner *p, const catalog_entry *entry, span at) {
    for (int i = 0; i < p->input_count; i++)
        if (p->inputs[i]->source == entry->source)
            return p->inputs[i];
    const source_info *info = source_describe(entry->source);
    plan_input *in = NEW_ARRAY(p, plan_input, 1);
    input_column *columns = NEW_ARRAY(p, input_column, info->column_count);
    if (!in || !columns)
        return NULL;
    for (int i = 0; i < info->column_count; i++)
        columns[i].info = &info->columns[i];
    *in = (plan_input){.source = entry->source,
                       .info = info,
                       .at = at,
                       .is_table = entry->is_table,
                       .columns = columns,
                       .scale = row_scale(MICROS_PER_SECOND)};
    p->unsettled = true;
    if (info->changing)
        learn(p, &p->timed);
    return PUSH(p, p->inputs, p->input_count, in) ? in : NULL;
}

bool inputs_seek_column(planner *p, const char *name) {
    for (int i = 0; i < p->input_count && !failed(p); i++) {
        plan_input *in = p->inputs[i];
        bool added = false;
        if (!check(p, source_seek_column(in->source, name, &added, p->maker.err)) || !added)
            continue;
        int count = in->info->column_count;
        input_column *columns = NEW_ARRAY(p, input_column, count);
        if (!columns)
            return false;
        memcpy(columns, in->columns, (size_t)(count - 1) * sizeof *columns);
        for (int c = 0; c < count; c++)
            columns[c].info = &in->info->columns[c];
        in->columns = columns;
        p->unsettled = true;
        return true;
    }
    return false;
}

status input_scan_spec(const planner *p, const plan_input *in, scan_spec *out) {
    value_type *types = ARENA_ARRAY(p->arena, value_type, in->read.count);
    for (int i = 0; types && i < in->read.count; i++)
        types[i] = scan_output_type(in, in->read.at[i]);
    *out = (scan_spec){.count = in->read.count,
                       .columns = in->read.at,
                       .types = {in->read.count, types},
                       .timing = in->timing,
                       .time_column = in->found.column,
                       .scale = in->scale,
                       .base = in->base,
                       .slide = p->shortest_slide,
                       .state_key =
                           arena_printf(p->arena, "$Input.%016" PRIx64, fingerprint_input(in))};
    return types && out->state_key ? OK : ERR_MEMORY;
}

bool inputs_are_live(const planner *p) {
    for (int i = 0; i < p->input_count; i++)
        if (p->inputs[i]->info->live && p->inputs[i]->timing != TIMING_FIXED)
            return true;
    return false;
}

int inputs_streaming(const planner *p) {
    int count = 0;
    for (int i = 0; i < p->input_count; i++)
        count += p->inputs[i]->timing != TIMING_FIXED;
    return count;
}

static bool is_fixed_table(const plan_input *in) {
    bool has_time = in->found.timing == TIMING_COLUMN &&
                    !strcasecmp(in->info->columns[in->found.column].name, "_time");
    return in->is_table && !in->streams && !has_time;
}

static bool is_lookup_file(const plan_input *in) {
    return !in->is_table && !in->streams && !in->info->live && in->found.timing == TIMING_NONE;
}

/* Lookup files are fixed beside a stream. With none beside them, the largest is the stream. */
static void choose_fixed(planner *p) {
    int largest = -1;
    bool has_stream = false;
    for (int i = 0; i < p->input_count; i++) {
        const plan_input *in = p->inputs[i];
        has_stream |= !is_lookup_file(in) && !is_fixed_table(in);
        if (is_lookup_file(in) && (largest < 0 || in->info->size > p->inputs[largest]->info->size))
            largest = i;
    }
    for (int i = 0; i < p->input_count; i++) {
        plan_input *in = p->inputs[i];
        bool looked_up = is_lookup_file(in) && (has_stream || (p->has_join && i != largest));
        bool fixed = is_fixed_table(in) || looked_up;
        if (fixed != (in->timing == TIMING_FIXED)) {
            in->timing = fixed ? TIMING_FIXED : TIMING_NONE;
            p->unsettled = true;
        }
    }
}

static timing choose_timing(const planner *p, const plan_input *in) {
    int live = 0;
    for (int i = 0; i < p->input_count; i++)
        live += p->inputs[i]->info->live && p->inputs[i]->timing != TIMING_FIXED;
    /* Of two endless inputs, neither can be read first. */
    if (!p->timed)
        return in->info->live && live > 1 ? TIMING_ARRIVAL : TIMING_NONE;
    if (in->found.timing != TIMING_NONE)
        return in->found.timing;
    return in->info->live && (in->needs_durations || inputs_streaming(p) > 1) ? TIMING_ARRIVAL
                                                                              : TIMING_ROW;
}

static time_scale scale_at(const plan_input *in, int64_t per_second) {
    time_scale own = row_scale(MICROS_PER_SECOND);
    if (in->timing == TIMING_COLUMN)
        own = in->found.scale;
    else if (in->timing == TIMING_ARRIVAL)
        own = timestamp_scale(TYPE_TIME);
    int64_t finer = per_second / own.per_second;
    return (time_scale){own.type, per_second, own.per_number * finer, own.unit * finer};
}

/* A join keeps the input that is read first, so that is the smaller. A live input is last. */
static bool is_read_before(const planner *p, int a, int b) {
    const source_info *x = p->inputs[a]->info;
    const source_info *y = p->inputs[b]->info;
    if (x->live != y->live)
        return y->live;
    return p->has_join && x->size != y->size ? x->size < y->size : a < b;
}

static bool has_no_times(const plan_input *in) {
    return in->timing == TIMING_COLUMN && !in->info->live &&
           in->info->columns[in->found.column].type == TYPE_NULL;
}

/* An empty file has no say in how times are written. */
static const plan_input *model_of_times(const planner *p, const plan_input *in) {
    for (int i = 0; has_no_times(in) && i < p->input_count; i++)
        if (p->inputs[i]->timing != TIMING_FIXED && !has_no_times(p->inputs[i]))
            return p->inputs[i];
    return in;
}

static void choose_scales(planner *p) {
    int64_t per_second = MICROS_PER_SECOND;
    bool is_fine = false;
    for (int i = 0; i < p->input_count; i++)
        if (p->inputs[i]->timing == TIMING_COLUMN) {
            per_second = MAX(per_second, p->inputs[i]->found.scale.per_second);
            is_fine |= p->inputs[i]->found.scale.type == TYPE_TIME_NS;
        }
    for (int i = 0; i < p->input_count; i++) {
        plan_input *in = p->inputs[i];
        time_scale scale = scale_at(model_of_times(p, in), per_second);
        if (is_fine && type_is_timestamp(scale.type)) /* Or [now] would span others' instants. */
            scale.unit = 1;
        p->unsettled |= scale.type != in->scale.type || scale.per_second != in->scale.per_second ||
                        scale.per_number != in->scale.per_number || scale.unit != in->scale.unit;
        in->scale = scale;
        in->base = FIRST_BASE;
        for (int other = 0; other < p->input_count; other++)
            in->base += is_read_before(p, other, i) * BASE_STEP;
    }
}

/* A column that is only sorted, or compared with a string, is what its values are. */
static status type_empty_columns(planner *p, const plan_input *in, failure *err) {
    for (int c = 0; c < in->info->column_count; c++) {
        unsigned demands = in->columns[c].demands;
        if (!demands || demands & ~(DEMAND_ORDER | DEMAND_LITERAL))
            continue;
        value_type before = in->columns[c].info->type;
        TRY(source_type_column(in->source, c, demands & DEMAND_ORDER, err));
        p->unsettled |= in->columns[c].info->type != before;
    }
    return OK;
}

/* A file is fixed or not by its own time column, and not by one that a window over a join would
 * settle for. So the search is made twice. */
status inputs_settle(planner *p, failure *err) {
    for (int i = 0; i < p->input_count; i++)
        TRY(source_find_time(p->inputs[i]->source, p->inputs[i]->seeks_time, &p->inputs[i]->found,
                             err));
    for (int i = 0; i < p->input_count; i++)
        TRY(type_empty_columns(p, p->inputs[i], err));
    choose_fixed(p);
    for (int i = 0; i < p->input_count; i++) {
        plan_input *in = p->inputs[i];
        if (in->timing == TIMING_FIXED)
            continue;
        if (in->feeds_durations)
            TRY(source_find_time(in->source, true, &in->found, err));
        timing chosen = choose_timing(p, in);
        p->unsettled |= chosen != in->timing;
        in->timing = chosen;
    }
    choose_scales(p);
    return OK;
}

void inputs_check(planner *p) {
    for (int i = 0; i < p->input_count; i++) {
        const plan_input *in = p->inputs[i];
        if (in->needs_durations && in->timing == TIMING_ROW && in->found.timing == TIMING_NONE)
            refuse(p, in->at, "Name its time column with --time COLUMN, or count rows: [rows 100].",
                   "the window needs times, and \"%s\" has no time column", in->info->name);
    }
}

#include "relops/rowwise.h"

#include "brooklet/writer.h"
#include "core/time/calendar.h"

enum { PICKS_PADDING = 8 };

static status filter_fire(step *s, batch *item, int port) {
    (void)port;
    uint32_t *picks = ARENA_ARRAY(s->scratch, uint32_t, item->rows + PICKS_PADDING);
    if (!picks)
        return ERR_MEMORY;
    uint32_t count;
    expr_input in = {item->columns, item->rows, s->scratch, s->err};
    TRY(expr_select(s->params, &in, picks, &count));
    if (!count)
        return OK;
    return step_emit(s, 0,
                     count == item->rows ? batch_retain(item) : batch_gather(item, picks, count));
}

typedef struct {
    expr_maker maker;
    const int *from;
} renaming;

static const expr *rename_column(void *context, const expr *part) {
    renaming *r = context;
    return part->op == EXPR_COLUMN ? expr_column(&r->maker, r->from[part->column], part->type)
                                   : part;
}

static const void *filter_remap(const void *params, const int *from, arena *a) {
    failure ignored;
    renaming r = {{.arena = a, .err = &ignored}, from};
    return expr_substitute(&r.maker, params, rename_column, &r);
}

const operator_class filter_class = {
    .name = "Filter", .wrapper = WRAP_R2R, .fire = filter_fire, .remap = filter_remap};

static status project_fire(step *s, batch *item, int port) {
    (void)port;
    const project_params *params = s->params;
    batch *out = batch_derive(item, params->count);
    if (!out)
        return ERR_MEMORY;
    expr_input in = {item->columns, item->rows, &out->arena, s->err};
    status result = OK;
    for (int c = 0; c < params->count && result == OK; c++)
        result = expr_evaluate(params->items[c], &in, &out->columns[c]);
    return step_emit_filled(s, out, result);
}

const operator_class project_class = {.name = "Project", .wrapper = WRAP_R2R, .fire = project_fire};

static status fill_times(batch *out, const time_scale *scale, vector *times) {
    if (type_per_second(scale->type) == scale->per_second) {
        *times = (vector){.type = scale->type, .i64 = out->time};
        return OK;
    }
    TRY(vector_alloc(times, scale->type, out->rows, &out->arena));
    for (uint32_t i = 0; i < out->rows; i++) {
        value time = clock_time_value(out->time[i], scale);
        vector_set(times, i, &time);
    }
    return OK;
}

static status stamp_fire(step *s, batch *item, int port) {
    (void)port;
    batch *out = batch_extend(item, s->output.count);
    return step_emit_filled(
        s, out, out ? fill_times(out, s->params, &out->columns[s->input.count]) : ERR_MEMORY);
}

const operator_class stamp_class = {.name = "Stamp", .wrapper = WRAP_R2R, .fire = stamp_fire};

static status union_merged(step *s, const merged_rows *rows) {
    batch *const *in = rows->inputs;
    if (!in[0] || !in[1])
        return step_emit(s, 0, batch_retain(in[0] ? in[0] : in[1]));
    row_layout layout;
    TRY(layout_make(&layout, s->output, s->scratch));
    const uint64_t *packed[2];
    for (int side = 0; side < 2; side++)
        if (!(packed[side] =
                  rows_pack(&layout, in[side]->columns, NULL, 0, in[side]->rows, s->scratch)))
            return ERR_MEMORY;
    writer w = writer_for(s, &layout);
    size_t next[2] = {0, 0};
    for (uint32_t i = 0; i < rows->count; i++) {
        int side = merged_side(rows, i);
        size_t row = next[side]++;
        TRY(writer_put(&w, packed[side] + row * (size_t)layout.words, in[side]->time[row],
                       batch_weight(in[side], row)));
    }
    return writer_flush(&w);
}

const operator_class union_class = {.name = "Union", .wrapper = WRAP_R2R, .merged = union_merged};

static status pulse_fire(step *s, batch *item, int port) {
    (void)s;
    (void)item;
    (void)port;
    return OK;
}

const operator_class pulse_class = {.name = "Pulse", .wrapper = WRAP_S2R, .fire = pulse_fire};

static status one_row_fire(step *s, batch *item, int port) {
    (void)port;
    batch *out = batch_alloc(s->batch_mem, s->output, 1);
    if (!out)
        return ERR_MEMORY;
    out->time[0] = TIME_START;
    out->progress = item->progress;
    return step_emit(s, 0, out);
}

const operator_class one_row_class = {.name = "OneRow", .fire = one_row_fire};

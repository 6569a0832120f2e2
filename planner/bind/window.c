/* window.c: the window of a FROM item, and what it asks of the inputs beneath it. */
#include <inttypes.h>

#include "core/time/calendar.h"
#include "planner/bind/binder.h"

static plan_input *largest_file(const node *n, plan_input *best) {
    if (n->kind == NODE_SCAN && (!best || n->input->info->size > best->info->size))
        return n->input;
    best = n->left ? largest_file(n->left, best) : best;
    return n->right ? largest_file(n->right, best) : best;
}

void need_stream(planner *p, const node *n, span at) {
    plan_input *in = n->fixed || n->kind == NODE_SCAN ? largest_file(n, NULL) : NULL;
    if (in)
        learn(p, &in->streams);
    if (n->fixed)
        refuse(p, at, NULL, "these rows have no times, because they come from no stream");
}

static void mark_inputs(planner *p, const node *n, bool needs_durations) {
    if (n->kind == NODE_SCAN) {
        learn(p, &n->input->feeds_durations);
        if (needs_durations)
            learn(p, &n->input->needs_durations);
    }
    if (n->left)
        mark_inputs(p, n->left, needs_durations);
    if (n->right)
        mark_inputs(p, n->right, needs_durations);
}

void seek_times(planner *p, const node *n, bool needs_durations) {
    if (n->kind == NODE_SCAN)
        learn(p, &n->input->seeks_time);
    mark_inputs(p, n, needs_durations);
}

int64_t bind_duration(planner *p, ast_amount amount, time_scale scale) {
    if (amount.months)
        refuse(p, amount.at, "Count in days.",
               "months and years vary in length, so they cannot be used here");
    int64_t each =
        amount.unit ? amount.unit * (scale.per_second / MICROS_PER_SECOND) : scale.per_number;
    double rounded = amount.number * (double)each + 0.5;
    if (rounded >= 0x1p62)
        refuse(p, amount.at, NULL, "the duration is too long");
    else if (rounded < 1)
        refuse(p, amount.at, NULL, "the duration is shorter than the smallest step of time");
    if (failed(p))
        return 1;
    return amount.is_integer ? amount.integer * each : (int64_t)rounded;
}

/* Months have their mean length. */
static int64_t bind_length(planner *p, ast_amount amount, time_scale scale) {
    amount.months = 0;
    return bind_duration(p, amount, scale);
}

static void bind_offset(planner *p, ast_amount offset, time_scale scale, cadence *every) {
    int sign = offset.number < 0 ? -1 : 1;
    offset.number *= sign;
    offset.integer *= sign;
    if (offset.months && every->months)
        every->month_offset = offset.months % every->months;
    else if (offset.number)
        every->offset = sign * bind_duration(p, offset, scale);
    if (!every->months)
        every->offset = (every->offset % every->step + every->step) % every->step;
}

static void bind_range(planner *p, const ast_window *w, node *shape) {
    time_scale scale = shape->left->scale;
    cadence *every = &shape->window.every;
    shape->window.size = bind_length(p, w->size, scale);
    shape->window.months = w->size.months;
    *every = (cadence){.months = w->slide.months, .per_second = MAX(scale.per_second, 1)};
    if (w->has_slide) {
        shape->window.slide = every->step = bind_length(p, w->slide, scale);
        bind_offset(p, w->offset, scale, every);
    }
    if (w->size.months && !cadence_counts_days(every))
        refuse(p, w->slide.at, "Give the range in days.",
               "a range of months slides by whole days or months");
    /* Zones differ by quarters of an hour, and a bare number may count anything. */
    bool has_calendar = type_is_timestamp(scale.type) || w->size.unit || w->slide.unit;
    if (has_calendar && (w->size.months || (every->step && 900 * every->per_second % every->step)))
        every->zone = p->options->zone;
}

static void note_step(planner *p, int64_t step) {
    while (step) {
        int64_t rest = p->grain % step;
        p->grain = step;
        step = rest;
    }
}

static void bind_sizes(planner *p, const ast_window *w, node *shape) {
    const node *stream = shape->left;
    if (w->kind == WINDOW_ROWS) {
        shape->window.size = w->size.integer;
        shape->window.slide = w->has_slide && w->slide.integer > 1 ? w->slide.integer : 0;
        return;
    }
    if (w->kind == WINDOW_NOW) {
        shape->window.size = stream->scale.unit;
    } else if (w->kind != WINDOW_UNBOUNDED) {
        seek_times(p, stream, w->size.unit || (w->has_slide && w->slide.unit));
        if (w->kind == WINDOW_RANGE)
            bind_range(p, w, shape);
        else
            shape->window.size = bind_duration(p, w->size, stream->scale);
    }
    note_step(p, imaxabs(shape->window.every.offset));
    note_step(p, shape->window.size);
    note_step(p, shape->window.slide);
}

static void bind_partition(place at, const ast_window *w, const from_result *item, node *shape) {
    planner *p = at.planner;
    at.outer = NULL;
    select_state s = {.place = at, .from = *item, .clause = "PARTITION BY"};
    for (int i = 0; i < w->partition.count; i++) {
        const ast_expr *key = w->partition.items[i];
        int id = materialise(&s, bind_expr(&s, key), key->at);
        PUSH(p, shape->keys.at, shape->keys.count, id);
    }
    if (s.layers[BEFORE_GROUPING].subquery_count)
        refuse(p, w->at, NULL, "a window cannot be partitioned by a subquery");
    shape->left = apply_layer(p, shape->left, &s.layers[BEFORE_GROUPING]);
}

void bind_window(place at, const ast_window *window, from_result *item) {
    planner *p = at.planner;
    node shape = {NODE_WINDOW, item->node, .window.kind = WINDOW_UNBOUNDED};
    note_step(p, item->node->scale.unit);
    if (window) {
        learn(p, &p->timed);
        p->mentions_time = true;
        p->has_boundaries |= window->has_slide || window->kind == WINDOW_SESSION;
        shape.window.kind = window->kind;
        shape.window.at = window->at;
        shape.window.slides = window->has_slide;
        bind_partition(at, window, item, &shape);
        bind_sizes(p, window, &shape);
    }
    item->node = node_new(p, shape);
}

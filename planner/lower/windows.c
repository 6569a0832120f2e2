/* windows.c: lowering a window. */
#include <inttypes.h>

#include "planner/lower/flow.h"

unsigned window_wrap(const planner *p, usage above) {
    return above.wrap | (inputs_streaming(p) > 1 || p->has_boundaries ? WRAP_DRAIN : 0);
}

static void say_length(words *w, int64_t months, int64_t duration, time_scale scale) {
    if (months)
        say(w, "%" PRId64 " month%s", months, months == 1 ? "" : "s");
    else
        say_duration(w, duration, scale);
}

window_params describe_window(const node *n, words *w) {
    window_params params = {
        n->window.size,           n->window.slide,
        n->left->scale.unit,      .partition = positions(w->planner, n->keys, w->ids),
        .every = n->window.every, .months = n->window.months};
    say_columns(w, "partition by ", n->keys);
    say(w, "%s", w->detail.length ? " " : "");
    if (n->window.kind == WINDOW_ROWS) {
        say(w, params.slide ? "rows %" PRId64 " slide %" PRId64 : "rows %" PRId64, params.size,
            params.slide);
        params.forget = say_forget(w, n);
        return params;
    }
    say(w, n->window.kind == WINDOW_SESSION ? "session " : "range ");
    say_length(w, params.months, params.size, n->scale);
    if (params.slide) {
        int64_t *shortest = &w->planner->shortest_slide;
        *shortest = *shortest ? MIN(*shortest, params.slide) : params.slide;
        say(w, " slide ");
        say_length(w, params.every.months, params.slide, n->scale);
        if (params.every.offset || params.every.month_offset) {
            say(w, " offset ");
            say_length(w, params.every.month_offset, params.every.offset, n->scale);
        }
        if (params.every.zone)
            say(w, " in %s", zone_name(params.every.zone, (char[ZONE_NAME_MAX]){0}));
    }
    return params;
}

static const operator_class *class_for(const node *n) {
    if (n->window.kind == WINDOW_SESSION)
        return &session_class;
    if (n->window.kind == WINDOW_ROWS)
        return n->window.slide ? &rows_slide_class : &rows_class;
    return n->window.slide ? &range_slide_class : &range_class;
}

/* Nothing may pass a window that looks at columns, or one that skips rows: what is computed before
 * it could fail on a row that is never in it. */
static row_effect effect_of(const node *n) {
    if (n->keys.count || n->window.kind == WINDOW_SESSION || n->window.slide > n->window.size)
        return EFFECT_OPAQUE;
    return n->window.kind == WINDOW_ROWS ? EFFECT_BY_COUNT : EFFECT_BY_TIME;
}

static flow keep_everything(planner *p, flow in, usage above) {
    stage function = plain_stage(&unbounded_class);
    function.name = in.append_only && in.starts_empty ? NULL : "Table";
    function.wrap = above.wrap;
    function.effect = EFFECT_BY_TIME;
    return flow_then(p, in, NULL, function, in.ids);
}

/* Whether the rows that enter the window at an instant are all that it then holds. */
static bool window_gives_snapshots(const planner *p, const node *n, usage above) {
    if (n != above.snapshot_source)
        return false;
    if (n->window.kind == WINDOW_SESSION)
        return n->left->scale.unit <= p->grain;
    return n->window.kind == WINDOW_RANGE && n->window.size == n->window.slide;
}

stage window_stage(planner *p, const node *n, index_list ids, usage above) {
    words w = words_for(p, ids);
    window_params params = describe_window(n, &w);
    params.snapshots = window_gives_snapshots(p, n, above);
    say(&w, "%s", params.snapshots ? ", snapshots" : "");
    stage function = stage_of(&w, class_for(n), KEEP(p, params));
    bool needs_no_ticks = function.class == &range_slide_class || params.snapshots;
    function.wrap = window_wrap(p, needs_no_ticks ? (usage){0} : above);
    if (function.class == &rows_slide_class || function.class == &session_class)
        function.wrap |= WRAP_OWN_TICKS;
    /* Rows that are forgotten have no place in an exchange's input. */
    function.partition[0] = params.forget ? (column_list){0} : params.partition;
    return function;
}

flow lower_window(planner *p, const node *n, id_set needed, usage above) {
    needed = set_union(p, needed, set_of_list(p, n->keys));
    flow in = lower(p, n->left, needed, (usage){0});
    if (n == above.absorbed && !above.lookup)
        return in;
    if (n == above.absorbed || n->window.kind == WINDOW_UNBOUNDED)
        return keep_everything(p, in, above);
    in = flow_narrow(p, in, needed);
    stage function = window_stage(p, n, in.ids, above);
    function.effect = effect_of(n);
    in.append_only = false;
    in.in_order = true;
    in.snapshots = window_gives_snapshots(p, n, above);
    in.order_keys = n->window.kind == WINDOW_ROWS ? set_of_list(p, n->keys) : (id_set){0};
    return flow_then(p, in, NULL, function, in.ids);
}

/* over.c: calls with `over`. Each becomes one of three things:
 *
 *   - a running frame, if it looks back along a stream;
 *   - a rank, which any relation can have in any order;
 *   - a join with a `group by`, for an aggregate of a whole partition. */
#include <strings.h>

#include "planner/bind/binder.h"

static ast_over resolve_window(select_state *s, ast_over window) {
    const ast_query *q = s->query;
    for (int defined = q->window_count; window.base;) {
        do
            defined--;
        while (defined >= 0 && strcasecmp(q->windows[defined].name, window.base) != 0);
        if (defined < 0) {
            refuse(s->place.planner, window.at, "Define it with WINDOW name AS (...).",
                   "there is no window \"%s\"", window.base);
            break;
        }
        ast_over base = q->windows[defined];
        base.at = window.at;
        base.partition = window.partition.count ? window.partition : base.partition;
        base.order = window.order.count ? window.order : base.order;
        if (window.frame != FRAME_NONE) {
            base.frame = window.frame;
            base.start = window.start;
            base.end = window.end;
        }
        window = base;
    }
    return window;
}

static void bind_lag(select_state *s, const ast_expr *e, call_node *call, column_facts *result) {
    planner *p = s->place.planner;
    if (e->count < 1 || e->count > 3) {
        refuse(p, e->at, NULL, "lag takes a value, then perhaps an offset and a default");
        return;
    }
    const expr *offset = e->count > 1 ? bind_constant(s->place, e->args[1], "lag's offset")
                                      : expr_integer(&p->maker, 1);
    term args[2] = {bind_expr(s, e->args[0]), {.e = expr_null(&p->maker, TYPE_NULL)}};
    if (e->count > 2)
        args[1] = bind_expr(s, e->args[2]);
    if (failed(p))
        return;
    if (offset->type != TYPE_INT || offset->constant.null || offset->constant.i64 < 0)
        refuse(p, e->at, NULL, "lag's offset must be a whole number, and not negative");
    call->from = offset->constant.i64;
    *result = (column_facts){.type = type_common(args[0].e->type, args[1].e->type),
                             .lineage = lineage_union(p, args[0].lineage, args[1].lineage)};
    for (int i = 0; i < 2; i++) {
        args[i].e = expr_cast(&p->maker, args[i].e, result->type);
        int id = materialise(s, args[i], e->at);
        PUSH(p, call->args.at, call->args.count, id);
    }
}

static void bind_function(select_state *s, const ast_expr *e, call_node *call,
                          column_facts *result) {
    planner *p = s->place.planner;
    if (bind_aggregate_call(s, e, call, result))
        return;
    *call = (call_node){.function = over_function_named(e->name), .filter = -1};
    if (call->function == OVER_AGGREGATE && !failed(p)) {
        refuse(p, e->at, "OVER goes with row_number, rank, dense_rank, lag and the aggregates.",
               "%s is not supported with OVER", e->name);
        hint_function(s, e);
    }
    if (e->distinct || e->filter || (call->function != OVER_LAG && e->count))
        refuse(p, e->at, NULL, "%s takes no %s", e->name, e->count ? "argument" : "FILTER");
    else if (call->function == OVER_LAG)
        bind_lag(s, e, call, result);
}

term bind_over(select_state *s, const ast_expr *e) {
    planner *p = s->place.planner;
    if (s->phase != AFTER_OVER) {
        refuse(p, e->at, "Filter on it with QUALIFY, or compute it in a subquery.",
               "OVER cannot be used in %s", s->clause);
        return (term){0};
    }
    for (int i = 0; i < s->over_count; i++)
        if (s->overs[i].text == e)
            return column_term(p, s->overs[i].call.id);
    const char *clause = s->clause;
    s->phase = BEFORE_OVER;
    s->clause = "another call with OVER";
    over_use use = {.text = e, .window = resolve_window(s, *e->over)};
    column_facts result = {.type = TYPE_INT};
    bind_function(s, e, &use.call, &result);
    for (int i = 0; i < use.window.partition.count; i++) {
        const ast_expr *key = use.window.partition.items[i];
        int id = materialise(s, bind_expr(s, key), key->at);
        PUSH(p, use.partition.at, use.partition.count, id);
    }
    for (int i = 0; i < use.window.order.count; i++) {
        ast_order by = use.window.order.items[i];
        sort_key key = {materialise(s, bind_for(s, by.expr, USE_ORDER), by.expr->at), by.descending,
                        by.nulls_first};
        PUSH(p, use.order.keys, use.order.count, key);
    }
    s->phase = AFTER_OVER;
    s->clause = clause;
    use.call.id = new_column(p, span_text(p, e->at), result.type, result.lineage);
    PUSH(p, s->overs, s->over_count, use);
    return column_term(p, use.call.id);
}

/* ---- Choosing the form ---- */

static call_list only_call(planner *p, call_node call) {
    call_list calls = {0};
    PUSH(p, calls.items, calls.count, call);
    return calls;
}

static bool spans_partition(const over_use *use) {
    const ast_over *w = &use->window;
    if (w->frame == FRAME_NONE)
        return !use->order.count;
    return w->start.kind == BOUND_UNBOUNDED_PRECEDING && w->end.kind == BOUND_UNBOUNDED_FOLLOWING;
}

static bool is_total(const over_use *use) {
    return use->call.function == OVER_AGGREGATE && spans_partition(use);
}

/* The first total of a partition brings all the others with it. They are taken of `rows`, which
 * `input` extends, so that the plan does not double with each partition. */
static const node *join_with_groups(select_state *s, const node *input, const node *rows,
                                    const over_use *use) {
    planner *p = s->place.planner;
    if (set_has(input->columns, use->call.id))
        return input;
    call_list calls = {0};
    for (const over_use *other = use; other < s->overs + s->over_count; other++)
        if (is_total(other) && lists_equal(other->partition, use->partition))
            PUSH(p, calls.items, calls.count, other->call);
    definition_list copies = {0};
    index_list keys = define_twins(p, &copies, use->partition);
    const node *groups = node_group(p, node_map(p, rows, copies), keys, calls);
    return node_join(p, MATCH_INNER, input, groups, columns_match(p, use->partition, keys));
}

static bool starts_with_time(const node *input, ordering order) {
    return order.count && !order.keys[0].descending && set_has(input->clock, order.keys[0].column);
}

/* Where the time is written in two columns, `order by date, time` is its order. */
static ordering without_date(const planner *p, const node *input, ordering order) {
    if (order.count < 2 || order.keys[0].descending ||
        strcasecmp(p->names[order.keys[0].column], "date") != 0)
        return order;
    ordering rest = {order.keys + 1, order.count - 1};
    bool time_follows =
        starts_with_time(input, rest) && !strcasecmp(p->names[rest.keys[0].column], "time");
    return time_follows ? rest : order;
}

static int64_t bind_bound(planner *p, const over_use *use, ast_bound bound, time_scale scale) {
    if (bound.kind == BOUND_UNBOUNDED_PRECEDING || bound.kind == BOUND_CURRENT_ROW)
        return bound.kind == BOUND_CURRENT_ROW ? 0 : OVER_UNBOUNDED;
    if (bound.kind != BOUND_PRECEDING)
        refuse(p, use->window.at, "A stream's later rows have not come yet.",
               "a frame with FOLLOWING is not supported");
    else if (use->call.by_time)
        return bound.amount.number ? bind_duration(p, bound.amount, scale) : 0;
    else if (!bound.amount.is_integer || bound.amount.unit)
        refuse(p, bound.amount.at, NULL, "a ROWS frame counts whole rows");
    return bound.amount.integer;
}

static void bind_frame(planner *p, over_use *use, time_scale scale) {
    call_node *call = &use->call;
    const ast_over *w = &use->window;
    call->by_time = w->frame != FRAME_ROWS;
    call->from = w->frame == FRAME_NONE ? OVER_UNBOUNDED : bind_bound(p, use, w->start, scale);
    call->to = w->frame == FRAME_NONE ? 0 : bind_bound(p, use, w->end, scale);
    if (call->from < call->to || call->to == OVER_UNBOUNDED)
        refuse(p, w->at, NULL, "the frame ends before it starts");
    if (call->distinct)
        refuse(p, use->text->at, "Use a window in FROM, such as [rows 10].",
               "DISTINCT is not supported over a frame");
}

/* Keys after the time, or any keys of a fixed table, order the rows of one instant. That will do
 * unless the function depends on which rows tie. */
static const node *look_back(planner *p, const node *input, over_use use) {
    if (!input->monotonic)
        refuse(p, use.text->at, "Use it on the stream itself, or on an istream(...).",
               "%s with OVER needs rows that never leave, and these can", use.text->name);
    use.order = without_date(p, input, use.order);
    bool by_time = starts_with_time(input, use.order);
    if (use.order.count) {
        learn(p, &p->timed);
        seek_times(p, input, false);
    }
    if (use.call.function == OVER_AGGREGATE && !input->fixed)
        bind_frame(p, &use, input->scale);
    else if (use.call.function == OVER_AGGREGATE)
        bind_frame(p, &use, (time_scale){TYPE_INT, 1, 1, 1});
    if (use.call.by_time && input->fixed)
        need_stream(p, input, use.window.at);
    ordering rest = {use.order.keys + by_time, use.order.count - by_time};
    if (use.call.by_time ? !by_time || rest.count : rest.count && !by_time && !input->fixed)
        refuse(p, use.window.at, "Order it by the time column or _time; --time names the column.",
               "%s with OVER must be ordered by the stream's time%s", use.text->name,
               by_time ? " alone" : "");
    call_list calls = {0};
    if (input->kind == NODE_OVER && lists_equal(input->keys, use.partition) &&
        !input->order.count && !rest.count) {
        for (int i = 0; i < input->calls.count; i++)
            PUSH(p, calls.items, calls.count, input->calls.items[i]);
        input = input->left;
    }
    PUSH(p, calls.items, calls.count, use.call);
    return node_new(p,
                    (node){NODE_OVER, input, .keys = use.partition, .order = rest, .calls = calls});
}

/* A finished file that is read for no other reason in time order need not be in that order. */
static bool ranks_as_it_comes(const planner *p, const node *input, const over_use *use) {
    bool in_time_order = p->timed || inputs_are_live(p) || p->options->emit == EMIT_CHANGES;
    bool by_time = use->order.count == 1 && starts_with_time(input, use->order) && in_time_order;
    return input->monotonic && (use->order.count ? by_time : use->call.function == OVER_ROW_NUMBER);
}

static const node *apply_over(planner *p, const node *input, const over_use *use) {
    over_function function = use->call.function;
    if (function == OVER_AGGREGATE || function == OVER_LAG || ranks_as_it_comes(p, input, use))
        return look_back(p, input, *use);
    return node_new(p, (node){NODE_RANK, input, .keys = use->partition, .order = use->order,
                              .calls = only_call(p, use->call),
                              .bound = {OVER_ROW_NUMBER, 0, INT64_MAX}});
}

const node *apply_overs(select_state *s, const node *input) {
    planner *p = s->place.planner;
    const node *rows = input;
    /* Running frames go first, while the rows are still known never to leave. */
    for (int turn = 0; turn < 2; turn++) {
        for (int i = 0; i < s->over_count && !failed(p); i++) {
            const over_use *use = &s->overs[i];
            bool frames = use->call.function == OVER_LAG ||
                          (use->call.function == OVER_AGGREGATE && !spans_partition(use));
            if (frames == !turn)
                input = is_total(use) ? join_with_groups(s, input, rows, use)
                                      : apply_over(p, input, use);
        }
    }
    return input;
}

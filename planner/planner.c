/* planner.c: the phases in order: bind, choose how the result is given, rewrite, lower. */
#include "planner/bind/as_json.h"
#include "planner/plan.h"
#include "planner/rewrite/rewrite.h"

static bool is_finished_total(const planner *p, const node *n) {
    return !(n->windows & HAS_WINDOW) && !inputs_are_live(p);
}

/* The stream operator that `--emit` implies. */
static stream_kind implied_stream(const planner *p, relation r) {
    emit_mode emit = p->options->emit;
    if (r.node->fixed || emit == EMIT_FINAL)
        return AS_FINAL;
    if (emit == EMIT_CHANGES)
        return AS_CHANGES;
    if (use_is_current(p->options->use))
        return is_finished_total(p, r.node) ? AS_FINAL : AS_CHANGES;
    if (r.node->monotonic && !r.order.count)
        return AS_ISTREAM;
    if (r.node->windows & HAS_BOUNDARIES)
        return AS_RSTREAM;
    return is_finished_total(p, r.node) ? AS_FINAL : AS_CHANGES;
}

static void start_binding(planner *p) {
    p->maker.status = OK;
    p->maker.err->message[0] = '\0'; /* Or it would pass for the cause of a later ERR_MEMORY. */
    p->unsettled = p->mentions_time = p->has_boundaries = false;
    p->column_count = 1;
    p->def_count = p->query_count = 0;
    p->grain = 0;
}

static void settle(planner *p) {
    failure err = {0};
    status settled = inputs_settle(p, &err);
    if (settled == OK)
        return;
    p->unsettled = false;
    p->maker.status = settled;
    *p->maker.err = err;
}

/* What an rstream repeats is its current relation. */
static relation bind_for_use(planner *p, const ast_query *query) {
    relation r = bind_statement(p, query);
    if (!failed(p) && use_is_current(p->options->use) && r.is_stream &&
        r.node->stream == AS_RSTREAM)
        r = (relation){.node = r.node->left, .columns = r.columns, .names = r.names};
    id_set keys = node_keys(p, r.node);
    for (int i = 0; i < r.columns.count && !failed(p); i++) {
        lineage_list lineage = p->columns[r.columns.at[i]].lineage;
        if (p->options->use == USE_MEASURES && !set_has(keys, r.columns.at[i]) &&
            lineage_looks_numeric(lineage))
            demand(p, lineage, DEMAND_NUMBER);
        if (p->options->use == USE_CHART && lineage_looks_like_times(lineage))
            demand(p, lineage, DEMAND_TIME);
        if (p->options->use == USE_TABLE)
            demand(p, lineage, DEMAND_ORDER);
    }
    return r;
}

/* An error counts only in a binding that has learnt nothing, as it may come of a wrong guess. */
static relation bind_until_settled(planner *p, const ast_query *query) {
    for (;;) {
        start_binding(p);
        relation r = bind_for_use(p, query);
        if (failed(p) && p->maker.status != ERR_QUERY)
            return r;
        settle(p);
        if (!failed(p) && !p->unsettled && !r.is_stream && implied_stream(p, r) == AS_CHANGES) {
            learn(p, &p->timed);
            settle(p);
        }
        if (!p->unsettled)
            return r;
    }
}

static void check_slides(planner *p, const node *n) {
    if (!n)
        return;
    slide_list slides = {0};
    if (n->kind == NODE_STREAM && n->stream == AS_RSTREAM)
        node_list_slides(n->left, &slides);
    if (slides.count > MAX_BEATS)
        refuse(p, (span){0}, "Put some of them in subqueries of their own, under istream(...).",
               "rstream cannot follow more than %d different slides", MAX_BEATS);
    check_slides(p, n->left);
    check_slides(p, n->right);
}

static result_kind kind_of(const node *root) {
    switch (root->stream) {
    case AS_FINAL: return RESULT_FINAL;
    case AS_CHANGES:
        return root->left->monotonic && !root->order.count ? RESULT_STREAM : RESULT_CHANGES;
    case AS_RSTREAM: return root->left->windows & HAS_BOUNDARIES ? RESULT_WINDOWS : RESULT_STREAM;
    default: return RESULT_STREAM;
    }
}

static result_shape describe_result(planner *p, relation r) {
    int count = r.columns.count;
    value_type *types = NEW_ARRAY(p, value_type, count);
    uint8_t *carried = NEW_ARRAY(p, uint8_t, count);
    bool *keys = NEW_ARRAY(p, bool, count);
    id_set key_ids = node_keys(p, r.node);
    sort_key *order = NEW_ARRAY(p, sort_key, r.order.count);
    if (failed(p))
        return (result_shape){0};
    for (int i = 0; i < count; i++) {
        const column_facts *column = &p->columns[r.columns.at[i]];
        types[i] = column->type;
        carried[i] = column->is_json_twin     ? CARRIES_MARKED
                     : type_is_text(types[i]) ? lineage_carries(column->lineage)
                                              : 0;
        keys[i] = set_has(key_ids, r.columns.at[i]);
    }
    result_shape shape = {kind_of(r.node),
                          {count, types},
                          r.names,
                          carried,
                          .live = inputs_are_live(p),
                          .scale = r.node->scale,
                          .zone = p->options->zone,
                          .order = order,
                          .keys = keys};
    for (int at; shape.order_count < r.order.count; order[shape.order_count++].column = at) {
        order[shape.order_count] = r.order.keys[shape.order_count];
        if ((at = list_find(r.columns, order[shape.order_count].column)) < 0)
            break;
    }
    emit_mode emit = p->options->emit;
    shape.timed = p->timed && shape.kind != RESULT_FINAL;
    if (use_is_current(p->options->use))
        return shape;
    slide_list slides = {0};
    node_list_slides(r.node->left, &slides);
    shape.slide = slides.count == 1 ? slides.items->step : 0;
    shape.windowed = r.node->left->windows & HAS_WINDOW;
    shape.show_op = shape.timed && (emit == EMIT_CHANGES || shape.kind == RESULT_CHANGES);
    shape.show_time = shape.show_op || (shape.timed && p->mentions_time && emit != EMIT_FINAL);
    return shape;
}

static status start_planner(plan *out, const plan_options *options, arena *a, failure *err) {
    static const node nothing = {NODE_ONE_ROW, .fixed = true, .monotonic = true};
    out->options = *options;
    planner *p = &out->planner;
    *p = (planner){a,
                   {.arena = a, .err = err, .zone = options->zone, .now = options->first_started},
                   &out->options,
                   .nothing = &nothing};
    new_column(p, "", TYPE_NULL, (lineage_list){0});
    return p->maker.status;
}

status plan_query(const ast_query *query, const plan_options *options, arena *a, plan **out,
                  failure *err) {
    *out = ARENA_NEW(a, plan);
    TRY(*out ? start_planner(*out, options, a, err) : ERR_MEMORY);
    planner *p = &(*out)->planner;
    relation r = bind_until_settled(p, query);
    inputs_check(p);
    if (!failed(p) && !r.is_stream)
        r = relation_to_stream(p, r, implied_stream(p, r));
    r = give_json_twins(p, r);
    check_slides(p, r.node);
    (*out)->result = describe_result(p, r);
    const node *root = rewrite_lookups(p, rewrite_filters(p, r.node));
    root = (*out)->logical = rewrite_finished_joins(p, root);
    if (!failed(p))
        (*out)->root = lower_plan(p, root, r.columns);
    return p->maker.status;
}

const result_shape *plan_result(const plan *p) {
    return &p->result;
}

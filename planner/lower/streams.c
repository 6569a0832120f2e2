/* streams.c: lowering a stream operator, which ends a select. */
#include <inttypes.h>

#include "planner/lower/flow.h"
#include "relops/rank/rank.h"
#include "relops/rowwise.h"

static bool reads_input(const node *n, const plan_input *in) {
    return n && (n->kind == NODE_SCAN ? n->input == in
                                      : reads_input(n->left, in) || reads_input(n->right, in));
}

/* A statement's inputs all end together, so a nested select's clock runs until the last has. */
static flow follow_other_inputs(planner *p, flow in, const node *n, usage below) {
    for (int i = 0; i < p->input_count; i++) {
        if (p->inputs[i]->timing == TIMING_FIXED || reads_input(n, p->inputs[i]))
            continue;
        stage pulse = plain_stage(&pulse_class);
        pulse.wrap = WRAP_OWN_TICKS;
        flow clock = flow_then(p, input_flow(p, p->inputs[i]), NULL, pulse, (index_list){0});
        stage both = plain_stage(&union_class);
        both.wrap = below.wrap;
        in = flow_then(p, in, &clock, both, in.ids);
    }
    return in;
}

static usage usage_of(const planner *p, const node *n) {
    if (n->stream == AS_LOOKUPS)
        return (usage){.absorbed = node_driver(n->left), .lookup = true};
    return (usage){.final = n->stream == AS_FINAL && !(n->left->windows & HAS_BOUND),
                   .wrap = n->stream == AS_RSTREAM ? WRAP_TICKS : 0,
                   .snapshot_source = n->stream == AS_RSTREAM ? snapshot_source(p, n->left) : NULL};
}

static flow add_stream_operator(planner *p, flow in, const operator_class *class, unsigned wrap,
                                const void *params) {
    stage function = plain_stage(class);
    function.params = params;
    function.wrap = wrap | (in.starts_empty || !p->timed ? WRAP_AT_ONCE : 0);
    if (class == &rstream_class || (!in.append_only && class != &final_class))
        function.wrap |= WRAP_INSTANTS;
    in.append_only |= class != &changes_class;
    in.starts_empty = true;
    in.snapshots = false;
    return flow_then(p, in, NULL, function, in.ids);
}

static bool is_sorted_at_end(flow in) {
    const operation *op = in.op;
    while (op && op->function.class == &project_class)
        op = op->inputs[0];
    return op && op->function.class == &gather_class && op->inputs[0]->function.class == &top_class;
}

static flow add_final(planner *p, flow in, const node *n, usage below) {
    bool sorted = n->left->kind == NODE_RANK && !n->left->calls.count && is_sorted_at_end(in);
    unsigned wrap = WRAP_AT_ONCE | (below.final ? WRAP_ENDLESS : 0);
    in = add_stream_operator(p, in, in.append_only ? &istream_class : &final_class, wrap, NULL);
    return n->order.count && !sorted ? flow_sort(p, in, (index_list){0}, n->order) : in;
}

/* Rows are netted by the result's columns alone, and yet sorted by others. So they are netted
 * whole, sorted, and netted again without those. */
static flow add_netting(planner *p, flow in, const node *n, const operator_class *class) {
    if (in.append_only || set_within(ordering_columns(p, n->order), n->columns))
        return flow_order(p, add_stream_operator(p, in, class, 0, NULL), n->order);
    in = flow_order(p, add_stream_operator(p, in, &changes_class, 0, NULL), n->order);
    return add_stream_operator(p, flow_narrow(p, in, n->columns), class, 0, NULL);
}

static flow add_rstream(planner *p, flow in, const node *n) {
    slide_list slides = {0};
    node_list_slides(n->left, &slides);
    in = add_stream_operator(p, in, in.snapshots ? &istream_class : &rstream_class, 0,
                             KEEP(p, slides));
    return flow_order(p, in, n->order);
}

static flow add_operators(planner *p, flow in, const node *n, usage below) {
    switch (n->stream) {
    case AS_FINAL: return add_final(p, in, n, below);
    case AS_RSTREAM: return add_rstream(p, in, n);
    case AS_CHANGES: return add_netting(p, in, n, &changes_class);
    case AS_DSTREAM: return add_netting(p, in, n, &dstream_class);
    default: return add_netting(p, in, n, &istream_class);
    }
}

/* A result that is a stream with a `limit` can end before its input does. */
static bool ends_early(const node *n) {
    const node *limit = n->left;
    return limit->kind == NODE_RANK && limit->monotonic && !limit->order.count &&
           !limit->calls.count && n->stream != AS_DSTREAM && n->stream != AS_RSTREAM;
}

static flow add_limit(planner *p, flow in, const node *limit) {
    limit_params params = {limit->bound.after, limit->bound.through};
    words w = words_for(p, in.ids);
    say(&w, "after %" PRId64 " through %" PRId64, params.after, params.through);
    return flow_then(p, in, NULL, stage_of(&w, &limit_class, KEEP(p, params)), in.ids);
}

flow lower_stream(planner *p, const node *n, id_set needed, bool nested) {
    usage below = usage_of(p, n);
    bool cut = !nested && ends_early(n);
    /* Columns that nobody reads still tell rows apart, unless no row is ever deleted. */
    id_set read = n->left->monotonic && n->stream == AS_ISTREAM ? needed : n->columns;
    read = set_union(p, read, ordering_columns(p, n->order));
    flow in = flow_narrow(p, lower(p, cut ? n->left->left : n->left, read, below), read);
    if (nested && p->timed)
        in = follow_other_inputs(p, in, n, below);
    in = add_operators(p, in, n, below);
    return cut ? add_limit(p, in, n->left) : in;
}

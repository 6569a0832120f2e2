/* lower.c: the walk, and the nodes that need no choice of form. */
#include <inttypes.h>

#include "planner/lower/flow.h"
#include "relops/rowwise.h"

flow input_flow(planner *p, plan_input *in) {
    if (!in->scan) {
        operation scan = {.reads = in};
        in->scan = KEEP(p, scan);
    }
    return (flow){in->scan, .append_only = !in->info->changing,
                  .starts_empty = in->timing != TIMING_FIXED};
}

/* One scan serves all of a statement's uses of an input, so all see the same rows. Each use
 * picks its columns, whose positions stay as they are when a later use adds more. */
static flow lower_scan(planner *p, const node *n, id_set needed) {
    plan_input *in = n->input;
    flow rows = input_flow(p, in);
    index_list picked = {0};
    for (int c = 0; c < n->outputs.count; c++) {
        if (set_has(needed, n->outputs.at[c])) {
            PUSH(p, picked.at, picked.count, n->outputs.at[c]);
            if (list_find(in->read, c) < 0)
                PUSH(p, in->read.at, in->read.count, c);
        }
    }
    for (int i = 0; i < in->read.count; i++)
        PUSH(p, rows.ids.at, rows.ids.count, n->outputs.at[in->read.at[i]]);
    /* The stand-in column keeps the projection from being dropped as having nothing to do. */
    PUSH(p, rows.ids.at, rows.ids.count, 0);
    return flow_project(p, rows, picked, (definition_list){0});
}

static flow lower_stamp(planner *p, const node *n, id_set needed, usage above) {
    if (!set_has(needed, n->outputs.at[0]))
        return lower(p, n->left, needed, above);
    above.final = false;
    flow in = flow_net(p, lower(p, n->left, needed, above));
    words w = words_for(p, in.ids);
    buffer_printf(&w.key, "%d %" PRId64, n->scale.type, n->scale.per_number);
    stage function = stage_of(&w, &stamp_class, &n->scale);
    column_list kept = positions(p, in.ids, in.ids);
    /* It reads the time, which a window changes, so it is a map only to the filters that pass it.
     * It widens its rows, and so is never moved itself. */
    function.effect = EFFECT_MAP;
    function.fields = (field_set){kept.count, kept.at};
    return flow_then(p, in, NULL, function, list_append(p, in.ids, n->outputs));
}

static flow lower_map(planner *p, const node *n, id_set needed, usage above) {
    id_set read = needed;
    index_list made = {0};
    for (int i = 0; i < n->definitions.count; i++) {
        definition d = n->definitions.items[i];
        if (set_has(needed, d.id)) {
            read = set_union(p, read, set_read_by(p, d.e));
            PUSH(p, made.at, made.count, d.id);
        }
    }
    flow in = lower(p, n->left, read, above);
    return made.count ? flow_project(p, in, set_members(p, needed), n->definitions) : in;
}

static flow lower_unnest(planner *p, const node *n, id_set needed, usage above) {
    id_set read = needed;
    for (int i = 0; i < n->outputs.count; i++)
        read = set_union(p, read, set_of_list(p, n->lists[i].args));
    flow in = lower(p, n->left, read, above);
    index_list kept = set_members(p, set_common(p, needed, n->left->columns));
    list_params *lists = NEW_ARRAY(p, list_params, n->outputs.count);
    words w = words_for(p, in.ids);
    for (int i = 0; lists && i < n->outputs.count; i++) {
        list_node list = n->lists[i];
        lists[i] = (list_params){list.kind, positions(p, list.args, in.ids), list.at};
        say(&w, "%s%s", i ? "; " : "", list_names[list.kind]);
        say_columns(&w, "of ", list.args);
        buffer_printf(&w.key, " %s", type_name(p->columns[n->outputs.at[i]].type));
    }
    unnest_params params = {positions(p, kept, in.ids), lists, n->outputs.count};
    for (int i = 0; i < params.kept.count; i++)
        buffer_printf(&w.key, " +%d", params.kept.at[i]);
    stage function = stage_of(&w, &unnest_class, KEEP(p, params));
    return flow_then(p, in, NULL, function, list_append(p, kept, n->outputs));
}

static flow lower_node(planner *p, const node *n, id_set needed, usage above) {
    switch (n->kind) {
    case NODE_SCAN: return lower_scan(p, n, needed);
    case NODE_ONE_ROW:
        return flow_then(p, (flow){.append_only = true}, NULL, (stage){.class = &one_row_class},
                         (index_list){0});
    case NODE_STAMP: return lower_stamp(p, n, needed, above);
    case NODE_WINDOW: return lower_window(p, n, needed, above);
    case NODE_FILTER:
        needed = set_union(p, needed, set_read_by(p, n->condition));
        return flow_filter(p, lower(p, n->left, needed, above), n->condition);
    case NODE_MAP: return lower_map(p, n, needed, above);
    case NODE_UNNEST: return lower_unnest(p, n, needed, above);
    case NODE_JOIN: return lower_join(p, n, needed, above);
    case NODE_UNION: return lower_union(p, n, needed, above);
    case NODE_AGGREGATE: return lower_aggregate(p, n, needed, above);
    case NODE_RANK: return lower_rank(p, n, needed, above);
    case NODE_OVER:
    case NODE_FRAMES: return lower_over(p, n, needed, above);
    case NODE_ASOF: return lower_asof(p, n, needed, above);
    case NODE_RECOGNIZE: return lower_match(p, n, needed, above);
    default: return lower_stream(p, n, needed, true);
    }
}

flow lower(planner *p, const node *n, id_set needed, usage above) {
    needed = set_common(p, needed, n->columns);
    if (failed(p))
        return (flow){0};
    above.final |= n->fixed;
    above.order = order_use_below(n, above.order);
    uint64_t outer = p->lowering;
    p->lowering = n->fingerprint;
    flow out = lower_node(p, n, needed, above);
    p->lowering = outer;
    return out;
}

const operation *lower_plan(planner *p, const node *root, index_list columns) {
    p->lowering = root->fingerprint;
    flow result = lower_stream(p, root, root->columns, false);
    return flow_project(p, result, columns, (definition_list){0}).op;
}

/* joins.c: lowering the nodes that have two inputs. */
#include "core/time/calendar.h"
#include "planner/lower/flow.h"
#include "planner/rewrite/condition.h"
#include "planner/rewrite/rewrite.h"
#include "relops/rowwise.h"

static flow lower_fused(planner *p, const node *n, id_set needed, usage above) {
    flow left = lower(p, n->left, set_union(p, needed, set_of_list(p, n->keys)), above);
    flow out = lower_group_lookup(p, left, n, needed);
    out.append_only = out.in_order = false;
    definition_list keys = {0};
    for (int i = 0; i < n->keys.count; i++) {
        definition key = {n->right->keys.at[i], column_expr(p, n->keys.at[i])};
        PUSH(p, keys.items, keys.count, key);
    }
    return flow_project(p, out, set_members(p, needed), keys);
}

/* ---- Hash joins ---- */

static stage describe_join(planner *p, const node *n, const split_condition *c, index_list pair,
                           const operator_class *class, const join_params *params) {
    static const char *const kinds[] = {"inner", "left", "full", "mark"};
    words w = words_for(p, pair);
    say(&w, "%s%s", kinds[n->join.kind], params->lookup ? " lookup" : "");
    for (int i = 0; i < c->key_count && !failed(p); i++) {
        say_columns(&w, i ? "and " : "on ", (index_list){1, &c->keys[0].at[i]});
        say_columns(&w, c->null_matches[i] ? "is " : "= ", (index_list){1, &c->keys[1].at[i]});
    }
    for (int i = 0; i < c->bound_count; i++) {
        join_bound b = c->bounds[i];
        say_columns(&w, i || c->key_count ? "and " : "on ", (index_list){1, &b.columns[b.lesser]});
        say_columns(&w, b.strict ? "< " : "<= ", (index_list){1, &b.columns[!b.lesser]});
    }
    if (params->condition) {
        say(&w, " where ");
        say_expr(&w, conjunction(p, c->rest));
    }
    for (int i = 0; i < params->output.count; i++)
        buffer_printf(&w.key, " %d", params->output.at[i]);
    buffer_printf(&w.key, " %d%d%d%d%d", params->sides[0].in_order, params->sides[1].in_order,
                  c->sorted_by[0], c->sorted_by[1], params->is_fixed);
    return stage_of(&w, class, KEEP(p, *params));
}

static flow join_properties(const node *n, const flow *sides, bool waits) {
    flow out = sides[0];
    /* All of a fixed table comes before the rows that meet it. */
    bool settled = n->join.kind != MATCH_FULL && n->right->fixed;
    out.append_only &= settled || waits || (n->join.kind == MATCH_INNER && sides[1].append_only);
    out.in_order &= settled && !sides[0].append_only;
    if (n->join.kind == MATCH_INNER)
        out.starts_empty |= sides[1].starts_empty;
    else if (n->join.kind == MATCH_FULL)
        out.starts_empty &= sides[1].starts_empty;
    return out;
}

static flow lower_side(planner *p, const node *n, int side, const split_condition *c, id_set read,
                       usage below) {
    read = set_union(p, read, set_of_list(p, c->keys[side]));
    for (int b = 0; b < c->bound_count; b++)
        read = set_with(p, read, c->bounds[b].columns[side]);
    const node *input = node_map(p, side ? n->right : n->left, c->computed[side]);
    return flow_narrow(p, lower(p, input, read, below), read);
}

static usage usage_of_right(planner *p, const node *n, flow left, usage above) {
    return (usage){.final = above.final,
                   .order = above.order,
                   .wrap = above.absorbed ? 0 : above.wrap,
                   .snapshot_source = left.snapshots ? snapshot_source(p, n->right) : NULL};
}

/* Makes the rows' time a last column of each side, and a last key. */
static void join_on_time(planner *p, flow *sides, split_condition *c) {
    static const time_scale as_it_is = {TYPE_TIME, MICROS_PER_SECOND, MICROS_PER_SECOND, 1};
    for (int side = 0; side < 2; side++) {
        index_list time = {1, &(int){new_column(p, "_time", as_it_is.type, (lineage_list){0})}};
        sides[side] = flow_then(p, sides[side], NULL, (stage){&stamp_class, .params = &as_it_is},
                                list_append(p, sides[side].ids, time));
        c->keys[side] = list_append(p, c->keys[side], time);
    }
    PUSH(p, c->null_matches, c->key_count, (bool){false});
}

/* A side that serves more of the bounds must be the one, or many more pairs might be tested. */
static int side_to_index(const node *n, const split_condition *c) {
    if (n->right->fixed || n->join.kind == MATCH_MARK)
        return 1;
    return c->sorted_by[0] == c->sorted_by[1] ? EITHER_SIDE : c->sorted_by[1] > c->sorted_by[0];
}

static join_params params_for(planner *p, const node *n, const split_condition *c,
                              const flow *sides) {
    join_params params = {.null_matches = c->null_matches,
                          .bound_count = c->bound_count,
                          .marks = n->join.kind == MATCH_MARK,
                          .indexed = side_to_index(n, c),
                          .is_fixed = n->right->fixed || sides[1].snapshots};
    memcpy(params.bounds, c->bounds, sizeof params.bounds);
    for (int side = 0; side < 2; side++) {
        index_list ids = sides[side].ids;
        bool preserved = side ? n->join.kind == MATCH_FULL : n->join.kind != MATCH_INNER;
        bool in_order = flow_leaves_in_order(p, sides[side], set_of_list(p, c->keys[side]));
        params.sides[side] = (join_input){types_of(p, ids), positions(p, c->keys[side], ids),
                                          preserved, in_order, c->sorted_by[side]};
        for (int b = 0; b < c->bound_count; b++)
            params.bounds[b].columns[side] = list_find(ids, c->bounds[b].columns[side]);
    }
    return params;
}

order_use order_use_below(const node *n, order_use above) {
    if (above == ORDER_KEPT)
        return above;
    for (int i = 0; n->kind == NODE_AGGREGATE && i < n->calls.count; i++)
        if (!n->calls.items[i].builtin || n->calls.items[i].builtin->needs_order)
            return ORDER_SEEN;
    /* Groups come in the order of their first rows, but all at one instant. */
    if (n->kind == NODE_AGGREGATE && n->calls.count)
        return n->keys.count && above == ORDER_SEEN ? above : ORDER_UNSEEN;
    if (n->kind == NODE_UNION || (n->kind == NODE_RANK && !n->order.count))
        return ORDER_SEEN;
    bool only_sorts = !n->calls.count && !n->bound.after && n->bound.through == INT64_MAX;
    return n->kind == NODE_RANK && !only_sorts ? MAX(above, ORDER_BREAKS_TIES) : above;
}

/* Whether the rows may wait until one side has ended, if neither side loses any. That changes their
 * times, which for a join with something that comes at the end were all one anyway. */
static bool may_wait(const node *n, const split_condition *c, usage above) {
    bool at_one_instant = n->join.kind == MATCH_INNER && !n->monotonic;
    return above.final && !n->right->fixed &&
           above.order <= (at_one_instant ? ORDER_BREAKS_TIES : ORDER_UNSEEN) &&
           (n->join.kind != MATCH_MARK || c->sorted_by[0] <= c->sorted_by[1]);
}

static flow lower_hash_join(planner *p, const node *n, split_condition c, id_set needed,
                            usage above) {
    const expr *rest = conjunction(p, c.rest);
    bool inner = n->join.kind == MATCH_INNER;
    id_set carried = set_union(p, needed, set_read_by(p, rest));
    flow sides[2] = {lower_side(p, n, 0, &c, carried, above)};
    sides[1] = lower_side(p, n, 1, &c, carried, usage_of_right(p, n, sides[0], above));
    if (sides[1].snapshots)
        join_on_time(p, sides, &c);
    join_params params = params_for(p, n, &c, sides);
    params.lookup = above.lookup || (sides[0].snapshots && !params.is_fixed);
    bool has_table =
        p->options->incremental && !p->options->began_in_format1 && sides[1].append_only;
    bool waits = has_table && sides[0].append_only && may_wait(n, &c, above);
    has_table &= waits || (n->right->fixed && n->join.kind != MATCH_FULL);
    /* A HashJoin's order follows from its rows' times, so those beneath it must keep theirs. */
    if (!has_table && above.final && above.order != ORDER_KEPT) {
        above.order = ORDER_KEPT;
        return lower_hash_join(p, n, c, needed, above);
    }
    index_list pair = list_append(p, sides[0].ids, sides[1].ids);
    index_list written = params.marks ? list_append(p, sides[0].ids, n->outputs) : pair;
    index_list ids = set_members(p, inner ? carried : needed);
    params.output = positions(p, ids, written);
    params.condition = inner ? NULL : by_position(p, rest, pair);
    params.tested = positions(p, set_members(p, set_read_by(p, rest)), pair);
    const operator_class *class = sides[1].snapshots ? &instant_join_class
                                  : has_table        ? &table_join_class
                                                     : &hash_join_class;
    stage function = describe_join(p, n, &c, pair, class, &params);
    function.wrap = above.wrap;
    /* A side that comes all at once at the end would make one step of the whole result. */
    for (int side = 0; side < 2 && (!above.final || n->right->fixed); side++)
        function.partition[side] = params.sides[side].keys;
    flow out = flow_then(p, join_properties(n, sides, waits), &sides[1], function, ids);
    return flow_filter(p, out, inner ? rest : NULL);
}

/* Whether each left row meets only the right rows of one boundary. */
static bool tumbles_with(const node *n) {
    const node *right = n->right;
    while (node_is_rowwise(right) || right->kind == NODE_AGGREGATE)
        right = right->left;
    const node *left = node_driver(n->left);
    return left->kind == NODE_WINDOW && left->window.kind == WINDOW_RANGE &&
           right->kind == NODE_WINDOW && right->window.kind == WINDOW_RANGE &&
           left->window.size <= right->window.slide;
}

flow lower_join(planner *p, const node *n, id_set needed, usage above) {
    if (n->join.fused)
        return lower_fused(p, n, needed, above);
    split_condition c = split_keys(p, n);
    /* Against one row that comes once, or is only looked up, sorting costs more than it saves. */
    bool settled = above.final || above.lookup || n->right->fixed ||
                   (tumbles_with(n) && !p->options->began_in_format1);
    if (!p->options->incremental || (settled && is_one_row_a_key(p, n->right, c.keys[1])))
        return lower_hash_join(p, n, c, needed, above);
    const node *marked = rewrite_as_mark(p, n, needed);
    if (marked)
        return lower(p, marked, needed, above);
    split_bounds(p, n, &c);
    return lower_hash_join(p, n, c, needed, above);
}

/* ---- Unions ---- */

flow lower_union(planner *p, const node *n, id_set needed, usage above) {
    index_list ids = set_members(p, needed);
    column_list kept = positions(p, ids, n->outputs);
    bool may_give_snapshots = n == above.snapshot_source && only_slide(n);
    flow sides[2];
    for (int side = 0; side < 2; side++) {
        const node *input = side ? n->right : n->left;
        above.snapshot_source = may_give_snapshots ? snapshot_source(p, input) : NULL;
        index_list own = {0};
        for (int i = 0; i < kept.count; i++)
            PUSH(p, own.at, own.count, n->sides[side].at[kept.at[i]]);
        sides[side] = lower(p, input, set_of_list(p, own), above);
        sides[side] = flow_project(p, sides[side], own, (definition_list){0});
    }
    above.snapshot_source = NULL;
    if (sides[0].snapshots != sides[1].snapshots)
        return lower_union(p, n, needed, above);
    stage function = plain_stage(&union_class);
    function.wrap = above.wrap;
    /* An operator's second input comes first within an instant. */
    flow both = {sides[1].op, .append_only = sides[0].append_only && sides[1].append_only,
                 .starts_empty = sides[0].starts_empty && sides[1].starts_empty,
                 .snapshots = sides[0].snapshots};
    return flow_then(p, both, &sides[0], function, ids);
}

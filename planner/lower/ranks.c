/* ranks.c: lowering the nodes that depend on an order. */
#include <inttypes.h>

#include "planner/lower/flow.h"
#include "relops/rank/rank.h"

static rank_function rank_function_of(over_function function) {
    return function == OVER_RANK         ? RANK_RANK
           : function == OVER_DENSE_RANK ? RANK_DENSE_RANK
                                         : RANK_ROW_NUMBER;
}

static flow add_rank(planner *p, flow in, const node *n, call_list calls, bool final) {
    rank_function *functions = NEW_ARRAY(p, rank_function, calls.count);
    for (int i = 0; functions && i < calls.count; i++)
        functions[i] = rank_function_of(calls.items[i].function);
    order_params order = order_by_position(p, n->order, in.ids);
    rank_params params = {.partition = positions(p, n->keys, in.ids),
                          .order = order.keys,
                          .order_count = order.count,
                          .functions = functions,
                          .function_count = calls.count,
                          .bounded = rank_function_of(n->bound.function),
                          .after = n->bound.after,
                          .through = n->bound.through,
                          .append_only = in.append_only,
                          .snapshots = in.snapshots};
    bool at_end = final && in.append_only && order.count;
    words w = words_for(p, in.ids);
    say_calls(&w, calls);
    say_columns(&w, "partition by ", n->keys);
    say_order(&w, n->order);
    if (params.through < INT64_MAX)
        say(&w, "%sthrough %" PRId64, w.detail.length ? " " : "", params.through);
    if (params.after)
        say(&w, "%safter %" PRId64, w.detail.length ? " " : "", params.after);
    buffer_printf(&w.key, " %d %d %d %d", params.bounded, params.append_only, at_end,
                  params.snapshots);
    const operator_class *class = at_end && params.through == INT64_MAX ? &sort_class
                                  : at_end || in.snapshots              ? &top_class
                                                                        : &rank_class;
    stage function = stage_of(&w, class, KEEP(p, params));
    function.name = class == &rank_class ? NULL : params.through < INT64_MAX ? "Top" : "Sort";
    in.append_only &= at_end || !order.count;
    in.in_order = false;
    index_list ids = list_append(p, in.ids, calls_results(p, calls));
    if (at_end) {
        in = flow_then(p, in, NULL, function, (index_list){0});
        function = plain_stage(&gather_class);
        function.costly = true;
    }
    return flow_then(p, in, NULL, function, ids);
}

flow lower_rank(planner *p, const node *n, id_set needed, usage above) {
    call_list calls = calls_needed(p, n->calls, needed);
    if (!calls.count && !n->bound.after && n->bound.through == INT64_MAX)
        return lower(p, n->left, needed, above);
    id_set read = set_union(p, set_of_list(p, n->keys), ordering_columns(p, n->order));
    read = set_union(p, read, needed);
    return add_rank(p, flow_narrow(p, lower(p, n->left, read, above), read), n, calls, above.final);
}

flow flow_sort(planner *p, flow in, index_list keys, ordering order) {
    node everything = {NODE_RANK, .keys = keys, .order = order,
                       .bound = {OVER_ROW_NUMBER, 0, INT64_MAX}};
    return add_rank(p, in, &everything, (call_list){0}, true);
}

flow flow_order(planner *p, flow in, ordering order) {
    if (!order.count)
        return in;
    order_params params = order_by_position(p, order, in.ids);
    words w = words_for(p, in.ids);
    say_order(&w, order);
    stage function = stage_of(&w, &order_class, KEEP(p, params));
    function.wrap = WRAP_INSTANTS;
    return flow_then(p, in, NULL, function, in.ids);
}

/* frames.c: lowering the nodes that give each row something from the rows around it. */
#include "planner/lower/flow.h"

static over_params describe_calls(const node *n, call_list calls, words *w) {
    planner *p = w->planner;
    over_call *made = NEW_ARRAY(p, over_call, calls.count);
    for (int i = 0; made && i < calls.count; i++) {
        const call_node *call = &calls.items[i];
        leave_order leave = call->from == OVER_UNBOUNDED ? LEAVE_NEVER : LEAVE_IN_ORDER;
        made[i] = (over_call){call->function,
                              positions(p, call->args, w->ids),
                              call->function == OVER_AGGREGATE ? call_make(p, call, leave) : NULL,
                              call->filter < 0 ? -1 : list_find(w->ids, call->filter),
                              call->unit,
                              call->from,
                              call->to};
    }
    say_calls(w, calls);
    say_columns(w, "partition by ", n->keys);
    return (over_params){.partition = positions(p, n->keys, w->ids), made, calls.count};
}

/* Each partition whole and in order: once at the end, or whenever it changes. */
static flow sort_partitions(planner *p, flow in, const node *n, bool final) {
    ordering all = {0};
    for (int i = 0; i < n->keys.count + n->order.count; i++) {
        sort_key key = i < n->keys.count ? (sort_key){n->keys.at[i], false, true}
                                         : n->order.keys[i - n->keys.count];
        PUSH(p, all.keys, all.count, key);
    }
    if (final && !in.append_only && !n->fixed) {
        stage function = plain_stage(&final_class);
        function.wrap = WRAP_AT_ONCE | WRAP_ENDLESS;
        in.append_only = true;
        in = flow_then(p, in, NULL, function, in.ids);
    }
    if (final && in.append_only && all.count)
        return flow_sort(p, in, n->keys, n->order.count ? n->order : all);
    column_list keys = positions(p, n->keys, in.ids);
    words w = words_for(p, in.ids);
    say_columns(&w, "by ", n->keys);
    stage function = stage_of(&w, &partitions_class, KEEP(p, keys));
    function.wrap = WRAP_INSTANTS;
    in.append_only = in.in_order = false;
    return flow_order(p, flow_then(p, in, NULL, function, in.ids), all);
}

flow lower_over(planner *p, const node *n, id_set needed, usage above) {
    call_list calls = calls_needed(p, n->calls, needed);
    if (!calls.count)
        return lower(p, n->left, needed, above);
    id_set read = set_union(p, set_of_list(p, n->keys), ordering_columns(p, n->order));
    read = set_union(p, set_union(p, read, needed), calls_read(p, calls));
    above.final &= n->sorted;
    if (n->sorted)
        above.order = MAX(above.order, n->order.count ? ORDER_BREAKS_TIES : ORDER_SEEN);
    flow in = lower(p, n->left, read, above);
    in = n->kind == NODE_FRAMES ? flow_narrow(p, in, read) : in;
    in = n->sorted ? sort_partitions(p, in, n, above.final)
                   : flow_order(p, flow_net(p, in), n->order);
    words w = words_for(p, in.ids);
    over_params params = describe_calls(n, calls, &w);
    if (n->sorted) {
        params.sorted = true;
        params.order = order_by_position(p, n->order, in.ids).keys;
        params.order_count = n->order.count;
        say_order(&w, n->order);
        say(&w, ", sorted");
    } else {
        params.forget = say_forget(&w, n);
    }
    stage function =
        stage_of(&w, n->kind == NODE_OVER ? &over_class : &ahead_class, KEEP(p, params));
    if (n->kind == NODE_OVER && !failed(p)) {
        function.partition[0] = params.partition;
        function.wrap = over_needs_instants(&params) ? WRAP_INSTANTS : 0;
    }
    return flow_then(p, in, NULL, function, list_append(p, in.ids, calls_results(p, calls)));
}

static flow delay(planner *p, flow in, int64_t by, time_scale scale) {
    if (by <= 0)
        return in;
    words w = words_for(p, in.ids);
    say_duration(&w, by, scale);
    return flow_then(p, in, NULL, stage_of(&w, &delay_class, KEEP(p, by)), in.ids);
}

flow lower_asof(planner *p, const node *n, id_set needed, usage above) {
    static const char *const directions[] = {"backward", "forward", "pairs"};
    const asof_kind kind = n->asof.kind;
    const int count = n->keys.count / 2;
    const id_set carried = set_minus(p, needed, n->left->columns);
    asof_params params = {.kind = kind};
    flow sides[2];
    words w = words_for(p, (index_list){0});
    say(&w, "%s%s%s", kind.outer ? "left " : "", kind.strict ? "strictly " : "",
        directions[kind.direction]);
    for (int side = 0; side < 2; side++) {
        index_list keys = {count, count ? n->keys.at + side * count : NULL};
        id_set read = set_union(p, side ? carried : needed, set_of_list(p, keys));
        flow in = lower(p, side ? n->right : n->left, read, (usage){.wrap = above.wrap});
        in = flow_narrow(p, flow_net(p, in), read);
        sides[side] = delay(p, in, side ? -n->asof.delay : n->asof.delay, n->scale);
        params.keys[side] = positions(p, keys, w.ids = in.ids);
        say_columns(&w, side ? "= " : "on ", keys);
    }
    index_list given = set_members(p, carried);
    params.right = types_of(p, sides[1].ids);
    params.carried = positions(p, given, sides[1].ids);
    say_columns(&w, "for ", given);
    params.forget = kind.direction == ASOF_PAIRS ? 0 : say_forget(&w, n);
    stage function = stage_of(&w, &asof_class, KEEP(p, params));
    function.wrap = above.wrap;
    return flow_then(p, sides[0], &sides[1], function, list_append(p, sides[0].ids, given));
}

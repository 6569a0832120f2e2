/* groups.c: choosing the form of a `group by`. */
#include "brooklet/fission/fission.h"
#include "planner/lower/flow.h"
#include "relops/group/format1.h"

call_list calls_needed(planner *p, call_list calls, id_set needed) {
    call_list kept = {0};
    for (int i = 0; i < calls.count; i++)
        if (set_has(needed, calls.items[i].id))
            PUSH(p, kept.items, kept.count, calls.items[i]);
    return kept;
}

index_list calls_results(planner *p, call_list calls) {
    index_list ids = {0};
    for (int i = 0; i < calls.count; i++)
        PUSH(p, ids.at, ids.count, calls.items[i].id);
    return ids;
}

static bool needs_numbers(const call_node *call) {
    return !call->distinct && (call->def ? !call->def->incremental : call->builtin->needs_order);
}

/* The columns that decide when a row of `n` leaves, as far as it has them. */
static id_set deciding_columns(planner *p, const node *n) {
    if (!n || n->monotonic)
        return (id_set){0};
    if (n->kind == NODE_UNION)
        return n->columns;
    index_list values = {0};
    for (int c = 0; n->kind == NODE_SCAN && c < n->outputs.count; c++)
        if (!n->input->info->columns[c].hidden)
            PUSH(p, values.at, values.count, n->outputs.at[c]);
    id_set own = set_union(p, set_of_list(p, list_append(p, n->keys, values)),
                           ordering_columns(p, n->order));
    own = set_union(p, own, n->kind == NODE_JOIN ? set_read_by(p, n->condition) : (id_set){0});
    return set_union(p, own,
                     set_union(p, deciding_columns(p, n->left), deciding_columns(p, n->right)));
}

/* The input of `n`, with its rows numbered if one of `calls` must know which of them leaves. */
static flow lower_input(planner *p, const node *n, call_list calls, usage below) {
    bool by_arrival = false;
    for (int i = 0; i < calls.count; i++)
        by_arrival |= needs_numbers(&calls.items[i]);
    id_set keys = set_of_list(p, n->keys);
    id_set read = set_union(p, keys, calls_read(p, calls));
    if (by_arrival)
        read = set_union(p, read, deciding_columns(p, n->left));
    flow in = lower(p, n->left, read, below);
    if (!by_arrival || flow_leaves_in_order(p, in, keys))
        return in;
    int id = new_column(p, "arrival", TYPE_INT, (lineage_list){0});
    for (call_node *call = calls.items; call < calls.items + calls.count; call++) {
        call->numbered = needs_numbers(call);
        call->args = list_append(p, call->args, (index_list){call->numbered, &id});
    }
    return flow_then(p, in, NULL, plain_stage(&number_class),
                     list_append(p, in.ids, (index_list){1, &id}));
}

static group_params make_params(const node *n, call_list calls, flow in, words *w) {
    planner *p = w->planner;
    leave_order leave = in.append_only                                         ? LEAVE_NEVER
                        : flow_leaves_in_order(p, in, set_of_list(p, n->keys)) ? LEAVE_IN_ORDER
                                                                               : LEAVE_ANY;
    group_call *made = NEW_ARRAY(p, group_call, calls.count);
    for (int i = 0; made && i < calls.count; i++) {
        const call_node *call = &calls.items[i];
        made[i] =
            (group_call){call_make(p, call, call->distinct && !in.append_only ? LEAVE_ANY : leave),
                         positions(p, call->args, in.ids),
                         call->filter < 0 ? -1 : list_find(in.ids, call->filter), call->distinct};
    }
    say_calls(w, calls);
    say_columns(w, "by ", n->keys);
    buffer_printf(&w->key, " %d", leave);
    return (group_params){.keys = positions(p, n->keys, in.ids), made, calls.count};
}

static bool all_combine(planner *p, call_list calls) {
    for (int i = 0; i < calls.count; i++) {
        const aggregate *made = call_make(p, &calls.items[i], LEAVE_NEVER);
        if (!made || !made->combine || calls.items[i].distinct)
            return false;
    }
    return calls.count > 0;
}

static bool any_folds_one_way(call_list calls) {
    for (int i = 0; i < calls.count; i++)
        if (calls.items[i].builtin && calls.items[i].builtin->folds_one_way)
            return true;
    return false;
}

/* The slide window whose rows reach `n` each by itself, if there is one that panes can serve. */
static const node *slide_beneath(const node *n, bool combines) {
    const node *driver = node_driver(n->left);
    for (const node *step = n->left; step != driver; step = step->left)
        if (step->right && !step->right->fixed)
            return NULL;
    bool slides =
        driver->kind == NODE_WINDOW && driver->window.kind == WINDOW_RANGE && driver->window.slide;
    if (!slides || driver->window.size < driver->window.slide)
        return NULL;
    return combines || driver->window.size == driver->window.slide ? driver : NULL;
}

static flow pre_aggregate(planner *p, flow in, stage *function, group_params *params) {
    if (!params)
        return in;
    stage before = *function;
    before.class = &pre_aggregate_class;
    before.wrap = 0;
    before.costly = true;
    params->partials = true;
    return flow_then(p, in, NULL, before, in.ids);
}

static const operator_class *class_for(flow in, call_list calls, const node *n, usage above) {
    if (!in.append_only)
        return &aggregate_class;
    if (!calls.count && n->keys.count)
        return &distinct_class;
    return above.final ? &total_class : &aggregate_class;
}

/* Snapshots cost in proportion to the groups in the window, and changes to those in two panes. */
static bool panes_give_snapshots(const node *slide) {
    enum { MOST_PANES = 32 };
    return slide->window.size / slide->window.slide <= MOST_PANES;
}

static bool is_rowwise_over(const node *n, const node *bottom) {
    return n == bottom || (node_is_rowwise(n) && is_rowwise_over(n->left, bottom));
}

/* Only a window's snapshots keep their rows' order. */
static const node *snapshot_source_below(planner *p, const node *n, call_list calls) {
    const node *source = snapshot_source(p, n->left);
    for (int i = 0; source && i < calls.count; i++)
        if (needs_numbers(&calls.items[i]) &&
            (source->kind != NODE_WINDOW || !is_rowwise_over(n->left, source)))
            return NULL;
    return source;
}

static flow aggregate_snapshots(planner *p, flow in, const node *n, call_list calls) {
    stage wait = plain_stage(&wait_class);
    wait.wrap = WRAP_INSTANTS;
    in = flow_then(p, in, NULL, wait, in.ids);
    words w = words_for(p, in.ids);
    group_params params = make_params(n, calls, (flow){.ids = in.ids, .append_only = true}, &w);
    stage function = stage_of(&w, &instants_class, KEEP(p, params));
    function.costly = true;
    return flow_then(p, in, NULL, function, list_append(p, n->keys, calls_results(p, calls)));
}

static flow add_groups(planner *p, flow in, const node *n, call_list calls, stage function) {
    function.partition[0] = positions(p, n->keys, in.ids);
    in.append_only = function.class == &total_class || function.class == &distinct_class;
    in.starts_empty &= n->keys.count > 0;
    in.in_order = true;
    in.order_keys = set_of_list(p, n->keys);
    return flow_then(p, in, NULL, function, list_append(p, n->keys, calls_results(p, calls)));
}

/* Gives changes, as an aggregate with no keys must: it has a row when a snapshot is empty. */
static flow panes_of_snapshots(planner *p, flow in, const node *n, call_list calls) {
    words w = words_for(p, in.ids);
    group_params params = make_params(n, calls, (flow){.ids = in.ids, .append_only = true}, &w);
    params.window.every = *only_slide(n);
    params.window.size = params.window.slide = params.window.every.step;
    params.of_snapshots = true;
    say(&w, "%sof snapshots", w.detail.length ? " " : "");
    stage function = stage_of(&w, &panes_class, KEEP(p, params));
    function.wrap = WRAP_DRAIN;
    in.snapshots = false;
    return add_groups(p, in, n, calls, function);
}

flow lower_aggregate(planner *p, const node *n, id_set needed, usage above) {
    call_list calls = calls_needed(p, n->calls, needed);
    bool combines = all_combine(p, calls);
    const node *slide = p->options->incremental ? slide_beneath(n, combines) : NULL;
    /* The window's clock runs by its stream's ticks, so any join on the way must pass them on. */
    usage below = slide ? (usage){.wrap = WRAP_TICKS, .absorbed = slide} : above;
    bool may_give_snapshots = n == above.snapshot_source && n->keys.count;
    bool may_take_snapshots = !slide && (may_give_snapshots || only_slide(n));
    below.snapshot_source = may_take_snapshots ? snapshot_source_below(p, n, calls) : NULL;
    flow in = lower_input(p, n, calls, below);
    if (in.snapshots)
        return may_give_snapshots ? aggregate_snapshots(p, in, n, calls)
                                  : panes_of_snapshots(p, in, n, calls);
    const operator_class *class = slide ? &panes_class : class_for(in, calls, n, above);
    if (class == &distinct_class)
        in = flow_project(p, in, n->keys, (definition_list){0});
    words w = words_for(p, in.ids);
    group_params params = make_params(n, calls, in, &w);
    if (slide)
        params.window = describe_window(slide, &w);
    in.snapshots = params.snapshots = slide && may_give_snapshots && panes_give_snapshots(slide);
    say(&w, "%s", params.snapshots ? ", snapshots" : "");
    group_params *kept = KEEP(p, params);
    stage function = stage_of(&w, class, kept);
    if (slide)
        function.wrap = window_wrap(p, (usage){0});
    if (combines && p->options->pre_aggregate && class != &aggregate_class &&
        !any_folds_one_way(calls))
        in = pre_aggregate(p, in, &function, kept);
    return add_groups(p, in, n, calls, function);
}

static bool reads_only_numbers(planner *p, call_list calls) {
    index_list read = set_members(p, calls_read(p, calls));
    for (int i = 0; i < read.count; i++)
        if (p->columns[read.at[i]].type == TYPE_TEXT)
            return false;
    for (int i = 0; i < calls.count; i++)
        if (calls.items[i].distinct)
            return false;
    return true;
}

/* The window beneath `n` that can go above the filters and maps on it, if any: it then keeps only
 * keys and numbers, each computed once. A filter cannot pass one that counts rows. */
static const node *window_to_raise(planner *p, const node *n, call_list calls) {
    bool filtered = false;
    const node *w = n->left;
    for (; node_is_rowwise(w); w = w->left)
        filtered |= w->kind == NODE_FILTER;
    if (w->kind != NODE_WINDOW || w->window.slide || !reads_only_numbers(p, calls))
        return NULL;
    if (w->window.kind == WINDOW_RANGE || w->window.kind == WINDOW_NOW)
        return w;
    id_set keys = set_of_list(p, n->keys);
    id_set partition = set_of_list(p, w->keys);
    bool by_keys = !w->keys.count || (set_within(keys, partition) && set_within(partition, keys));
    return w->window.kind == WINDOW_ROWS && !filtered && by_keys ? w : NULL;
}

/* In format 1 the lookup saved this window's rows, so no other reader may share it. */
static flow raise_window(planner *p, flow in, const node *window, call_list calls, index_list keys,
                         format1_lookup *both) {
    words w = words_for(p, in.ids);
    say_calls(&w, calls);
    say_columns(&w, "by ", keys);
    const char *lookup = stage_of(&w, &group_lookup_class, NULL).share_key;
    stage function = window_stage(p, window, in.ids, (usage){0});
    function.share_key = arena_printf(p->arena, "%s for %s", function.share_key, lookup);
    check(p, function.share_key ? OK : ERR_MEMORY);
    both->window = function;
    function.from_format1 = format1_as_window;
    function.format1_context = both;
    return flow_then(p, (flow){in.op, in.ids, .in_order = true}, NULL, function, in.ids);
}

flow lower_group_lookup(planner *p, flow left, const node *join, id_set needed) {
    const node *aggregate = join->right;
    call_list calls = calls_needed(p, aggregate->calls, needed);
    const node *window = window_to_raise(p, aggregate, calls);
    flow right = lower_input(p, aggregate, calls, (usage){.absorbed = window});
    format1_lookup *both = NEW_ARRAY(p, format1_lookup, 1);
    if (!both)
        return left;
    if (window)
        right = raise_window(p, right, window, calls, aggregate->keys, both);
    words w = words_for(p, right.ids);
    group_lookup_params params = {make_params(aggregate, calls, right, &w), types_of(p, right.ids),
                                  positions(p, join->keys, left.ids), join->join.null_matches};
    w.ids = left.ids;
    say_columns(&w, "for ", join->keys);
    buffer_printf(&w.key, " %d", params.null_matches);
    stage function = stage_of(&w, &group_lookup_class, KEEP(p, params));
    function.partition[0] = params.probes;
    function.partition[1] = params.group.keys;
    function.from_format1 = format1_as_lookup;
    function.format1_context = both;
    both->lookup = function;
    both->lookup.input = types_of(p, left.ids);
    both->lookup.input_count = 2;
    return flow_then(p, left, &right, function, list_append(p, left.ids, calls_results(p, calls)));
}

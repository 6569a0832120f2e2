/* matches.c: lowering `match_recognize`. */
#include "planner/lower/flow.h"
#include "planner/row_pattern.h"

static const expr *argument(planner *p, const row_pattern *r, int id) {
    return id < 0 ? NULL : expand(p, column_expr(p, id), r->arguments);
}

static id_set columns_read(planner *p, const node *n, call_list measures) {
    const row_pattern *r = n->match;
    id_set read = set_union(p, set_of_list(p, n->keys), ordering_columns(p, n->order));
    index_list ids =
        set_members(p, set_union(p, calls_read(p, measures), calls_read(p, r->recalled)));
    for (int i = 0; i < ids.count; i++)
        read = set_union(p, read, set_read_by(p, argument(p, r, ids.at[i])));
    for (const pattern_variable *v = r->variables; v < r->variables + r->variable_count; v++)
        read = set_union(p, v->test < 0 ? read : set_with(p, read, v->test),
                         set_read_by(p, v->condition));
    return read;
}

static const expr *place_argument(words *w, const row_pattern *r, int id) {
    const expr *e = argument(w->planner, r, id);
    e = e ? by_position(w->planner, e, w->ids) : NULL;
    if (e)
        expr_print(e, NULL, &w->key);
    buffer_puts(&w->key, ";");
    return e;
}

static match_calls make_calls(words *w, const row_pattern *r, call_list calls) {
    planner *p = w->planner;
    match_call *made = NEW_ARRAY(p, match_call, calls.count);
    for (int i = 0; made && i < calls.count; i++) {
        const call_node *call = &calls.items[i];
        const expr **args = NEW_ARRAY(p, const expr *, call->args.count);
        call_print(call, NULL, w->ids, &w->key);
        buffer_printf(&w->key, "[%d %d]", (int)call->from, (int)call->to);
        for (int arg = 0; args && arg < call->args.count; arg++)
            args[arg] = place_argument(w, r, call->args.at[arg]);
        made[i] = (match_call){call_make(p, call, LEAVE_NEVER),
                               args,
                               call->args.count,
                               place_argument(w, r, call->filter),
                               (int)call->from,
                               call->distinct,
                               call->to};
    }
    buffer_puts(&w->key, "/");
    return (match_calls){made, calls.count};
}

static const match_variable *make_variables(words *w, const row_pattern *r) {
    planner *p = w->planner;
    match_variable *made = NEW_ARRAY(p, match_variable, r->variable_count);
    for (int i = 0; made && i < r->variable_count; i++) {
        pattern_variable v = r->variables[i];
        made[i] = (match_variable){text_borrow(v.name, strlen(v.name)), list_find(w->ids, v.test),
                                   v.condition ? by_position(p, v.condition, w->ids) : NULL};
        buffer_printf(&w->key, " %d ", made[i].test);
        if (made[i].condition)
            expr_print(made[i].condition, NULL, &w->key);
    }
    return made;
}

static void say_pattern(words *w, const node *n) {
    static const char *const skips[] = {"past last row", "to next row", "to first ", "to last "};
    const row_pattern *r = n->match;
    const char *text = span_text(w->planner, r->at);
    buffer_printf(&w->detail, "(%s)", text);
    buffer_printf(&w->key, "(%s)", text);
    say_columns(w, "partition by ", n->keys);
    if (r->pattern.within) {
        say(w, " within ");
        say_duration(w, r->pattern.within, n->scale);
    }
    say(w, "%s, skip %s%s", r->pattern.all_rows ? ", all rows" : "", skips[r->pattern.skip],
        r->pattern.skip < SKIP_TO_FIRST ? "" : r->variables[r->pattern.skip_variable].name);
    say(w, "%s", r->recalled.count ? ", by backtracking" : "");
}

flow lower_match(planner *p, const node *n, id_set needed, usage above) {
    const row_pattern *r = n->match;
    call_list measures = calls_needed(p, n->calls, needed);
    id_set read = set_union(p, needed, columns_read(p, n, measures));
    above.final = false;
    above.order = ORDER_SEEN;
    flow in = flow_order(p, flow_net(p, lower(p, n->left, read, above)), n->order);
    in = flow_narrow(p, in, read);
    if (failed(p))
        return in;
    index_list classified = list_append(p, in.ids, n->outputs);
    words w = words_for(p, list_append(p, classified, calls_results(p, r->recalled)));
    say_pattern(&w, n);
    match_params params = {r->pattern, positions(p, n->keys, in.ids),
                           .numbered = set_has(read, n->outputs.at[1])};
    params.variables = make_variables(&w, r);
    params.recalled = make_calls(&w, r, r->recalled);
    params.measures = make_calls(&w, r, measures);
    say(&w, "%s", params.numbered ? ", numbered" : "");
    stage function = stage_of(&w, &match_class, KEEP(p, params));
    function.partition[0] = params.partition;
    return flow_then(p, in, NULL, function, list_append(p, classified, calls_results(p, measures)));
}

/* over.c: binding a call with `over`. Its form is chosen in frames.c. */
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

/* A whole number that is at least `least`. */
static int64_t bind_whole(select_state *s, const ast_expr *call, int position, int64_t least) {
    const expr *n = bind_constant(s->place, call->args[position], "this argument");
    if (n && (n->type != TYPE_INT || n->constant.null || n->constant.i64 < least))
        refuse(s->place.planner, call->args[position]->at, NULL, "%s needs a whole number here%s",
               call->name, least > 0 ? ", of at least 1" : "");
    return !n || failed(s->place.planner) ? 1 : n->constant.i64;
}

static bool takes(planner *p, const ast_expr *e, int least, int most, const char *what) {
    if (e->count < least || e->count > most || e->star)
        refuse(p, e->at, NULL, "%s takes %s", e->name, what);
    else if (e->ignores_nulls && (!most || !strcasecmp(e->name, "ntile")))
        refuse(p, e->at, NULL, "%s takes no IGNORE NULLS", e->name);
    else if (e->distinct || e->filter)
        refuse(p, e->at, NULL, "%s takes no %s", e->name, e->filter ? "FILTER" : "DISTINCT");
    return !failed(p);
}

/* The first argument is the value, which `ignore nulls` makes a filter of. */
static void add_value(select_state *s, const ast_expr *e, call_node *call, term x) {
    planner *p = s->place.planner;
    int id = materialise(s, x, e->at);
    if (e->ignores_nulls && !call->args.count) {
        const expr *is_null = expr_unary(&p->maker, EXPR_IS_NULL, column_expr(p, id));
        call->filter = materialise(s, (term){.e = expr_unary(&p->maker, EXPR_NOT, is_null)}, e->at);
    }
    PUSH(p, call->args.at, call->args.count, id);
}

static void bind_neighbour(select_state *s, const ast_expr *e, call_node *call,
                           column_facts *result) {
    planner *p = s->place.planner;
    if (!takes(p, e, 1, 3, "a value, then perhaps an offset and a default"))
        return;
    int64_t back = e->count > 1 ? bind_whole(s, e, 1, 1 - OVER_UNBOUNDED) : 1;
    back = call->function == OVER_LEAD ? -back : back;
    call->function = back < 0 ? OVER_LEAD : OVER_LAG;
    call->from = back < 0 ? -back : back;
    term args[2] = {bind_expr(s, e->args[0]), {.e = expr_null(&p->maker, TYPE_NULL)}};
    if (e->count > 2)
        args[1] = bind_expr(s, e->args[2]);
    if (failed(p))
        return;
    *result = (column_facts){.type = type_common(args[0].e->type, args[1].e->type),
                             .lineage = lineage_union(p, args[0].lineage, args[1].lineage)};
    for (int i = 0; i < 2; i++)
        add_value(s, e, call,
                  (term){expr_cast(&p->maker, args[i].e, result->type), args[i].lineage});
}

/* first_value, last_value and nth_value are aggregates of the frame. */
static void bind_value(select_state *s, const ast_expr *e, call_node *call, column_facts *result) {
    static const aggregate_function nth = {"nth_value", 2, 2, .needs_order = true,
                                           .make = nth_make};
    planner *p = s->place.planner;
    bool is_nth = call->function == OVER_NTH_VALUE;
    if (!takes(p, e, 1 + is_nth, 1 + is_nth, is_nth ? "a value and its place" : "one argument"))
        return;
    call->builtin =
        is_nth ? &nth : aggregate_find(call->function == OVER_FIRST_VALUE ? "first" : "last");
    call->function = OVER_AGGREGATE;
    call->parameter = is_nth ? (double)bind_whole(s, e, 1, 1) : 0;
    term x = bind_expr(s, e->args[0]);
    add_value(s, e, call, x);
    *result = (column_facts){.type = x.e ? x.e->type : TYPE_NULL, .lineage = x.lineage};
}

static void bind_function(select_state *s, const ast_expr *e, call_node *call,
                          column_facts *result) {
    planner *p = s->place.planner;
    if (bind_aggregate_call(s, e, call, result)) {
        bool picks = call->builtin && call->builtin->gives_argument && call->builtin->needs_order;
        if (!e->ignores_nulls)
            return;
        if (!picks || e->filter || e->order.count)
            refuse(p, e->at, "Use FILTER (WHERE ...).", "%s takes no IGNORE NULLS", e->name);
        call->args = (index_list){0};
        if (!failed(p))
            add_value(s, e, call, bind_expr(s, e->args[0]));
        return;
    }
    *call = (call_node){.function = over_function_named(e->name), .filter = -1};
    switch (call->function) {
    case OVER_AGGREGATE:
        if (failed(p))
            return;
        refuse(p, e->at, "OVER goes with the ranks, lag, lead, first_value and the aggregates.",
               "%s is not supported with OVER", e->name);
        hint_function(s, e);
        break;
    case OVER_LAG:
    case OVER_LEAD: bind_neighbour(s, e, call, result); break;
    case OVER_FIRST_VALUE:
    case OVER_LAST_VALUE:
    case OVER_NTH_VALUE: bind_value(s, e, call, result); break;
    case OVER_NTILE: takes(p, e, 1, 1, "the number of groups"); break;
    default: takes(p, e, 0, 0, "no argument");
    }
}

static void bind_keys(select_state *s, over_use *use) {
    planner *p = s->place.planner;
    for (int i = 0; i < use->window.partition.count; i++) {
        const ast_expr *key = use->window.partition.items[i];
        int id = materialise(s, bind_expr(s, key), key->at);
        PUSH(p, use->partition.at, use->partition.count, id);
    }
    for (int i = 0; i < use->window.order.count; i++) {
        ast_order by = use->window.order.items[i];
        sort_key key = {materialise(s, bind_for(s, by.expr, USE_ORDER), by.expr->at), by.descending,
                        by.nulls_first};
        PUSH(p, use->order.keys, use->order.count, key);
    }
}

static term add_use(select_state *s, over_use use, column_facts result) {
    planner *p = s->place.planner;
    use.call.id = new_column(p, span_text(p, use.text->at), result.type, result.lineage);
    PUSH(p, s->overs, s->over_count, use);
    return column_term(p, use.call.id);
}

/* Of `count` rows in `groups` groups, the first count % groups have one row more. */
static const expr *ntile_of(expr_maker *m, const expr *before, const expr *count,
                            const expr *groups) {
    const expr *one = expr_integer(m, 1);
    const expr *size = expr_binary(m, EXPR_DIVIDE, count, groups);
    const expr *larger = expr_binary(m, EXPR_MODULO, count, groups);
    const expr *early = expr_binary(m, EXPR_DIVIDE, before, expr_binary(m, EXPR_ADD, size, one));
    const expr *late =
        expr_binary(m, EXPR_DIVIDE, expr_binary(m, EXPR_SUBTRACT, before, larger), size);
    const expr *choice[] = {expr_binary(m, EXPR_LESS, early, larger), early, late};
    return expr_binary(m, EXPR_ADD, expr_make(m, EXPR_CASE, choice, 3, (span){0}), one);
}

/* ntile, percent_rank and cume_dist follow from the partition's count, and from how many rows are
 * before the row; for cume_dist, after it. */
static const expr *bind_share(select_state *s, over_use use) {
    planner *p = s->place.planner;
    expr_maker *m = &p->maker;
    const over_function function = use.call.function;
    const column_facts whole = {.type = TYPE_INT};
    over_use total = {
        use.text, {.builtin = aggregate_find("count"), .filter = -1}, .partition = use.partition};
    use.call.function = function == OVER_NTILE ? OVER_ROW_NUMBER : OVER_RANK;
    for (int i = 0; function == OVER_CUME_DIST && i < use.order.count; i++) {
        use.order.keys[i].descending ^= true;
        use.order.keys[i].nulls_first ^= true;
    }
    const expr *one = expr_integer(m, 1);
    const expr *before = expr_binary(m, EXPR_SUBTRACT, add_use(s, use, whole).e, one);
    const expr *count = add_use(s, total, whole).e;
    if (function == OVER_NTILE)
        return ntile_of(m, before, count, expr_integer(m, bind_whole(s, use.text, 0, 1)));
    before = expr_cast(m, before, TYPE_REAL);
    if (function == OVER_CUME_DIST)
        return expr_binary(m, EXPR_DIVIDE, expr_binary(m, EXPR_SUBTRACT, count, before), count);
    const expr *share =
        expr_binary(m, EXPR_DIVIDE, before, expr_binary(m, EXPR_SUBTRACT, count, one));
    return expr_binary(m, EXPR_COALESCE, share, expr_cast(m, expr_integer(m, 0), TYPE_REAL));
}

term bind_over(select_state *s, const ast_expr *e) {
    planner *p = s->place.planner;
    if (s->phase != AFTER_OVER) {
        refuse(p, e->at, "Filter on it with QUALIFY, or compute it in a subquery.",
               "OVER cannot be used in %s", s->clause);
        return (term){0};
    }
    for (int i = s->over_count - 1; i >= 0; i--)
        if (s->overs[i].text == e)
            return s->overs[i].share ? (term){.e = s->overs[i].share}
                                     : column_term(p, s->overs[i].call.id);
    const char *clause = s->clause;
    s->phase = BEFORE_OVER;
    s->clause = "another call with OVER";
    over_use use = {.text = e, .window = resolve_window(s, *e->over)};
    column_facts result = {.type = TYPE_INT};
    bind_function(s, e, &use.call, &result);
    bind_keys(s, &use);
    s->phase = AFTER_OVER;
    s->clause = clause;
    if (use.call.function < OVER_NTILE || failed(p))
        return add_use(s, use, result);
    const expr *share = bind_share(s, use);
    if (share)
        s->overs[s->over_count - 1].share = share;
    return (term){.e = share};
}

/* builtin.c: the arguments of a built-in aggregate. Its columns are those written, then the row's
 * time if it takes that, then the keys of its `order by`. */
#include "planner/bind/binder.h"

static void bind_separator(select_state *s, const ast_expr *e, call_node *call) {
    expr_maker *m = &s->place.planner->maker;
    const expr *text = expr_cast(m, bind_constant(s->place, e, "a separator"), TYPE_TEXT);
    if (text && text->constant.null)
        refuse(s->place.planner, e->at, "For none, write ''.", "a separator cannot be NULL");
    else if (text)
        call->separator = text->constant.text;
}

static void bind_fraction(select_state *s, const ast_expr *e, call_node *call) {
    planner *p = s->place.planner;
    bool weight = call->builtin->constant == CONSTANT_WEIGHT;
    const char *what = weight ? "ema's alpha" : "a percentile's fraction";
    const expr *written = bind_constant(s->place, e, what);
    const expr *fraction = expr_cast(&p->maker, written, TYPE_REAL);
    if (!fraction)
        return;
    call->parameter = fraction->constant.f64 + 0.0;
    const text_ref *text = &written->constant.text;
    bool is_word = type_is_text(written->type) && !written->constant.null &&
                   !value_parse(&(value){.type = TYPE_REAL}, text_data(text), text->length);
    if (is_word || fraction->constant.null || call->parameter < 0 || call->parameter > 1)
        refuse(p, e->at,
               weight ? "For a span of n rows, write 2.0 / (n + 1)."
                      : "For the 95th percentile, write 0.95.",
               "%s must be from 0 to 1", what);
    else if (weight && !call->parameter)
        refuse(p, e->at, "Dividing integers truncates: write 2.0 / 21, not 2 / 21.",
               "%s must be more than 0", what);
}

/* As a whole number, of which the call's parameter make a second. */
static void add_time(select_state *s, const ast_expr *e, call_node *call) {
    planner *p = s->place.planner;
    const ast_expr name = {AST_COLUMN, e->at, .name = "_time"};
    const expr *time = bind_expr(s, &name).e;
    if (!time) {
        failure_hint(p->maker.err, "%s reads _time. Name it in a subquery: select ts as _time, ...",
                     e->name);
        return;
    }
    if (time->op == EXPR_COLUMN && time->type == TYPE_INT)
        call->parameter = p->columns[time->column].per_second;
    if (!call->parameter) {
        time = bind_for(s, &name, USE_TIME).e;
        if (time && !type_is_timestamp(time->type))
            time = expr_cast(&p->maker, time, TYPE_TIME);
        call->parameter = time ? (double)type_per_second(time->type) : 0;
    }
    add_argument(s, call, (term){.e = time}, e->at);
}

/* An aggregate that depends on no order only has the keys checked. */
static void bind_order(select_state *s, const ast_expr *e, call_node *call, const expr *first) {
    planner *p = s->place.planner;
    for (const ast_order *by = e->order.items; by < e->order.items + e->order.count; by++) {
        term x = bind_for(s, by->expr, USE_ORDER);
        if (failed(p) || !call->builtin->needs_order)
            continue;
        if (!call->builtin->sorts)
            refuse(p, by->expr->at, NULL, "%s takes no ORDER BY", e->name);
        else if (e->distinct && !expr_equal(x.e, first))
            refuse(p, by->expr->at, NULL, "with DISTINCT, %s can only be ordered by its argument",
                   e->name);
        sort_key key = {call->args.count, by->descending, by->nulls_first};
        PUSH(p, call->order, call->order_count, key);
        add_argument(s, call, x, by->expr->at);
    }
}

static term as_argument(planner *p, const aggregate_function *f, int i, term x, const ast_expr *e) {
    if (f->of_condition) {
        demand(p, x.lineage, DEMAND_TRUTH);
        return (term){.e = expr_truth(&p->maker, x.e)};
    }
    if (f->constant == CONSTANT_SEPARATOR)
        return (term){.e = expr_cast(&p->maker, x.e, TYPE_TEXT)};
    if (f->uses[i] != USE_NUMBER)
        return x;
    return as_number(p, x, f->constant == CONSTANT_WEIGHT ? TYPE_REAL : TYPE_NULL, e);
}

/* For count(distinct (a, b)): each part after its length, so that only equal rows read alike. */
static term bind_row_as_text(select_state *s, const ast_expr *row) {
    expr_maker *m = &s->place.planner->maker;
    const expr *colon = expr_constant(m, (value){TYPE_TEXT, .text = text_borrow(":", 1)});
    const expr *all = colon;
    for (int i = 0; i < row->count; i++) {
        const expr *part = expr_cast(m, bind_expr(s, row->args[i]).e, TYPE_TEXT);
        const expr *args[] = {all, expr_call(m, "length", &part, 1, row->at), colon, part};
        all = expr_call(m, "concat", args, COUNT_OF(args), row->at);
    }
    return (term){.e = all};
}

void bind_builtin_arguments(select_state *s, const ast_expr *e, call_node *call,
                            column_facts *result) {
    planner *p = s->place.planner;
    const aggregate_function *f = call->builtin;
    if (!has_arguments(p, e, f->min_args, f->max_args))
        return;
    if (e->distinct && f->is_series)
        refuse(p, e->at, NULL, "%s follows a series row by row, so it takes no DISTINCT", e->name);
    if (f->constant == CONSTANT_SEPARATOR)
        call->separator = text_borrow(",", 1);
    if (f->constant && e->count > 1)
        (f->constant == CONSTANT_SEPARATOR ? bind_separator : bind_fraction)(s, e->args[1], call);
    term first = {0};
    for (int i = 0; i < (f->constant ? 1 : e->count); i++) {
        bool counts_rows = e->distinct && f->counts && e->args[i]->kind == AST_ROW;
        term x =
            counts_rows ? bind_row_as_text(s, e->args[i]) : bind_for(s, e->args[i], f->uses[i]);
        first = i ? first : x;
        add_argument(s, call, as_argument(p, f, i, x, e), e->args[i]->at);
    }
    if (f->gives_argument)
        result->lineage = first.lineage;
    if (f->is_timed && !failed(p))
        add_time(s, e, call);
    bind_order(s, e, call, first.e);
}

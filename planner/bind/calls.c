/* calls.c: calls of scalar functions, built-in aggregates and `def`s. */
#include <strings.h>

#include "planner/bind/binder.h"
#include "relops/scalar/function.h"

static const ast_def *find_scalar_def(planner *p, const ast_expr *e) {
    return e->is_builtin ? NULL : def_scalar_find(p->options->defs, e->name);
}

static const def_aggregate *find_def(planner *p, const ast_expr *e) {
    if (e->is_builtin)
        return NULL;
    for (int i = 0; i < p->def_count; i++)
        if (!strcasecmp(p->defs[i]->name, e->name))
            return p->defs[i];
    const def_aggregate *def = NULL;
    const plan_options *o = p->options;
    if (!failed(p) &&
        check(p, def_aggregate_prepare(o->defs, e->name, e->at, o->incremental, p->arena, &def,
                                       p->maker.err)) &&
        def)
        PUSH(p, p->defs, p->def_count, def);
    return failed(p) ? NULL : def;
}

/* min and max of several arguments are scalar functions. */
static const aggregate_function *find_builtin(const ast_expr *e) {
    const aggregate_function *f = aggregate_find(e->name);
    return f && e->count > 1 && f->max_args == 1 && f->uses[0] == USE_ORDER ? NULL : f;
}

bool is_aggregate_call(planner *p, const ast_expr *e) {
    return !find_scalar_def(p, e) && (find_def(p, e) || find_builtin(e) || is_aggregate_formula(e));
}

void add_argument(select_state *s, call_node *call, term value, span at) {
    planner *p = s->place.planner;
    id_set reads = set_read_by(p, value.e);
    index_list ids = set_members(p, reads);
    if (ids.count && ids.at[ids.count - 1] < s->first_id)
        refuse(p, at, "Compute it in the enclosing select.",
               "an aggregate of an enclosing select's columns is not supported in a subquery");
    int id = materialise(s, value, at);
    PUSH(p, call->args.at, call->args.count, id);
}

term as_number(planner *p, term x, value_type wanted, const ast_expr *call) {
    demand(p, x.lineage, DEMAND_NUMBER);
    if (!x.e)
        return x;
    if (type_is_timestamp(x.e->type))
        refuse(p, call->at, "Turn it into seconds with epoch(...).",
               "%s needs numbers, and was given a timestamp", call->name);
    if (wanted == TYPE_NULL)
        wanted = x.e->type == TYPE_REAL || type_is_text(x.e->type) ? TYPE_REAL : TYPE_INT;
    return (term){.e = expr_cast(&p->maker, x.e, wanted)};
}

bool has_arguments(planner *p, const ast_expr *e, int least, int most) {
    if (e->count < least || e->count > most)
        refuse(p, e->at, NULL, "%s takes %s, not %s", e->name,
               most == 1    ? "one argument"
               : least == 1 ? "one or two arguments"
                            : "two arguments",
               e->star ? "*" : (const char *[]){"none", "one", "two", "more"}[MIN(e->count, 3)]);
    return !failed(p);
}

static bool holds_timestamps(term x) {
    return (x.e && type_is_timestamp(x.e->type)) ||
           (x.lineage.count && type_is_timestamp(x.lineage.items[0]->info->type));
}

/* Lets the fields that can be of either type follow their columns. */
static void adapt_def(planner *p, call_node *call, const term *columns) {
    const def_aggregate *def = call->def;
    bool *is_text = NEW_ARRAY(p, bool, def->field_count);
    for (int i = 0; i < def->field_count && !failed(p); i++) {
        const def_field *field = &def->fields[i];
        if (field->open && field->compared)
            demand(p, columns[i].lineage, DEMAND_ORDER);
        is_text[i] =
            holds_timestamps(columns[i]) ? !field->compared : type_is_text(columns[i].e->type);
    }
    if (failed(p) ||
        !check(p, def_aggregate_adapt(def, is_text, p->arena, &call->def, p->maker.err)))
        return;
    for (int i = 0; i < p->def_count; i++)
        if (p->defs[i] == def)
            p->defs[i] = call->def;
}

/* A row's timestamp is a number of seconds to a def that computes with it. */
static term as_field(planner *p, term x, const def_field *field, const ast_expr *call) {
    if (type_is_text(field->type))
        return (term){expr_cast(&p->maker, x.e, TYPE_TEXT), x.lineage};
    if (field->name && holds_timestamps(x)) {
        demand(p, x.lineage, DEMAND_TIME);
        x = (term){.e = expr_call(&p->maker, "epoch", &x.e, 1, field->at)};
    }
    return as_number(p, x, field->type, call);
}

static void bind_def_arguments(select_state *s, const ast_expr *e, call_node *call,
                               column_facts *result) {
    planner *p = s->place.planner;
    const def_aggregate *def = call->def;
    term *columns = NEW_ARRAY(p, term, def->field_count);
    if (!has_arguments(p, e, 1, 1))
        return;
    const ast_expr *arg = e->args[0];
    if (def->takes_rows &&
        (arg->kind != AST_COLUMN || arg->table || !has_table(&s->from, arg->name)))
        refuse(p, arg->at, "To take an expression, declare the parameter as Vec[f64].",
               "%s takes rows, so its argument must be a name from FROM", e->name);
    for (int i = 0; i < def->field_count && !failed(p); i++) {
        ast_expr column = {AST_COLUMN, def->fields[i].at, .table = arg->name,
                           .name = def->fields[i].name};
        columns[i] = bind_expr(s, def->takes_rows ? &column : arg);
    }
    adapt_def(p, call, columns);
    for (int i = 0; i < def->field_count && !failed(p); i++) {
        const def_field *field = &call->def->fields[i];
        if (field->open && field->returned && !holds_timestamps(columns[i]))
            result->lineage = lineage_union(p, result->lineage, columns[i].lineage);
        add_argument(s, call, as_field(p, columns[i], field, e),
                     def->takes_rows ? field->at : arg->at);
    }
}

bool bind_aggregate_call(select_state *s, const ast_expr *e, call_node *call,
                         column_facts *result) {
    planner *p = s->place.planner;
    *call = (call_node){.def = find_def(p, e), .filter = -1, .distinct = e->distinct};
    call->builtin = call->def ? NULL : find_builtin(e);
    if (!call->def && !call->builtin)
        return false;
    *result = (column_facts){0};
    if (call->def)
        bind_def_arguments(s, e, call, result);
    else
        bind_builtin_arguments(s, e, call, result);
    if (e->filter)
        call->filter = materialise(s, (term){.e = bind_condition(s, e->filter)}, e->filter->at);
    const aggregate *made = call_make(p, call, LEAVE_NEVER);
    result->type = made ? made->type : TYPE_NULL;
    return true;
}

static term bind_aggregate(select_state *s, const ast_expr *e) {
    planner *p = s->place.planner;
    if (s->phase == BEFORE_GROUPING)
        refuse(p, e->at,
               strcmp(s->clause, "WHERE") ? "Compute it in a subquery."
                                          : "Filter groups with HAVING.",
               "the aggregate %s cannot be used in %s", e->name, s->clause);
    phase outside = s->phase;
    const char *clause = s->clause;
    s->phase = BEFORE_GROUPING;
    s->clause = "another aggregate";
    call_node call;
    column_facts result = {0};
    bind_aggregate_call(s, e, &call, &result);
    s->phase = outside;
    s->clause = clause;
    for (int i = 0; i < s->aggregates.count; i++)
        if (calls_equal(&s->aggregates.items[i], &call))
            return column_term(p, s->aggregates.items[i].id);
    call.id = new_column(p, span_text(p, e->at), result.type, result.lineage);
    PUSH(p, s->aggregates.items, s->aggregates.count, call);
    return column_term(p, call.id);
}

static term bind_scalar(select_state *s, const ast_expr *e) {
    planner *p = s->place.planner;
    if (e->distinct || e->filter || e->star)
        refuse(p, e->at, NULL, "%s is no aggregate, so it takes no *, DISTINCT or FILTER", e->name);
    const expr **args = NEW_ARRAY(p, const expr *, e->count);
    lineage_list lineage = {0};
    term first = {0};
    bool compares = !strcasecmp(e->name, "nullif");
    /* As functions, these two take the pattern first. */
    bool swaps = e->count > 1 && (!strcasecmp(e->name, "like") || !strcasecmp(e->name, "regexp"));
    for (int i = 0; args && i < e->count; i++) {
        argument_use use = function_argument_use(e->name, i);
        term arg = compares && i ? bind_beside(s, e->args[i], first) : bind_for(s, e->args[i], use);
        args[swaps && i < 2 ? !i : i] = arg.e;
        if (!i && function_find(e->name) == function_find("iif"))
            demand(p, arg.lineage, DEMAND_TRUTH);
        if (use == USE_RESULT || use == USE_ORDER)
            lineage = lineage_union(p, lineage, arg.lineage);
        if (use == USE_ORDER || compares)
            demand_comparable(p, first, arg);
        first = i ? first : arg;
    }
    return (term){args ? expr_call(&p->maker, e->name, args, e->count, e->at) : NULL, lineage};
}

term bind_call(select_state *s, const ast_expr *e) {
    planner *p = s->place.planner;
    const ast_def *def = find_scalar_def(p, e);
    const ast_expr *expanded = def || find_def(p, e) ? NULL : expand_formula(p, e);
    if (expanded || failed(p))
        return expanded ? bind_expr(s, expanded) : (term){0};
    if (e->order.count && (find_def(p, e) || !find_builtin(e)))
        refuse(p, e->at, "Only built-in aggregates do.", "%s takes no ORDER BY", e->name);
    if (e->over)
        return bind_over(s, e);
    if (def)
        return bind_scalar_def(s, e, def);
    if (is_aggregate_call(p, e))
        return bind_aggregate(s, e);
    if (function_find(e->name))
        return bind_scalar(s, e);
    if (!strcasecmp(e->name, "unnest"))
        return bind_unnest(s, e);
    if (!strcasecmp(e->name, "grouping"))
        return bind_grouping(s, e);
    refuse_list(p, e);
    if (over_function_named(e->name) != OVER_AGGREGATE)
        refuse(p, e->at, "Add over (order by ...).", "%s needs an OVER clause", e->name);
    if (failed(p))
        return (term){0};
    refuse(p, e->at, NULL, "there is no function \"%s\"", e->name);
    hint_function(s, e);
    return (term){0};
}

/* match.c: `match_recognize`.
 *
 *   prev(x)   =>  lag(x) over (partition by ... order by ...), worked out beforehand
 *   A.x       =>  last(A.x), except in the definition of A
 *   sum(A.x)  =>  sum(x), of the rows that A has taken */
#include <strings.h>

#include "planner/bind/binder.h"
#include "planner/row_pattern.h"

enum { MAX_OFFSET = 1000 };

struct pattern_binding {
    row_pattern *made;
    node shape;
    select_state matched; /* Binds the conditions and the measures. */
    select_state before;  /* Binds the keys, the order and the lags. */
    ast_over window;      /* Of a lag. */
    int defining;         /* ANY_VARIABLE in the measures. */
    int *row_of; /* While an expression of one row is being bound: the variable that it names. */
};

static bool is_called(const ast_expr *e, const char *name) {
    return e->kind == AST_CALL && !e->over && !strcasecmp(e->name, name);
}

static int need_variable(planner *p, const row_pattern *r, const char *name, span at) {
    int variable = pattern_find_variable(r, name);
    if (variable != ANY_VARIABLE || failed(p))
        return variable;
    nearest_name search = {.word = name};
    for (int i = 0; i < r->variable_count; i++)
        nearest_name_offer(&search, r->variables[i].name);
    refuse(p, at, "A variable is a name that stands in PATTERN.",
           "the pattern has no variable \"%s\"", name);
    with_nearest(p->maker.err, ERR_QUERY, &search);
    return ANY_VARIABLE;
}

/* ---- Expressions of one row ---- */

static term bind_row_column(select_state *s, const ast_expr *e) {
    planner *p = s->place.planner;
    pattern_binding *b = s->pattern;
    if (!e->table ||
        (pattern_find_variable(b->made, e->table) == ANY_VARIABLE && has_table(&s->from, e->table)))
        return bind_column(s, e);
    int variable = need_variable(p, b->made, e->table, e->at);
    if (*b->row_of != ANY_VARIABLE && *b->row_of != variable)
        refuse(p, e->at, "Give each variable a call of its own.",
               "the arguments of one call cannot read two variables");
    *b->row_of = variable;
    ast_expr plain = *e;
    plain.table = NULL;
    return e->star ? (term){.e = expr_boolean(&p->maker, true)} : bind_column(s, &plain);
}

static int64_t bind_offset(select_state *s, const ast_expr *e, int64_t usual, int64_t most) {
    planner *p = s->place.planner;
    if (e->count < 1 || e->count > 2 || e->distinct || e->filter || e->order.count)
        refuse(p, e->at, NULL, "%s takes a value, and then perhaps a number of rows", e->name);
    const expr *rows = e->count == 2 ? bind_constant(s->place, e->args[1], "the offset") : NULL;
    if (rows && (rows->type != TYPE_INT || rows->constant.null || rows->constant.i64 < 0 ||
                 rows->constant.i64 > most))
        refuse(p, e->args[1]->at, NULL, "the offset must be a whole number from 0 to %d",
               (int)most);
    return rows && !failed(p) ? rows->constant.i64 : usual;
}

static term bind_prev(select_state *s, const ast_expr *e) {
    planner *p = s->place.planner;
    select_state *before = &s->pattern->before;
    ast_expr *lag = NEW_ARRAY(p, ast_expr, 1);
    bind_offset(s, e, 1, INT32_MAX);
    if (failed(p))
        return (term){0};
    *lag = *e;
    lag->name = "lag";
    lag->over = &s->pattern->window;
    term bound = bind_over(before, lag);
    if (before->aggregates.count)
        refuse(p, e->at, NULL, "prev takes a value of one row, or a first or last of one");
    for (int i = 0; i + 1 < before->over_count && !failed(p); i++) {
        call_node same = before->overs[i].call, added = before->overs[before->over_count - 1].call;
        if (lists_equal(same.args, added.args) && same.from == added.from) {
            before->over_count--;
            return column_term(p, same.id);
        }
    }
    return bound;
}

static term bind_of_row(select_state *s, const ast_expr *e, int *variable) {
    *variable = ANY_VARIABLE;
    s->pattern->row_of = variable;
    term bound = bind_expr(s, e);
    s->pattern->row_of = NULL;
    return bound;
}

/* ---- Expressions of a match ---- */

static term add_call(select_state *s, const ast_expr *e, call_node call, column_facts result) {
    planner *p = s->place.planner;
    pattern_binding *b = s->pattern;
    call_list *calls = b->defining == ANY_VARIABLE ? &b->shape.calls : &b->made->recalled;
    if (b->defining != ANY_VARIABLE && (e->final || call.distinct))
        refuse(p, e->at, "Use it in MEASURES, and filter the result.",
               "%s cannot be used in DEFINE", e->final ? "FINAL" : "DISTINCT");
    call.to = e->final;
    for (const call_node *c = calls->items; c && c < calls->items + calls->count; c++)
        if (calls_equal(c, &call) && c->from == call.from && c->to == call.to)
            return column_term(p, c->id);
    call.id = new_column(p, span_text(p, e->at), result.type, result.lineage);
    PUSH(p, calls->items, calls->count, call);
    return column_term(p, call.id);
}

static term navigate(select_state *s, const ast_expr *e, term value, call_node call) {
    planner *p = s->place.planner;
    int id = materialise(s, value, e->at);
    PUSH(p, call.args.at, call.args.count, id);
    call.filter = -1;
    return add_call(s, e, call, (column_facts){.type = p->columns[id].type, value.lineage});
}

static term bind_first_or_last(select_state *s, const ast_expr *e) {
    call_node call = {.builtin = is_called(e, "first") ? &match_first : &match_last,
                      .parameter = (double)bind_offset(s, e, 0, MAX_OFFSET)};
    int variable = ANY_VARIABLE;
    term value = e->count ? bind_of_row(s, e->args[0], &variable) : (term){0};
    call.from = variable;
    return navigate(s, e, value, call);
}

/* prev(first(x, m), n) is first(prev(x, n), m). */
static term bind_beside_end(select_state *s, const ast_expr *e) {
    ast_expr prev = *e, end = *e->args[0];
    const ast_expr *inner[] = {end.args[0], e->args[e->count - 1]};
    const ast_expr *outer[] = {&prev, end.args[end.count - 1]};
    prev.args = inner;
    end.args = outer;
    return bind_first_or_last(s, &end);
}

static bool is_first_or_last(const ast_expr *e) {
    return is_called(e, "first") || is_called(e, "last");
}

static bool bind_of_match(select_state *s, const ast_expr *e, term *out) {
    pattern_binding *b = s->pattern;
    int variable = ANY_VARIABLE;
    if (is_first_or_last(e)) {
        *out = bind_first_or_last(s, e);
    } else if (is_called(e, "prev") && e->count && is_first_or_last(e->args[0]) &&
               e->args[0]->count) {
        *out = bind_beside_end(s, e);
    } else if (e->kind == AST_COLUMN || is_called(e, "prev")) {
        *out = bind_of_row(s, e, &variable);
        if (variable != ANY_VARIABLE && variable != b->defining)
            *out = navigate(s, e, *out, (call_node){.builtin = &match_last, .from = variable});
    } else if (is_aggregate_call(s->place.planner, e)) {
        call_node call;
        column_facts result = {0};
        b->row_of = &variable;
        bool is_formula = !bind_aggregate_call(s, e, &call, &result);
        b->row_of = NULL;
        if (is_formula)
            return false;
        call.from = variable;
        *out = add_call(s, e, call, result);
    } else {
        return false;
    }
    return true;
}

bool bind_in_pattern(select_state *s, const ast_expr *e, term *out) {
    planner *p = s->place.planner;
    pattern_binding *b = s->pattern;
    bool is_number = is_called(e, "match_number");
    if (e->query || is_called(e, "next") || is_called(e, "unnest"))
        refuse(p, e->at, "Compute it in a subquery before MATCH_RECOGNIZE.",
               "%s cannot be used in %s", e->query ? "a subquery" : e->name, s->clause);
    if (e->kind != AST_COLUMN && (e->kind != AST_CALL || e->over))
        return false;
    if (is_number || is_called(e, "classifier")) {
        if (b->defining != ANY_VARIABLE || s == &b->before || e->count || e->star)
            refuse(p, e->at, NULL, "%s() is for MEASURES, outside prev, and takes no argument",
                   e->name);
        *out = failed(p) ? (term){0} : column_term(p, b->shape.outputs.at[is_number]);
    } else if (!b->row_of) {
        return bind_of_match(s, e, out);
    } else if (e->kind == AST_COLUMN) {
        *out = bind_row_column(s, e);
    } else if (is_called(e, "prev")) {
        if (s == &b->before)
            refuse(p, e->at, "To go further back, write prev(x, 2).", "prev cannot be used here");
        *out = bind_prev(s, e);
    } else {
        return false;
    }
    return true;
}

/* ---- The clauses ---- */

static int bind_key(pattern_binding *b, const ast_expr *e, argument_use use) {
    select_state *s = &b->before;
    int variable = ANY_VARIABLE;
    s->phase = BEFORE_GROUPING;
    b->row_of = &variable;
    int id = materialise(s, bind_for(s, e, use), e->at);
    b->row_of = NULL;
    s->phase = AFTER_OVER;
    return id;
}

/* Gives the input in its order. Where that starts with the time, or is of a fixed table, only the
 * rows of each instant are left for the node to sort. */
static const node *bind_input(pattern_binding *b, const ast_match *text, index_list *sorted_by) {
    planner *p = b->before.place.planner;
    ordering order = {0};
    for (int i = 0; i < text->partition.count; i++) {
        int id = bind_key(b, text->partition.items[i], USE_CARRY);
        if (list_find(b->shape.keys, id) < 0)
            PUSH(p, b->shape.keys.at, b->shape.keys.count, id);
    }
    for (int i = 0; i < text->order.count; i++) {
        ast_order by = text->order.items[i];
        sort_key key = {bind_key(b, by.expr, USE_ORDER), by.descending, by.nulls_first};
        PUSH(p, order.keys, order.count, key);
        PUSH(p, sorted_by->at, sorted_by->count, key.column);
    }
    const node *input = apply_layer(p, b->before.from.node, &b->before.layers[BEFORE_GROUPING]);
    if (!input->monotonic)
        refuse(p, text->at, "Use it on the stream itself, or on an istream(...).",
               "MATCH_RECOGNIZE needs rows that never leave, and these can");
    if (order.count && !order.keys[0].descending)
        offer_as_time(p, input, order.keys[0].column);
    if (text->within) {
        learn(p, &p->timed);
        seek_times(p, input, text->within->unit);
        need_stream(p, input, text->within->at);
    }
    order = without_date(p, input, order);
    bool by_time = starts_with_time(input, order) && !is_better_sorted(p, input);
    if (by_time)
        learn(p, &p->timed);
    if (!order.count || by_time || input->fixed) {
        b->shape.order =
            (ordering){order.keys ? order.keys + by_time : NULL, order.count - by_time};
        b->window.order = text->order;
        return input;
    }
    if (text->within || would_keep_all(p, input))
        refuse(p, text->order.items->expr->at,
               "Order it by the time column or _time; --time names the column.",
               "%s, MATCH_RECOGNIZE must be ordered by the stream's time",
               text->within ? "with WITHIN" : "on live input");
    relation all = {.node = input, .columns = set_members(p, input->columns), .order = order};
    return as_relation(p, relation_to_stream(p, all, AS_FINAL)).node;
}

/* What a condition asks of the row alone is tested beforehand. */
static void bind_define(pattern_binding *b, ast_item item, definition_list *tests) {
    planner *p = b->matched.place.planner;
    b->defining = need_variable(p, b->made, item.alias, item.at);
    expr_list all = {0}, parts[2] = {0};
    add_conjuncts(p, &all, bind_condition(&b->matched, item.expr));
    if (failed(p))
        return;
    pattern_variable *v = &b->made->variables[b->defining];
    if (v->test >= 0 || v->condition)
        refuse(p, item.at, "Join its conditions with AND.", "\"%s\" is defined twice", item.alias);
    id_set recalled = {0};
    for (int i = 0; i < b->made->recalled.count; i++)
        recalled = set_with(p, recalled, b->made->recalled.items[i].id);
    for (int i = 0; i < all.count; i++)
        add_conjuncts(p, &parts[set_meets(set_read_by(p, all.items[i]), recalled)], all.items[i]);
    if (parts[0].count || !parts[1].count)
        v->test = define_column(
            p, tests, span_text(p, item.expr->at),
            (term){.e = parts[0].count ? conjunction(p, parts[0]) : expr_boolean(&p->maker, true)});
    v->condition = conjunction(p, parts[1]);
}

static void add_result(planner *p, relation *r, int id, const char *name) {
    int count = r->columns.count;
    PUSH(p, r->names, count, name);
    PUSH(p, r->columns.at, r->columns.count, id);
}

/* Those of the input's columns that the result lacks so far: `ids`, or else all. */
static void add_inputs(planner *p, relation *r, const from_result *from, const index_list *ids) {
    for (int i = 0; i < (ids ? ids->count : from->count) && !failed(p); i++) {
        int id = ids ? ids->at[i] : from->columns[i].id;
        const char *name = ids ? p->names[id] : NULL;
        for (const scope_column *c = from->columns; c < from->columns + from->count; c++)
            name = c->id == id && !c->hidden && !c->merged ? c->name : name;
        if (name && list_find(r->columns, id) < 0)
            add_result(p, r, id, name);
    }
}

static void bind_pattern(pattern_binding *b, const ast_match *text, const node *input) {
    planner *p = b->matched.place.planner;
    match_pattern *pattern = &b->made->pattern;
    pattern->all_rows = text->all_rows;
    pattern->skip = (match_skip)text->skip;
    pattern->skip_at = text->skip_at;
    if (text->skip_name)
        pattern->skip_variable = need_variable(p, b->made, text->skip_name, text->skip_at);
    if (text->within && !failed(p))
        pattern->within = bind_duration(p, *text->within, input->scale);
    for (int i = 0; i < 2; i++) {
        int id = new_column(p, i ? "match_number()" : "classifier()", i ? TYPE_INT : TYPE_TEXT,
                            (lineage_list){0});
        PUSH(p, b->shape.outputs.at, b->shape.outputs.count, id);
    }
}

relation bind_match(place at, const ast_from *from) {
    static const ast_query no_windows;
    planner *p = at.planner;
    const ast_match *text = from->match;
    relation r = {.node = p->nothing};
    pattern_binding b = {NEW_ARRAY(p, row_pattern, 1), .shape.kind = NODE_RECOGNIZE,
                         .window = {.at = text->at, .partition = text->partition}};
    from_result rows = bind_from(at, from->left);
    if (failed(p))
        return r;
    at.outer = NULL;
    b.matched = b.before = (select_state){
        at, &no_windows, rows, .phase = AFTER_OVER, .clause = "MATCH_RECOGNIZE", .pattern = &b};
    b.matched.phase = BEFORE_GROUPING;
    b.matched.clause = "this part of MATCH_RECOGNIZE";
    pattern_unroll(p, text->pattern, b.made);
    index_list sorted_by = {0};
    const node *input = bind_input(&b, text, &sorted_by);
    bind_pattern(&b, text, input);
    definition_list tests = {0}, measures = {0};
    for (int i = 0; i < text->define_count; i++)
        bind_define(&b, text->defines[i], &tests);
    add_inputs(p, &r, &rows, &b.shape.keys);
    if (text->all_rows)
        add_inputs(p, &r, &rows, &sorted_by);
    b.defining = ANY_VARIABLE;
    for (const ast_item *m = text->measures; m && m < text->measures + text->measure_count; m++) {
        const char *name = m->alias                      ? m->alias
                           : m->expr->kind == AST_COLUMN ? m->expr->name
                                                         : span_text(p, m->at);
        add_result(p, &r, define_column(p, &measures, name, bind_expr(&b.matched, m->expr)), name);
    }
    if (text->all_rows)
        add_inputs(p, &r, &rows, NULL);
    if (!r.columns.count)
        refuse(p, text->at, "Add MEASURES, or ALL ROWS PER MATCH.", "the matches have no columns");
    b.made->arguments = b.matched.layers[BEFORE_GROUPING].definitions;
    b.shape.match = b.made;
    input = apply_overs(&b.before, apply_layer(p, input, &b.before.layers[BEFORE_OVER]));
    b.shape.left = node_map(p, input, tests);
    r.node = node_map(p, node_new(p, b.shape), measures);
    return r.node->fixed ? r : relation_to_stream(p, r, AS_ISTREAM);
}

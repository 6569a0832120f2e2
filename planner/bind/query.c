/* query.c: `with`, set operations, stream operators and `limit`. */
#include <strings.h>

#include "planner/bind/binder.h"

relation relation_to_stream(planner *p, relation r, stream_kind kind) {
    index_list outputs = list_union(p, (index_list){0}, r.columns);
    r.node = node_new(
        p, (node){NODE_STREAM, r.node, .order = r.order, .outputs = outputs, .stream = kind});
    r.is_stream = true;
    return r;
}

relation as_relation(planner *p, relation r) {
    if (!r.is_stream)
        return r;
    r.node = node_new(p, (node){NODE_WINDOW, r.node, .window.kind = WINDOW_UNBOUNDED});
    r.order = (ordering){0};
    r.is_stream = false;
    return r;
}

/* Fixed tables are evaluated once: all their rows come, and none goes. */
static relation bind_stream(place at, const ast_query *query) {
    planner *p = at.planner;
    learn(p, &p->timed);
    relation r = as_relation(p, bind_query(at, query->left));
    if (r.node->fixed && query->kind == QUERY_DSTREAM)
        r.node = node_filter(p, r.node, expr_boolean(&p->maker, false));
    if (r.node->fixed)
        return r;
    p->mentions_time = true;
    return relation_to_stream(p, r,
                              query->kind == QUERY_ISTREAM   ? AS_ISTREAM
                              : query->kind == QUERY_DSTREAM ? AS_DSTREAM
                                                             : AS_RSTREAM);
}

/* ---- Set operations ---- */

typedef struct {
    relation sides[2];
    definition_list casts[2];
    node shape;
} union_binding;

static void unite_terms(planner *p, union_binding *u, const char *name, const term *terms) {
    if (!terms[0].e || !terms[1].e)
        return;
    value_type type = type_common(terms[0].e->type, terms[1].e->type);
    for (int side = 0; side < 2; side++) {
        term value = {expr_cast(&p->maker, terms[side].e, type), terms[side].lineage};
        /* Numbers that the other side has as numbers must not turn both into text. */
        value_type other = terms[!side].e->type;
        if ((other == TYPE_INT || other == TYPE_REAL) && lineage_looks_numeric(value.lineage))
            demand(p, value.lineage, DEMAND_NUMBER);
        else if (type_is_timestamp(other))
            demand(p, value.lineage, DEMAND_TIME);
        int id = define_column(p, &u->casts[side], name, value);
        PUSH(p, u->shape.sides[side].at, u->shape.sides[side].count, id);
    }
    int id = new_column(p, name, type, lineage_union(p, terms[0].lineage, terms[1].lineage));
    p->columns[id].is_plain = !expr_is_computed(terms[0].e) && !expr_is_computed(terms[1].e);
    PUSH(p, u->shape.outputs.at, u->shape.outputs.count, id);
}

/* A except B     becomes   the groups of (A union all B) that have rows from A alone
 * A intersect B  becomes   those that have rows from both
 *
 * With `all`, each group is repeated: by the difference of its two counts, or by the lesser. */
static const node *compare_sides(planner *p, const node *both, index_list keys,
                                 const ast_query *query) {
    bool in_both = query->kind == QUERY_INTERSECT;
    const expr *sizes[2];
    expr_maker *m = &p->maker;
    call_list counts = {0};
    expr_list tests = {0};
    for (int side = 0; side < 2; side++) {
        call_node count = {new_column(p, side ? "rights" : "lefts", TYPE_INT, (lineage_list){0}),
                           aggregate_find("count"), .filter = both->outputs.at[keys.count + side]};
        PUSH(p, counts.items, counts.count, count);
        sizes[side] = column_expr(p, count.id);
        add_conjuncts(p, &tests,
                      expr_binary(m, side && !in_both ? EXPR_EQUAL : EXPR_GREATER, sizes[side],
                                  expr_integer(m, 0)));
    }
    const node *groups = node_group(p, both, keys, counts);
    if (!query->all)
        return node_filter(p, groups, conjunction(p, tests));
    return repeat_rows(p, groups,
                       in_both ? expr_call(m, "least", sizes, 2, query->at)
                               : expr_binary(m, EXPR_SUBTRACT, sizes[0], sizes[1]));
}

static relation bind_set_operation(place at, const ast_query *query) {
    planner *p = at.planner;
    union_binding u = {.shape.kind = NODE_UNION};
    u.sides[0] = as_relation(p, bind_query(at, query->left));
    u.sides[1] = as_relation(p, bind_query(at, query->right));
    int count = u.sides[0].columns.count;
    if (count != u.sides[1].columns.count)
        refuse(p, query->right->at, NULL, "the first query gives %d columns, and this one %d",
               count, u.sides[1].columns.count);
    for (int i = 0; i < count && !failed(p); i++)
        unite_terms(p, &u, u.sides[0].names[i],
                    (term[]){column_term(p, u.sides[0].columns.at[i]),
                             column_term(p, u.sides[1].columns.at[i])});
    for (int side = 0; query->kind != QUERY_UNION && side < 2; side++)
        unite_terms(
            p, &u, side ? "is_right" : "is_left",
            (term[]){{.e = expr_boolean(&p->maker, !side)}, {.e = expr_boolean(&p->maker, side)}});
    relation r = {.columns = {count, u.shape.outputs.at}, .names = u.sides[0].names};
    r.node = node_over(p, &u.shape, node_map(p, u.sides[0].node, u.casts[0]),
                       node_map(p, u.sides[1].node, u.casts[1]));
    if (failed(p))
        return (relation){.node = p->nothing};
    if (query->kind != QUERY_UNION)
        r.node = compare_sides(p, r.node, r.columns, query);
    else if (!query->all)
        r.node = node_group(p, r.node, r.columns, (call_list){0});
    return r;
}

/* ---- ORDER BY and LIMIT ---- */

static int named_position(planner *p, const relation *r, const ast_expr *e) {
    const char *name = e->kind == AST_COLUMN ? e->name : span_text(p, e->at);
    for (int i = 0; i < r->columns.count; i++)
        if (!strcasecmp(r->names[i], name))
            return i;
    refuse(p, e->at, "Give its name or its position.",
           "ORDER BY here can use only the result's columns");
    return -1;
}

static void order_by_result(planner *p, relation *r, ast_orders orders) {
    bool all = orders.count && orders.items->expr->kind == AST_ALL;
    for (int i = 0; i < (all ? r->columns.count : orders.count) && !failed(p); i++) {
        ast_order by = orders.items[all ? 0 : i];
        int position = all ? i : term_position(p, by.expr, r->columns.count, "ORDER BY");
        if (position < 0 && (position = named_position(p, r, by.expr)) < 0)
            return;
        sort_key key = {r->columns.at[position], by.descending, by.nulls_first};
        demand(p, p->columns[key.column].lineage, DEMAND_ORDER);
        PUSH(p, r->order.keys, r->order.count, key);
    }
}

/* Negative if it is missing, which SQLite also takes as none. */
static int64_t bind_count(place at, const ast_expr *e, const char *clause) {
    const expr *count = e ? bind_constant(at, e, clause) : NULL;
    if (count && (count->type != TYPE_INT || count->constant.null))
        refuse(at.planner, e->at, NULL, "%s must be a whole number", clause);
    return count ? count->constant.i64 : -1;
}

static void bind_limit(place at, const ast_query *query, relation *r) {
    int64_t limit = bind_count(at, query->limit, "LIMIT");
    int64_t offset = bind_count(at, query->offset, "OFFSET");
    offset = MAX(offset, 0);
    int64_t through = limit < 0 || limit > INT64_MAX - offset ? INT64_MAX : offset + limit;
    if (offset || through < INT64_MAX)
        r->node = node_limit(at.planner, r->node, r->order, offset, through);
}

static relation bind_body(place at, const ast_query *query) {
    if (query->kind == QUERY_SELECT)
        return bind_select(at, query);
    bool is_set =
        query->kind == QUERY_UNION || query->kind == QUERY_EXCEPT || query->kind == QUERY_INTERSECT;
    relation r = is_set ? bind_set_operation(at, query) : bind_stream(at, query);
    if (query->order.count || query->limit || query->offset)
        r = as_relation(at.planner, r);
    order_by_result(at.planner, &r, query->order);
    return r;
}

relation bind_query(place at, const ast_query *query) {
    planner *p = at.planner;
    if (p->depth >= MAX_NESTING)
        refuse(p, query->at, "Does a view read itself?",
               "queries and views are nested more than %d levels deep", MAX_NESTING);
    if (++p->query_count > MAX_PLAN_SIZE)
        refuse(p, query->at, "A view counts each time that it is read.",
               "the query is too complex: it expands to more than %d selects", MAX_PLAN_SIZE);
    if (failed(p))
        return (relation){.node = p->nothing};
    with_scope with = {at.with, query->with, query->with_count, at.outer};
    if (with.count)
        at.with = &with;
    p->depth++;
    relation r = bind_body(at, query);
    bind_limit(at, query, &r);
    p->depth--;
    return failed(p) ? (relation){.node = p->nothing} : r;
}

relation bind_statement(planner *p, const ast_query *query) {
    relation r = bind_query((place){.planner = p}, query);
    if (p->options->forget) {
        learn(p, &p->timed);
        seek_times(p, r.node, true);
    }
    return r;
}

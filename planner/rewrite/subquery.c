#include "planner/rewrite/subquery.h"

#include "planner/rewrite/decorrelate.h"

/* exists (select ... from T where C)   becomes   outer mark join T on C
 *
 * The correlated filters and maps on top go into the join's condition. */
static const node *mark(const correlation *c, const node *outer, const node *query,
                        const expr *test, int result) {
    planner *p = c->planner;
    expr_list conjuncts = {0};
    add_conjuncts(p, &conjuncts, test);
    for (; node_is_rowwise(query) && is_correlated(c, query); query = query->left) {
        add_conjuncts(p, &conjuncts, query->condition);
        for (int i = 0; query->kind == NODE_MAP && i < conjuncts.count; i++)
            conjuncts.items[i] = expand(p, conjuncts.items[i], query->definitions);
    }
    if (is_correlated(c, query)) {
        unnested rows = unnest(c, query);
        add_conjuncts(p, &conjuncts, columns_match(p, c->parameters, rows.values));
        query = rows.node;
    }
    node shape = {NODE_JOIN, outer, query, failed(p) ? NULL : conjunction(p, conjuncts),
                  .join.kind = MATCH_MARK};
    PUSH(p, shape.outputs.at, shape.outputs.count, result);
    return node_new(p, shape);
}

static const node *define_result(planner *p, const node *input, int result, const expr *e) {
    definition_list list = {0};
    definition only = {result, expr_cast(&p->maker, e, p->columns[result].type)};
    PUSH(p, list.items, list.count, only);
    return node_map(p, input, list);
}

/* x in (Q) is true if Q has x; else NULL if Q has a NULL, or has any row and x is NULL.
 * For row values, the test must be NULL too. That is tried only on pairs that have a NULL, as
 * whether x has one is made a key of the join. */
static const node *attach_in(const correlation *c, const node *outer, const subquery *s) {
    planner *p = c->planner;
    expr_maker *m = &p->maker;
    if (s->null_is_false)
        return mark(c, outer, s->query, s->test, s->result);
    const expr *tests[] = {s->test, s->member_is_null, NULL};
    const node *query = s->query;
    if (s->of_rows) {
        const expr *unknown = expr_unary(m, EXPR_IS_NULL, s->test);
        int yes = new_column(p, "true", TYPE_BOOL, (lineage_list){0});
        query = define_result(p, query, yes, expr_boolean(m, true));
        tests[1] = expr_binary(m, EXPR_AND, tests[1], unknown);
        tests[2] = expr_binary(m, EXPR_EQUAL, s->operand_is_null, column_expr(p, yes));
        tests[2] = expr_binary(m, EXPR_AND, tests[2], unknown);
    }
    const expr *marks[COUNT_OF(tests)];
    for (size_t i = 0; i < COUNT_OF(tests); i++) {
        int id = new_column(p, (const char *[]){"found", "has_null", "has_rows"}[i], TYPE_BOOL,
                            (lineage_list){0});
        outer = mark(c, outer, query, tests[i], id);
        marks[i] = column_expr(p, id);
    }
    const expr *seeks_null = expr_binary(m, EXPR_AND, marks[2], s->operand_is_null);
    const expr *cases[] = {marks[0], expr_boolean(m, true),
                           expr_binary(m, EXPR_OR, marks[1], seeks_null), expr_null(m, TYPE_BOOL),
                           expr_boolean(m, false)};
    return define_result(p, outer, s->result,
                         expr_make(m, EXPR_CASE, cases, COUNT_OF(cases), s->at));
}

/* The aggregate without keys that `n` only computes from, and so has one row; or NULL. */
static const node *total_beneath(const node *n) {
    while (n->kind == NODE_MAP)
        n = n->left;
    return n->kind == NODE_AGGREGATE && !n->keys.count ? n : NULL;
}

static const node *attach_total(const correlation *c, const node *outer, const node *n) {
    planner *p = c->planner;
    if (n->kind == NODE_MAP)
        return node_over(p, n, attach_total(c, outer, n->left), NULL);
    return is_correlated(c, n) ? unnest_total(c, n, (unnested){outer, c->parameters})
                               : node_join(p, MATCH_INNER, outer, n, NULL);
}

/* As in SQLite, the value is the first row's, or NULL. */
static const node *attach_scalar(const correlation *c, const node *outer, const subquery *s) {
    planner *p = c->planner;
    if (total_beneath(s->query))
        return attach_total(c, outer, s->query);
    unnested first = {node_limit(p, s->query, (ordering){0}, 0, 1), {0}};
    if (is_correlated(c, first.node))
        first = unnest(c, first.node);
    return node_join(p, MATCH_LEFT, outer, first.node,
                     columns_match(p, c->parameters, first.values));
}

static const node *attach(const correlation *c, const node *outer, const subquery *s) {
    if (s->kind == SUBQUERY_EXISTS)
        return mark(c, outer, s->query, NULL, s->result);
    return s->kind == SUBQUERY_IN ? attach_in(c, outer, s) : attach_scalar(c, outer, s);
}

const node *subquery_attach(planner *p, const node *outer, const node *base, const subquery *s) {
    correlation c = {p, base, .parameter_set = set_common(p, s->query->free, outer->columns),
                     .at = s->at};
    c.parameters = set_members(p, c.parameter_set);
    const node *attached = attach(&c, outer, s);
    node *lookup = s->query->fixed ? NEW_ARRAY(p, node, 1) : NULL;
    if (!lookup)
        return attached;
    /* A row's answer from fixed tables never changes, whatever joins it took to find it. */
    *lookup = *attached;
    lookup->monotonic = outer->monotonic;
    lookup->clock = outer->clock;
    return lookup;
}

/* comparisons.c: row values, and subqueries in expressions.
 *
 *     (a, b) = (x, y)   is   a = x and b = y
 *     (a, b) < (x, y)   is   a < x or (a = x and b < y) */
#include "planner/bind/binder.h"

typedef struct {
    term *parts;
    int count;
    span at;
} row;

/* What is no row value is a row of one part. */
static row bind_row(select_state *s, const ast_expr *e) {
    int count = e->kind == AST_ROW ? e->count : 1;
    row r = {NEW_ARRAY(s->place.planner, term, count), count, e->at};
    for (int i = 0; r.parts && i < count; i++)
        r.parts[i] = bind_expr(s, e->kind == AST_ROW ? e->args[i] : e);
    return r;
}

/* By halves, so that a long row makes no deep tree. */
static const expr *compare_parts(select_state *s, expr_op op, const term *a, const term *b,
                                 int count, span at) {
    if (count == 1)
        return compare_terms(s, op, *a, *b, at);
    expr_maker *m = &s->place.planner->maker;
    int half = count / 2;
    bool ranks = op >= EXPR_LESS && op <= EXPR_GREATER_EQUAL;
    const expr *first = compare_parts(s, ranks ? EXPR_EQUAL : op, a, b, half, at);
    const expr *both = expr_binary(m, op == EXPR_NOT_EQUAL ? EXPR_OR : EXPR_AND, first,
                                   compare_parts(s, op, a + half, b + half, count - half, at));
    if (!ranks)
        return both;
    expr_op strict = op <= EXPR_LESS_EQUAL ? EXPR_LESS : EXPR_GREATER;
    return expr_binary(m, EXPR_OR, compare_parts(s, strict, a, b, half, at), both);
}

static const expr *compare_rows(select_state *s, expr_op op, row a, row b) {
    planner *p = s->place.planner;
    if (a.count != b.count)
        refuse(p, b.at, NULL, "a row of %d values cannot be compared with %d", a.count, b.count);
    return failed(p) ? NULL : compare_parts(s, op, a.parts, b.parts, a.count, a.at);
}

static const expr *equals_any(select_state *s, row x, const ast_expr *const *list, int count) {
    expr_maker *m = &s->place.planner->maker;
    if (count < 2)
        return count ? compare_rows(s, EXPR_EQUAL, x, bind_row(s, *list)) : expr_boolean(m, false);
    const expr *first = equals_any(s, x, list, count / 2);
    return expr_binary(m, EXPR_OR, first, equals_any(s, x, list + count / 2, count - count / 2));
}

const expr *bind_row_comparison(select_state *s, const ast_expr *e) {
    row x = bind_row(s, e->args[0]);
    if (e->kind == AST_IN)
        return equals_any(s, x, e->args + 1, e->count - 1);
    if (e->kind != AST_BETWEEN)
        return compare_rows(s, operator_of(e->kind), x, bind_row(s, e->args[1]));
    const expr *low = compare_rows(s, EXPR_GREATER_EQUAL, x, bind_row(s, e->args[1]));
    return expr_binary(&s->place.planner->maker, EXPR_AND, low,
                       compare_rows(s, EXPR_LESS_EQUAL, x, bind_row(s, e->args[2])));
}

/* ---- Subqueries ---- */

static const expr *has_null(expr_maker *m, const term *parts, int count) {
    if (count == 1)
        return expr_unary(m, EXPR_IS_NULL, parts->e);
    return expr_binary(m, EXPR_OR, has_null(m, parts, count / 2),
                       has_null(m, parts + count / 2, count - count / 2));
}

static void bind_test(select_state *s, expr_op op, row operand, index_list columns, subquery *q) {
    planner *p = s->place.planner;
    row member = {NEW_ARRAY(p, term, columns.count), columns.count, q->at};
    for (int i = 0; member.parts && i < member.count; i++)
        member.parts[i] = column_term(p, columns.at[i]);
    if (!(q->test = compare_rows(s, op, operand, member)))
        return;
    q->operand_is_null = has_null(&p->maker, operand.parts, operand.count);
    q->member_is_null = has_null(&p->maker, member.parts, member.count);
    q->of_rows = operand.count > 1;
}

term bind_subquery(select_state *s, const ast_expr *e) {
    planner *p = s->place.planner;
    subquery added = {.kind = e->kind == AST_SUBQUERY ? SUBQUERY_SCALAR
                              : e->kind == AST_EXISTS ? SUBQUERY_EXISTS
                                                      : SUBQUERY_IN,
                      .at = e->at};
    learn(p, &p->has_join);
    row operand = added.kind == SUBQUERY_IN ? bind_row(s, e->args[0]) : (row){.count = 1};
    relation r = as_relation(p, bind_query((place){p, s->place.with, s}, e->query));
    if (added.kind != SUBQUERY_EXISTS && r.columns.count != operand.count)
        refuse(p, e->at, NULL, "the subquery gives %d column%s, where %s wanted", r.columns.count,
               r.columns.count == 1 ? "" : "s",
               operand.count == 1 ? "one is" : "as many as the row has are");
    if (failed(p))
        return (term){0};
    bool takes_first = added.kind == SUBQUERY_SCALAR && r.order.count;
    added.query = takes_first ? node_limit(p, r.node, r.order, 0, 1) : r.node;
    if (added.kind == SUBQUERY_IN)
        bind_test(s, operator_of(e->comparison), operand, r.columns, &added);
    added.result = added.kind == SUBQUERY_SCALAR ? r.columns.at[0]
                                                 : new_column(p, added.test ? "found" : "exists",
                                                              TYPE_BOOL, (lineage_list){0});
    layer *l = &s->layers[s->phase];
    PUSH(p, l->subqueries, l->subquery_count, added);
    return column_term(p, added.result);
}

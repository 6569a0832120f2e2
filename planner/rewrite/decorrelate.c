/* decorrelate.c: after Neumann and Kemper, "Unnesting Arbitrary Queries".
 *
 * The distinct values of the parameters are a relation, the domain. A join with it is pushed down
 * the subquery until nothing below reads a parameter; each node on the way up then works on every
 * value at once. Where the subquery equates each parameter with something of its own,
 *
 *     select max(b) from s where s.k = outer.k   becomes   select k, max(b) from s group by k
 *
 * and no domain is needed: a value that no outer row has does no harm. */
#include "planner/rewrite/decorrelate.h"

static unnested domain(const correlation *c) {
    planner *p = c->planner;
    definition_list copies = {0};
    index_list values = define_twins(p, &copies, c->parameters);
    return (unnested){node_group(p, node_map(p, c->base, copies), values, (call_list){0}), values};
}

/* `e`, reading the parameters from `values`. */
static const expr *bind_values(const correlation *c, const expr *e, index_list values) {
    planner *p = c->planner;
    definition_list bindings = {0};
    for (int i = 0; i < values.count; i++) {
        definition binding = {c->parameters.at[i], column_expr(p, values.at[i])};
        PUSH(p, bindings.items, bindings.count, binding);
    }
    return expand(p, e, bindings);
}

/* An expression over `input` that the conjuncts say is equal to `parameter`; or NULL. */
static const expr *equated_with(planner *p, expr_list conjuncts, int parameter, const node *input) {
    for (int i = 0; i < conjuncts.count; i++) {
        const expr *e = conjuncts.items[i];
        for (int side = 0; (e->op == EXPR_EQUAL || e->op == EXPR_IS) && side < 2; side++) {
            const expr *one = e->args[side];
            const expr *other = e->args[!side];
            if (one->op == EXPR_COLUMN && one->column == parameter && one->type == other->type &&
                !other->mixed && set_within(set_read_by(p, other), input->columns))
                return other;
        }
    }
    return NULL;
}

static unnested unnest_filter_input(const correlation *c, const node *n) {
    planner *p = c->planner;
    expr_list conjuncts = {0};
    add_conjuncts(p, &conjuncts, n->condition);
    definition_list equals = {0};
    index_list values = {0};
    for (int i = 0; i < c->parameters.count; i++) {
        const expr *equal = equated_with(p, conjuncts, c->parameters.at[i], n->left);
        if (!equal || is_correlated(c, n->left))
            return unnest(c, n->left);
        bool is_new = equal->op != EXPR_COLUMN || list_find(values, equal->column) >= 0;
        int value =
            is_new ? define_column(p, &equals, p->names[c->parameters.at[i]], (term){.e = equal})
                   : equal->column;
        PUSH(p, values.at, values.count, value);
    }
    return (unnested){node_map(p, n->left, equals), values};
}

static unnested unnest_map(const correlation *c, const node *n) {
    planner *p = c->planner;
    unnested in = unnest(c, n->left);
    definition_list bound = {0};
    for (int i = 0; i < n->definitions.count; i++) {
        definition d = n->definitions.items[i];
        d.e = bind_values(c, d.e, in.values);
        PUSH(p, bound.items, bound.count, d);
    }
    return (unnested){node_map(p, in.node, bound), in.values};
}

static unnested unnest_join(const correlation *c, const node *n) {
    planner *p = c->planner;
    bool full = n->join.kind == MATCH_FULL;
    bool right_too = full || is_correlated(c, n->right);
    bool right_only = n->join.kind == MATCH_INNER && right_too && !is_correlated(c, n->left);
    unnested left = right_only ? (unnested){n->left, {0}} : unnest(c, n->left);
    unnested right = right_too ? unnest(c, n->right) : (unnested){n->right, {0}};
    index_list values = right_only ? right.values : left.values;
    expr_list conjuncts = {0};
    add_conjuncts(p, &conjuncts, bind_values(c, n->condition, values));
    add_conjuncts(p, &conjuncts, columns_match(p, left.values, right.values));
    node shape = *n;
    shape.condition = conjunction(p, conjuncts);
    unnested out = {node_over(p, &shape, left.node, right.node), values};
    if (!full || failed(p))
        return out;
    definition_list either = {0};
    out.values = (index_list){0};
    for (int i = 0; i < values.count; i++) {
        term value = {.e = expr_binary(&p->maker, EXPR_COALESCE, column_expr(p, values.at[i]),
                                       column_expr(p, right.values.at[i]))};
        int id = define_column(p, &either, p->names[values.at[i]], value);
        PUSH(p, out.values.at, out.values.count, id);
    }
    out.node = node_map(p, out.node, either);
    return out;
}

static unnested unnest_union(const correlation *c, const node *n) {
    planner *p = c->planner;
    unnested sides[2] = {unnest(c, n->left), unnest(c, n->right)};
    index_list values = {0};
    for (int i = 0; i < c->parameters.count; i++) {
        int value = twin_column(p, c->parameters.at[i]);
        PUSH(p, values.at, values.count, value);
    }
    node shape = *n;
    shape.outputs = list_union(p, n->outputs, values);
    for (int side = 0; side < 2; side++)
        shape.sides[side] = list_union(p, n->sides[side], sides[side].values);
    return (unnested){node_over(p, &shape, sides[0].node, sides[1].node), values};
}

/* Grouping loses the values that have no rows, so a left join brings them back. Their aggregates
 * are then NULL, which is right for all but count. */
const node *unnest_total(const correlation *c, const node *aggregate, unnested each) {
    planner *p = c->planner;
    unnested in = unnest(c, aggregate->left);
    call_list calls = {0};
    definition_list counts = {0};
    for (int i = 0; i < aggregate->calls.count; i++) {
        call_node call = aggregate->calls.items[i];
        if (call.builtin && call.builtin->counts) {
            definition count = {.id = call.id};
            call.id = twin_column(p, call.id);
            count.e = expr_binary(&p->maker, EXPR_COALESCE, column_expr(p, call.id),
                                  expr_integer(&p->maker, 0));
            PUSH(p, counts.items, counts.count, count);
        }
        PUSH(p, calls.items, calls.count, call);
    }
    const node *groups = node_group(p, in.node, in.values, calls);
    const expr *same = columns_match(p, each.values, in.values);
    return node_map(p, node_join(p, MATCH_LEFT, each.node, groups, same), counts);
}

unnested unnest(const correlation *c, const node *n) {
    planner *p = c->planner;
    if (!is_correlated(c, n) || failed(p)) {
        unnested all = domain(c);
        return (unnested){node_join(p, MATCH_INNER, all.node, n, NULL), all.values};
    }
    if (n->kind == NODE_AGGREGATE && !n->keys.count) {
        unnested all = domain(c);
        return (unnested){unnest_total(c, n, all), all.values};
    }
    switch (n->kind == NODE_FRAMES && n->sorted ? NODE_RANK : n->kind) {
    case NODE_MAP: return unnest_map(c, n);
    case NODE_JOIN: return unnest_join(c, n);
    case NODE_UNION: return unnest_union(c, n);
    case NODE_FILTER: {
        unnested in = unnest_filter_input(c, n);
        in.node = node_filter(p, in.node, bind_values(c, n->condition, in.values));
        return in;
    }
    case NODE_STAMP:
    case NODE_UNNEST:
    case NODE_AGGREGATE:
    case NODE_RANK: {
        unnested in = unnest(c, n->left);
        node shape = *n;
        shape.keys = list_union(p, n->keys, in.values);
        return (unnested){node_over(p, &shape, in.node, NULL), in.values};
    }
    default:
        refuse(p, c->at, "Put the window on the stream itself, and the condition after it.",
               "a correlated subquery cannot feed a window, a stream operator or a running frame");
        return (unnested){p->nothing, {0}};
    }
}

#include "planner/rewrite/condition.h"

static bool reads_only(planner *p, const expr *e, const node *side) {
    id_set reads = set_read_by(p, e);
    return set_meets(reads, side->columns) && set_within(reads, side->columns) &&
           !(e->mixed && type_is_text(e->type));
}

/* Which argument of a comparison reads the right side alone, if the other reads the left; or -1. */
static int right_argument(planner *p, const node *join, const expr *e) {
    for (int right = 0; right < 2; right++)
        if (reads_only(p, e->args[right], join->right) &&
            reads_only(p, e->args[!right], join->left))
            return right;
    return -1;
}

static int column_for(planner *p, split_condition *c, int side, const expr *e, const char *name) {
    return e && e->op == EXPR_COLUMN ? e->column
                                     : define_column(p, &c->computed[side], name, (term){.e = e});
}

static void add_key(planner *p, split_condition *c, const expr *e, int right) {
    value_type type = type_common(e->args[0]->type, e->args[1]->type);
    for (int side = 0; side < 2; side++) {
        int id = column_for(p, c, side, expr_cast(&p->maker, e->args[side ? right : !right], type),
                            "key");
        PUSH(p, c->keys[side].at, c->keys[side].count, id);
    }
    PUSH(p, c->equalities.items, c->equalities.count, e);
    PUSH(p, c->null_matches, c->key_count, e->op == EXPR_IS);
    /* Two integers may round to one real. */
    if (e->args[0]->type != e->args[1]->type && type == TYPE_REAL)
        add_conjuncts(p, &c->rest, e);
}

split_condition split_keys(planner *p, const node *join) {
    split_condition c = {0};
    expr_list conjuncts = {0};
    add_conjuncts(p, &conjuncts, join->condition);
    for (int i = 0; i < conjuncts.count; i++) {
        const expr *e = conjuncts.items[i];
        int right = e->op == EXPR_EQUAL || e->op == EXPR_IS ? right_argument(p, join, e) : -1;
        if (right < 0)
            add_conjuncts(p, &c.rest, e);
        else
            add_key(p, &c, e, right);
    }
    return c;
}

static bool is_inequality(const expr *e) {
    return e->op == EXPR_LESS || e->op == EXPR_LESS_EQUAL || e->op == EXPR_GREATER ||
           e->op == EXPR_GREATER_EQUAL;
}

/* What `e` is, but for a constant that is added or taken away. Two such rise together. */
static const expr *without_offset(const expr *e) {
    bool moves = e->op == EXPR_ADD || e->op == EXPR_SUBTRACT || e->op == EXPR_SHIFT;
    return moves && e->args[1]->op == EXPR_CONSTANT ? without_offset(e->args[0]) : e;
}

static void add_bound(planner *p, split_condition *c, const expr *e, int right) {
    join_bound *b = &c->bounds[c->bound_count++];
    for (int side = 0; side < 2; side++)
        b->columns[side] = column_for(p, c, side, e->args[side ? right : !right], "bound");
    b->lesser = (e->op == EXPR_LESS || e->op == EXPR_LESS_EQUAL) != right;
    b->strict = e->op == EXPR_LESS || e->op == EXPR_GREATER;
}

/* The first inequality is a bound. A second, as in `between`, is one for each side whose part in
 * it rises with its part in the first; unless that is both, it is tested again with the rest. */
void split_bounds(planner *p, const node *join, split_condition *c) {
    const expr *firsts[2] = {NULL, NULL};
    expr_list rest = {0};
    for (int i = 0; i < c->rest.count; i++) {
        const expr *e = c->rest.items[i];
        int right =
            is_inequality(e) && c->bound_count < MAX_JOIN_BOUNDS ? right_argument(p, join, e) : -1;
        int served = 0;
        for (int side = 0; right >= 0 && side < 2; side++) {
            const expr *base = without_offset(e->args[side ? right : !right]);
            firsts[side] = firsts[side] ? firsts[side] : base;
            if (expr_equal(base, firsts[side])) {
                c->sorted_by[side]++;
                served++;
            }
        }
        if (served)
            add_bound(p, c, e, right);
        if (served < 2)
            add_conjuncts(p, &rest, e);
    }
    c->rest = rest;
}

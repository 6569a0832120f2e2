/* asof.c: as-of joins. Streams that are compared by their times have an operator of their own;
 * any other rows are sorted together. */
#include <math.h>

#include "planner/bind/binder.h"
#include "planner/rewrite/condition.h"

typedef struct {
    const node *sides[2];
    split_condition split;
    asof_kind kind;
} asof_binding;

static const expr *is_not_null(planner *p, int id) {
    return expr_unary(&p->maker, EXPR_NOT, expr_unary(&p->maker, EXPR_IS_NULL, column_expr(p, id)));
}

/* The side's compared value, as its time plus `*offset`; false if it is something else. */
static bool is_moved_time(planner *p, const asof_binding *j, int side, int64_t *offset) {
    const node *n = j->sides[side];
    const expr *e =
        expand(p, column_expr(p, j->split.bounds[0].columns[side]), j->split.computed[side]);
    double sum = 0;
    for (; e && e->op != EXPR_COLUMN; e = e->args[0]) {
        if (e->count == 1 && type_is_timestamp(e->type) && type_is_timestamp(e->args[0]->type))
            continue;
        if ((e->op != EXPR_ADD && e->op != EXPR_SUBTRACT && e->op != EXPR_SHIFT) ||
            e->args[1]->op != EXPR_CONSTANT || e->args[1]->constant.null)
            return false;
        const value by = e->args[1]->constant;
        int64_t each = e->op == EXPR_SHIFT ? n->scale.per_second / type_per_second(e->type)
                       : e->op == EXPR_ADD ? n->scale.per_number
                                           : -n->scale.per_number;
        sum += (by.type == TYPE_REAL ? by.f64 : (double)by.i64) * (double)each;
    }
    if (!e || !n->monotonic || !(fabs(sum) < 0x1p53))
        return false;
    *offset = llround(sum);
    offer_as_time(p, n, e->column);
    return set_has(n->clock, e->column) && !is_better_sorted(p, n);
}

static bool count_alike(time_scale a, time_scale b) {
    return type_is_timestamp(a.type) ? type_is_timestamp(b.type)
                                     : !type_is_timestamp(b.type) && a.per_number == b.per_number;
}

/* Adds a column to the union `shape`, which is `left` on one side and `right` on the other. */
static int unite(planner *p, node *shape, definition_list *computed, int model, const expr *left,
                 const expr *right) {
    const expr *sides[2] = {left, right};
    value_type type = left && right ? type_common(left->type, right->type) : TYPE_NULL;
    int id = twin_column(p, model);
    for (int side = 0; side < 2 && !failed(p); side++) {
        p->columns[id].type = type;
        int own = define_column(p, &computed[side], p->names[model],
                                (term){.e = expr_cast(&p->maker, sides[side], type)});
        PUSH(p, shape->sides[side].at, shape->sides[side].count, own);
    }
    PUSH(p, shape->outputs.at, shape->outputs.count, id);
    return id;
}

/* select ... from a asof join b on a.k = b.k and a.t >= b.t   becomes
 *
 * select a.*, last(b.x) filter (where is_right) over (partition by k order by t, is_right desc),
 * ... from (a union all b) qualify not is_right */
static const node *join_by_sorting(planner *p, const asof_binding *j) {
    expr_maker *m = &p->maker;
    const split_condition *c = &j->split;
    const expr *null = expr_null(m, TYPE_NULL);
    node both = {.kind = NODE_UNION}, frames = {NODE_FRAMES, .sorted = true};
    definition_list computed[2] = {0}, restored = {0};
    for (int i = 0; i < c->key_count && !failed(p); i++) {
        int id = unite(p, &both, computed, c->keys[0].at[i], column_expr(p, c->keys[0].at[i]),
                       column_expr(p, c->keys[1].at[i]));
        PUSH(p, frames.keys.at, frames.keys.count, id);
    }
    const int *bound = c->bounds[0].columns;
    int found = new_column(p, "is_right", TYPE_BOOL, (lineage_list){0});
    int is_right = unite(p, &both, computed, found, expr_boolean(m, false), expr_boolean(m, true));
    sort_key order[] = {
        {unite(p, &both, computed, bound[0], column_expr(p, bound[0]), column_expr(p, bound[1])),
         j->kind.direction == ASOF_FORWARD, true},
        {is_right, !j->kind.strict, true}};
    for (size_t i = 0; i < COUNT_OF(order); i++)
        PUSH(p, frames.order.keys, frames.order.count, order[i]);
    index_list ids = set_members(p, set_union(p, j->sides[0]->columns, j->sides[1]->columns));
    for (int i = 0; i <= ids.count && !failed(p); i++) {
        int id = i < ids.count ? ids.at[i] : found;
        bool is_left = set_has(j->sides[0]->columns, id);
        const expr *own = column_expr(p, id);
        int united =
            id == found ? is_right
                        : unite(p, &both, computed, id, is_left ? own : null, is_left ? null : own);
        call_node last = {id, aggregate_find("last"), .filter = is_right, .from = OVER_UNBOUNDED};
        PUSH(p, last.args.at, last.args.count, united);
        if (is_left)
            PUSH(p, restored.items, restored.count, ((definition){id, column_expr(p, united)}));
        else
            PUSH(p, frames.calls.items, frames.calls.count, last);
    }
    const node *right = node_filter(p, j->sides[1], is_not_null(p, bound[1]));
    frames.left =
        node_over(p, &both, node_map(p, j->sides[0], computed[0]), node_map(p, right, computed[1]));
    const expr *wanted = expr_unary(m, EXPR_NOT, column_expr(p, is_right));
    if (!j->kind.outer)
        wanted = expr_binary(m, EXPR_AND, wanted, column_expr(p, found));
    return node_map(p, node_filter(p, node_new(p, frames), wanted), restored);
}

/* Takes the condition apart, and leaves out the right rows that can match nothing. */
static void split_asof(planner *p, asof_binding *j, const ast_from *from, const expr *condition) {
    split_condition *c = &j->split;
    const node *join = node_join(p, MATCH_INNER, j->sides[0], j->sides[1], condition);
    if (failed(p))
        return;
    *c = split_keys(p, join);
    split_bounds(p, join, c);
    expr_list filters = {0};
    bool is_understood = c->bound_count == 1;
    for (int i = 0; i < c->rest.count; i++) {
        bool is_key = false;
        for (int k = 0; k < c->equalities.count; k++)
            is_key |= c->equalities.items[k] == c->rest.items[i];
        is_understood &=
            is_key || set_within(set_read_by(p, c->rest.items[i]), j->sides[1]->columns);
        add_conjuncts(p, &filters, is_key ? NULL : c->rest.items[i]);
    }
    if (!is_understood)
        refuse(p, from->on ? from->on->at : from->at,
               "Write it as a.k = b.k and a.ts >= b.ts, and put other conditions in WHERE.",
               "an as-of join needs one inequality between its sides, beside any equalities");
    for (int i = 0; i < c->key_count && !failed(p); i++)
        add_conjuncts(p, &filters, c->null_matches[i] ? NULL : is_not_null(p, c->keys[1].at[i]));
    for (int side = 0; side < 2; side++)
        j->sides[side] = node_map(p, j->sides[side], c->computed[side]);
    j->sides[1] = node_filter(p, j->sides[1], conjunction(p, filters));
    j->kind = (asof_kind){c->bounds[0].lesser ? ASOF_BACKWARD : ASOF_FORWARD, c->bounds[0].strict,
                          from->join == JOIN_LEFT};
}

const node *bind_asof(planner *p, const ast_from *from, const node *left, const node *right,
                      expr_list conditions) {
    if (from->join != JOIN_INNER && from->join != JOIN_LEFT)
        refuse(p, from->at, "Swap the sides, and write ASOF LEFT JOIN.",
               "an as-of join is either inner or left");
    if (from->using.count && !failed(p)) {
        const expr **last = &conditions.items[conditions.count - 1];
        if ((*last)->op == EXPR_EQUAL)
            *last = expr_binary(&p->maker, EXPR_GREATER_EQUAL, (*last)->args[0], (*last)->args[1]);
    }
    asof_binding j = {.sides = {left, right}};
    split_asof(p, &j, from, conjunction(p, conditions));
    if (failed(p))
        return p->nothing;
    int64_t offsets[2];
    bool by_time = is_moved_time(p, &j, 0, &offsets[0]);
    if (!is_moved_time(p, &j, 1, &offsets[1]) || !by_time ||
        !count_alike(left->scale, right->scale)) {
        if (would_keep_all(p, left) || would_keep_all(p, right))
            refuse(p, from->on ? from->on->at : from->at,
                   "Compare the time columns, which --time names. Or give the streams windows, or "
                   "wait for their end with --emit final.",
                   "on live input, an as-of join must compare the times of two streams");
        return join_by_sorting(p, &j);
    }
    learn(p, &p->timed);
    index_list keys = {0};
    for (int side = 0; side < 2; side++)
        for (int i = 0; i < j.split.key_count; i++)
            PUSH(p, keys.at, keys.count, j.split.keys[side].at[i]);
    return node_new(p, (node){NODE_ASOF, j.sides[0], j.sides[1], .keys = keys,
                              .asof = {j.kind, offsets[0] - offsets[1]}});
}

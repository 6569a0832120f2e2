/* filters.c: a filter goes down as far as its columns allow, but stops at a window. Passing that
 * is left to Brooklet's reordering, which knows when it is safe. */
#include "planner/rewrite/rewrite.h"

enum { SMALL_EXPRESSION = 16 };

typedef struct {
    const expr *e;
    id_set reads;
} conjunct;

typedef struct {
    conjunct *items;
    int count;
} conjunct_list;

static const node *push_down(planner *p, const node *n, conjunct_list filters);

static bool implies(const expr *e, const expr *term) {
    if (e->op == EXPR_AND)
        return implies(e->args[0], term) || implies(e->args[1], term);
    if (e->op == EXPR_OR)
        return implies(e->args[0], term) && implies(e->args[1], term);
    return expr_equal(e, term);
}

/* (a.k = b.k and x) or (a.k = b.k and y)   also says   a.k = b.k, which a join can hash. */
static void add_common_equalities(planner *p, expr_list *list, const expr *either) {
    const expr *first = either;
    while (first->op == EXPR_OR)
        first = first->args[0];
    expr_list terms = {0};
    add_conjuncts(p, &terms, first);
    for (int i = 0; i < terms.count; i++) {
        const expr *e = terms.items[i];
        if (e->op == EXPR_EQUAL && !expr_can_fail(e) && implies(either, e))
            add_conjuncts(p, list, e);
    }
}

static void add_condition(planner *p, conjunct_list *list, const expr *condition) {
    expr_list terms = {0};
    add_conjuncts(p, &terms, condition);
    for (int i = terms.count - 1; i >= 0; i--)
        if (terms.items[i]->op == EXPR_OR)
            add_common_equalities(p, &terms, terms.items[i]);
    for (int i = 0; i < terms.count; i++) {
        conjunct added = {terms.items[i], set_read_by(p, terms.items[i])};
        PUSH(p, list->items, list->count, added);
    }
}

/* Takes out of `list` those that read only `columns`. */
static conjunct_list take_within(planner *p, conjunct_list *list, id_set columns) {
    conjunct_list parts[2] = {0};
    for (int i = 0; i < list->count; i++) {
        conjunct_list *to = &parts[set_within(list->items[i].reads, columns)];
        PUSH(p, to->items, to->count, list->items[i]);
    }
    *list = parts[0];
    return parts[1];
}

static const expr *all_of(planner *p, conjunct_list list) {
    expr_list terms = {0};
    for (int i = 0; i < list.count; i++)
        PUSH(p, terms.items, terms.count, list.items[i].e);
    return conjunction(p, terms);
}

/* ---- Inner joins ---- */

typedef struct {
    const node **leaves; /* Not yet joined. */
    int count;
    conjunct_list conditions;
} join_graph;

static void gather(planner *p, const node *n, join_graph *g) {
    if (n->kind != NODE_FILTER && (n->kind != NODE_JOIN || n->join.kind != MATCH_INNER)) {
        PUSH(p, g->leaves, g->count, n);
        return;
    }
    gather(p, n->left, g);
    if (n->right)
        gather(p, n->right, g);
    add_condition(p, &g->conditions, n->condition);
}

/* A [now] window goes first, so that the joins can be lookups; a fixed table last. */
static int merit_as_first(const node *leaf) {
    const node *driver = node_driver(leaf);
    return driver->kind == NODE_WINDOW && driver->window.kind == WINDOW_NOW ? 2 : !leaf->fixed;
}

/* The conditions that read what is joined so far, each with the columns that it still lacks. */
static conjunct_list open_conditions(planner *p, const join_graph *g, const node *joined) {
    conjunct_list open = {0};
    for (int i = 0; i < g->conditions.count; i++) {
        conjunct c = g->conditions.items[i];
        if (set_meets(c.reads, joined->columns)) {
            c.reads = set_minus(p, c.reads, joined->columns);
            PUSH(p, open.items, open.count, c);
        }
    }
    return open;
}

/* Best is an equality with what is joined so far; worst, no condition at all. */
static int merit_as_next(conjunct_list open, const node *leaf) {
    int merit = 0;
    for (int i = 0; i < open.count && merit < 2; i++) {
        const conjunct *c = &open.items[i];
        if (set_within(c->reads, leaf->columns))
            merit = c->e->op == EXPR_EQUAL || c->e->op == EXPR_IS ? 2 : 1;
    }
    return merit;
}

/* The leaves that are left keep their order, so that ties go by the query's. */
static const node *take_best(planner *p, join_graph *g, const node *joined) {
    conjunct_list open = joined ? open_conditions(p, g, joined) : (conjunct_list){0};
    int best = 0;
    for (int i = 0, best_merit = -1; i < g->count && best_merit < 2; i++) {
        int merit = joined ? merit_as_next(open, g->leaves[i]) : merit_as_first(g->leaves[i]);
        if (merit > best_merit) {
            best = i;
            best_merit = merit;
        }
    }
    const node *leaf = g->leaves[best];
    g->count--;
    memmove(g->leaves + best, g->leaves + best + 1, (size_t)(g->count - best) * sizeof *g->leaves);
    return push_down(p, leaf, take_within(p, &g->conditions, leaf->columns));
}

static const node *order_joins(planner *p, const node *n, conjunct_list filters) {
    join_graph g = {0};
    gather(p, n, &g);
    if (g.count > MAX_NESTING)
        refuse(p, (span){0}, "A view counts each time that it is read.",
               "the query is too complex: it joins more than %d inputs", MAX_NESTING);
    for (int i = 0; i < filters.count; i++)
        PUSH(p, g.conditions.items, g.conditions.count, filters.items[i]);
    const node *joined = failed(p) ? p->nothing : take_best(p, &g, NULL);
    while (g.count && !failed(p)) {
        const node *next = take_best(p, &g, joined);
        id_set both = set_union(p, joined->columns, next->columns);
        joined =
            node_join(p, MATCH_INNER, joined, next, all_of(p, take_within(p, &g.conditions, both)));
    }
    return joined;
}

/* ---- The other nodes ---- */

/* The least rank that fails `rank < k`, `rank <= k` or `rank = k`, either way round; else 0. */
static int64_t rank_ceiling(const expr *e, int rank) {
    bool flipped = e->op == EXPR_GREATER || e->op == EXPR_GREATER_EQUAL ||
                   (e->op == EXPR_EQUAL && e->args[0]->op == EXPR_CONSTANT);
    if (!flipped && e->op != EXPR_LESS && e->op != EXPR_LESS_EQUAL && e->op != EXPR_EQUAL)
        return 0;
    const expr *column = e->args[flipped];
    const expr *k = e->args[!flipped];
    if (column->op != EXPR_COLUMN || column->column != rank || k->op != EXPR_CONSTANT ||
        k->type != TYPE_INT || k->constant.i64 == INT64_MAX)
        return 0;
    return MAX(k->constant.i64 + (e->op != EXPR_LESS && e->op != EXPR_GREATER), 1);
}

/* `qualify rank <= 3` lets the operator look after three rows, not renumber them all. */
static void bound_rank(node *rank, conjunct_list filters) {
    for (int i = 0; rank->calls.count == 1 && i < filters.count; i++) {
        int64_t ceiling = rank_ceiling(filters.items[i].e, rank->calls.items[0].id);
        if (ceiling) {
            rank->bound.function = rank->calls.items[0].function;
            rank->bound.through = MIN(rank->bound.through, ceiling - 1);
        }
    }
}

/* The filters that may be applied to the left input instead. */
static conjunct_list take_for_left(planner *p, const node *n, conjunct_list *filters) {
    if (n->kind == NODE_MAP || n->kind == NODE_STAMP || n->kind == NODE_UNNEST ||
        (n->kind == NODE_ASOF && n->asof.kind.direction == ASOF_BACKWARD) ||
        (n->kind == NODE_JOIN && n->join.kind != MATCH_FULL))
        return take_within(p, filters, n->left->columns);
    bool by_key = n->kind == NODE_AGGREGATE || n->kind == NODE_RANK || n->kind == NODE_OVER ||
                  n->kind == NODE_FRAMES;
    return by_key && n->keys.count ? take_within(p, filters, set_of_list(p, n->keys))
                                   : (conjunct_list){0};
}

/* Whether `e` is NULL whenever all of `columns` are. */
static bool is_null_with(const expr *e, id_set columns) {
    if (e->op == EXPR_COLUMN)
        return set_has(columns, e->column);
    bool strict = (e->op >= EXPR_ADD && e->op <= EXPR_GREATER_EQUAL) || e->op == EXPR_CAST ||
                  e->op == EXPR_NEGATE || e->op == EXPR_NOT || e->op == EXPR_SHIFT;
    for (int i = 0; strict && i < e->count; i++)
        if (is_null_with(e->args[i], columns))
            return true;
    return false;
}

/* A left join is an inner one if a filter drops every row that has no match. */
static bool is_inner_under(const node *n, conjunct_list filters) {
    for (int i = 0; n->join.kind == MATCH_LEFT && i < filters.count; i++)
        if (is_null_with(filters.items[i].e, n->right->columns))
            return true;
    return n->join.kind == MATCH_INNER;
}

/* A filter on what a map computes from a join may be a condition of that join, if it is small
 * enough to write out. */
static conjunct_list see_through(planner *p, const node *map, conjunct_list filters) {
    const node *beneath = map;
    while (beneath->kind == NODE_MAP)
        beneath = beneath->left;
    for (int i = 0; i < map->definitions.count; i++)
        if (map->definitions.items[i].e->size > SMALL_EXPRESSION ||
            expr_is_costly(map->definitions.items[i].e))
            return filters;
    conjunct_list seen = {0};
    for (int i = 0; i < filters.count; i++) {
        const expr *e = filters.items[i].e;
        bool small = beneath->kind == NODE_JOIN && e->size <= SMALL_EXPRESSION;
        e = small ? expand(p, e, map->definitions) : e;
        conjunct same = {e, set_read_by(p, e)};
        PUSH(p, seen.items, seen.count, same);
    }
    return seen;
}

static const node *push_down(planner *p, const node *n, conjunct_list filters) {
    if (failed(p))
        return p->nothing;
    if (n->kind == NODE_FILTER)
        return order_joins(p, n, filters);
    if (n->kind == NODE_JOIN && is_inner_under(n, filters))
        return order_joins(p, node_join(p, MATCH_INNER, n->left, n->right, n->condition), filters);
    if (n->kind == NODE_MAP)
        filters = see_through(p, n, filters);
    node shape = *n;
    conjunct_list for_right = {0};
    if (n->kind == NODE_JOIN && n->join.kind != MATCH_FULL) {
        conjunct_list on = {0};
        add_condition(p, &on, n->condition);
        for_right = take_within(p, &on, n->right->columns);
        shape.condition = all_of(p, on);
    }
    if (n->kind == NODE_RANK)
        bound_rank(&shape, filters);
    if (failed(p))
        return p->nothing;
    if (n->left)
        shape.left = push_down(p, n->left, take_for_left(p, n, &filters));
    if (n->right)
        shape.right = push_down(p, n->right, for_right);
    return node_filter(p, node_new(p, shape), all_of(p, filters));
}

const node *rewrite_filters(planner *p, const node *n) {
    return push_down(p, n, (conjunct_list){0});
}

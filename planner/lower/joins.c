/* joins.c: lowering the nodes that have two inputs. */
#include "planner/lower/flow.h"
#include "relops/join/join.h"
#include "relops/rowwise.h"

/* A join's condition, as equal keys and the rest. */
typedef struct {
    index_list keys[2];
    definition_list computed[2]; /* The keys that are no plain columns. */
    bool *null_matches;
    int key_count;
    expr_list rest;
} split_condition;

/* Which argument of the equality `e` reads the right side alone, if the other reads the left. */
static int right_argument(planner *p, const node *n, const expr *e) {
    if (e->op != EXPR_EQUAL && e->op != EXPR_IS)
        return -1;
    id_set reads[2] = {set_read_by(p, e->args[0]), set_read_by(p, e->args[1])};
    for (int right = 0; right < 2; right++) {
        if (e->args[right]->mixed && e->args[right]->type == TYPE_TEXT)
            return -1;
        if (set_meets(reads[right], n->right->columns) &&
            set_within(reads[right], n->right->columns) &&
            set_meets(reads[!right], n->left->columns) &&
            set_within(reads[!right], n->left->columns))
            return e->args[!right]->mixed && e->args[!right]->type == TYPE_TEXT ? -1 : right;
    }
    return -1;
}

static void add_key(planner *p, split_condition *c, const expr *e, int right) {
    value_type type = type_common(e->args[0]->type, e->args[1]->type);
    for (int side = 0; side < 2; side++) {
        const expr *key = expr_cast(&p->maker, e->args[side ? right : !right], type);
        int id = key && key->op == EXPR_COLUMN
                     ? key->column
                     : define_column(p, &c->computed[side], "key", (term){.e = key});
        PUSH(p, c->keys[side].at, c->keys[side].count, id);
    }
    PUSH(p, c->null_matches, c->key_count, e->op == EXPR_IS);
    /* Two integers may round to one real. */
    if (e->args[0]->type != e->args[1]->type && type == TYPE_REAL)
        add_conjuncts(p, &c->rest, e);
}

static split_condition split(planner *p, const node *n) {
    split_condition c = {0};
    expr_list conjuncts = {0};
    add_conjuncts(p, &conjuncts, n->condition);
    for (int i = 0; i < conjuncts.count; i++) {
        int right = right_argument(p, n, conjuncts.items[i]);
        if (right < 0)
            add_conjuncts(p, &c.rest, conjuncts.items[i]);
        else
            add_key(p, &c, conjuncts.items[i], right);
    }
    return c;
}

/* ---- A lookup in an aggregate ---- */

/* The same filters and maps as lead from `top` down to `bottom`, over `input`. */
static const node *restack(planner *p, const node *top, const node *bottom, const node *input) {
    return top == bottom ? input : node_over(p, top, restack(p, top->left, bottom, input), NULL);
}

/* s [partition by k rows 1]   is   select k, last(a), last(b), ... from s group by k */
static const node *as_aggregate(planner *p, const node *n) {
    if (n->kind != NODE_WINDOW || n->window.kind != WINDOW_ROWS || n->window.size != 1 ||
        n->window.slide || !n->keys.count)
        return n;
    index_list others = set_members(p, set_minus(p, n->columns, set_of_list(p, n->keys)));
    call_list calls = {0};
    for (int i = 0; i < others.count; i++) {
        call_node last = {others.at[i], aggregate_find("last"), .args = {1, &others.at[i]},
                          .filter = -1};
        PUSH(p, calls.items, calls.count, last);
    }
    const node *all = node_new(p, (node){NODE_WINDOW, n->left, .window.kind = WINDOW_UNBOUNDED});
    return node_group(p, all, n->keys, calls);
}

/* left join (select ... from T group by k having ...) on left.k = k
 *     becomes   select ... from (left, looking up k in T's groups) where ...
 * Gives NULL unless every key is looked up. */
static const node *fuse_lookup(planner *p, const node *n) {
    const node *bottom = n->right;
    while (node_is_rowwise(bottom))
        bottom = bottom->left;
    const node *aggregate = as_aggregate(p, bottom);
    if (aggregate->kind != NODE_AGGREGATE || aggregate->fixed)
        return NULL;
    split_condition c = split(p, n);
    node fused = {NODE_JOIN, node_map(p, n->left, c.computed[0]), aggregate,
                  .join = {MATCH_INNER, true}};
    for (int i = 0; i < aggregate->keys.count; i++) {
        int key = list_find(c.keys[1], aggregate->keys.at[i]);
        if (key < 0 || failed(p) || c.null_matches[key])
            return NULL;
        PUSH(p, fused.keys.at, fused.keys.count, c.keys[0].at[key]);
    }
    const expr *rest = c.key_count > fused.keys.count ? n->condition : conjunction(p, c.rest);
    return node_filter(p, restack(p, n->right, bottom, node_new(p, fused)), rest);
}

static flow lower_fused(planner *p, const node *n, id_set needed, wants above) {
    flow left = lower(p, n->left, set_union(p, needed, set_of_list(p, n->keys)), above);
    flow out = lower_group_lookup(p, left, n->keys, n->right, needed);
    definition_list keys = {0};
    for (int i = 0; i < n->keys.count; i++) {
        definition key = {n->right->keys.at[i], column_expr(p, n->keys.at[i])};
        PUSH(p, keys.items, keys.count, key);
    }
    return flow_project(p, out, set_members(p, needed), keys);
}

/* ---- Hash joins ---- */

static stage describe_join(planner *p, const node *n, const split_condition *c, index_list pair,
                           const join_params *params) {
    static const char *const kinds[] = {"inner", "left", "full", "mark"};
    words w = words_for(p, pair);
    say(&w, "%s%s", kinds[n->join.kind], params->lookup ? " lookup" : "");
    for (int i = 0; i < c->key_count && !failed(p); i++) {
        say_columns(&w, i ? "and " : "on ", (index_list){1, &c->keys[0].at[i]});
        say_columns(&w, c->null_matches[i] ? "is " : "= ", (index_list){1, &c->keys[1].at[i]});
    }
    if (params->condition) {
        say(&w, " where ");
        say_expr(&w, conjunction(p, c->rest));
    }
    for (int i = 0; i < params->output.count; i++)
        buffer_printf(&w.key, " %d", params->output.at[i]);
    buffer_printf(&w.key, " %d%d", params->sides[0].in_order, params->sides[1].in_order);
    return stage_of(&w, &hash_join_class, KEEP(p, *params));
}

static flow join_properties(const planner *p, const node *n, const flow *sides, bool lookup) {
    flow out = sides[0];
    /* All of a fixed table comes before the rows that meet it, and so does all of an instant
     * before a lookup's rows, unless a pause splits the instant. */
    bool settled =
        n->join.kind != MATCH_FULL && (n->right->fixed || (lookup && !inputs_are_live(p)));
    out.append_only &= settled || (n->join.kind == MATCH_INNER && sides[1].append_only);
    out.in_order &= settled && !sides[0].append_only;
    if (n->join.kind == MATCH_INNER)
        out.starts_empty |= sides[1].starts_empty;
    else if (n->join.kind == MATCH_FULL)
        out.starts_empty &= sides[1].starts_empty;
    return out;
}

static flow lower_hash_join(planner *p, const node *n, id_set needed, wants above) {
    split_condition c = split(p, n);
    const expr *rest = conjunction(p, c.rest);
    bool inner = n->join.kind == MATCH_INNER;
    id_set carried = set_union(p, needed, set_read_by(p, rest));
    join_params params = {.null_matches = c.null_matches,
                          .marks = n->join.kind == MATCH_MARK,
                          .lookup = above.lookup};
    flow sides[2];
    for (int side = 0; side < 2; side++) {
        id_set keys = set_of_list(p, c.keys[side]);
        id_set read = set_union(p, carried, keys);
        const node *input = node_map(p, side ? n->right : n->left, c.computed[side]);
        wants below =
            side ? (wants){.final = above.final, .wrap = above.absorbed ? 0 : above.wrap} : above;
        sides[side] = flow_narrow(p, lower(p, input, read, below), read);
        params.sides[side] = (join_input){
            types_of(p, sides[side].ids), positions(p, c.keys[side], sides[side].ids),
            side ? n->join.kind == MATCH_FULL : !inner, flow_leaves_in_order(p, sides[side], keys)};
    }
    index_list pair = list_append(p, sides[0].ids, sides[1].ids);
    index_list written = params.marks ? list_append(p, sides[0].ids, n->outputs) : pair;
    index_list ids = set_members(p, inner ? carried : needed);
    params.output = positions(p, ids, written);
    params.condition = inner ? NULL : by_position(p, rest, pair);
    stage function = describe_join(p, n, &c, pair, &params);
    function.wrap = above.wrap;
    flow out = flow_then(p, join_properties(p, n, sides, above.lookup), &sides[1], function, ids);
    return flow_filter(p, out, inner ? rest : NULL);
}

flow lower_join(planner *p, const node *n, id_set needed, wants above) {
    if (n->join.fused)
        return lower_fused(p, n, needed, above);
    bool may_fuse = above.lookup && n->join.kind == MATCH_INNER && !inputs_are_live(p);
    const node *fused = may_fuse ? fuse_lookup(p, n) : NULL;
    return fused ? lower(p, fused, needed, above) : lower_hash_join(p, n, needed, above);
}

/* ---- Unions ---- */

flow lower_union(planner *p, const node *n, id_set needed, wants above) {
    index_list ids = set_members(p, needed);
    column_list kept = positions(p, ids, n->outputs);
    flow sides[2];
    for (int side = 0; side < 2; side++) {
        index_list own = {0};
        for (int i = 0; i < kept.count; i++)
            PUSH(p, own.at, own.count, n->sides[side].at[kept.at[i]]);
        sides[side] = lower(p, side ? n->right : n->left, set_of_list(p, own), above);
        sides[side] = flow_project(p, sides[side], own, (definition_list){0});
    }
    stage function = plain_stage(&union_class);
    function.wrap = above.wrap;
    /* An operator's second input comes first within an instant. */
    flow both = {sides[1].op, .append_only = sides[0].append_only && sides[1].append_only,
                 .starts_empty = sides[0].starts_empty && sides[1].starts_empty};
    return flow_then(p, both, &sides[0], function, ids);
}

/* joins.c: joins with a relation that has one row for each key, and joins of finished files. */
#include "planner/rewrite/condition.h"
#include "planner/rewrite/rewrite.h"

static const node *beneath_rowwise(const node *n) {
    while (node_is_rowwise(n))
        n = n->left;
    return n;
}

/* ---- A lookup in an aggregate ---- */

/* The same filters and maps as lead from `top` down to `bottom`, over `input`. */
static const node *restack(planner *p, const node *top, const node *bottom, const node *input) {
    return top == bottom ? input : node_over(p, top, restack(p, top->left, bottom, input), NULL);
}

/* s [partition by k rows 1]   is   select k, last(a), last(b), ... from s group by k */
static const node *as_aggregate(planner *p, const node *n) {
    if (n->kind != NODE_WINDOW || n->window.kind != WINDOW_ROWS || n->window.size != 1 ||
        n->window.slide || !n->keys.count || p->options->forget)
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
    const node *bottom = beneath_rowwise(n->right);
    const node *aggregate = as_aggregate(p, bottom);
    if (aggregate->kind != NODE_AGGREGATE || aggregate->fixed)
        return NULL;
    split_condition c = split_keys(p, n);
    node fused = {NODE_JOIN, node_map(p, n->left, c.computed[0]), aggregate,
                  .join = {MATCH_INNER, .fused = true}};
    for (int i = 0; i < aggregate->keys.count; i++) {
        int key = list_find(c.keys[1], aggregate->keys.at[i]);
        if (key < 0 || failed(p) || (i && c.null_matches[key] != fused.join.null_matches))
            return NULL;
        fused.join.null_matches = c.null_matches[key];
        PUSH(p, fused.keys.at, fused.keys.count, c.keys[0].at[key]);
        c.equalities.items[key] = NULL;
    }
    for (int i = 0; i < c.equalities.count; i++)
        add_conjuncts(p, &c.rest, c.equalities.items[i]);
    return node_filter(p, restack(p, n->right, bottom, node_new(p, fused)), conjunction(p, c.rest));
}

/* Under rstream, each row of a [now] window is printed once, with what it meets at its own
 * instant. That holds unless something else can tick while the row is there. */
static bool looks_up(const planner *p, const node *stream) {
    const node *driver = node_driver(stream->left);
    bool is_now = driver->kind == NODE_WINDOW && !driver->window.slide &&
                  (driver->window.kind == WINDOW_NOW || driver->window.kind == WINDOW_RANGE);
    return is_now && stream->stream == AS_RSTREAM && driver->window.size <= p->grain &&
           p->options->incremental;
}

/* `probing`: the rows of a [now] window reach an rstream through `n`. */
static const node *find_lookups(planner *p, const node *n, bool probing) {
    if (!n || failed(p))
        return n;
    node shape = *n;
    if (n->kind == NODE_STREAM && looks_up(p, n))
        shape.stream = AS_LOOKUPS;
    probing = n->kind == NODE_STREAM ? shape.stream == AS_LOOKUPS : probing && node_driver(n) != n;
    shape.left = find_lookups(p, n->left, probing);
    shape.right = find_lookups(p, n->right, false);
    bool may_fuse = probing && n->kind == NODE_JOIN && n->join.kind == MATCH_INNER;
    const node *fused = may_fuse ? fuse_lookup(p, &shape) : NULL;
    return node_in_place_of(p, n, fused ? *fused : shape);
}

const node *rewrite_lookups(planner *p, const node *n) {
    return find_lookups(p, n, false);
}

/* ---- Finished files ---- */

static bool joins_streams(const node *n) {
    return n && ((n->kind == NODE_JOIN && !n->right->fixed) || joins_streams(n->left) ||
                 joins_streams(n->right));
}

const node *rewrite_finished_joins(planner *p, const node *root) {
    if (failed(p) || p->timed || p->options->may_resume || inputs_are_live(p))
        return root;
    bool may_end_early = root->left->kind == NODE_RANK;
    if (root->stream != AS_ISTREAM || !root->left->monotonic || may_end_early ||
        !joins_streams(root))
        return root;
    node final = *root;
    final.stream = AS_FINAL;
    return node_in_place_of(p, root, final);
}

/* ---- A comparison with an aggregate ---- */

bool is_one_row_a_key(planner *p, const node *n, index_list keys) {
    n = as_aggregate(p, beneath_rowwise(n));
    return n->kind == NODE_AGGREGATE && set_within(set_of_list(p, n->keys), set_of_list(p, keys));
}

/* where x > (select avg(y) ...)   is   where exists (select ... having x > avg(y))
 *
 * As a join, each new average would retract and repeat every row above it. As a mark it changes
 * only the rows that it passes. That needs one right row to a key, and no use for its columns. */
const node *rewrite_as_mark(planner *p, const node *join, id_set needed) {
    if (join->join.kind != MATCH_INNER || set_meets(needed, join->right->columns))
        return NULL;
    split_condition c = split_keys(p, join);
    split_bounds(p, join, &c);
    if (c.bound_count != 1 || c.rest.count || !is_one_row_a_key(p, join->right, c.keys[1]))
        return NULL;
    node mark = {NODE_JOIN, join->left, join->right, join->condition, .join.kind = MATCH_MARK};
    int id = new_column(p, "passes", TYPE_BOOL, (lineage_list){0});
    PUSH(p, mark.outputs.at, mark.outputs.count, id);
    return node_filter(p, node_new(p, mark), column_expr(p, id));
}

#include "planner/node.h"

#include "core/time/calendar.h"
#include "planner/fingerprint.h"

/* One way of writing the times of both. */
static time_scale common_scale(time_scale a, time_scale b) {
    if (a.type == TYPE_NULL || b.type == TYPE_NULL)
        return a.type == TYPE_NULL ? b : a;
    time_scale common = (type_is_timestamp(a.type) || type_is_timestamp(b.type)
                             ? type_per_second(a.type) >= type_per_second(b.type)
                             : a.per_number <= b.per_number)
                            ? a
                            : b;
    common.unit = MIN(a.unit, b.unit);
    if (common.type == TYPE_INT && common.unit < common.per_number)
        common.type = TYPE_REAL;
    return common;
}

int64_t forget_after(const planner *p, const node *input, index_list keys) {
    int64_t finer = input->scale.per_second / MICROS_PER_SECOND;
    return keys.count && !input->fixed ? p->options->forget * finer : 0;
}

id_set ordering_columns(planner *p, ordering order) {
    index_list ids = {0};
    for (int i = 0; i < order.count; i++)
        PUSH(p, ids.at, ids.count, order.keys[i].column);
    return set_of_list(p, ids);
}

static void derive_columns(planner *p, node *n) {
    id_set offered = n->left ? n->left->columns : (id_set){0};
    id_set both = n->right ? set_union(p, offered, n->right->columns) : offered;
    id_set read = set_read_by(p, n->condition);
    index_list made = list_union(p, n->outputs, (index_list){0});
    for (int i = 0; i < n->calls.count; i++)
        PUSH(p, made.at, made.count, n->calls.items[i].id);
    for (int i = 0; n->kind == NODE_MAP && i < n->definitions.count; i++) {
        PUSH(p, made.at, made.count, n->definitions.items[i].id);
        read = set_union(p, read, set_read_by(p, n->definitions.items[i].e));
    }
    n->free = set_union(p, n->free, set_minus(p, read, both));
    if (n->kind == NODE_AGGREGATE)
        offered = set_of_list(p, n->keys);
    else if (n->kind == NODE_UNION || n->kind == NODE_STREAM)
        offered = (id_set){0};
    else if (n->kind == NODE_ASOF || (n->kind == NODE_JOIN && n->join.kind != MATCH_MARK))
        offered = both;
    n->columns = set_union(p, offered, set_of_list(p, made));
}

static void derive_scan(planner *p, node *n) {
    const plan_input *in = n->input;
    n->fixed = in->timing == TIMING_FIXED;
    n->monotonic = !in->info->changing;
    if (n->fixed)
        return;
    n->scale = in->scale;
    if (in->found.timing == TIMING_COLUMN && in->found.column < n->outputs.count)
        n->clock = set_with(p, n->clock, n->outputs.at[in->found.column]);
}

static void derive_window(node *n) {
    bool bounded = n->window.kind != WINDOW_UNBOUNDED;
    bool boundaries = n->window.slides || n->window.kind == WINDOW_SESSION;
    n->monotonic &= !bounded;
    n->windows = (n->window.at.source ? HAS_WINDOW : 0) | (bounded ? HAS_BOUND : 0) |
                 (boundaries ? HAS_BOUNDARIES : 0);
    if (bounded)
        n->clock = (id_set){0};
    /* A duration may be finer than the whole numbers that the times are written in. */
    if (n->window.kind != WINDOW_ROWS && n->scale.type == TYPE_INT &&
        (n->window.size % n->scale.per_number || n->window.slide % n->scale.per_number ||
         n->window.every.offset % n->scale.per_number))
        n->scale.type = TYPE_REAL;
}

static void derive_join(node *n) {
    if (n->join.kind == MATCH_FULL)
        n->monotonic = false;
    else if (n->join.kind != MATCH_INNER)
        n->monotonic &= n->right->fixed;
    if (!n->right->fixed || n->join.kind == MATCH_FULL)
        n->clock = n->left->fixed && n->join.kind == MATCH_INNER ? n->right->clock : (id_set){0};
}

static void derive_map(planner *p, node *n) {
    for (int i = 0; i < n->definitions.count; i++) {
        definition d = n->definitions.items[i];
        if (d.e && d.e->op == EXPR_COLUMN && set_has(n->clock, d.e->column))
            n->clock = set_with(p, n->clock, d.id);
    }
}

/* A column holds the time if it does on both sides, and they write it alike. */
static void derive_union(planner *p, node *n) {
    time_scale a = n->left->scale;
    time_scale b = n->right->scale;
    for (int i = 0; a.type == b.type && a.per_number == b.per_number && i < n->outputs.count; i++)
        if (set_has(n->left->clock, n->sides[0].at[i]) &&
            set_has(n->right->clock, n->sides[1].at[i]))
            n->clock = set_with(p, n->clock, n->outputs.at[i]);
}

static void derive_behaviour(planner *p, node *n) {
    switch (n->kind) {
    case NODE_SCAN: derive_scan(p, n); break;
    case NODE_STAMP: n->clock = set_with(p, n->clock, n->outputs.at[0]); break;
    case NODE_WINDOW: derive_window(n); break;
    case NODE_MAP: derive_map(p, n); break;
    case NODE_JOIN: derive_join(n); break;
    case NODE_UNION: derive_union(p, n); break;
    case NODE_AGGREGATE: n->monotonic &= !n->calls.count; break;
    case NODE_RANK: n->monotonic &= !n->order.count; break;
    case NODE_FRAMES:
        n->monotonic &= !n->sorted;
        n->clock = (id_set){0};
        break;
    case NODE_ASOF:
        if (n->asof.kind.direction != ASOF_BACKWARD || n->asof.delay > 0)
            n->clock = (id_set){0};
        break;
    case NODE_RECOGNIZE: n->clock = (id_set){0}; break;
    case NODE_STREAM:
        if (!n->monotonic || n->stream != AS_ISTREAM)
            n->clock = (id_set){0};
        n->monotonic = true;
        n->windows = 0;
        break;
    default: break;
    }
    n->monotonic |= n->fixed;
    n->clock = set_common(p, n->clock, n->columns);
}

static void inherit(planner *p, node *n, const node *input) {
    n->free = set_union(p, n->free, input->free);
    n->fixed &= input->fixed;
    n->monotonic &= input->monotonic;
    n->windows |= input->windows;
    n->scale = common_scale(n->scale, input->scale);
    n->depth = MAX(n->depth, input->depth + 1);
    n->size += input->size;
}

const node *node_in_place_of(planner *p, const node *original, node shape) {
    node *n = NEW_ARRAY(p, node, 1);
    if (!n)
        return p->nothing;
    *n = shape;
    n->free = (id_set){0};
    n->clock = n->left ? n->left->clock : (id_set){0};
    n->fixed = n->monotonic = true;
    n->windows = 0;
    n->scale = (time_scale){0};
    n->depth = n->size = 1;
    if (n->left)
        inherit(p, n, n->left);
    if (n->right)
        inherit(p, n, n->right);
    derive_columns(p, n);
    derive_behaviour(p, n);
    if (n->depth > MAX_PLAN_DEPTH || n->size > MAX_PLAN_SIZE)
        refuse(p, (span){0}, "Split it into several statements.",
               "the query is too complex: its plan passes %d operators, or %d levels",
               MAX_PLAN_SIZE, MAX_PLAN_DEPTH);
    if (failed(p))
        return p->nothing;
    n->fingerprint = original ? original->fingerprint : fingerprint_node(p, n);
    return n;
}

const node *node_new(planner *p, node shape) {
    return node_in_place_of(p, NULL, shape);
}

const node *node_over(planner *p, const node *n, const node *left, const node *right) {
    node shape = *n;
    shape.left = left;
    shape.right = right;
    return node_new(p, shape);
}

const node *node_filter(planner *p, const node *input, const expr *condition) {
    return condition ? node_new(p, (node){NODE_FILTER, input, .condition = condition}) : input;
}

const node *node_map(planner *p, const node *input, definition_list definitions) {
    return definitions.count ? node_new(p, (node){NODE_MAP, input, .definitions = definitions})
                             : input;
}

const node *node_join(planner *p, match_kind kind, const node *left, const node *right,
                      const expr *condition) {
    return node_new(p, (node){NODE_JOIN, left, right, condition, .join.kind = kind});
}

const node *node_group(planner *p, const node *input, index_list keys, call_list calls) {
    return node_new(p, (node){NODE_AGGREGATE, input, .keys = keys, .calls = calls});
}

const node *node_limit(planner *p, const node *input, ordering order, int64_t after,
                       int64_t through) {
    return node_new(
        p, (node){NODE_RANK, input, .order = order, .bound = {OVER_ROW_NUMBER, after, through}});
}

int define_column(planner *p, definition_list *list, const char *name, term value) {
    const expr *plain = value.e ? expr_cast(&p->maker, value.e, value.e->type) : NULL;
    if (!plain)
        return 0;
    definition added = {new_column(p, name, plain->type, value.lineage), plain};
    p->columns[added.id].is_plain = !expr_is_computed(plain);
    PUSH(p, list->items, list->count, added);
    return added.id;
}

index_list define_twins(planner *p, definition_list *list, index_list ids) {
    index_list twins = {0};
    for (int i = 0; i < ids.count; i++) {
        term copy = {column_expr(p, ids.at[i]), p->columns[ids.at[i]].lineage};
        int twin = define_column(p, list, p->names[ids.at[i]], copy);
        PUSH(p, twins.at, twins.count, twin);
    }
    return twins;
}

const expr *columns_match(planner *p, index_list a, index_list b) {
    expr_list terms = {0};
    for (int i = 0; i < MIN(a.count, b.count); i++)
        add_conjuncts(
            p, &terms,
            expr_binary(&p->maker, EXPR_IS, column_expr(p, a.at[i]), column_expr(p, b.at[i])));
    return conjunction(p, terms);
}

static const expr *expand_part(void *context, const expr *part) {
    const definition_list *list = context;
    for (int i = 0; part->op == EXPR_COLUMN && i < list->count; i++)
        if (list->items[i].id == part->column)
            return list->items[i].e;
    return part;
}

const expr *expand(planner *p, const expr *e, definition_list definitions) {
    return expr_substitute(&p->maker, e, expand_part, &definitions);
}

id_set node_keys(planner *p, const node *n) {
    if (!n || failed(p))
        return (id_set){0};
    id_set keys = set_union(p, node_keys(p, n->left), node_keys(p, n->right));
    if (n->kind != NODE_AGGREGATE || n->calls.count)
        keys = set_union(p, keys, set_of_list(p, n->keys));
    for (int i = 0; n->kind == NODE_MAP && i < n->definitions.count; i++) {
        id_set read = set_read_by(p, n->definitions.items[i].e);
        if (!set_is_empty(read) && set_within(read, keys))
            keys = set_with(p, keys, n->definitions.items[i].id);
    }
    for (int i = 0; n->kind == NODE_UNION && i < n->outputs.count; i++)
        if (set_has(keys, n->sides[0].at[i]) || set_has(keys, n->sides[1].at[i]))
            keys = set_with(p, keys, n->outputs.at[i]);
    return keys;
}

bool node_is_rowwise(const node *n) {
    return n->kind == NODE_FILTER || n->kind == NODE_MAP;
}

bool node_is_stateless(const node *n) {
    return node_is_rowwise(n) || n->kind == NODE_UNNEST;
}

const node *node_driver(const node *n) {
    while (node_is_stateless(n) || (n->kind == NODE_JOIN && n->join.kind != MATCH_FULL))
        n = n->left;
    return n;
}

void node_list_slides(const node *n, slide_list *slides) {
    if (!n || n->kind == NODE_STREAM)
        return;
    if (n->kind == NODE_WINDOW && n->window.every.step && slides->count <= MAX_BEATS &&
        !slide_list_find(slides, cadence_key(&n->window.every)))
        slides->items[slides->count++] = n->window.every;
    node_list_slides(n->left, slides);
    node_list_slides(n->right, slides);
}

/* grouping.c: what the clauses after `group by` may read. */
#include "planner/bind/as_json.h"
#include "planner/bind/binder.h"

/* The select's only min or max, if it has just one and that looks at every row. */
static const call_node *sole_extreme(const select_state *s) {
    const call_node *found = NULL;
    for (int i = 0; i < s->aggregates.count; i++) {
        const call_node *call = &s->aggregates.items[i];
        if (call->builtin != aggregate_find("min") && call->builtin != aggregate_find("max"))
            continue;
        if (found || call->filter >= 0)
            return NULL;
        found = call;
    }
    return found;
}

static bool is_stamp(const from_result *from, int id) {
    for (int i = 0; i < from->count; i++)
        if (from->columns[i].id == id)
            return from->columns[i].hidden && !strcmp(from->columns[i].name, "_time");
    return false;
}

static void require_grouped(select_state *s, int id) {
    planner *p = s->place.planner;
    if (!set_has(s->from.node->columns, id) || list_find(s->keys, id) >= 0)
        return;
    bool is_time = is_stamp(&s->from, id);
    if (is_time && (!s->bare_time || s->bare_time == id)) {
        s->bare_time = id;
        return;
    }
    s->has_bare_columns = true;
    if (is_time || !sole_extreme(s))
        refuse(p, p->columns[id].used_at,
               "Add it to GROUP BY, or use an aggregate such as last(...) or arg_max(...).",
               "\"%s\" is neither grouped nor aggregated", p->names[id]);
}

static void require_all_grouped(select_state *s, id_set ids) {
    index_list list = set_members(s->place.planner, ids);
    for (int i = 0; i < list.count; i++)
        require_grouped(s, list.at[i]);
}

static const expr *regroup_part(void *context, const expr *part) {
    select_state *s = context;
    planner *p = s->place.planner;
    const definition_list *computed = &s->layers[BEFORE_GROUPING].definitions;
    const expr *plain = expr_cast(&p->maker, part, part->type);
    for (int i = 0; i < computed->count; i++)
        if (expr_equal(computed->items[i].e, plain) &&
            list_find(s->keys, computed->items[i].id) >= 0)
            return column_expr(p, computed->items[i].id);
    if (part->op == EXPR_COLUMN)
        require_grouped(s, part->column);
    return part;
}

/* Makes the expressions after `group by` read its keys, not what the keys were computed from. */
static void regroup_layer(select_state *s, layer *l) {
    expr_maker *m = &s->place.planner->maker;
    l->condition = expr_substitute(m, l->condition, regroup_part, s);
    for (int i = 0; i < l->definitions.count; i++)
        l->definitions.items[i].e = expr_substitute(m, l->definitions.items[i].e, regroup_part, s);
    for (int i = 0; i < l->subquery_count; i++) {
        subquery *q = &l->subqueries[i];
        q->test = expr_substitute(m, q->test, regroup_part, s);
        q->operand_is_null = expr_substitute(m, q->operand_is_null, regroup_part, s);
        require_all_grouped(s, q->query->free);
    }
}

/* select name, max(price) from t group by k
 *
 * As in SQLite, `name` comes from the first row that has the maximum. */
static const node *join_extreme_rows(select_state *s, const node *input) {
    planner *p = s->place.planner;
    const call_node *extreme = sole_extreme(s);
    ordering best = {0};
    sort_key key = {extreme->args.at[0], .descending = extreme->builtin == aggregate_find("max")};
    PUSH(p, best.keys, best.count, key);
    const node *rows = node_new(p, (node){NODE_RANK, input, .keys = s->keys, .order = best,
                                          .bound = {OVER_ROW_NUMBER, 0, 1}});
    definition_list copies = {0};
    index_list keys = define_twins(p, &copies, s->keys);
    const node *groups = node_group(p, node_map(p, input, copies), keys, s->aggregates);
    return node_join(p, keys.count ? MATCH_INNER : MATCH_LEFT, groups, rows,
                     columns_match(p, keys, s->keys));
}

/* select _time, k, sum(v) from W group by k
 *
 * `_time` is the result's: the groups are joined with rstream(select count(*) from W) [rows 1]. */
static const node *join_time(select_state *s, const node *groups, const node *input) {
    planner *p = s->place.planner;
    index_list time = list_union(p, (index_list){1, &s->bare_time}, (index_list){0});
    /* Beside a lone max, and with no window, it would pass for the time of the maximum. */
    bool misleads = s->has_bare_columns || (sole_extreme(s) && !(input->windows & HAS_WINDOW));
    if (misleads || input->scale.type != p->columns[s->bare_time].type)
        refuse(p, p->columns[s->bare_time].used_at, "Use max(_time), or arg_max(_time, x).",
               "\"_time\" is neither grouped nor aggregated");
    call_list calls = {0};
    call_node count = {new_column(p, "rows", TYPE_INT, (lineage_list){0}), aggregate_find("count"),
                       .filter = -1};
    PUSH(p, calls.items, calls.count, count);
    relation clock = {node_group(p, input, (index_list){0}, calls), .columns = {1, &count.id}};
    if (s->keys.count)
        clock.node = node_filter(p, clock.node, expr_truth(&p->maker, column_expr(p, count.id)));
    const node *n = relation_to_stream(p, clock, AS_RSTREAM).node;
    n = node_new(p, (node){NODE_STAMP, n, .outputs = time});
    n = node_new(p, (node){NODE_WINDOW, n, .window = {WINDOW_ROWS, .size = 1}});
    return node_join(p, MATCH_INNER, groups, n, NULL);
}

const node *apply_grouping(select_state *s, const node *input, const relation *out) {
    planner *p = s->place.planner;
    for (int i = 0; i < out->columns.count; i++)
        require_grouped(s, out->columns.at[i]);
    require_all_grouped(s, ordering_columns(p, out->order));
    for (over_use *use = s->overs; use < s->overs + s->over_count; use++) {
        require_all_grouped(s, set_of_list(p, use->partition));
        require_all_grouped(s, ordering_columns(p, use->order));
        require_all_grouped(s, calls_read(p, (call_list){&use->call, 1}));
    }
    require_all_grouped(s, set_of_list(p, s->distinct_on));
    regroup_layer(s, &s->layers[BEFORE_OVER]);
    regroup_layer(s, &s->layers[AFTER_OVER]);
    if (s->sets.count && s->has_bare_columns)
        refuse(p, s->query->at, NULL,
               "with grouping sets, every column must be grouped or aggregated");
    if (s->sets.count) {
        const node *groups = apply_grouping_sets(s, input);
        return s->bare_time ? join_time(s, groups, input) : groups;
    }
    if (s->bare_time)
        return join_time(s, group_with_twins(p, input, s->keys, s->aggregates), input);
    if (s->has_bare_columns && !failed(p))
        return join_extreme_rows(s, input);
    if (!s->aggregates.count && !out->order.count) /* It is a stream, and must stay one. */
        return node_group(p, input, s->keys, s->aggregates);
    return group_with_twins(p, input, s->keys, s->aggregates);
}

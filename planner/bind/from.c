/* from.c: the items of FROM, and their joins. */
#include <strings.h>

#include "planner/bind/as_json.h"
#include "planner/bind/binder.h"

static void add_column(planner *p, from_result *to, scope_column column) {
    PUSH(p, to->columns, to->count, column);
}

static void add_stamp(planner *p, from_result *item, const char *table) {
    if (!p->stamps || item->node->fixed || !item->node->monotonic)
        return;
    node shape = {NODE_STAMP, item->node, .outputs = {0}};
    int id = new_column(p, "_time", item->node->scale.type, (lineage_list){0});
    time_scale scale = item->node->scale;
    if (!type_is_timestamp(scale.type))
        p->columns[id].per_second = (double)scale.per_second / (double)scale.per_number;
    PUSH(p, shape.outputs.at, shape.outputs.count, id);
    item->node = node_new(p, shape);
    add_column(p, item, (scope_column){table, "_time", id, .hidden = true});
}

static void refuse_losing_rows(planner *p, const ast_from *from, const node *n) {
    if (from->window && !n->monotonic)
        refuse(p, from->window->at, "Turn it into a stream first, with istream(...).",
               "%s%s%s can lose rows, so it cannot take a window", from->name ? "\"" : "",
               from->name ? from->name : "the subquery", from->name ? "\"" : "");
}

static from_result bind_source(place at, const ast_from *from, const catalog_entry *entry) {
    planner *p = at.planner;
    from_result item = {.node = p->nothing};
    plan_input *in = input_for(p, entry, from->at);
    if (!in)
        return item;
    const char *table = from->alias               ? from->alias
                        : from->kind == FROM_PATH ? in->info->name
                                                  : from->name;
    node shape = {NODE_SCAN, .input = in};
    for (int i = 0; i < in->info->column_count; i++) {
        const source_column *c = &in->info->columns[i];
        lineage_list lineage = {0};
        if (!c->declared)
            PUSH(p, lineage.items, lineage.count, &in->columns[i]);
        int id = new_column(p, c->name, input_column_type(&in->columns[i]), lineage);
        p->columns[id].is_plain = true;
        PUSH(p, shape.outputs.at, shape.outputs.count, id);
        if (!c->hidden || (strcasecmp(c->name, "_time") != 0 && strcasecmp(c->name, "_op") != 0))
            add_column(p, &item, (scope_column){table, c->name, id, .hidden = c->hidden});
    }
    add_json_twins(p, &shape);
    item.node = node_new(p, shape);
    refuse_losing_rows(p, from, item.node);
    if (from->window)
        need_stream(p, item.node, from->window->at);
    add_stamp(p, &item, table);
    bind_window(at, from->window, &item);
    return item;
}

static void cast_columns(planner *p, relation *r, const catalog_entry *entry) {
    definition_list casts = {0};
    index_list columns = {0};
    for (int i = 0; !failed(p) && i < entry->column_count; i++) {
        int id = r->columns.at[i];
        value_type type = entry->types[i];
        term x = column_term(p, id);
        demand_type(p, x.lineage, type);
        if (type != TYPE_NULL && (type != p->columns[id].type || x.lineage.count))
            id = define_column(p, &casts, entry->columns[i],
                               (term){.e = expr_cast(&p->maker, x.e, type)});
        PUSH(p, columns.at, columns.count, id);
    }
    r->node = node_map(p, r->node, casts);
    r->columns = columns;
}

/* A subquery, a view or a `with` definition, under the names that it was given. */
static from_result bind_derived(place at, const ast_from *from, const catalog_entry *entry) {
    planner *p = at.planner;
    relation r = from->match ? bind_match(at, from) : bind_query(at, entry->query);
    if (entry->column_count && entry->column_count != r.columns.count)
        refuse(p, from->at, NULL, "\"%s\" names %d columns, but its query gives %d", from->name,
               entry->column_count, r.columns.count);
    if (entry->column_count && entry->types)
        cast_columns(p, &r, entry);
    if (!r.is_stream && entry->is_stream && !r.node->monotonic) {
        learn(p, &p->timed);
        p->mentions_time = true;
    }
    if (!r.is_stream && !entry->is_stream)
        refuse_losing_rows(p, from, r.node);
    if (from->window)
        need_stream(p, r.node, from->window->at);
    if (!r.is_stream && (entry->is_stream || from->window))
        r = relation_to_stream(p, r, AS_ISTREAM);
    from_result item = {.node = r.node, .order = r.is_stream ? (ordering){0} : r.order};
    const char *table = from->alias ? from->alias : from->name;
    for (int i = 0; !failed(p) && i < r.columns.count; i++)
        add_column(p, &item,
                   (scope_column){table, entry->column_count ? entry->columns[i] : r.names[i],
                                  .id = r.columns.at[i]});
    add_stamp(p, &item, table);
    if (r.is_stream)
        bind_window(at, from->window, &item);
    return item;
}

static from_result bind_item(place at, const ast_from *from) {
    planner *p = at.planner;
    if (from->kind == FROM_CALL)
        return bind_call_in_from(
            at, from, (from_result){.node = node_new(p, (node){.kind = NODE_ONE_ROW})}, false);
    if (from->kind == FROM_QUERY || from->kind == FROM_MATCH)
        return bind_derived(at, from, &(catalog_entry){.query = from->query});
    for (const with_scope *w = at.with; w && from->kind == FROM_NAME; w = w->parent) {
        for (int i = w->count - 1; i >= 0; i--) {
            const ast_with *found = &w->items[i];
            if (strcasecmp(found->name, from->name) != 0)
                continue;
            with_scope earlier = {w->parent, w->items, i, w->outer};
            return bind_derived((place){p, &earlier, w->outer}, from,
                                &(catalog_entry){.query = found->query,
                                                 .columns = found->columns.items,
                                                 .column_count = found->columns.count});
        }
    }
    catalog_entry entry = {0};
    const plan_options *o = p->options;
    if (!check(p, o->find(o->context, from->name, from->kind == FROM_PATH, from->at, &entry,
                          p->maker.err)))
        return (from_result){.node = p->nothing};
    return entry.source ? bind_source(at, from, &entry)
                        : bind_derived((place){p, NULL, NULL}, from, &entry);
}

static bool is_listed(const scope_column *c) {
    return !c->hidden && !c->merged;
}

static from_result rename_columns(planner *p, const ast_from *from, from_result item) {
    int named = 0;
    for (int i = 0; i < item.count && named < from->columns.count; i++)
        if (is_listed(&item.columns[i]))
            item.columns[i].name = from->columns.items[named++];
    if (named < from->columns.count)
        refuse(p, from->columns.at, NULL, "\"%s\" names %d columns, but has %d", from->alias,
               from->columns.count, named);
    return item;
}

/* ---- Joins ---- */

typedef struct {
    const ast_from *text;
    from_result sides[2];
    expr_list conditions;
    definition_list merged; /* A full join's `using` columns. */
    from_result all;        /* Without its node. */
} join_binding;

/* The column of both sides is one: the left's in an inner or left join, else a new one. */
static void merge_column(planner *p, join_binding *j, const char *name, span at) {
    const scope_column *found[2];
    term terms[2];
    for (int side = 0; side < 2; side++) {
        found[side] = find_column(p, &j->sides[side], NULL, name, at);
        if (!found[side])
            inputs_seek_column(p, name);
        if (!found[side])
            refuse(p, at, NULL, "the %s side of the join has no column \"%s\"",
                   side ? "right" : "left", name);
        if (!found[side] || failed(p))
            return;
        terms[side] = column_term(p, found[side]->id);
    }
    demand_comparable(p, terms[0], terms[1]);
    add_conjuncts(p, &j->conditions, expr_binary(&p->maker, EXPR_EQUAL, terms[0].e, terms[1].e));
    j->all.columns[j->sides[0].count + (found[1] - j->sides[1].columns)].merged = true;
    if (j->text->join != JOIN_RIGHT && j->text->join != JOIN_FULL)
        return;
    scope_column *left = &j->all.columns[found[0] - j->sides[0].columns];
    scope_column qualified = *left;
    qualified.merged = true;
    term either = {expr_binary(&p->maker, EXPR_COALESCE, terms[0].e, terms[1].e),
                   lineage_union(p, terms[0].lineage, terms[1].lineage)};
    left->table = NULL;
    left->id = j->text->join == JOIN_RIGHT ? found[1]->id
                                           : define_column(p, &j->merged, left->name, either);
    add_column(p, &j->all, qualified);
}

static void merge_columns(planner *p, join_binding *j) {
    for (int i = 0; i < j->text->using.count; i++)
        merge_column(p, j, j->text->using.items[i], j->text->using.at);
    for (int i = 0; j->text->natural && i < j->sides[0].count; i++) {
        const scope_column *left = &j->sides[0].columns[i];
        const scope_column *right = find_column(p, &j->sides[1], NULL, left->name, j->text->at);
        if (is_listed(left) && right && is_listed(right))
            merge_column(p, j, left->name, j->text->at);
    }
}

/* In an outer join's ON, a subquery is worked out for the rows of one side beforehand. */
static void attach_to_sides(planner *p, join_binding *j, const layer *on) {
    for (int i = 0; i < on->subquery_count && !failed(p); i++) {
        const subquery *s = &on->subqueries[i];
        id_set reads = set_union(p, s->query->free, set_read_by(p, s->test));
        bool right = !set_meets(reads, j->sides[0].node->columns);
        if (!right && set_meets(reads, j->sides[1].node->columns))
            refuse(p, s->at, NULL,
                   "a subquery in an outer join's ON cannot read both sides of the join");
        const node *side = j->sides[right].node;
        j->sides[right].node = subquery_attach(p, side, side, s);
    }
}

/* Whether the right side is a call that is made for each left row, and so may read it. */
static bool is_lateral(const ast_from *from) {
    const ast_expr *on = from->on;
    bool always = on && on->kind == AST_LITERAL && on->literal.type == TYPE_BOOL && on->literal.i64;
    return from->right->kind == FROM_CALL && !from->asof &&
           (from->join == JOIN_INNER || (from->join == JOIN_LEFT && always));
}

/* The left rows that have a match, or for an anti join, those that have none. */
static from_result keep_matched(planner *p, const join_binding *j, const expr *condition) {
    node mark = {NODE_JOIN, j->sides[0].node, j->sides[1].node, condition, .join.kind = MATCH_MARK};
    int found = new_column(p, "found", TYPE_BOOL, (lineage_list){0});
    PUSH(p, mark.outputs.at, mark.outputs.count, found);
    const expr *kept = column_expr(p, found);
    if (j->text->join == JOIN_ANTI)
        kept = expr_unary(&p->maker, EXPR_NOT, kept);
    return (from_result){node_filter(p, node_new(p, mark), kept), j->sides[0].columns,
                         .count = j->sides[0].count};
}

static from_result bind_join(place at, const ast_from *from) {
    planner *p = at.planner;
    bool lateral = is_lateral(from);
    if (!lateral)
        learn(p, &p->has_join);
    join_binding j = {.text = from};
    j.sides[0] = bind_from(at, from->left);
    j.sides[1] = lateral ? rename_columns(p, from->right,
                                          bind_call_in_from(at, from->right, j.sides[0],
                                                            from->join == JOIN_LEFT))
                         : bind_from(at, from->right);
    for (int side = 0; side < 2; side++)
        for (int i = 0; i < j.sides[side].count; i++)
            add_column(p, &j.all, j.sides[side].columns[i]);
    merge_columns(p, &j);
    j.all.node = lateral ? j.sides[1].node
                         : node_join(p, MATCH_INNER, j.sides[0].node, j.sides[1].node, NULL);
    select_state s = {.place = at, .from = j.all, .clause = "ON"};
    add_conjuncts(p, &j.conditions, bind_condition(&s, from->on));
    layer *on = &s.layers[BEFORE_GROUPING];
    on->condition = conjunction(p, j.conditions);
    if (from->asof) {
        attach_to_sides(p, &j, on);
        j.all.node = bind_asof(p, from, j.sides[0].node, j.sides[1].node, j.conditions);
        return j.all;
    }
    if (from->join == JOIN_INNER || lateral) {
        j.all.node = apply_layer(p, j.all.node, on);
        return j.all;
    }
    attach_to_sides(p, &j, on);
    if (from->join == JOIN_SEMI || from->join == JOIN_ANTI)
        return keep_matched(p, &j, on->condition);
    bool swapped = from->join == JOIN_RIGHT;
    const node *joined = node_join(p, from->join == JOIN_FULL ? MATCH_FULL : MATCH_LEFT,
                                   j.sides[swapped].node, j.sides[!swapped].node, on->condition);
    j.all.node = node_map(p, joined, j.merged);
    return j.all;
}

from_result bind_from(place at, const ast_from *from) {
    if (failed(at.planner))
        return (from_result){.node = at.planner->nothing};
    return from->kind == FROM_JOIN ? bind_join(at, from)
                                   : rename_columns(at.planner, from, bind_item(at, from));
}

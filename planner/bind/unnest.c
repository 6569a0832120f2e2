/* unnest.c: lists, which are no values, and exist only to be taken apart into rows. */
#include <strings.h>

#include "core/word_list.h"
#include "planner/bind/binder.h"

static bool calls(const ast_expr *e, const char *names) {
    return e->kind == AST_CALL && word_list_has(names, e->name, strlen(e->name));
}

bool is_split(const ast_expr *e) {
    return calls(e, "string_split str_split string_to_array split");
}

static list_kind kind_of_list(const ast_expr *e) {
    return e->kind == AST_LIST           ? LIST_VALUES
           : is_split(e)                 ? LIST_SPLIT
           : calls(e, "range")           ? LIST_RANGE
           : calls(e, "generate_series") ? LIST_SERIES
                                         : LIST_JSON;
}

void refuse_list(planner *p, const ast_expr *e) {
    if (kind_of_list(e) != LIST_JSON)
        refuse(p, e->at, "Write unnest(...) around it. For one part of a split, add [n].",
               "a list can only be unnested");
}

/* Each argument gets a column of its own, so that only definitions read other columns. */
static int add_list(planner *p, layer *l, list_node list, const term *args, value_type type) {
    int count = list.args.count;
    lineage_list lineage = {0};
    list.args.at = NEW_ARRAY(p, int, count);
    for (int i = 0; i < count && !failed(p); i++) {
        term x = {expr_cast(&p->maker, args[i].e, type), args[i].lineage};
        const char *name = x.e && x.e->op == EXPR_COLUMN ? p->names[x.e->column] : "argument";
        list.args.at[i] = define_column(p, &l->definitions, name, x);
        if (list.kind == LIST_VALUES)
            lineage = lineage_union(p, lineage, x.lineage);
    }
    if (list.kind == LIST_JSON && !failed(p) &&
        lineage_carries(args->lineage) & CARRIES_NUMBER_LISTS)
        type = TYPE_REAL;
    int id = new_column(p, "unnest", type, lineage);
    PUSH(p, l->lists, l->list_count, list);
    PUSH(p, l->elements.at, l->elements.count, id);
    return id;
}

static int bind_list(select_state *s, const ast_expr *e) {
    planner *p = s->place.planner;
    list_kind kind = kind_of_list(e);
    bool counts = kind == LIST_RANGE || kind == LIST_SERIES;
    int count = kind == LIST_JSON ? 1 : e->count;
    if (counts ? count < 1 || count > 3 : kind == LIST_SPLIT && count != 2)
        refuse(p, e->at, NULL, "%s takes %s", e->name,
               counts ? "a stop, or a start, a stop and perhaps a step" : "a text and a separator");
    term *args = NEW_ARRAY(p, term, count);
    value_type type = counts ? TYPE_INT : kind == LIST_VALUES ? TYPE_NULL : TYPE_TEXT;
    for (int i = 0; i < count && !failed(p); i++) {
        args[i] = bind_for(s, kind == LIST_JSON ? e : e->args[i], counts ? USE_NUMBER : USE_CARRY);
        if (args[i].e && counts && type_is_timestamp(args[i].e->type))
            refuse(p, e->at, "Count seconds, and use to_timestamp.", "%s takes whole numbers",
                   e->name);
        if (args[i].e && kind == LIST_VALUES)
            type = type_common(type, args[i].e->type);
    }
    return add_list(p, &s->layers[s->phase], (list_node){kind, {.count = count}, e->at}, args,
                    type == TYPE_NULL ? TYPE_INT : type);
}

static int bind_argument(select_state *s, const ast_expr *e) {
    if (e->count == 1 && !e->distinct && !e->filter)
        return bind_list(s, e->args[0]);
    refuse(s->place.planner, e->at, NULL, "unnest takes one list");
    return 0;
}

term bind_unnest(select_state *s, const ast_expr *e) {
    planner *p = s->place.planner;
    if (strcmp(s->clause, "the select list") != 0 && strcmp(s->clause, "GROUP BY") != 0 &&
        strcmp(s->clause, "ORDER BY") != 0 && strcmp(s->clause, "FROM") != 0)
        refuse(p, e->at, "Put it in FROM, as in from t, unnest(tags) as u(tag).",
               "unnest cannot be used in %s", s->clause);
    return column_term(p, bind_argument(s, e));
}

from_result bind_call_in_from(place at, const ast_from *from, from_result left, bool pads) {
    planner *p = at.planner;
    const ast_expr *e = from->call;
    if (!calls(e, "unnest range generate_series"))
        refuse(p, e->at, "To read a file, write from 'data.csv'. For options, use create stream.",
               "%s cannot be called like this in FROM", e->name);
    if (from->window)
        refuse(p, from->window->at, "Put the window on the stream, or on a subquery of both.",
               "%s cannot take a window", e->name);
    select_state s = {.place = at, .from = left, .clause = "FROM"};
    layer *l = &s.layers[BEFORE_GROUPING];
    int id = calls(e, "unnest") ? bind_argument(&s, e) : bind_list(&s, e);
    if (pads)
        add_list(p, l, (list_node){LIST_VALUES, {.count = 1}, e->at},
                 &(term){.e = expr_null(&p->maker, TYPE_INT)}, TYPE_INT);
    from_result item = {.node = apply_layer(p, left.node, l)};
    scope_column column = {from->alias ? from->alias : e->name, e->name, .id = id};
    PUSH(p, item.columns, item.count, column);
    column = (scope_column){column.table, column.table, id, .hidden = true};
    PUSH(p, item.columns, item.count, column);
    return item;
}

/* ---- Nodes ---- */

/* Moves the definitions that read none of `pending` from `left` into a map. */
static const node *define_ready(planner *p, const node *input, definition_list *left,
                                id_set pending) {
    definition_list parts[2] = {0};
    for (int i = 0; i < left->count; i++) {
        definition_list *to = &parts[set_meets(set_read_by(p, left->items[i].e), pending)];
        PUSH(p, to->items, to->count, left->items[i]);
    }
    *left = parts[1];
    return node_map(p, input, parts[0]);
}

/* Lists go side by side, but for those that are made of the elements of others. */
const node *apply_definitions(planner *p, const node *input, const layer *l) {
    id_set pending = set_of_list(p, l->elements);
    for (int i = 0; i < l->subquery_count; i++)
        if (set_meets(pending, l->subqueries[i].query->free) ||
            set_meets(pending, set_read_by(p, l->subqueries[i].test)))
            refuse(p, l->subqueries[i].at, "Put the unnest in FROM.",
                   "a subquery cannot be compared with an unnest in the select list");
    definition_list left = l->definitions;
    const node *n = define_ready(p, input, &left, pending);
    while (!set_is_empty(pending) && !failed(p)) {
        node shape = {NODE_UNNEST, n, .lists = NULL};
        for (int i = 0, count = 0; i < l->list_count; i++) {
            if (set_has(pending, l->elements.at[i]) &&
                set_within(set_of_list(p, l->lists[i].args), n->columns)) {
                PUSH(p, shape.lists, count, l->lists[i]);
                PUSH(p, shape.outputs.at, shape.outputs.count, l->elements.at[i]);
            }
        }
        pending = set_minus(p, pending, set_of_list(p, shape.outputs));
        n = define_ready(p, node_new(p, shape), &left, pending);
    }
    return n;
}

const node *repeat_rows(planner *p, const node *input, const expr *count) {
    layer l = {0};
    add_list(p, &l, (list_node){LIST_RANGE, .args.count = 1}, &(term){.e = count}, TYPE_INT);
    return apply_definitions(p, input, &l);
}

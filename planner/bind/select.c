/* select.c: one select. All its clauses are bound before its nodes are made, because only then is
 * it known whether it aggregates, and what must be computed beforehand. */
#include <strings.h>

#include "planner/bind/as_json.h"
#include "planner/bind/binder.h"

int materialise(select_state *s, term value, span at) {
    planner *p = s->place.planner;
    if (!value.e)
        return 0;
    if (value.e->op == EXPR_COLUMN && value.e->column >= s->first_id)
        return value.e->column;
    definition_list *list = &s->layers[s->phase].definitions;
    value.e = expr_cast(&p->maker, value.e, value.e->type);
    for (int i = 0; i < list->count; i++)
        if (expr_equal(list->items[i].e, value.e))
            return list->items[i].id;
    return define_column(p, list, span_text(p, at), value);
}

/* The columns that the condition `e` does more with than to ask whether they are true. */
static id_set read_in_full(planner *p, const expr *e) {
    if (!e || e->op == EXPR_COLUMN)
        return (id_set){0};
    if (e->op != EXPR_AND && e->op != EXPR_OR)
        return set_read_by(p, e);
    return set_union(p, read_in_full(p, e->args[0]), read_in_full(p, e->args[1]));
}

/* Conditions that need no subquery go first, so that the subqueries see fewer rows. */
const node *apply_layer(planner *p, const node *input, const layer *l) {
    id_set results = {0};
    for (int i = 0; i < l->subquery_count; i++)
        results = set_with(p, results, l->subqueries[i].result);
    expr_list all = {0};
    expr_list parts[2] = {0};
    add_conjuncts(p, &all, l->condition);
    for (int i = 0; i < all.count; i++)
        add_conjuncts(p, &parts[set_meets(set_read_by(p, all.items[i]), results)], all.items[i]);
    const node *base = node_filter(p, input, conjunction(p, parts[0]));
    const expr *rest = conjunction(p, parts[1]);
    id_set tested = set_minus(p, set_read_by(p, rest), read_in_full(p, rest));
    const node *n = base;
    for (int i = 0; i < l->subquery_count && !failed(p); i++) {
        subquery s = l->subqueries[i];
        s.null_is_false = set_has(tested, s.result);
        n = subquery_attach(p, n, base, &s);
    }
    return apply_definitions(p, node_filter(p, n, rest), l);
}

int term_position(planner *p, const ast_expr *e, int columns, const char *clause) {
    if (e->kind != AST_LITERAL || e->literal.type != TYPE_INT)
        return -1;
    if (e->literal.i64 >= 1 && e->literal.i64 <= columns)
        return (int)e->literal.i64 - 1;
    refuse(p, e->at, NULL, "a position in %s must be from 1 to %d", clause, columns);
    return -1;
}

/* ---- The result columns ---- */

/* With `*` expanded: an expression, or else a column of FROM. */
typedef struct {
    const ast_item *text;
    const scope_column *column;
} item;

typedef struct {
    item *items;
    int count;
} item_list;

static bool names_column(const char *table, const char *name, const scope_column *c) {
    return !strcasecmp(name, c->name) && (!table || (c->table && !strcasecmp(table, c->table)));
}

static bool is_under_star(const ast_item *star, const scope_column *c) {
    return !c->hidden && (star->table ? names_column(star->table, c->name, c) : !c->merged);
}

static void require_under_star(select_state *s, const ast_item *star, const ast_expr *e) {
    for (int i = 0; i < s->from.count; i++)
        if (is_under_star(star, &s->from.columns[i]) &&
            names_column(e->table, e->name, &s->from.columns[i]))
            return;
    bind_column(s, e); /* For the words of its error. */
    refuse(s->place.planner, e->at, NULL, "\"%s\" is not among the columns of this *", e->name);
}

/* It has no text if the column is excluded. */
static item item_under_star(const ast_item *star, const scope_column *c) {
    for (int i = 0; i < star->excluded.count; i++)
        if (names_column(star->excluded.items[i]->table, star->excluded.items[i]->name, c))
            return (item){0};
    for (int i = 0; i < star->replacement_count; i++)
        if (names_column(NULL, star->replacements[i].alias, c))
            return (item){&star->replacements[i], NULL};
    return (item){star, c};
}

static void expand_star(select_state *s, const ast_item *star, item_list *list) {
    planner *p = s->place.planner;
    if (star->table ? !has_table(&s->from, star->table) : !s->query->from)
        refuse(p, star->at, NULL, "there is no %s%s%s in FROM", star->table ? "\"" : "",
               star->table ? star->table : "item", star->table ? "\"" : "");
    for (int i = 0; i < star->excluded.count; i++)
        require_under_star(s, star, star->excluded.items[i]);
    for (int i = 0; i < star->replacement_count; i++)
        require_under_star(
            s, star,
            &(ast_expr){AST_COLUMN, star->replacements[i].at, .name = star->replacements[i].alias});
    for (int i = 0; i < s->from.count; i++) {
        item added = item_under_star(star, &s->from.columns[i]);
        if (added.text && is_under_star(star, &s->from.columns[i]))
            PUSH(p, list->items, list->count, added);
    }
}

static item_list expand_items(select_state *s) {
    item_list list = {0};
    for (int i = 0; i < s->query->item_count; i++) {
        item added = {&s->query->items[i], NULL};
        if (added.text->expr)
            PUSH(s->place.planner, list.items, list.count, added);
        else
            expand_star(s, added.text, &list);
    }
    if (!list.count)
        refuse(s->place.planner, s->query->at, NULL, "the select has no columns");
    return list;
}

static term bind_item(select_state *s, item it) {
    planner *p = s->place.planner;
    if (!it.column)
        return bind_expr(s, it.text->expr);
    p->columns[it.column->id].used_at = it.text->at;
    return as_set_key(s, column_term(p, it.column->id));
}

static const char *item_name(select_state *s, item it) {
    planner *p = s->place.planner;
    const ast_expr *e = it.text->expr;
    if (it.column || it.text->alias)
        return it.column ? it.column->name : it.text->alias;
    if (e->kind != AST_COLUMN)
        return span_text(p, it.text->at);
    const scope_column *c = find_column(p, &s->from, e->table, e->name, e->at);
    return c ? c->name : e->name;
}

static void enter(select_state *s, phase in, const char *clause, bool sees_aliases) {
    s->phase = in;
    s->clause = clause;
    s->sees_aliases = sees_aliases;
}

static void bind_items(select_state *s, item_list list, relation *out) {
    planner *p = s->place.planner;
    enter(s, AFTER_OVER, "the select list", false);
    out->names = NEW_ARRAY(p, const char *, list.count);
    for (int i = 0; out->names && i < list.count; i++) {
        int known = p->column_count;
        int id = materialise(s, bind_item(s, list.items[i]), list.items[i].text->at);
        PUSH(p, out->columns.at, out->columns.count, id);
        out->names[i] = item_name(s, list.items[i]);
        if (id >= known)
            p->names[id] = out->names[i];
    }
}

static int aliased_position(item_list list, const ast_expr *e) {
    for (int i = 0; e->kind == AST_COLUMN && !e->table && i < list.count; i++)
        if (list.items[i].text->alias && !strcasecmp(list.items[i].text->alias, e->name))
            return i;
    return -1;
}

/* Whether rows that agree on the result's columns also agree on `id`. */
static bool follows_from_result(select_state *s, const relation *out, int id) {
    planner *p = s->place.planner;
    const expr *e = expand(p, column_expr(p, id), s->layers[AFTER_OVER].definitions);
    return list_find(out->columns, id) >= 0 ||
           set_within(set_read_by(p, e), set_of_list(p, out->columns));
}

/* A position in the result, an alias, or an expression. */
static int bind_term(select_state *s, item_list list, const relation *out, const ast_expr *e) {
    int position =
        MAX(term_position(s->place.planner, e, list.count, s->clause), aliased_position(list, e));
    return position >= 0 ? out->columns.at[position] : materialise(s, bind_expr(s, e), e->at);
}

static void bind_order(select_state *s, item_list list, relation *out) {
    planner *p = s->place.planner;
    enter(s, AFTER_OVER, "DISTINCT ON", true);
    for (int i = 0; i < s->query->distinct_on.count && !failed(p); i++) {
        int id = bind_term(s, list, out, s->query->distinct_on.items[i]);
        s->distinct_on = list_union(p, s->distinct_on, (index_list){1, &id});
    }
    enter(s, AFTER_OVER, "ORDER BY", true);
    ast_orders orders = s->query->order;
    bool all = orders.count && orders.items->expr->kind == AST_ALL;
    for (int i = 0; i < (all ? list.count : orders.count) && !failed(p); i++) {
        ast_order by = orders.items[all ? 0 : i];
        int id = all ? out->columns.at[i] : bind_term(s, list, out, by.expr);
        if (s->query->distinct && !follows_from_result(s, out, id))
            refuse(p, by.expr->at, NULL,
                   "with DISTINCT, ORDER BY can use only the result's columns");
        demand(p, p->columns[id].lineage, DEMAND_ORDER);
        sort_key key = {id, by.descending, by.nulls_first};
        PUSH(p, out->order.keys, out->order.count, key);
    }
}

/* ---- Grouping ---- */

static void bind_key(select_state *s, item it, bool sees_aliases) {
    planner *p = s->place.planner;
    enter(s, BEFORE_GROUPING, "GROUP BY", sees_aliases);
    bound_key key = {it.text->expr, bind_item(s, it)};
    int id = materialise(s, key.bound, it.text->at);
    PUSH(p, s->bound_keys, s->bound_key_count, key);
    if (list_find(s->keys, id) < 0)
        PUSH(p, s->keys.at, s->keys.count, id);
}

enum { READS_ROWS = 1, READS_GROUPS = 2 };

/* `of_items` has the answers for the select's earlier items. */
static unsigned what_is_read(select_state *s, const ast_expr *e, const unsigned *of_items) {
    const ast_item *aliased = e->kind == AST_COLUMN ? find_earlier_item(s, e) : NULL;
    if (aliased && !find_column(s->place.planner, &s->from, NULL, e->name, e->at))
        return of_items[aliased - s->query->items];
    if (e->kind == AST_CALL && (e->over || is_aggregate_call(s->place.planner, e)))
        return READS_GROUPS;
    unsigned read = e->kind == AST_COLUMN || e->query ? READS_ROWS : 0;
    for (int i = 0; i < e->count; i++)
        read |= what_is_read(s, e->args[i], of_items);
    return read;
}

/* `group by all` */
static void bind_items_as_keys(select_state *s, item_list list) {
    const ast_query *q = s->query;
    unsigned *read = NEW_ARRAY(s->place.planner, unsigned, q->item_count);
    for (int i = 0; read && i < q->item_count; i++)
        read[i] = q->items[i].expr ? what_is_read(s, q->items[i].expr, read) : 0;
    for (const item *it = list.items; read && it < list.items + list.count; it++)
        if (it->column || what_is_read(s, it->text->expr, read) == READS_ROWS)
            bind_key(s, *it, false);
}

/* The item that a key stands for, or -1. */
static int key_position(select_state *s, item_list list, const ast_expr *e) {
    planner *p = s->place.planner;
    int position = term_position(p, e, list.count, "GROUP BY");
    return position < 0 && e->kind == AST_COLUMN &&
                   !find_column(p, &s->from, e->table, e->name, e->at)
               ? aliased_position(list, e)
               : position;
}

static term bind_set_key(select_state *s, const void *items, const ast_expr *e) {
    const item_list *list = items;
    int position = key_position(s, *list, e);
    enter(s, BEFORE_GROUPING, "GROUP BY", position < 0);
    return position < 0 ? bind_expr(s, e) : bind_item(s, list->items[position]);
}

static void bind_keys(select_state *s, item_list list, ast_exprs terms) {
    planner *p = s->place.planner;
    for (int i = 0; i < terms.count; i++) {
        if (makes_sets(p, terms.items[i])) {
            bind_grouping_sets(s, terms, (key_binder){bind_set_key, &list});
            return;
        }
    }
    for (int i = 0; i < terms.count && !failed(p); i++) {
        const ast_expr *e = terms.items[i];
        int position = key_position(s, list, e);
        if (e->kind == AST_ALL) {
            bind_items_as_keys(s, list);
        } else if (e->kind == AST_ROW) {
            bind_keys(s, list, (ast_exprs){e->args, e->count});
        } else {
            bind_key(s,
                     position < 0 ? (item){&(ast_item){e->at, .expr = e}, NULL}
                                  : list.items[position],
                     position < 0);
        }
    }
}

/* ---- The whole ---- */

static void bind_clauses(select_state *s, relation *out) {
    const ast_query *q = s->query;
    item_list list = expand_items(s);
    enter(s, BEFORE_GROUPING, "WHERE", true);
    s->layers[BEFORE_GROUPING].condition = bind_condition(s, q->where);
    bind_keys(s, list, q->group);
    bind_items(s, list, out);
    enter(s, BEFORE_OVER, "HAVING", true);
    s->layers[BEFORE_OVER].condition = bind_condition(s, q->having);
    enter(s, AFTER_OVER, "QUALIFY", true);
    s->layers[AFTER_OVER].condition = bind_condition(s, q->qualify);
    bind_order(s, list, out);
}

static bool forgets(planner *p, const relation *r, index_list keys) {
    return forget_after(p, r->node, keys) && r->node->monotonic && !r->order.count;
}

/* The first row of each key, and the first after the key is forgotten. */
static const node *keep_arrivals(planner *p, const relation *r, index_list keys) {
    int number;
    const node *rows = number_rows(p, r->node, keys, &number);
    const expr *one = expr_integer(&p->maker, 1);
    return node_filter(p, rows, expr_binary(&p->maker, EXPR_EQUAL, column_expr(p, number), one));
}

static const node *apply_distinct(planner *p, const relation *r) {
    index_list keys = list_union(p, (index_list){0}, r->columns);
    keys = list_union(p, keys, set_members(p, ordering_columns(p, r->order)));
    if (forgets(p, r, keys))
        return keep_arrivals(p, r, keys);
    return (r->order.count ? group_with_twins : node_group)(p, r->node, keys, (call_list){0});
}

/* select distinct on (k) ... order by k, x
 *     is   select ... qualify row_number() over (partition by k order by x) = 1 order by k, x */
static const node *keep_firsts(planner *p, const relation *r, index_list keys) {
    if (forgets(p, r, keys))
        return keep_arrivals(p, r, keys);
    node rank = {NODE_RANK, r->node, .keys = keys, .bound = {OVER_ROW_NUMBER, 0, 1}};
    for (int i = 0; i < r->order.count; i++)
        if (list_find(keys, r->order.keys[i].column) < 0)
            PUSH(p, rank.order.keys, rank.order.count, r->order.keys[i]);
    call_node number = {new_column(p, "row_number", TYPE_INT, (lineage_list){0}),
                        .function = OVER_ROW_NUMBER, .filter = -1};
    PUSH(p, rank.calls.items, rank.calls.count, number);
    return node_new(p, rank);
}

relation bind_select(place at, const ast_query *query) {
    planner *p = at.planner;
    select_state s = {.place = at, .query = query, .first_id = p->column_count};
    s.from = query->from ? bind_from(at, query->from)
                         : (from_result){.node = node_new(p, (node){.kind = NODE_ONE_ROW})};
    relation out = {.node = p->nothing};
    bind_clauses(&s, &out);
    if (failed(p))
        return out;
    const node *n = apply_layer(p, s.from.node, &s.layers[BEFORE_GROUPING]);
    bool grouped = s.keys.count || query->having || s.aggregates.count;
    if (grouped)
        n = apply_grouping(&s, n, &out);
    n = apply_overs(&s, apply_layer(p, n, &s.layers[BEFORE_OVER]));
    out.node = apply_layer(p, n, &s.layers[AFTER_OVER]);
    if (query->distinct)
        out.node = apply_distinct(p, &out);
    else if (!grouped && !out.order.count)
        out.order = s.from.order;
    if (s.distinct_on.count)
        out.node = keep_firsts(p, &out, s.distinct_on);
    return out;
}

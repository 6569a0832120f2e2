#include "engine/catalog/references.h"

#include <strings.h>

#include "parser/ast_match.h"

/* What is in sight, innermost first: `with` definitions, and the columns of a query's FROM. */
typedef struct scope {
    const struct scope *outer;
    const ast_with *with;
    int count;
    const ast_query *query; /* NULL where its columns cannot be named. */
} scope;

typedef struct {
    const catalog *catalog;
    arena *arena;
    references found;
    /* For columns_asked_of. The carriers are the input, and the views and `with` definitions
     * that pass its columns on through a `*`. */
    ast_names carriers, asked;
} walker;

static bool is_carrier(const walker *w, const char *name) {
    for (int i = 0; i < w->carriers.count; i++)
        if (strcasecmp(w->carriers.items[i], name) == 0)
            return true;
    return false;
}

static bool query_carries(const walker *w, const ast_query *query);

/* Whether a column of `from`, perhaps written after `table` and a point, may be the input's. */
static bool from_carries(const walker *w, const ast_from *from, const char *table) {
    if (!from || from->kind == FROM_JOIN)
        return from && (from_carries(w, from->left, table) || from_carries(w, from->right, table));
    if (from->match)
        return from_carries(w, from->left, NULL);
    const char *label = from->alias || from->kind != FROM_NAME ? from->alias : from->name;
    if (table && label && strcasecmp(table, label) != 0)
        return false;
    return from->kind == FROM_QUERY ? query_carries(w, from->query) : is_carrier(w, from->name);
}

static bool query_carries(const walker *w, const ast_query *query) {
    for (int i = 0; query && i < query->item_count; i++)
        if (!query->items[i].expr)
            return from_carries(w, query->from, NULL);
    return query && (query_carries(w, query->left) || query_carries(w, query->right));
}

static status note_column(walker *w, const char *table, const char *name, const scope *in) {
    for (; in && w->carriers.count; in = in->outer)
        if (in->query && (from_carries(w, in->query->from, table) ||
                          (!in->query->from && query_carries(w, in->query))))
            return APPEND(w->arena, w->asked.items, w->asked.count, name);
    return OK;
}

static status walk_query(walker *w, const ast_query *query, const scope *outer);
static status walk_expr(walker *w, const ast_expr *e, const scope *in);

static status walk_list(walker *w, const ast_expr *const *list, int count, const scope *in) {
    for (int i = 0; i < count; i++)
        TRY(walk_expr(w, list[i], in));
    return OK;
}

static status walk_orders(walker *w, ast_orders orders, const scope *in) {
    for (int i = 0; i < orders.count; i++)
        TRY(walk_expr(w, orders.items[i].expr, in));
    return OK;
}

static status walk_over(walker *w, const ast_over *over, const scope *in) {
    TRY(walk_list(w, over->partition.items, over->partition.count, in));
    return walk_orders(w, over->order, in);
}

static status walk_expr(walker *w, const ast_expr *e, const scope *in) {
    if (!e)
        return OK;
    if (e->kind == AST_COLUMN)
        return note_column(w, e->table, e->name, in);
    TRY(walk_list(w, e->args, e->count, in));
    TRY(walk_orders(w, e->order, in));
    TRY(walk_expr(w, e->filter, in));
    if (e->over)
        TRY(walk_over(w, e->over, in));
    return walk_query(w, e->query, in);
}

static bool is_defined(const char *name, const scope *in) {
    for (; in; in = in->outer)
        for (int i = 0; i < in->count; i++)
            if (strcasecmp(in->with[i].name, name) == 0)
                return true;
    return false;
}

static status add_name(walker *w, const ast_from *from) {
    references *found = &w->found;
    TRY(APPEND(w->arena, found->names, found->name_count, from));
    object *view = from->kind == FROM_NAME ? catalog_declared(w->catalog, from->name) : NULL;
    if (!object_query(view))
        return OK;
    for (int i = 0; i < found->view_count; i++)
        if (found->views[i] == view)
            return OK;
    return APPEND(w->arena, found->views, found->view_count, view);
}

static status walk_match(walker *w, const ast_match *m, const scope *in) {
    w->found.timed_window |= m->within != NULL;
    for (int i = 0; i < m->measure_count; i++)
        TRY(walk_expr(w, m->measures[i].expr, in));
    for (int i = 0; i < m->define_count; i++)
        TRY(walk_expr(w, m->defines[i].expr, in));
    return walk_over(w, &(ast_over){.partition = m->partition, .order = m->order}, in);
}

static status walk_from(walker *w, const ast_from *from, const scope *in) {
    if (!from)
        return OK;
    if (from->window &&
        (from->window->kind == WINDOW_RANGE || from->window->kind == WINDOW_SESSION))
        w->found.timed_window = true;
    if (from->window)
        TRY(walk_list(w, from->window->partition.items, from->window->partition.count, in));
    switch (from->kind) {
    case FROM_NAME: return is_defined(from->name, in) ? OK : add_name(w, from);
    case FROM_PATH: return add_name(w, from);
    case FROM_QUERY:
        return walk_query(w, from->query, &(scope){in->outer, in->with, in->count, NULL});
    case FROM_CALL: return walk_expr(w, from->call, in);
    case FROM_MATCH: TRY(walk_match(w, from->match, in)); break;
    case FROM_JOIN: break;
    }
    TRY(walk_from(w, from->left, in));
    TRY(walk_from(w, from->right, in));
    for (int i = 0; i < from->using.count; i++)
        TRY(note_column(w, NULL, from->using.items[i], in));
    return walk_expr(w, from->on, in);
}

static status walk_definition(walker *w, const char *name, const ast_query *query,
                              const scope *in) {
    TRY(walk_query(w, query, in));
    bool is_new = query_carries(w, query) && !is_carrier(w, name);
    return is_new ? APPEND(w->arena, w->carriers.items, w->carriers.count, name) : OK;
}

static status walk_query(walker *w, const ast_query *query, const scope *outer) {
    if (!query)
        return OK;
    scope in = {outer, query->with, 0, NULL};
    for (; in.count < query->with_count; in.count++)
        TRY(walk_definition(w, query->with[in.count].name, query->with[in.count].query, &in));
    TRY(walk_query(w, query->left, &in));
    TRY(walk_query(w, query->right, &in));
    in.query = query;
    TRY(walk_from(w, query->from, &in));
    for (int at = 0; at < query->item_count; at++) {
        const ast_item *item = &query->items[at];
        TRY(walk_expr(w, item->expr, &in));
        for (int i = 0; i < item->replacement_count; i++)
            TRY(walk_expr(w, item->replacements[i].expr, &in));
    }
    TRY(walk_list(w, query->distinct_on.items, query->distinct_on.count, &in));
    for (int i = 0; i < query->window_count; i++)
        TRY(walk_over(w, &query->windows[i], &in));
    TRY(walk_expr(w, query->where, &in));
    TRY(walk_list(w, query->group.items, query->group.count, &in));
    TRY(walk_expr(w, query->having, &in));
    TRY(walk_expr(w, query->qualify, &in));
    return walk_orders(w, query->order, &in);
}

/* The list grows as it is walked, so a chain of views needs no stack. */
static status walk_views(walker *w) {
    for (int i = 0; i < w->found.view_count; i++)
        TRY(walk_query(w, object_query(w->found.views[i]), NULL));
    return OK;
}

status references_of(const ast_query *query, const catalog *c, arena *a, references *out) {
    walker w = {.catalog = c, .arena = a};
    TRY(walk_query(&w, query, NULL));
    TRY(walk_views(&w));
    *out = w.found;
    return OK;
}

static status walk_script(walker *w, const script *s) {
    for (int i = 0; i < s->count; i++) {
        const ast_statement *each = s->statements[i];
        TRY(each->kind == STATEMENT_CREATE ? walk_definition(w, each->name, each->query, NULL)
                                           : walk_query(w, each->query, NULL));
        for (int row = 0; row < each->row_count; row++)
            TRY(walk_list(w, each->rows[row].items, each->rows[row].count, NULL));
    }
    return OK;
}

status columns_asked_of(const char *input, script *s, const catalog *c, arena *a, ast_names *out) {
    if (s->is_program)
        return script_words(s, a, out);
    walker w = {.catalog = c, .arena = a};
    TRY(APPEND(a, w.carriers.items, w.carriers.count, input));
    /* A view may be declared before what it reads, so the carriers can take several rounds. */
    for (int known = 0; known < w.carriers.count;) {
        known = w.carriers.count;
        for (size_t i = 0; i < c->count; i++)
            TRY(walk_definition(&w, c->objects[i]->name, object_query(c->objects[i]), NULL));
        w = (walker){.catalog = c, .arena = a, .carriers = w.carriers};
        TRY(walk_script(&w, s));
    }
    TRY(walk_views(&w));
    *out = w.asked;
    return OK;
}

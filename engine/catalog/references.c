#include "engine/catalog/references.h"

#include <strings.h>

/* The `with` definitions in force, innermost first. */
typedef struct scope {
    const struct scope *outer;
    const ast_with *with;
    int count;
} scope;

typedef struct {
    const catalog *catalog;
    arena *arena;
    references *found;
} walker;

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
    TRY(walk_list(w, e->args, e->count, in));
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
    references *found = w->found;
    TRY(APPEND(w->arena, found->names, found->name_count, from));
    object *view = from->kind == FROM_NAME ? catalog_declared(w->catalog, from->name) : NULL;
    if (!object_query(view))
        return OK;
    for (int i = 0; i < found->view_count; i++)
        if (found->views[i] == view)
            return OK;
    return APPEND(w->arena, found->views, found->view_count, view);
}

static status walk_from(walker *w, const ast_from *from, const scope *in) {
    if (!from)
        return OK;
    if (from->window &&
        (from->window->kind == WINDOW_RANGE || from->window->kind == WINDOW_SESSION))
        w->found->timed_window = true;
    switch (from->kind) {
    case FROM_NAME: return is_defined(from->name, in) ? OK : add_name(w, from);
    case FROM_PATH: return add_name(w, from);
    case FROM_QUERY: return walk_query(w, from->query, in);
    case FROM_JOIN: break;
    }
    TRY(walk_from(w, from->left, in));
    TRY(walk_from(w, from->right, in));
    return walk_expr(w, from->on, in);
}

static status walk_query(walker *w, const ast_query *query, const scope *outer) {
    if (!query)
        return OK;
    scope in = {outer, query->with, 0};
    for (; in.count < query->with_count; in.count++)
        TRY(walk_query(w, query->with[in.count].query, &in));
    TRY(walk_query(w, query->left, &in));
    TRY(walk_query(w, query->right, &in));
    TRY(walk_from(w, query->from, &in));
    for (int i = 0; i < query->item_count; i++)
        TRY(walk_expr(w, query->items[i].expr, &in));
    for (int i = 0; i < query->window_count; i++)
        TRY(walk_over(w, &query->windows[i], &in));
    TRY(walk_expr(w, query->where, &in));
    TRY(walk_list(w, query->group.items, query->group.count, &in));
    TRY(walk_expr(w, query->having, &in));
    TRY(walk_expr(w, query->qualify, &in));
    return walk_orders(w, query->order, &in);
}

status references_of(const ast_query *query, const catalog *c, arena *a, references *out) {
    *out = (references){0};
    walker w = {c, a, out};
    TRY(walk_query(&w, query, NULL));
    /* The list grows as it is walked, so a chain of views needs no stack. */
    for (int i = 0; i < out->view_count; i++)
        TRY(walk_query(&w, object_query(out->views[i]), NULL));
    return OK;
}

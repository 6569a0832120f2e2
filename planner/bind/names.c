/* names.c: what a column's name means. As in SQLite: a column of this FROM, else an alias in this
 * select, else the same in each enclosing select. Last, an item of the select list may read the
 * alias of an earlier one. */
#include <strings.h>

#include "planner/bind/binder.h"

static bool same_name(const char *a, const char *b) {
    return a && b && !strcasecmp(a, b);
}

const scope_column *find_column(planner *p, const from_result *from, const char *table,
                                const char *name, span at) {
    const scope_column *found = NULL;
    const scope_column *rival = NULL;
    for (int i = 0; i < from->count; i++) {
        const scope_column *c = &from->columns[i];
        if (!same_name(c->name, name) || (table ? !same_name(c->table, table) : c->merged))
            continue;
        if (!found || (found->hidden && !c->hidden)) {
            found = c;
            rival = NULL;
        } else if (c->hidden == found->hidden && c->table != found->table) {
            rival = c;
        }
    }
    if (rival && !failed(p)) {
        refuse(p, at, NULL, "the column name \"%s\" is ambiguous", name);
        if (found->table && rival->table && !same_name(found->table, rival->table))
            failure_hint(p->maker.err, "Write %s.%s or %s.%s.", found->table, name, rival->table,
                         name);
        else
            failure_hint(p->maker.err, "Give each item in FROM an alias of its own.");
    }
    return found;
}

bool has_table(const from_result *from, const char *table) {
    for (int i = 0; i < from->count; i++)
        if (same_name(from->columns[i].table, table))
            return true;
    return false;
}

static const ast_expr *find_alias(const select_state *s, const ast_expr *e) {
    for (int i = 0; s->sees_aliases && !e->table && i < s->query->item_count; i++)
        if (same_name(s->query->items[i].alias, e->name))
            return s->query->items[i].expr;
    return NULL;
}

term column_term(planner *p, int id) {
    return (term){column_expr(p, id), p->columns[id].lineage};
}

static void hint_columns(const select_state *s, const ast_expr *e, failure *err) {
    nearest_name search = {.word = e->name};
    buffer all = {.mem = s->place.planner->arena->mem};
    for (const select_state *in = s; in; in = in->place.outer) {
        for (int i = 0; i < in->from.count; i++) {
            const scope_column *c = &in->from.columns[i];
            if (e->table ? !same_name(c->table, e->table) : c->merged)
                continue;
            nearest_name_offer(&search, c->name);
            if (!c->hidden && in == s && all.length < sizeof err->hint / 2)
                buffer_printf(&all, "%s%s", all.length ? ", " : "", c->name);
        }
    }
    for (int i = 0; s->sees_aliases && !e->table && i < s->query->item_count; i++)
        if (s->query->items[i].alias)
            nearest_name_offer(&search, s->query->items[i].alias);
    if (search.best)
        failure_hint(err, "Did you mean \"%s\"?", search.best);
    else if (all.length && !all.failed)
        failure_hint(err, "%sThe columns are: %s%s",
                     e->quoted && !e->table ? "A string stands in single quotes. " : "", all.data,
                     all.length < sizeof err->hint / 2 ? "." : ", ...");
    else if (e->quoted && !e->table)
        failure_hint(err, "A string stands in single quotes.");
    buffer_free(&all);
}

static void refuse_table(const select_state *s, const ast_expr *e) {
    planner *p = s->place.planner;
    nearest_name search = {.word = e->table};
    for (const select_state *in = s; in; in = in->place.outer)
        for (int i = 0; i < in->from.count; i++)
            if (in->from.columns[i].table)
                nearest_name_offer(&search, in->from.columns[i].table);
    refuse(p, e->at, "An item that has an alias is known by the alias alone.",
           "there is no \"%s\" in FROM", e->table);
    if (search.best)
        failure_hint(p->maker.err, "Did you mean \"%s\"?", search.best);
    const char *nested = arena_printf(p->arena, "%s.%s", e->table, e->name);
    if (nested && find_column(p, &s->from, NULL, nested, e->at))
        failure_hint(p->maker.err, "A nested key is one name: write \"%s\", in double quotes.",
                     nested);
}

static void refuse_column(const select_state *s, const ast_expr *e) {
    planner *p = s->place.planner;
    bool knows_table = !e->table;
    for (const select_state *in = s; in && !knows_table; in = in->place.outer)
        knows_table = has_table(&in->from, e->table);
    if (!s->from.node) {
        refuse(p, e->at, NULL, "%s must be a constant", s->clause);
    } else if (!knows_table) {
        refuse_table(s, e);
    } else if (same_name(e->name, "_time")) {
        learn(p, &p->stamps);
        learn(p, &p->timed);
        need_stream(p, s->from.node, e->at);
        refuse(p, e->at, "Only a stream's rows have times. Make one with istream(...).",
               "there is no \"_time\" here");
    } else {
        inputs_seek_column(p, e->name);
        if (failed(p))
            return;
        refuse(p, e->at, NULL, "there is no column \"%s\"", e->name);
        hint_columns(s, e, p->maker.err);
    }
}

const ast_item *find_earlier_item(const select_state *s, const ast_expr *e) {
    for (int i = 0; s->query && !e->table && i < s->query->item_count; i++) {
        const ast_item *item = &s->query->items[i],
                       *last = &s->query->items[s->query->item_count - 1];
        if (same_name(item->alias, e->name) && item->at.offset + item->at.length <= e->at.offset &&
            e->at.offset < last->at.offset + last->at.length)
            return item;
    }
    return NULL;
}

static term bind_earlier_item(select_state *s, const ast_item *item) {
    planner *p = s->place.planner;
    p->depth += item->expr->depth + 1;
    if (p->depth > MAX_NESTING)
        refuse(p, item->at, "Compute some of them in a subquery.",
               "with the aliases that it reads, this is nested more than %d levels deep",
               MAX_NESTING);
    term bound = bind_expr(s, item->expr);
    p->depth -= item->expr->depth + 1;
    return bound;
}

/* Where no column has their name, two words are calls. */
static const char *clock_function(const ast_expr *e) {
    if (e->table || e->quoted)
        return NULL;
    return !strcasecmp(e->name, "current_date")        ? "today"
           : !strcasecmp(e->name, "current_timestamp") ? "now"
                                                       : NULL;
}

term bind_column(select_state *s, const ast_expr *e) {
    planner *p = s->place.planner;
    for (select_state *in = s; in; in = in->place.outer) {
        const scope_column *c = find_column(p, &in->from, e->table, e->name, e->at);
        if (c && in->phase != BEFORE_GROUPING)
            p->columns[c->id].used_at = e->at;
        if (c)
            return column_term(p, c->id);
        const ast_expr *aliased = in == s ? find_alias(s, e) : NULL;
        if (aliased) {
            s->sees_aliases = false;
            term bound = bind_expr(s, aliased);
            s->sees_aliases = true;
            return bound;
        }
    }
    const ast_item *earlier = find_earlier_item(s, e);
    if (earlier)
        return bind_earlier_item(s, earlier);
    const char *clock = clock_function(e);
    if (clock)
        return bind_expr(s, &(ast_expr){AST_CALL, e->at, .name = clock, .is_builtin = true});
    if (!failed(p))
        refuse_column(s, e);
    return (term){0};
}

bool is_unknown_quoted(select_state *s, const ast_expr *e) {
    if (e->kind != AST_COLUMN || !e->quoted || e->table || find_alias(s, e) ||
        same_name(e->name, "_time"))
        return false;
    for (const select_state *in = s; in; in = in->place.outer)
        if (find_column(s->place.planner, &in->from, NULL, e->name, e->at))
            return false;
    return true;
}

/* expand.c: turns a call of a formula into the formula's tree, with the call's arguments in it.
 *
 * Every node of the copy has the call's span, so errors and column names show what was typed. */
#include <strings.h>

#include "parser/parser.h"
#include "planner/bind/binder.h"
#include "planner/formulas.h"

typedef struct {
    planner *planner;
    const ast_expr *call;
    ast_exprs args;
} expansion;

static const formula *find_formula(const ast_expr *e, bool of_any_count) {
    bool has_parts = e->count && is_split(e->args[0]) && e->args[0]->count == 2;
    for (const formula *f = formulas; f->name; f++)
        if (!strcasecmp(f->name, e->name) && (of_any_count || f->count == e->count) &&
            (has_parts || !f->of_parts))
            return f;
    return NULL;
}

static bool aggregates(const formula *f) {
    return f && f->group && !strcmp(f->group, "Aggregates");
}

bool is_aggregate_formula(const ast_expr *e) {
    return aggregates(find_formula(e, true));
}

static const ast_expr *both(planner *p, const ast_expr *a, const ast_expr *b) {
    if (!a || !b)
        return a ? a : b;
    ast_expr all = {.kind = AST_AND, .at = b->at};
    PUSH(p, all.args, all.count, a);
    PUSH(p, all.args, all.count, b);
    return KEEP(p, all);
}

/* What follows the call's parentheses goes to each aggregate within. */
static const ast_expr *substitute(const expansion *x, const ast_expr *e) {
    planner *p = x->planner;
    if (!e || e->kind == AST_COLUMN)
        return e ? x->args.items[*e->name - 'a'] : NULL;
    ast_expr copy = *e;
    copy.at = x->call->at;
    copy.is_builtin = true;
    copy.args = NEW_ARRAY(p, const ast_expr *, e->count);
    for (int i = 0; copy.args && i < e->count; i++)
        copy.args[i] = substitute(x, e->args[i]);
    if (e->kind == AST_CALL && is_aggregate_call(p, &copy)) {
        copy.filter = both(p, substitute(x, e->filter), x->call->filter);
        copy.over = x->call->over;
        copy.order = x->call->order;
    }
    return KEEP(p, copy);
}

static ast_exprs arguments_for(planner *p, const formula *f, const ast_expr *e) {
    ast_exprs args = {0};
    for (int i = 0; f->of_parts && i < 2; i++)
        PUSH(p, args.items, args.count, e->args[0]->args[i]);
    for (int i = f->of_parts; i < e->count; i++)
        PUSH(p, args.items, args.count, e->args[i]);
    return args;
}

const ast_expr *expand_formula(planner *p, const ast_expr *e) {
    const formula *named = find_formula(e, true), *f = find_formula(e, false);
    if (!named)
        return NULL;
    if (!f)
        refuse(p, e->at, NULL, "%s cannot take %d argument%s", e->name, e->count,
               e->count == 1 ? "" : "s");
    else if (e->distinct || e->ignores_nulls)
        refuse(p, e->at, NULL, "%s takes no %s", e->name,
               e->distinct ? "DISTINCT" : "IGNORE NULLS");
    else if (!aggregates(f) && (e->filter || e->over || e->star || e->order.count))
        refuse(p, e->at, NULL, "%s is no aggregate, so it takes only its arguments", e->name);
    if (!f || failed(p))
        return NULL;
    const char *text = arena_printf(p->arena, "select %s", f->sql);
    const ast_statement *parsed = NULL;
    size_t offset = 0;
    expansion x = {p, e, arguments_for(p, f, e)};
    if (!check(p, text ? parse_statement(text, &offset, p->arena, &parsed, p->maker.err)
                       : ERR_MEMORY) ||
        !parsed || failed(p))
        return NULL;
    const ast_expr *tree = substitute(&x, parsed->query->items->expr);
    return failed(p) ? NULL : tree;
}

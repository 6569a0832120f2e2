/* build_forms.c: standard SQL's wordier ways to write a call. Each becomes the plain one. */
#include "parser/build.h"
#include "parser/terminals.h"

ast_expr *node_worded_call(builder *b, const token *name, ast_exprs first, const ast_expr *x,
                           const ast_expr *y) {
    if (!building(b))
        return NULL;
    const ast_expr *a = first.count ? first.items[0] : NULL;
    if (token_is(name, "substring"))
        return node_widen(b, name, node_operator(b, "substr", a, x, y));
    const char *function = token_is(name, "position")       ? "instr"
                           : name[2].code != TK_TRIM_SIDE   ? "trim"
                           : token_is(name + 2, "leading")  ? "ltrim"
                           : token_is(name + 2, "trailing") ? "rtrim"
                                                            : "trim";
    if (y)
        return build_fail(b, y->at, NULL, "only substring takes FOR");
    return node_widen(b, name, node_operator(b, function, x, a, NULL));
}

ast_expr *node_interval_of(builder *b, const token *first, const ast_expr *x, const token *unit) {
    ast_expr *one = node_interval(b, build_unit(b, unit));
    return node_widen(b, first, node_of(b, AST_MULTIPLY, x, one, NULL));
}

ast_expr *node_grouping_sets(builder *b, const token *first, ast_exprs sets) {
    ast_expr *call = node_several(b, AST_CALL, first, sets);
    if (call)
        call->name = "grouping sets";
    return call;
}

/* The key of percentile_cont, percentile_disc and mode is their first argument. */
ast_expr *node_within_group(builder *b, ast_expr *call, ast_orders order) {
    if (!building(b))
        return NULL;
    size_t length = strlen(call->name);
    const char *function = spells(call->name, length, "percentile_cont")   ? "quantile_cont"
                           : spells(call->name, length, "percentile_disc") ? "quantile_disc"
                           : spells(call->name, length, "mode")            ? "mode"
                                                                           : NULL;
    if (!function)
        return node_order_call(b, call, order);
    if (order.count > 1 || order.items->descending || call->count != (*function == 'q'))
        return build_fail(b, call->at,
                          "Write it like percentile_cont(0.9) within group (order by x).",
                          "%s takes %s, and one ascending key", call->name,
                          *function == 'q' ? "a fraction" : "no argument");
    ast_expr *plain =
        node_operator(b, function, order.items->expr, call->count ? call->args[0] : NULL, NULL);
    if (plain)
        plain->at = call->at;
    return plain;
}

/* operators.c: the type of each operator, and what can be settled before any row is read.
 *
 * Invariant: a branch that can never be taken is dropped before the type is chosen, so it cannot
 * widen the result: coalesce(n, cast(null as real)) is an integer, as every one of its values is
 * in SQLite. */
#include "relops/scalar/function.h"
#include "relops/scalar/node.h"

static bool may_be_integer(const expr *e) {
    return e->type == TYPE_INT || e->mixed;
}

static const expr *make_arithmetic(expr_maker *m, expr e) {
    bool integral = true;
    e.type = TYPE_INT;
    for (int i = 0; i < e.count; i++) {
        if (!(e.args[i] = convert_to_number(m, e.args[i], &number_prefix, e.at)))
            return NULL;
        e.type = type_common(e.type, e.args[i]->type);
        integral &= may_be_integer(e.args[i]);
    }
    e.mixed = integral && e.type == TYPE_REAL;
    return node_make_strict(m, e);
}

/* A node whose two operands have fixed types. */
static const expr *make_typed(expr_maker *m, expr e, value_type result, value_type left,
                              value_type right) {
    e.type = result;
    e.args[0] = convert_to(m, e.args[0], left, e.at);
    e.args[1] = convert_to(m, e.args[1], right, e.at);
    return node_make_strict(m, e);
}

static const expr *make_subtraction(expr_maker *m, expr e) {
    value_type left = e.args[0]->type;
    value_type right = e.args[1]->type;
    value_type time = timestamp_type_for(left, right);
    if ((type_is_timestamp(left) && !is_number_type(right)) ||
        (type_is_timestamp(right) && !is_number_type(left)))
        return make_typed(m, e, TYPE_REAL, time, time);
    return make_arithmetic(m, e);
}

static const expr *make_shift(expr_maker *m, expr e) {
    if (is_number_type(e.args[0]->type))
        return maker_refuse(m, e.at, "Add a plain number, or convert it with to_timestamp().",
                            "an interval can be added only to a timestamp, not to a number");
    value_type time = timestamp_type_for(e.args[0]->type, TYPE_NULL);
    int64_t factor = type_per_second(time) / MICROS_PER_SECOND;
    if (factor > 1 &&
        !(e.args[1] = expr_binary(m, EXPR_MULTIPLY, e.args[1], expr_integer(m, factor))))
        return NULL;
    return make_typed(m, e, time, time, TYPE_INT);
}

static const expr *make_is_null(expr_maker *m, expr e) {
    e.type = TYPE_BOOL;
    return is_always_null(e.args[0]) ? expr_boolean(m, true) : node_make(m, e);
}

static const expr *make_comparison(expr_maker *m, expr e) {
    for (int side = 0; e.op == EXPR_IS && side < 2; side++)
        if (is_always_null(e.args[side]))
            return expr_unary(m, EXPR_IS_NULL, e.args[!side]);
    if (convert_comparands(m, &e.args[0], &e.args[1], false, e.at) != OK)
        return NULL;
    e.type = TYPE_BOOL;
    return e.op == EXPR_IS ? node_make(m, e) : node_make_strict(m, e);
}

static const expr *make_not(expr_maker *m, expr e) {
    if (!(e.args[0] = expr_truth(m, e.args[0])))
        return NULL;
    e.type = TYPE_BOOL;
    return e.args[0]->op == EXPR_NOT ? e.args[0]->args[0] : node_make(m, e);
}

/* Many terms make a balanced tree, so that a long list does not make a deep one. */
static const expr *make_logic(expr_maker *m, expr_op op, const expr *const *terms, int count,
                              span at) {
    if (count < 2)
        return count ? expr_truth(m, terms[0]) : expr_boolean(m, op == EXPR_AND);
    int half = count / 2;
    const expr *sides[] = {make_logic(m, op, terms, half, at),
                           make_logic(m, op, terms + half, count - half, at)};
    if (!sides[0] || !sides[1])
        return NULL;
    for (int side = 0; side < 2; side++)
        if (is_constant(sides[side]) && !sides[side]->constant.null)
            return sides[side]->constant.i64 == (op == EXPR_OR) ? sides[side] : sides[!side];
    return node_make(m, (expr){.op = op, .type = TYPE_BOOL, .args = sides, .count = 2, .at = at});
}

/* The constants of x's own type make a set, and any other item is an equality:
 *     x in (1, 2, y, null)   becomes   x = y or null or x in (1, 2) */
static const expr *make_in(expr_maker *m, expr e) {
    const expr **terms = maker_copy_args(m, e.args, e.count);
    if (!terms)
        return NULL;
    int term_count = 0;
    int members = 0;
    for (int i = 1; i < e.count; i++) {
        const expr *pair[] = {e.args[0], e.args[i]};
        if (convert_comparands(m, &pair[0], &pair[1], true, e.at) != OK)
            return NULL;
        if (e.count > 2 && pair[0] == e.args[0] && pair[1]->type == pair[0]->type &&
            is_constant(pair[1]) && !pair[1]->constant.null)
            e.args[++members] = pair[1];
        else
            terms[term_count++] = expr_make(m, EXPR_EQUAL, pair, 2, e.at);
    }
    e.type = TYPE_BOOL;
    e.count = 1 + members;
    if (members)
        terms[term_count++] = node_make_strict(m, e);
    return make_logic(m, EXPR_OR, terms, term_count, e.at);
}

static const expr *make_case(expr_maker *m, expr e) {
    const expr **results = maker_copy_args(m, e.args, e.count);
    if (!results)
        return NULL;
    const expr *otherwise = e.args[e.count - 1];
    int kept = 0;
    for (int i = 0; i + 1 < e.count; i += 2) {
        const expr *condition = expr_truth(m, e.args[i]);
        if (!condition)
            return NULL;
        if (!is_constant(condition)) {
            results[kept] = e.args[i + 1];
            e.args[2 * kept++] = condition;
        } else if (condition->constant.i64) {
            otherwise = e.args[i + 1];
            break;
        }
    }
    results[kept] = otherwise;
    if (convert_results(m, &e, results, kept + 1) != OK)
        return NULL;
    bool all_null = true;
    e.count = 2 * kept + 1;
    for (int i = 0; i <= kept; i++) {
        e.args[MIN(2 * i + 1, e.count - 1)] = results[i];
        all_null &= is_always_null(results[i]);
    }
    return !kept || all_null ? results[kept] : node_make(m, e);
}

static const expr *make_coalesce(expr_maker *m, expr e) {
    int kept = 0;
    for (int i = 0; i < e.count && !(kept && is_constant(e.args[kept - 1])); i++)
        if (!is_always_null(e.args[i]))
            e.args[kept++] = e.args[i];
    if (convert_results(m, &e, e.args, kept ? kept : e.count) != OK)
        return NULL;
    e.count = kept;
    return kept < 2 ? e.args[0] : node_make(m, e);
}

const expr *expr_make(expr_maker *m, expr_op op, const expr *const *args, int count, span at) {
    expr e = {.op = op, .args = maker_copy_args(m, args, count), .count = count, .at = at};
    if (!e.args)
        return NULL;
    switch (op) {
    case EXPR_NEGATE:
    case EXPR_ADD:
    case EXPR_MULTIPLY:
    case EXPR_DIVIDE:
    case EXPR_MODULO: return make_arithmetic(m, e);
    case EXPR_SUBTRACT: return make_subtraction(m, e);
    case EXPR_SHIFT: return make_shift(m, e);
    case EXPR_CONCAT: return make_typed(m, e, TYPE_TEXT, TYPE_TEXT, TYPE_TEXT);
    case EXPR_NOT: return make_not(m, e);
    case EXPR_IS_NULL: return make_is_null(m, e);
    case EXPR_AND:
    case EXPR_OR: return make_logic(m, op, e.args, count, at);
    case EXPR_IN: return make_in(m, e);
    case EXPR_CASE: return make_case(m, e);
    case EXPR_COALESCE: return make_coalesce(m, e);
    default: return make_comparison(m, e);
    }
}

const expr *expr_unary(expr_maker *m, expr_op op, const expr *a) {
    return a ? expr_make(m, op, &a, 1, a->at) : NULL;
}

const expr *expr_binary(expr_maker *m, expr_op op, const expr *a, const expr *b) {
    return a ? expr_make(m, op, (const expr *[]){a, b}, 2, a->at) : NULL;
}

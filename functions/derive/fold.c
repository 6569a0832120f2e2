/* fold.c: from the update that one row makes to a variable, to the variable's last value.
 *
 * The order of the rows does not matter if the update is `carried op e`, for an `op` that commutes
 * and associates, and an `e` that reads no carried variable. Each function here tries one `op`,
 * and gives NULL if the update is not of that form. A branch that leaves the variable alone
 * contributes the op's identity. */
#include "functions/derive/steps.h"

static bool is_carried(const term *t) {
    return t->depends & ON_CARRIED;
}

static term *identity_of(algebra *g, operation op) {
    return op == DO_ADD || op == DO_MULTIPLY ? term_int(g, op == DO_MULTIPLY) : term_null(g);
}

static term *contribution(algebra *g, operation op, const term *carried, term *update);

/* `if e < m { m = e }` is `m = m.min(e)`, however the comparison is turned. */
static term *compared_contribution(algebra *g, operation op, const term *carried,
                                   const term *update) {
    const term *test = update->args[0];
    term *then = update->args[1], *otherwise = update->args[2];
    if (term_is(test, DO_AND)) {
        bool swap = is_carried(test->args[0]);
        term *inner = term_if(g, test->args[!swap], then, otherwise);
        return contribution(g, op, carried, term_if(g, test->args[swap], inner, otherwise));
    }
    if (test->kind != TERM_OPERATION || test->op < DO_LESS || test->op > DO_GREATER_EQUAL)
        return NULL;
    bool on_left = test->args[0] == carried;
    term *other = test->args[on_left];
    if (test->args[!on_left] != carried || is_carried(other))
        return NULL;
    bool other_wins = ((test->op <= DO_LESS_EQUAL) != on_left) == (op == DO_MIN);
    if (other_wins ? then == other && otherwise == carried
                   : then == carried && otherwise == other && !other->nullable)
        return other;
    return NULL;
}

/* The `e` for which `update` is `carried op e`. */
static term *contribution(algebra *g, operation op, const term *carried, term *update) {
    bool picks = op == DO_MIN || op == DO_MAX;
    if (update == carried)
        return identity_of(g, op);
    if (!algebra_goes_on(g, 1))
        return NULL;
    if (update->kind == TERM_IF && is_carried(update->args[0]))
        return picks ? compared_contribution(g, op, carried, update) : NULL;
    if (update->kind == TERM_IF) {
        term *then = contribution(g, op, carried, update->args[1]);
        term *otherwise = contribution(g, op, carried, update->args[2]);
        return then && otherwise ? term_if(g, update->args[0], then, otherwise) : NULL;
    }
    if (term_is(update, DO_TO_REAL)) {
        term *inner = contribution(g, op, carried, update->args[0]);
        return inner ? term_unary(g, DO_TO_REAL, inner) : NULL;
    }
    bool inverse = !picks && term_is(update, op == DO_ADD ? DO_SUBTRACT : DO_DIVIDE);
    if (!inverse && !term_is(update, op))
        return NULL;
    bool on_right = !inverse && !is_carried(update->args[0]);
    term *rest = contribution(g, op, carried, update->args[on_right]);
    if (!rest || is_carried(update->args[!on_right]))
        return NULL;
    return term_apply(g, update->op, rest, update->args[!on_right]);
}

static term *count_where(algebra *g, term *condition) {
    return expand_sum(g, term_if(g, condition, term_int(g, 1), term_int(g, 0)));
}

static term *as_sum(algebra *g, term *carried, term *update, term *start) {
    term *each = !type_is_text(carried->type) ? contribution(g, DO_ADD, carried, update) : NULL;
    return each ? term_apply(g, DO_ADD, start, expand_sum(g, each)) : NULL;
}

/* A product is kept as a sum of logarithms and a count of signs, so that a row can be taken out
 * again without a trace. */
static term *as_product(algebra *g, term *carried, term *update, term *start) {
    term *each = contribution(g, DO_MULTIPLY, carried, update);
    if (!each)
        return NULL;
    if (each->type == TYPE_INT && start->type == TYPE_INT)
        return term_stuck(g, update->syntax, "is a product of integers, which must be exact");
    term *size = term_apply(g, DO_EXP2_OF_SUM, expand_sum(g, term_unary(g, DO_LOG_HIGH, each)),
                            expand_sum(g, term_unary(g, DO_LOG_LOW, each)));
    term *negatives = count_where(g, term_apply(g, DO_LESS, each, term_int(g, 0)));
    term *even = term_apply(g, DO_EQUAL, term_apply(g, DO_MODULO, negatives, term_int(g, 2)),
                            term_int(g, 0));
    return term_apply(g, DO_MULTIPLY, start,
                      term_if(g, even, size, term_unary(g, DO_NEGATE, size)));
}

/* What is added to every candidate alike moves outside. */
static term *extreme_of(algebra *g, operation op, term *each) {
    if (!(each->depends & ON_ROW))
        return each;
    if (!term_is_mixed(each))
        return term_make(g, (term){TERM_EXTREME, op, .args = &each, .count = 1, .type = each->type,
                                   .nullable = each->nullable, .large = each->large});
    bool subtracts = term_is(each, DO_SUBTRACT);
    if ((subtracts || term_is(each, DO_ADD)) && !type_is_text(each->type)) {
        term *x = each->args[0], *y = each->args[1];
        operation of_second = subtracts == (op == DO_MIN) ? DO_MAX : DO_MIN;
        if (!(x->depends & y->depends & ON_ROW))
            return term_apply(g, each->op, extreme_of(g, op, x), extreme_of(g, of_second, y));
    }
    return term_stuck(g, each->syntax, needs_both);
}

/* A variable that starts as null may take the first candidate, or stay null for ever. */
static term *as_extreme(algebra *g, operation op, term *carried, term *update, term *start) {
    term *once_set = term_replace(g, update, term_is_null(g, carried), term_bool(g, false));
    term *each = contribution(g, op, carried, once_set);
    if (!each)
        return NULL;
    term *best = extreme_of(g, op, each);
    if (start->kind == TERM_STUCK && start->count && start->args[0] == each)
        return best;
    term *result = term_apply(g, op, start, best);
    term *while_null = term_replace(g, update, carried, term_null(g));
    if (!start->nullable || while_null == each)
        return result;
    return while_null == term_null(g) ? term_if(g, term_is_null(g, start), start, result) : NULL;
}

/* Some rows set the variable, and all of them to the same value. */
static term *as_flag(algebra *g, term *carried, term *update, term *start) {
    if ((term_is(update, DO_AND) || term_is(update, DO_OR)) && !start->nullable) {
        bool on_left = update->args[0] == carried;
        term *test = update->args[on_left];
        if (update->args[!on_left] != carried)
            return NULL;
        update = update->op == DO_OR ? term_if(g, test, term_bool(g, true), carried)
                                     : term_if(g, test, carried, term_bool(g, false));
    }
    if (update->kind != TERM_IF || is_carried(update->args[0]))
        return NULL;
    bool sets_if_true = update->args[2] == carried;
    term *set = update->args[sets_if_true ? 1 : 2];
    if (update->args[sets_if_true ? 2 : 1] != carried || set->depends & (ON_ROW | ON_CARRIED))
        return NULL;
    term *test = sets_if_true ? update->args[0] : term_unary(g, DO_NOT, update->args[0]);
    return term_if(g, term_apply(g, DO_GREATER, count_where(g, test), term_int(g, 0)), set, start);
}

term *fold_update(algebra *g, term *carried, term *update, term *start) {
    if (update == carried)
        return start;
    if (!(update->depends & (ON_ROW | ON_CARRIED)) || update->kind == TERM_STUCK)
        return update;
    term *last = as_sum(g, carried, update, start);
    last = last ? last : as_product(g, carried, update, start);
    last = last ? last : as_extreme(g, DO_MIN, carried, update, start);
    last = last ? last : as_extreme(g, DO_MAX, carried, update, start);
    last = last ? last : as_flag(g, carried, update, start);
    const def_node *syntax = is_carried(update) ? update->syntax : g->syntax;
    return last ? last : term_stuck(g, syntax, on_order);
}

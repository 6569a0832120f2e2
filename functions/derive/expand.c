/* expand.c: sums over the rows, as polynomials in folds that read the row alone.
 *
 *     sum((x - m)^2)  =  sum(x^2 - 2 m x + m^2)  =  sum(x^2) - 2 m sum(x) + m^2 count
 *
 * With m = sum(x) / count, which is a polynomial too, that becomes sum(x^2) - sum(x)^2 / count. */
#include <stdlib.h>

#include "core/number/exact.h"
#include "functions/derive/factored.h"
#include "functions/derive/steps.h"

enum { MAX_EXPONENT = 16, MAX_COEFFICIENT = 1 << 10 };

static polynomial expand(algebra *g, term *t);

static bool is_small_integer(const term *t, int limit, int *integral) {
    if (t->kind != TERM_CONSTANT || !datum_is_number(&t->constant))
        return false;
    double x = datum_to_real(&t->constant);
    *integral = fabs(x) <= limit ? (int)x : 0;
    return *integral == x;
}

static bool is_of_row_alone(const term *t) {
    return t->depends == ON_ROW;
}

/* Whether `expand` takes `t` apart. */
static bool is_arithmetic(const algebra *g, const term *t) {
    int exponent;
    if (t->kind != TERM_OPERATION || type_is_text(t->type) || (g->coarse && is_of_row_alone(t)))
        return false;
    switch (t->op) {
    case DO_ADD:
    case DO_SUBTRACT:
    case DO_MULTIPLY:
    case DO_NEGATE: return true;
    case DO_TO_REAL: return t->args[0]->type == TYPE_INT;
    case DO_DIVIDE:
        return !(t->args[1]->depends & ON_ROW) || (term_is_mixed(t) && is_of_row_alone(t->args[1]));
    case DO_POW:
        return is_small_integer(t->args[1], MAX_EXPONENT, &exponent) &&
               (exponent >= 0 || !(t->depends & ON_ROW));
    default: return false;
    }
}

static term *settle_args(algebra *g, term *t) {
    if (t->kind != TERM_OPERATION && t->kind != TERM_IF)
        return t;
    term *args[3] = {t, t, t};
    for (int i = 0; i < t->count; i++)
        args[i] = expand_settle(g, t->args[i]);
    return term_rebuild(g, t, args);
}

/* ---- Multiplying out ---- */

static polynomial negated(algebra *g, polynomial p) {
    return polynomial_multiply(g, p, polynomial_of_integer(g, -1));
}

static polynomial reciprocal(algebra *g, polynomial p) {
    p = factored_monomial(g, p);
    if (p.stuck || !p.count)
        return p.stuck ? p : polynomial_of_atom(g, term_null(g));
    monomial m = p.monomials[0];
    int64_t size = llabs(m.coefficient);
    if (size > 1) {
        int atom = atom_number(g, term_constant(g, datum_real((double)size)));
        if (atom < 0)
            return (polynomial){.stuck = term_too_large(g)};
        m.coefficient /= size;
        m.power[atom]++;
    }
    for (int atom = 0; atom < MAX_ATOMS; atom++) {
        p.null.if_zero |= m.power[atom] > 0 ? atom_bit(atom) : 0;
        m.power[atom] = (int8_t)-m.power[atom];
    }
    polynomial inverse = polynomial_of_monomial(g, m);
    inverse.null = p.null;
    return inverse;
}

/* Two results of the window are each rounded before they are multiplied, as the function itself
 * would have it. Multiplying them out would gain nothing, and can be very long. */
static polynomial operand_of_product(algebra *g, const term *product, term *operand) {
    bool rounds = g->coarse ? !(operand->depends & ON_ROW) : !(product->depends & ON_ROW);
    polynomial p = expand(g, operand);
    return rounds && !product->large ? factored_monomial(g, p) : p;
}

static polynomial expand_product(algebra *g, term *t) {
    polynomial x = expand(g, t->args[0]), y = expand(g, t->args[1]);
    if (x.count > 1 && y.count > 1) {
        x = operand_of_product(g, t, t->args[0]);
        y = operand_of_product(g, t, t->args[1]);
    }
    return polynomial_multiply(g, x, y);
}

static polynomial expand_power(algebra *g, term *t) {
    int exponent = (int)datum_to_real(&t->args[1]->constant);
    polynomial base = operand_of_product(g, t, t->args[0]);
    polynomial power = polynomial_of_integer(g, 1);
    base = exponent < 0 ? reciprocal(g, base) : base;
    power.null = base.null;
    for (int i = 0; i < abs(exponent); i++)
        power = polynomial_multiply(g, power, base);
    return base.stuck ? base : power;
}

static polynomial expand_arithmetic(algebra *g, term *t) {
    term *last = t->args[t->count - 1];
    polynomial x = expand(g, t->args[0]);
    switch (t->op) {
    case DO_ADD: return polynomial_add(g, x, expand(g, last));
    case DO_SUBTRACT: return polynomial_add(g, x, negated(g, expand(g, last)));
    case DO_NEGATE: return negated(g, x);
    case DO_MULTIPLY: return expand_product(g, t);
    case DO_POW: return expand_power(g, t);
    case DO_DIVIDE:
        if (last->depends & ON_ROW)
            return polynomial_multiply(
                g, x, polynomial_of_atom(g, term_apply(g, DO_DIVIDE, term_int(g, 1), last)));
        return polynomial_multiply(g, x, reciprocal(g, expand(g, last)));
    default: return x;
    }
}

static polynomial expand_afresh(algebra *g, term *t) {
    int integral;
    if (is_small_integer(t, MAX_COEFFICIENT, &integral))
        return polynomial_of_integer(g, integral);
    if (is_arithmetic(g, t))
        return expand_arithmetic(g, t);
    if (term_is_mixed(t)) {
        const term *cause = t->kind == TERM_IF && term_is_mixed(t->args[0]) ? t->args[0] : t;
        return (polynomial){.stuck = term_stuck(g, cause->syntax, needs_both)};
    }
    return polynomial_of_atom(g, t->depends & ON_ROW ? t : settle_args(g, t));
}

static polynomial expand(algebra *g, term *t) {
    if (t->expansion)
        return *t->expansion;
    polynomial p = expand_afresh(g, t);
    t->expansion = algebra_copy(g, &p, sizeof p);
    return p;
}

/* ---- Summing ---- */

static atom_set atoms_where(const algebra *g, bool test(const term *)) {
    atom_set atoms = 0;
    for (int atom = 0; atom < g->atom_count; atom++)
        atoms |= test(g->atoms[atom]) ? atom_bit(atom) : 0;
    return atoms;
}

static bool is_sum(const term *t) {
    return t->kind == TERM_SUM;
}

/* The atoms of the row go into a fold, and the others stay outside it. */
static polynomial sum_monomial(algebra *g, term *guard, monomial m) {
    term *args[1 + EXACT_MAX_DEGREE] = {guard};
    term fold = {TERM_SUM, .args = args, .count = 1, .type = TYPE_REAL};
    for (int atom = 0; atom < g->atom_count; atom++) {
        for (; is_of_row_alone(g->atoms[atom]) && m.power[atom]; m.power[atom]--) {
            if (fold.count > EXACT_MAX_DEGREE)
                return (polynomial){.stuck = term_too_large(g)};
            args[fold.count++] = g->atoms[atom];
        }
    }
    term *made = fold.count > 1 ? term_make(g, fold) : term_count(g, guard);
    return polynomial_multiply(g, polynomial_of_monomial(g, m), polynomial_of_atom(g, made));
}

/* One null among the summands makes the sum null, so the rows that give one are counted. */
static polynomial count_nulls(algebra *g, polynomial sum, term *guard, atom_set nullable) {
    term *any = term_bool(g, false);
    for (; nullable; nullable &= nullable - 1)
        any = term_apply(g, DO_OR, any, term_is_null(g, g->atoms[__builtin_ctzll(nullable)]));
    polynomial nulls = polynomial_of_atom(g, term_count(g, term_apply(g, DO_AND, guard, any)));
    sum.null.unless_zero |= polynomial_atoms(nulls);
    return nulls.stuck ? nulls : sum;
}

static term *sum_polynomial(algebra *g, term *guard, term *each) {
    polynomial p = expand(g, each), sum = polynomial_of_integer(g, 0);
    atom_set of_row = atoms_where(g, is_of_row_alone);
    sum.null = p.null;
    sum.null.if_null &= ~of_row;
    bool may_lack_value = sum.null.if_null | sum.null.if_zero | sum.null.unless_zero;
    for (int i = 0; i < p.count; i++)
        sum = polynomial_add(g, sum, sum_monomial(g, guard, p.monomials[i]));
    if (p.null.if_null & of_row)
        sum = count_nulls(g, sum, guard, p.null.if_null & of_row);
    if (p.stuck || sum.stuck)
        return p.stuck ? p.stuck : sum.stuck;
    bool large = each->large || polynomial_atoms(sum) & atoms_where(g, is_sum);
    term *total = term_make(g, (term){TERM_EXPANDED, .type = each->type, .depends = ON_WINDOW,
                                      .nullable = true, .large = large && each->type == TYPE_INT,
                                      .expansion = algebra_copy(g, &sum, sizeof sum)});
    if (term_is_true(guard) || !may_lack_value || !(each->depends & ON_WINDOW))
        return total;
    /* A sum of no rows is 0, even if its factors have no value. */
    term *zero = term_int(g, 0);
    return term_if(g, term_apply(g, DO_EQUAL, term_count(g, guard), zero), zero, total);
}

/* The condition of an `if` among the summands and factors of `t`, or NULL. */
static term *find_condition(const algebra *g, const term *t) {
    if (!(t->depends & ON_ROW) || (g->coarse && is_of_row_alone(t)))
        return NULL;
    if (t->kind == TERM_IF)
        return term_is_mixed(t->args[0]) ? NULL : t->args[0];
    term *found = NULL;
    for (int i = 0; is_arithmetic(g, t) && i < t->count && !found; i++)
        found = find_condition(g, t->args[i]);
    return found;
}

/* A condition on the row splits the rows in two. One on the window moves outside the sum. */
static term *sum_where(algebra *g, term *guard, term *each) {
    if (each->kind == TERM_STUCK || term_is_number(each, 0))
        return each;
    term *condition = find_condition(g, each);
    if (!condition)
        return sum_polynomial(g, guard, each);
    if (term_is(each, DO_ADD) || term_is(each, DO_SUBTRACT)) {
        term *first = sum_where(g, guard, each->args[0]);
        return term_apply(g, each->op, first, sum_where(g, guard, each->args[1]));
    }
    bool splits = condition->depends & ON_ROW;
    term *sums[2];
    for (int i = 0; i < 2; i++) {
        term *holds = i ? term_unary(g, DO_NOT, condition) : condition;
        sums[i] = sum_where(g, splits ? term_apply(g, DO_AND, guard, holds) : guard,
                            term_replace(g, each, condition, term_bool(g, !i)));
    }
    return splits ? term_apply(g, DO_ADD, sums[0], sums[1])
                  : term_if(g, condition, sums[0], sums[1]);
}

term *expand_sum(algebra *g, term *each) {
    return sum_where(g, term_bool(g, true), each);
}

/* ---- The rest of the function ---- */

static bool has_sums(algebra *g, term *t) {
    polynomial p = expand(g, t);
    return polynomial_atoms(p) & atoms_where(g, is_sum);
}

/* Only sums are known more exactly than a double says, so only they gain from being exact. */
static bool gains_from_expanding(algebra *g, term *t) {
    if (t->kind == TERM_EXPANDED)
        return true;
    if (!is_arithmetic(g, t) || expand(g, t).stuck)
        return false;
    if (t->large || (t->op != DO_ADD && t->op != DO_SUBTRACT))
        return true;
    return has_sums(g, t->args[0]) && has_sums(g, t->args[1]);
}

term *expand_settle(algebra *g, term *t) {
    if (t->kind == TERM_STUCK || t->settled)
        return t->settled ? t->settled : t;
    t->settled =
        gains_from_expanding(g, t) ? factored_term(g, expand(g, t), t->large) : settle_args(g, t);
    return t->settled;
}

#include "functions/derive/factored.h"

#include <stdlib.h>

#include "core/number/dyadic.h"

/* How many doubles are multiplied in `m`. */
static int factors_in(const algebra *g, const monomial *m) {
    int factors = 0;
    for (int atom = 0; atom < g->atom_count; atom++)
        factors +=
            m->power[atom] * (g->atoms[atom]->kind == TERM_SUM ? g->atoms[atom]->count - 1 : 1);
    return factors;
}

/* `product` times the atoms whose powers have that sign. */
static term *times_atoms(algebra *g, term *product, const monomial *m, int sign) {
    for (int i = 0; i < g->atom_count; i++) {
        int power = sign * m->power[i];
        term *atom = g->atoms[i];
        if (power > 1)
            atom = term_apply(g, DO_POW, atom, term_int(g, power));
        else if (power == 1 && atom->large)
            atom = term_unary(g, DO_TO_REAL, atom);
        if (power > 0)
            product = term_apply(g, DO_MULTIPLY, product, atom);
    }
    return product;
}

/* Doubles hold counts, and sums of a few of them, exactly. */
static bool is_linear_in_counts(const algebra *g, polynomial p) {
    atom_set atoms = polynomial_atoms(p);
    for (int atom = 0; atom < g->atom_count; atom++)
        if (atoms & atom_bit(atom) && g->atoms[atom]->kind != TERM_COUNT)
            return false;
    for (int i = 0; i < p.count; i++)
        if (factors_in(g, &p.monomials[i]) > 1)
            return false;
    return true;
}

static term *plain_sum(algebra *g, polynomial p) {
    term *sum = term_int(g, 0);
    for (const monomial *m = p.monomials; m < p.monomials + p.count; m++) {
        bool subtracts = m->coefficient < 0 && m > p.monomials;
        term *coefficient = term_int(g, subtracts ? -m->coefficient : m->coefficient);
        sum =
            term_apply(g, subtracts ? DO_SUBTRACT : DO_ADD, sum, times_atoms(g, coefficient, m, 1));
    }
    return sum;
}

/* `p` has no negative power. The term's monomials count their atoms by its args. */
static term *exact_term(algebra *g, polynomial p, bool integral) {
    if (p.stuck)
        return p.stuck;
    if (!integral && is_linear_in_counts(g, p))
        return plain_sum(g, p);
    term *args[MAX_ATOMS];
    monomial monomials[MAX_MONOMIALS] = {0};
    term made = {TERM_EXACT,
                 .args = args,
                 .monomials = monomials,
                 .monomial_count = p.count,
                 .type = integral ? TYPE_INT : TYPE_REAL,
                 .large = integral};
    for (atom_set left = polynomial_atoms(p); left; left &= left - 1) {
        int atom = __builtin_ctzll(left);
        for (int i = 0; i < p.count; i++)
            monomials[i].power[made.count] = p.monomials[i].power[atom];
        made.nullable |= g->atoms[atom]->nullable;
        args[made.count++] = g->atoms[atom];
    }
    for (int i = 0; i < p.count; i++) {
        monomials[i].coefficient = p.monomials[i].coefficient;
        if (factors_in(g, &p.monomials[i]) >= DYADIC_FACTORS)
            return term_too_large(g);
    }
    return term_make(g, made);
}

polynomial factored_monomial(algebra *g, polynomial p) {
    if (p.stuck || p.count <= 1)
        return p;
    monomial factor;
    polynomial rest = polynomial_factor(g, p, &factor);
    polynomial outside = polynomial_of_monomial(g, factor);
    outside.null = p.null;
    return polynomial_multiply(g, outside, polynomial_of_atom(g, exact_term(g, rest, false)));
}

static bool is_never_zero(const term *atom) {
    return atom->kind == TERM_CONSTANT || (atom->kind == TERM_COUNT && term_is_true(atom->args[0]));
}

/* Makes `value` null for the causes that its own arithmetic no longer shows. */
static term *with_null_causes(algebra *g, term *value, null_causes causes) {
    term *null = term_bool(g, false), *zero = term_int(g, 0);
    for (int i = 0; i < g->atom_count; i++) {
        term *atom = g->atoms[i];
        if (causes.if_null & atom_bit(i))
            null = term_apply(g, DO_OR, null, term_is_null(g, atom));
        if (causes.if_zero & atom_bit(i) && !is_never_zero(atom))
            null = term_apply(g, DO_OR, null, term_apply(g, DO_EQUAL, atom, zero));
        if (causes.unless_zero & atom_bit(i))
            null = term_apply(g, DO_OR, null, term_apply(g, DO_GREATER, atom, zero));
    }
    return term_if(g, null, term_null(g), value);
}

term *factored_term(algebra *g, polynomial p, bool integral) {
    if (p.stuck)
        return p.stuck;
    null_causes causes = p.null;
    causes.if_null &= ~polynomial_atoms(p);
    if (integral || !p.count)
        return with_null_causes(g, exact_term(g, p, integral), causes);
    monomial factor;
    term *rest = exact_term(g, polynomial_factor(g, p, &factor), false);
    term *above =
        times_atoms(g, term_constant(g, datum_real((double)factor.coefficient)), &factor, 1);
    term *below = times_atoms(g, term_int(g, 1), &factor, -1);
    above = term_apply(g, DO_MULTIPLY, above, rest);
    for (int atom = 0; atom < g->atom_count; atom++)
        causes.if_zero &= factor.power[atom] < 0 ? ~atom_bit(atom) : ~(atom_set)0;
    return with_null_causes(
        g, term_is_number(below, 1) ? above : term_apply(g, DO_DIVIDE, above, below), causes);
}

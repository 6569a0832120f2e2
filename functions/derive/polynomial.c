#include "functions/derive/polynomial.h"

#include <stdlib.h>

enum { MAX_POWER = 60 };
#define MAX_COEFFICIENT (INT64_C(1) << 53)

/* A polynomial while it is built. */
typedef struct {
    monomial monomials[MAX_MONOMIALS];
    int count;
    bool too_large;
} builder;

static polynomial too_large(algebra *g) {
    return (polynomial){.stuck = term_too_large(g)};
}

static void add_monomial(builder *b, const monomial *m) {
    int at = 0, order = 1;
    while (at < b->count && (order = memcmp(b->monomials[at].power, m->power, MAX_ATOMS)) > 0)
        at++;
    monomial *place = &b->monomials[at];
    if (order) {
        b->too_large |= b->count == MAX_MONOMIALS;
        if (b->too_large)
            return;
        memmove(place + 1, place, (b->count++ - at) * sizeof *place);
        *place = *m;
    } else {
        place->coefficient += m->coefficient;
    }
    b->too_large |= llabs(place->coefficient) > MAX_COEFFICIENT;
    if (!place->coefficient)
        memmove(place, place + 1, (--b->count - at) * sizeof *place);
}

static polynomial finish(algebra *g, const builder *b, null_causes x, null_causes y) {
    if (b->too_large || !algebra_goes_on(g, b->count))
        return too_large(g);
    polynomial p = {
        algebra_copy(g, b->monomials, b->count * sizeof(monomial)), b->count,
        .null = {x.if_null | y.if_null, x.if_zero | y.if_zero, x.unless_zero | y.unless_zero}};
    return p.monomials ? p : too_large(g);
}

int atom_number(algebra *g, term *atom) {
    for (int i = 0; i < g->atom_count; i++)
        if (g->atoms[i] == atom)
            return i;
    if (g->atom_count == MAX_ATOMS)
        return -1;
    g->atoms[g->atom_count] = atom;
    return g->atom_count++;
}

polynomial polynomial_of_monomial(algebra *g, monomial m) {
    polynomial p = {algebra_copy(g, &m, sizeof m), .count = m.coefficient != 0};
    return p.monomials ? p : too_large(g);
}

polynomial polynomial_of_integer(algebra *g, int64_t x) {
    return polynomial_of_monomial(g, (monomial){.coefficient = x});
}

polynomial polynomial_of_atom(algebra *g, term *atom) {
    if (atom->kind == TERM_STUCK)
        return (polynomial){.stuck = atom};
    int number = atom_number(g, atom);
    if (number < 0)
        return too_large(g);
    monomial m = {.coefficient = 1};
    m.power[number] = 1;
    polynomial p = polynomial_of_monomial(g, m);
    p.null.if_null = atom->nullable ? atom_bit(number) : 0;
    return p;
}

polynomial polynomial_add(algebra *g, polynomial a, polynomial b) {
    if (a.stuck || b.stuck)
        return a.stuck ? a : b;
    builder sum = {.count = a.count};
    memcpy(sum.monomials, a.monomials, a.count * sizeof(monomial));
    for (int i = 0; i < b.count; i++)
        add_monomial(&sum, &b.monomials[i]);
    return finish(g, &sum, a.null, b.null);
}

static bool multiply_monomials(monomial *m, const monomial *by) {
    for (int atom = 0; atom < MAX_ATOMS; atom++) {
        m->power[atom] += by->power[atom];
        if (abs(m->power[atom]) > MAX_POWER)
            return false;
    }
    return !__builtin_mul_overflow(m->coefficient, by->coefficient, &m->coefficient) &&
           m->coefficient <= MAX_COEFFICIENT && m->coefficient >= -MAX_COEFFICIENT;
}

polynomial polynomial_multiply(algebra *g, polynomial a, polynomial b) {
    if (a.stuck || b.stuck)
        return a.stuck ? a : b;
    builder product = {.too_large = !algebra_goes_on(g, a.count * b.count)};
    for (int i = 0; i < a.count * b.count && !product.too_large; i++) {
        monomial m = a.monomials[i / b.count];
        if (multiply_monomials(&m, &b.monomials[i % b.count]))
            add_monomial(&product, &m);
        else
            product.too_large = true;
    }
    return finish(g, &product, a.null, b.null);
}

static int64_t common_divisor(int64_t a, int64_t b) {
    return b ? common_divisor(b, a % b) : llabs(a);
}

polynomial polynomial_factor(algebra *g, polynomial p, monomial *factor) {
    *factor = p.monomials[0];
    for (const monomial *m = p.monomials + 1; m < p.monomials + p.count; m++) {
        factor->coefficient = common_divisor(factor->coefficient, m->coefficient);
        for (int atom = 0; atom < MAX_ATOMS; atom++)
            factor->power[atom] = MIN(factor->power[atom], m->power[atom]);
    }
    builder rest = {.count = 0};
    for (int i = 0; i < p.count; i++) {
        monomial m = p.monomials[i];
        m.coefficient /= factor->coefficient;
        for (int atom = 0; atom < MAX_ATOMS; atom++)
            m.power[atom] -= factor->power[atom];
        add_monomial(&rest, &m);
    }
    return finish(g, &rest, p.null, p.null);
}

atom_set polynomial_atoms(polynomial p) {
    atom_set atoms = 0;
    for (int i = 0; i < p.count; i++)
        for (int atom = 0; atom < MAX_ATOMS; atom++)
            atoms |= p.monomials[i].power[atom] ? atom_bit(atom) : 0;
    return atoms;
}

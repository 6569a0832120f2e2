/* polynomial.h: sums of monomials with whole coefficients, whose powers may be negative.
 *
 * An atom is any term that is not taken apart. A constant that is not a small whole number is an
 * atom too, so no coefficient is ever rounded, and what should cancel does. Monomials are sorted,
 * so equal polynomials are equal bytes. */
#pragma once

#include "functions/derive/term.h"

enum { MAX_MONOMIALS = 128 };

typedef uint64_t atom_set;

/* When the value is null. Cancelling an atom must not cancel these. */
typedef struct {
    atom_set if_null, if_zero, unless_zero;
} null_causes;

typedef struct polynomial {
    const monomial *monomials;
    int count;
    null_causes null;
    term *stuck; /* If set, the rest means nothing. */
} polynomial;

static inline atom_set atom_bit(int atom) {
    return (atom_set)1 << atom;
}

/* The atom's number, or -1 if there are too many. */
int atom_number(algebra *g, term *atom);

polynomial polynomial_of_monomial(algebra *g, monomial m);
polynomial polynomial_of_atom(algebra *g, term *atom);
polynomial polynomial_of_integer(algebra *g, int64_t x);
polynomial polynomial_add(algebra *g, polynomial a, polynomial b);
polynomial polynomial_multiply(algebra *g, polynomial a, polynomial b);
/* Sets `*factor` to what all the monomials have in common, and gives the rest, which has no
 * negative power. There must be a monomial. */
polynomial polynomial_factor(algebra *g, polynomial p, monomial *factor);
atom_set polynomial_atoms(polynomial p);

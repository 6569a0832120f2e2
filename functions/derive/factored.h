/* factored.h: from a polynomial in folds back to a term that can be evaluated.
 *
 * An expanded form cancels badly, so the part that can cancel is one exact term. What its monomials
 * share, denominators included, is factored out and left to doubles:
 *
 *     s2 - s1^2 / n    becomes    exact(n * s2 - s1^2) / n */
#pragma once

#include "functions/derive/polynomial.h"

/* With `integral`, the value is an integer, and nothing is rounded. */
term *factored_term(algebra *g, polynomial p, bool integral);
/* The same value as at most one monomial, in which the part that can cancel is an atom. */
polynomial factored_monomial(algebra *g, polynomial p);

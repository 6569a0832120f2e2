/* check.h: runs a function on shapes in place of values.
 *
 * Each call is checked with its own arguments, and a variable has every shape that it is ever
 * given. Only what cannot work for any of those is a fault; compiled code catches the rest. */
#pragma once

#include "functions/def/shape.h"

/* The shape of the result. Faults go to `s`. */
const shape *def_check(checker *s, const def_function *f, const shape *const *arguments);
/* Whether `x` is known to be none of `kinds`, in a strict check that has not yet failed. */
bool checker_rules_out(const checker *s, const shape *x, unsigned kinds);

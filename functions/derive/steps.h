/* steps.h: the steps of a derivation, from a function's code to a term over folds.
 *
 *   trace.c    runs the function on terms, which gives each loop variable's update for one row
 *   fold.c     finds the fold that such an update makes: a sum, a product, an extreme or a flag
 *   expand.c   multiplies a sum out into sums of the row alone, and factors what is left
 *   derive.c   lists the folds, which are the state; explain.c prints the result */
#pragma once

#include "functions/derive/term.h"

/* Why a term may be stuck. */
static const char on_order[] = "depends on the order of the rows";
static const char needs_both[] = "needs both the row and a result of the whole window";

/* The function's value over a window that is not empty. */
term *trace_function(algebra *g, const def_function *f, const text_ref *keys);

/* The value, after the loop, of a variable that each row takes from `carried` to `update`. */
term *fold_update(algebra *g, term *carried, term *update, term *start);

/* The sum of `each` over the rows. */
term *expand_sum(algebra *g, term *each);
/* Makes every polynomial in a term of the window ready to evaluate. */
term *expand_settle(algebra *g, term *t);

/* Folds are the state. Their args are `lift`, their kinds `combine`, and `result` is `lower`. */
typedef struct derived {
    const term *result;
    const term **folds; /* The first counts every row. */
    int fold_count, term_count;
} derived;

void explain_derived(const def_aggregate *def, const derived *d, buffer *out);
void explain_stuck(const term *stuck, buffer *out);

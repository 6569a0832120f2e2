/* subquery.h: subqueries in expressions, rewritten as joins. */
#pragma once

#include "planner/node.h"

typedef enum { SUBQUERY_SCALAR, SUBQUERY_EXISTS, SUBQUERY_IN } subquery_kind;

typedef struct {
    subquery_kind kind;
    span at;
    const node *query;
    /* For `in` and `any`: what some row must pass, and whether either side of that has a NULL. */
    const expr *test, *operand_is_null, *member_is_null;
    bool of_rows;       /* It compares row values, so a NULL need not make it NULL. */
    bool null_is_false; /* The result is only ever asked whether it is true. */
    int result;         /* The column that stands for the whole. */
} subquery;

/* Gives the rows of `outer`, each once, with the column `s->result`. `base` is a cheaper node that
 * has at least the rows and the columns that the subquery reads. */
const node *subquery_attach(planner *p, const node *outer, const node *base, const subquery *s);

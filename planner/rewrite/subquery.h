/* subquery.h: subqueries in expressions, rewritten as joins. */
#pragma once

#include "planner/node.h"

typedef enum { SUBQUERY_SCALAR, SUBQUERY_EXISTS, SUBQUERY_IN } subquery_kind;

typedef struct {
    subquery_kind kind;
    span at;
    const node *query;
    int column;          /* Its one result column, except for `exists`. */
    const expr *operand; /* What `in` looks for. */
    bool null_is_false;  /* The result is only ever asked whether it is true. */
    int result;          /* The column that stands for the whole: `column`, for a scalar. */
} subquery;

/* Gives the rows of `outer`, each once, with the column `s->result`. `base` is a cheaper node that
 * has at least the rows and the columns that the subquery reads. */
const node *subquery_attach(planner *p, const node *outer, const node *base, const subquery *s);

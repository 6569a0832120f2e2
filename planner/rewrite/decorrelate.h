/* decorrelate.h: evaluating a correlated subquery for all the outer rows at once. */
#pragma once

#include "planner/node.h"

typedef struct {
    planner *planner;
    const node *base;      /* Its rows give the values that the parameters take. */
    index_list parameters; /* The columns of `base` that the subquery reads. */
    id_set parameter_set;
    span at;
} correlation;

/* A subquery's rows for every value of the parameters, which the columns `values` hold. */
typedef struct {
    const node *node;
    index_list values;
} unnested;

static inline bool is_correlated(const correlation *c, const node *n) {
    return set_meets(n->free, c->parameter_set);
}

unnested unnest(const correlation *c, const node *n);
/* For an aggregate without keys: each row of `each` with the aggregate's one row for its values. */
const node *unnest_total(const correlation *c, const node *aggregate, unnested each);

/* lower.h: from the logical plan to operators. This is where unused columns are dropped, and where
 * each node takes the cheapest form that its input's properties allow. */
#pragma once

#include "planner/node.h"
#include "relops/stream/streams.h"

/* One operator of the plan that runs. Its expressions read columns by position. */
typedef struct operation {
    stage function; /* It has no class for a scan. */
    const struct operation *inputs[2];
    schema types;
    plan_input *reads; /* For a scan, whose types are known only when all is lowered. */
} operation;

/* `root` is a stream operator. The result has `columns`, in that order. */
const operation *lower_plan(planner *p, const node *root, index_list columns);
/* The operation that does the work of `op`, which is another if `op` would change nothing. */
const operation *operation_needed(const operation *op);

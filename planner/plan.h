/* plan.h: a planned query, inside the planner. */
#pragma once

#include "planner/lower/lower.h"

struct plan {
    planner planner;
    plan_options options;
    const node *logical; /* As it was lowered. */
    const operation *root;
    result_shape result;
};

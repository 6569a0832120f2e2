/* optimise.h: moves filters down the logical plan, and chooses the order of joins. */
#pragma once

#include "planner/node.h"

const node *optimise(planner *p, const node *n);

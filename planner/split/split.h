/* split.h: what the two halves of the search for a split key share. */
#pragma once

#include "planner/plan.h"

/* Why the keys of `n` cannot each have a clock of their own; NULL if they can. */
const char *split_clock_obstacle(const planner *p, const node *n);

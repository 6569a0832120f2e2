/* range.h: the times that `since` and `until` keep. */
#pragma once

#include "io/source/scan_plan.h"

/* Whether `text` is a timestamp, a duration before now, or a time as a number. */
bool time_bound_is_valid(const char *text);
/* Sets the plan's `since` and `until` from its source's options, on the plan's scale. */
void plan_set_range(scan_plan *plan);

static inline bool plan_has_range(const scan_plan *plan) {
    return plan->since != TIME_START || plan->until != TIME_NEVER;
}

static inline bool plan_keeps(const scan_plan *plan, int64_t time) {
    return time >= plan->since && time < plan->until;
}

/* def_trial.h: `def`s from text, and their two forms side by side. */
#pragma once

#include "functions/def/functions.h"

/* Prepares the last `def` in `text`, which must outlive the result. */
status def_from_text(const char *text, bool incremental, arena *a, const def_aggregate **out,
                     failure *err);
/* Takes the def through random scripts, in one of the three orders of leaving, and compares every
 * value with its direct evaluation on the same rows. Fields are small multiples of 1/4, so that
 * the direct evaluation is itself accurate. Returns whether it was incremental. */
bool def_agrees_with_direct(const char *text, uint64_t seed);

/* latest.h: `last` of numbers whose rows never leave: a bar's close, or an as-of join's quote. */
#pragma once

#include "core/aggregate.h"

status latest_make(const char *name, value_type type, arena *a, const aggregate **out);

/* extreme.h: the fast forms of min and max, for numbers that never leave or leave in order. */
#pragma once

#include "core/aggregate.h"

status extreme_make(const char *name, value_type type, bool greatest, leave_order leave, arena *a,
                    const aggregate **out);

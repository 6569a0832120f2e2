/* parts.h: each fold of a derived form as an aggregate of its own.
 *
 * A count takes one argument, and a sum one for each factor. The first argument's `valid` marks
 * the rows that take part. A sum's result is not a column: its `data` holds the exact_sums. */
#pragma once

#include "core/aggregate.h"
#include "functions/derive/term.h"

status part_make(const term *fold, leave_order leave, arena *a, const aggregate **out);

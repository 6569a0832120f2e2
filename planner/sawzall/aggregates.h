/* aggregates.h: the kinds of table, as aggregates.
 *
 * The two arguments are a packed value and a packed weight. The result is what the table prints for
 * one index: some lines, each a uint32_t length and its bytes. Rows never leave. */
#pragma once

#include "core/aggregate.h"
#include "functions/library/packed.h"
#include "planner/sawzall/entries.h"

/* Of any kind but a collection. Its size is read when it runs. */
status szl_aggregate_make(const szl_table *table, arena *a, const aggregate **out);
/* The numbers of a sum that holds no maps; for any other, none. */
tally_form szl_aggregate_tally(const aggregate *self);

/* dealer.h: the end of a reader's or a sender's program, which deals its rows out to key groups.
 *
 * Rows gather until there are enough for each group to get a useful batch. Every group then gets a
 * parcel, if only to learn how far the input has come. */
#pragma once

#include "engine/run/plan.h"

/* Adds a scan of each input that the run's role reads, and what collects its rows. The dealer lives
 * in the plan's arena, and gives its parcels as events of `result`. */
status dealer_open(run_plan *p, cql_result *result);
/* Deals out all that has been collected. */
status dealer_deliver(dealer *d);

/* repeats.h: the hour that repeats when the clocks go back.
 *
 * A local time in it is the first of the two, until the stream steps back within that hour. A step
 * that the lateness covers is taken for disorder, unless it is more than half of the hour. */
#pragma once

#include "io/source/scanned.h"

/* Moves the times that are the second of two: in `rows`, a view of the chunk's, and in `*clock`.
 * `*latest` is the greatest time so far, in microseconds. */
status repeats_settle(const scan_plan *plan, const repeated_times *r, int64_t *latest, batch *rows,
                      const int64_t **clock);

/* watermark.h: how far one query's stream has come, by its rows' times, heartbeats and promises.
 *
 * Invariant: the frontier never retreats, and trails the clock by at most the lateness. */
#pragma once

#include "io/source/class.h"

typedef struct {
    const scan_plan *plan;
    int64_t rows;
    int64_t latest;     /* The greatest time of a row; TIME_START before the first. */
    int64_t clock;      /* The same, or later by a heartbeat, a promise or the wall clock. */
    int64_t clock_line; /* The line that moved it last, if one did; else 0. */
    int64_t frontier;   /* No later row counts as earlier. */
    bool paused;
} watermark;

/* By how much `time` would move the clock on; 0 for the first row. */
static inline int64_t watermark_gap(const watermark *w, int64_t time) {
    return w->clock == TIME_START ? 0 : time - w->clock;
}

/* Moves the clock up to `time`, which is that of a row on `line` unless that is 0. */
static inline void watermark_move(watermark *w, int64_t time, int64_t line) {
    w->latest = line ? MAX(w->latest, time) : w->latest;
    if (time <= w->clock)
        return;
    w->clock = time;
    w->clock_line = line;
    if (w->plan->lateness != LATENESS_UNBOUNDED)
        w->frontier = MAX(w->frontier, time - w->plan->lateness);
}

/* How far `time` is from the clock, in nanoseconds. */
int64_t watermark_distance(const watermark *w, int64_t time);
/* Gives the rows, whose times have no date, times on the day that the stream has reached. */
status watermark_pass_midnights(const watermark *w, batch *b);
/* Passes the rows that a chunk gave, and then its signals. Rows with no time of their own get one.
 * `old_frontier` is from before the chunk. */
status watermark_pass(watermark *w, batch *rows, const chunk *c, int64_t old_frontier,
                      progress *reached);
void watermark_persist(watermark *w, archive *a);

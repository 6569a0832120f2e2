/* watermark.h: how far one query's stream has come, by its rows' times, heartbeats and promises.
 *
 * Invariant: the frontier never retreats, and trails the clock, or the hold if that is earlier, by
 * at most the lateness. */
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
    merge_point hold; /* The least that a lane has reached; MERGE_END if none holds rows back. */
} watermark;

/* By how much `time` would move the clock on; 0 for the first row. */
static inline int64_t watermark_gap(const watermark *w, int64_t time) {
    return w->clock == TIME_START ? 0 : time - w->clock;
}

/* Moves the clock up to `time`, which is that of a row on `line` unless that is 0. */
static inline void watermark_move(watermark *w, int64_t time, int64_t line) {
    w->latest = line ? MAX(w->latest, time) : w->latest;
    w->clock_line = time > w->clock ? line : w->clock_line;
    w->clock = MAX(w->clock, time);
    time = MIN(w->clock, w->hold.time);
    if (w->plan->lateness != LATENESS_UNBOUNDED && time != TIME_START)
        w->frontier = MAX(w->frontier, time - w->plan->lateness);
}

/* The last place in the order of rows at which none can come before another. */
static inline merge_point watermark_limit(const watermark *w, int64_t frontier) {
    bool is_held = frontier != TIME_START && w->hold.time != TIME_NEVER &&
                   w->hold.time == time_after(frontier, w->plan->lateness);
    return (merge_point){frontier, is_held ? w->hold.rank : INT64_MAX};
}

static inline watermark watermark_new(const scan_plan *plan) {
    return (watermark){plan, .latest = TIME_START, .clock = TIME_START, .frontier = TIME_START,
                       .hold = MERGE_END};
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

/* clock.h: a statement's time, and how far an input or a queue has come in it.
 *
 * A time is an int64_t count of microseconds, or of nanoseconds if some input of the statement
 * needs them. Row number n counts as n seconds. */
#pragma once

#include "core/type/value.h"

#define TIME_START (INT64_MIN + 1) /* Before every instant: when fixed tables' rows arrive. */
#define TIME_LAST (INT64_MAX - 1)  /* After every instant: when a final value is given. */
#define TIME_NEVER INT64_MAX

/* How one stream's times are written. */
typedef struct {
    value_type type;    /* Of `_time`: a timestamp type, TYPE_INT or TYPE_REAL. */
    int64_t per_second; /* The statement's resolution: 1e6 or 1e9. */
    int64_t per_number; /* What a bare 1 means, in the time column and in a duration. */
    int64_t unit;       /* The smallest step of this time. */
} time_scale;

static inline time_scale timestamp_scale(value_type type) {
    return (time_scale){type, type_per_second(type), type_per_second(type), 1};
}

static inline time_scale row_scale(int64_t per_second) {
    return (time_scale){TYPE_INT, per_second, per_second, per_second};
}

enum { MAX_BEATS = 4 };

/* The ticks of a slide window: its boundaries from `first` on. `step` is their cadence_key, and
 * is 0 if this is unused. */
typedef struct {
    int64_t first, step;
} beat;

/* What a batch promises about those that follow it in its queue. */
typedef struct {
    /* No later row is earlier than this. TIME_NEVER: nothing follows at all. */
    int64_t frontier;
    /* Input has paused, so the instant at `frontier` is evaluated as it stands. More rows of
     * that time may follow, and make a second step. Sent only when every queue is empty. */
    bool paused;
    /* The last time that counts; TIME_NEVER until input ends. Windows drain past it, because
     * another input may run longer, so it is known before any row that is later. */
    int64_t stop;
    /* Set by windows, for the relation-to-stream operator. */
    int64_t first_tick;
    beat beats[MAX_BEATS];
} progress;

static inline progress progress_at(int64_t frontier) {
    return (progress){.frontier = frontier, .stop = TIME_NEVER, .first_tick = TIME_NEVER};
}

/* The end of a stream whose clock ran to `stop` (TIME_START if it never ran). */
static inline progress progress_ended(int64_t stop) {
    return (progress){.frontier = TIME_NEVER, .stop = stop, .first_tick = TIME_NEVER};
}

static inline bool progress_is_end(const progress *p) {
    return p->frontier == TIME_NEVER;
}

/* For a batch that ends at `time`, and is not the last of the step whose progress `p` is. */
static inline void progress_only_to(progress *p, int64_t time) {
    p->frontier = time;
    p->paused = false;
}

/* The latest time whose instant may be evaluated. */
static inline int64_t progress_closed(const progress *p) {
    return p->paused ? p->frontier : p->frontier - 1;
}

/* time + duration, held below the reserved times. */
static inline int64_t time_after(int64_t time, int64_t duration) {
    int64_t sum;
    return __builtin_add_overflow(time, duration, &sum) || sum >= TIME_LAST ? TIME_LAST - 1 : sum;
}

/* cadence.h: boundaries that recur: those of a slide, of date_trunc and of time_bucket.
 *
 * They are fixed in local time. Those that are whole days or months apart each come once, when the
 * clocks first get there. Others come whenever the clocks show them, or jump past them. */
#pragma once

#include "core/time/zone.h"

#define SECONDS_PER_MEAN_MONTH INT64_C(2629746)

/* The times from `start` up to `end`. */
typedef struct {
    int64_t start, end;
} period;

static inline bool period_holds(period p, int64_t time) {
    return time >= p.start && time < p.end;
}

typedef struct {
    int64_t step;         /* Multiples count from 1970. With `months`, it is only their mean. */
    int64_t offset;       /* The boundaries are this much later, */
    int64_t month_offset; /* and with `months`, this many months. */
    int64_t months;       /* Multiples count from the year 0. */
    int64_t per_second;
    const time_zone *zone;
} cadence;

/* Whether the boundaries are just the multiples of the step. */
static inline bool cadence_is_plain(const cadence *c) {
    return !c->offset && !c->months && !c->zone;
}

static inline bool cadence_counts_days(const cadence *c) {
    return c->months || c->step % (SECONDS_PER_DAY * c->per_second) == 0;
}

/* Tells the cadences of one statement apart: the step of a plain one, else a negative number. */
int64_t cadence_key(const cadence *c);
/* From the last boundary that is not after `time`, to the next. */
period cadence_around(const cadence *c, int64_t time);

/* The different slides beneath an operator. One more than it can follow is kept, to tell so. */
typedef struct {
    cadence items[MAX_BEATS + 1];
    int count;
} slide_list;

/* NULL if the list has none with that key. */
const cadence *slide_list_find(const slide_list *list, int64_t key);

/* These take local times. Months count from the year 0. */
int64_t month_number(int64_t local, int64_t per_second);
/* The same day and time of another month; or that time of its last day, if it is too short. */
int64_t add_months(int64_t local, int64_t months, int64_t per_second);

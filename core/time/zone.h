/* zone.h: between instants and the readings of a zone's clocks, which are called local times.
 *
 * A local time counts from 1970 as if it were UTC. A NULL zone is UTC, and prints no offset. */
#pragma once

#include "core/time/civil.h"
#include "core/time/clock.h"

#define MICROS_PER_SECOND INT64_C(1000000)
#define NANOS_PER_SECOND INT64_C(1000000000)
#define SECONDS_PER_DAY INT64_C(86400)

/* Finds an IANA name, or for "local" the zone that TZ or the system names. */
bool zone_find(const char *name, size_t length, const time_zone **out);

/* A zone, and the last span of it that was needed, which the next row nearly always shares. */
typedef struct {
    const time_zone *zone;
    int64_t per_second;
    zone_span span; /* In that unit. */
} zone_clock;

static inline zone_clock zone_clock_for(const time_zone *zone, int64_t per_second) {
    return (zone_clock){.zone = zone, .per_second = per_second};
}

/* Held within the times that are not reserved. */
static inline int64_t time_clamped(__int128 time) {
    return (int64_t)MAX(MIN(time, TIME_LAST - 1), TIME_START + 1);
}

void zone_enter(zone_clock *c, int64_t time);

static inline int64_t zone_offset(zone_clock *c, int64_t time) {
    if (UNLIKELY(time < c->span.start || time >= c->span.end))
        zone_enter(c, time);
    return c->span.offset;
}

static inline int64_t zone_to_local(zone_clock *c, int64_t time) {
    return time_clamped((__int128)time + zone_offset(c, time));
}

/* The first instant of the span whose local time has not been seen before. */
static inline int64_t zone_span_fresh(const zone_span *span) {
    return span->start + MAX(span->before - span->offset, 0);
}

/* A local time that comes twice is the first of the two. One that was skipped is read by the
 * offset from before the change. The clock is left in the span of the result. */
int64_t zone_from_local(zone_clock *c, int64_t local);

/* These two never step back, so they keep the order of times. The first is the greatest local time
 * that there has been by `time`, and the second is when that first gets to `local`. */
int64_t zone_reached(zone_clock *c, int64_t time);
int64_t zone_reaching(zone_clock *c, int64_t local);

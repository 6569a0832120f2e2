/* civil.h: the proleptic Gregorian calendar and the system's time zones, from cctz.
 * Days count from 1970. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    int year, month, day; /* Month and day count from 1. */
} civil_date;

/* A month or a day that is out of range runs on into the next year or month. */
int64_t days_from_civil(civil_date date);
civil_date civil_from_days(int64_t days);
bool civil_date_exists(civil_date date);

/* Immutable, and never freed: cctz keeps each zone that it has loaded. */
typedef struct time_zone time_zone;

enum { ZONE_NAME_MAX = 64 };

/* From `start` up to `end` a zone is `offset` east of UTC. Just earlier, it was `before`. */
typedef struct {
    int64_t start, end, offset, before;
} zone_span;

bool zone_load(const char *name, const time_zone **out);
/* Returns `room`, which has ZONE_NAME_MAX bytes. */
const char *zone_name(const time_zone *zone, char *room);
/* Such as PDT, in `room`, which has ZONE_NAME_MAX bytes. Returns whether it is summer time. */
bool zone_abbreviation(const time_zone *zone, int64_t seconds, char *room);
/* In seconds. */
zone_span zone_span_at(const time_zone *zone, int64_t seconds);

#ifdef __cplusplus
}
#endif

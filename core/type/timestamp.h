/* timestamp.h: instants, counted from 1970 in UTC, in the unit that their descriptor gives. */
#pragma once

#include "core/time/calendar.h"
#include "core/type/storage.h"

/* All of a descriptor but its names. `unit` is a million or a billion. */
#define TIMESTAMP_PER_SECOND(unit)                                                                 \
    .per_second = (unit), .parse = timestamp_parse, .format = timestamp_format, STORED_AS_INTEGER

/* A date that could have the day or the month first is refused. */
bool timestamp_parse(const type_descriptor *type, const char *text, size_t length, void *slot);
const char *timestamp_format(const type_descriptor *type, const void *slot, char *room,
                             size_t *length);

/* The clock by which values of a timestamp type are shown, in a run that has `zone`. */
zone_clock timestamp_clock(value_type type, const time_zone *zone);
/* As value_format, for such a run. */
text_ref value_format_in(const value *x, const time_zone *zone, char *room);

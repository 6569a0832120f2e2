/* timestamp.h: instants, counted from 1970 in UTC, in the unit that their descriptor gives. */
#pragma once

#include "core/type/storage.h"

/* All of a descriptor but its names. `unit` is a power of 1000, up to a billion. */
#define TIMESTAMP_PER_SECOND(unit)                                                                 \
    .per_second = (unit), .parse = timestamp_parse, .format = timestamp_format, STORED_AS_INTEGER

/* A date that could have the day or the month first is refused. */
bool timestamp_parse(const type_descriptor *type, const char *text, size_t length, void *slot);
const char *timestamp_format(const type_descriptor *type, const void *slot, char *room,
                             size_t *length);

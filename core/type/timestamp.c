#include "core/type/timestamp.h"

#include "core/time/calendar.h"

_Static_assert((int)TIME_TEXT_MAX <= FORMATTED_MAX, "a timestamp fits");

bool timestamp_parse(const type_descriptor *type, const char *text, size_t length, void *slot) {
    parsed_time time;
    return parse_timestamp(text, length, ORDER_UNKNOWN, &time) && !time.ambiguous &&
           parsed_time_count(&time, type->per_second, slot);
}

const char *timestamp_format(const type_descriptor *type, const void *slot, char *room,
                             size_t *length) {
    *length = (size_t)(format_time_count(room, *(const int64_t *)slot, type->per_second) - room);
    return room;
}

const type_descriptor timestamp_type = {.name = "timestamp",
                                        .synonyms = (const char *const[]){"datetime", "date", NULL},
                                        TIMESTAMP_PER_SECOND(MICROS_PER_SECOND)};

#include "core/type/timestamp.h"

_Static_assert((int)TIME_TEXT_MAX <= FORMATTED_MAX, "a timestamp fits");

bool timestamp_parse(const type_descriptor *type, const char *text, size_t length, void *slot) {
    parsed_time time;
    return parse_timestamp(text, length, ORDER_UNKNOWN, &time) && !time.ambiguous &&
           parsed_time_count(&time, type->per_second, slot);
}

const char *timestamp_format(const type_descriptor *type, const void *slot, char *room,
                             size_t *length) {
    *length = (size_t)(format_time_count(room, *(const int64_t *)slot,
                                         zone_clock_for(NULL, type->per_second)) -
                       room);
    return room;
}

const type_descriptor timestamp_type = {
    .name = "timestamp",
    .synonyms = (const char *const[]){"datetime", "date", "timestamptz", NULL},
    TIMESTAMP_PER_SECOND(MICROS_PER_SECOND)};

const type_descriptor timestamp_ns_type = {.name = "timestamp_ns",
                                           TIMESTAMP_PER_SECOND(NANOS_PER_SECOND)};

/* What `at time zone` gives, in a run that has a zone of its own. */
const type_descriptor local_type = {
    .name = "local timestamp", .is_local = true, TIMESTAMP_PER_SECOND(MICROS_PER_SECOND)};
const type_descriptor local_ns_type = {
    .name = "local timestamp_ns", .is_local = true, TIMESTAMP_PER_SECOND(NANOS_PER_SECOND)};

zone_clock timestamp_clock(value_type type, const time_zone *zone) {
    return zone_clock_for(type_is_local(type) ? NULL : zone, type_per_second(type));
}

text_ref value_format_in(const value *x, const time_zone *zone, char *room) {
    if (!type_is_timestamp(x->type))
        return value_format(x, room);
    char *end = format_time_count(room, x->i64, timestamp_clock(x->type, zone));
    return text_borrow(room, (size_t)(end - room));
}

#include "core/time/zone.h"

#include <limits.h>
#include <stdlib.h>
#include <strings.h>

/* By its IANA name where it has one, so that saved state can tell when it has changed. */
static bool find_local(const time_zone **out) {
    char path[PATH_MAX];
    const char *name = getenv("TZ");
    name = name ? name + (*name == ':') : "/etc/localtime";
    if (*name == '/')
        name = realpath(name, path) ? path : "";
    const char *in_database = strstr(name, "/zoneinfo/");
    return zone_load(in_database ? in_database + strlen("/zoneinfo/") : *name ? name : "UTC", out);
}

bool zone_find(const char *name, size_t length, const time_zone **out) {
    char copy[ZONE_NAME_MAX] = "";
    if (!length || length >= sizeof copy)
        return false;
    memcpy(copy, name, length);
    if (!strcasecmp(copy, "local"))
        return find_local(out);
    /* cctz would open any path. */
    bool is_name = *copy != '/' && strcspn(copy, ".:") == length;
    return is_name && zone_load(strcasecmp(copy, "utc") ? copy : "UTC", out);
}

void zone_enter(zone_clock *c, int64_t time) {
    zone_span s = {INT64_MIN, INT64_MAX, 0, 0};
    if (c->zone)
        s = zone_span_at(c->zone, floor_div(time, c->per_second));
    __int128 unit = c->per_second;
    c->span =
        (zone_span){(int64_t)MAX(s.start * unit, INT64_MIN), (int64_t)MIN(s.end * unit, INT64_MAX),
                    s.offset * c->per_second, s.before * c->per_second};
}

int64_t zone_from_local(zone_clock *c, int64_t local) {
    int64_t time = time_clamped((__int128)local - c->span.offset);
    if (time >= zone_span_fresh(&c->span) && time < c->span.end)
        return time;
    zone_enter(c, time_clamped((__int128)local - SECONDS_PER_DAY * c->per_second));
    while ((time = time_clamped((__int128)local - c->span.offset)) >= c->span.end)
        zone_enter(c, c->span.end);
    return time < c->span.start ? local - c->span.before : time;
}

int64_t zone_reached(zone_clock *c, int64_t time) {
    int64_t local = zone_to_local(c, time);
    return time < zone_span_fresh(&c->span) ? c->span.start + c->span.before - 1 : local;
}

int64_t zone_reaching(zone_clock *c, int64_t local) {
    int64_t time = zone_from_local(c, local);
    return zone_to_local(c, time) > local ? c->span.start : time;
}

#include "core/time/civil.h"

#include <cctz/time_zone.h>

#include <cstdio>

static constexpr cctz::civil_day epoch(1970, 1, 1);

/* cctz subtracts dates by a formula, but adds days in a loop. So these only ever subtract. */
int64_t days_from_civil(civil_date date) {
    return cctz::civil_day(date.year, date.month, 1) - epoch + date.day - 1;
}

civil_date civil_from_days(int64_t days) {
    /* By the mean length of a month, this is the right one or one a little later. */
    cctz::civil_month month = cctz::civil_month(epoch) + (days + 3) * 4800 / 146097;
    int64_t into;
    while ((into = days - (cctz::civil_day(month) - epoch)) < 0)
        --month;
    return {static_cast<int>(month.year()), month.month(), static_cast<int>(into) + 1};
}

bool civil_date_exists(civil_date date) {
    cctz::civil_day day(date.year, date.month, date.day);
    return day.month() == date.month && day.day() == date.day;
}

/* A cctz::time_zone is one pointer, which is what C holds. */
static cctz::time_zone unwrap(const time_zone *zone) {
    return __builtin_bit_cast(cctz::time_zone, zone);
}

bool zone_load(const char *name, const time_zone **out) {
    cctz::time_zone zone;
    bool found = cctz::load_time_zone(name, &zone);
    *out = __builtin_bit_cast(const time_zone *, zone);
    return found;
}

const char *zone_name(const time_zone *zone, char *room) {
    snprintf(room, ZONE_NAME_MAX, "%s", unwrap(zone).name().c_str());
    return room;
}

bool zone_abbreviation(const time_zone *zone, int64_t seconds, char *room) {
    auto found = unwrap(zone).lookup(cctz::time_point<cctz::seconds>(cctz::seconds(seconds)));
    snprintf(room, ZONE_NAME_MAX, "%s", found.abbr);
    return found.is_dst;
}

zone_span zone_span_at(const time_zone *zone, int64_t seconds) {
    /* cctz knows the offsets after 2300, but may not list the changes. Those of today's rules all
     * fall on a quarter of an hour. */
    constexpr int64_t unlisted = 10413792000, quarter = 900;
    const cctz::time_zone z = unwrap(zone);
    auto at = [](int64_t s) { return cctz::time_point<cctz::seconds>(cctz::seconds(s)); };
    auto when = [&](const cctz::time_zone::civil_transition &change) {
        return z.lookup(change.to).trans.time_since_epoch().count();
    };
    cctz::time_zone::civil_transition change;
    int64_t start = seconds - seconds % quarter, end = start + quarter;
    if (seconds < unlisted) {
        start = z.prev_transition(at(seconds + 1), &change) ? when(change) : INT64_MIN;
        end = z.next_transition(at(seconds), &change) ? std::min(when(change), unlisted) : unlisted;
    }
    int offset = z.lookup(at(seconds)).offset;
    return {start, end, offset, start == INT64_MIN ? offset : z.lookup(at(start - 1)).offset};
}

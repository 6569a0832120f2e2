#include "core/time/civil.h"

#include <cctz/civil_time.h>

static constexpr cctz::civil_day epoch(1970, 1, 1);

/* cctz adds days by stepping through the years, so start from one that is near. */
static cctz::civil_day day_at(int64_t days) {
    cctz::civil_day near(1970 + days * 400 / 146097, 1, 1);
    return near + (days - (near - epoch));
}

int64_t days_from_civil(civil_date date) {
    return cctz::civil_day(date.year, date.month, date.day) - epoch;
}

civil_date civil_from_days(int64_t days) {
    cctz::civil_day day = day_at(days);
    return {static_cast<int>(day.year()), day.month(), day.day()};
}

bool civil_date_exists(civil_date date) {
    cctz::civil_day day(date.year, date.month, date.day);
    return day.month() == date.month && day.day() == date.day;
}

void civil_break_down(int64_t seconds, struct tm *out) {
    cctz::civil_second time = cctz::civil_second(day_at(seconds / 86400)) + seconds % 86400;
    cctz::civil_day day(time);
    *out = {};
    out->tm_year = static_cast<int>(time.year() - 1900);
    out->tm_mon = time.month() - 1;
    out->tm_mday = time.day();
    out->tm_hour = time.hour();
    out->tm_min = time.minute();
    out->tm_sec = time.second();
    out->tm_wday = (static_cast<int>(cctz::get_weekday(day)) + 1) % 7;
    out->tm_yday = cctz::get_yearday(day) - 1;
}

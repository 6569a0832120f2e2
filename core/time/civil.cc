#include "core/time/civil.h"

#include <cctz/civil_time.h>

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

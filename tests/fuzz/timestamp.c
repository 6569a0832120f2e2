/* Timestamps, one to a line: through printing and back, and through the kernels. A line with a tab
 * in it is also a format and a text. */
#include "core/time/calendar.h"
#include "tests/fuzz/scanners.h"
#include "tests/fuzz/targets.h"

static void check_printing(int64_t micros) {
    char printed[TIME_TEXT_MAX];
    parsed_time again;
    size_t length = (size_t)(format_timestamp(printed, micros) - printed);
    int year = civil_from_days(floor_div(micros, SECONDS_PER_DAY * MICROS_PER_SECOND)).year;
    if (year >= 0 && year <= 9999)
        REQUIRE(parse_timestamp(printed, length, ORDER_UNKNOWN, &again) && again.micros == micros);
}

static void check_timestamp(const char *text, size_t length) {
    parsed_time time;
    int64_t nanos;
    for (int order = ORDER_UNKNOWN; order <= ORDER_MONTH_FIRST; order++)
        if (parse_timestamp(text, length, (date_order)order, &time))
            check_printing(time.micros);
    (void)parse_time_of_day(text, length, &time);
    REQUIRE(!parse_duration(text, length, &nanos, NULL) || nanos >= 0);

    const char *tab = memchr(text, '\t', length);
    char *format = tab ? strndup(text, (size_t)(tab - text)) : NULL;
    if (format && !time_format_fault(format) &&
        parse_timestamp_as(format, tab + 1, length - (size_t)(tab + 1 - text), &time))
        check_printing(time.micros);
    free(format);
}

int fuzz_timestamp(const uint8_t *data, size_t size) {
    for_each_line(data, size, check_timestamp);
    compare_scanners((const char *)data, size, '|', "s", NULL);
    compare_scanners((const char *)data, size, '|', "T", NULL);
    return 0;
}

/* The calendar against the C library's, and tables of the ways to write a time. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

#include <cmocka.h>

#include "core/time/calendar.h"

#define TEXT(s) s, strlen(s)

static void assert_timestamp(int64_t micros, const char *wanted) {
    char out[TIME_TEXT_MAX];
    *format_timestamp(out, micros) = '\0';
    assert_string_equal(out, wanted);
}

static void dates_agree_with_gmtime(void **state) {
    (void)state;
    for (int64_t day = -800000; day < 800000; day++) {
        time_t seconds = day * 86400;
        struct tm tm;
        assert_non_null(gmtime_r(&seconds, &tm));
        civil_date date = civil_from_days(day);
        assert_int_equal(date.year, tm.tm_year + 1900);
        assert_int_equal(date.month, tm.tm_mon + 1);
        assert_int_equal(date.day, tm.tm_mday);
        assert_int_equal(days_from_civil(date), day);
    }
}

static void timestamps_print(void **state) {
    (void)state;
    assert_timestamp(0, "1970-01-01T00:00:00");
    assert_timestamp(250000, "1970-01-01T00:00:00.250");
    assert_timestamp(-1, "1969-12-31T23:59:59.999999");
    assert_timestamp(INT64_MAX, "294247-01-10T04:00:54.775807");
    assert_timestamp(INT64_MIN, "-290308-12-21T19:59:05.224192");
    day_cache cache = {0};
    for (int64_t micros = -200000000; micros < 200000000; micros += 499750) {
        char out[TIME_TEXT_MAX];
        *format_timestamp_cached(out, micros, &cache) = '\0';
        assert_timestamp(micros, out);
    }
}

/* What the C library writes is read back, by shape and by format, and what we write is the same. */
static void text_agrees_with_strftime(void **state) {
    (void)state;
    static const char *const formats[] = {"%a %b %e %T %Y", "%d/%b/%Y:%T +0000", "%B %d, %Y %r",
                                          "%Y%m%dT%H%M%SZ", "%FT%T"};
    for (time_t seconds = -30000000000; seconds < 200000000000; seconds += 10000019) {
        struct tm tm;
        char text[TIME_TEXT_MAX];
        assert_non_null(gmtime_r(&seconds, &tm));
        for (size_t i = 0; i < COUNT_OF(formats); i++) {
            size_t length = strftime(text, sizeof text, formats[i], &tm);
            parsed_time by_shape, by_format;
            assert_true(parse_timestamp(text, length, ORDER_UNKNOWN, &by_shape));
            assert_true(parse_timestamp_as(formats[i], text, length, &by_format));
            assert_true(by_shape.micros == seconds * MICROS_PER_SECOND);
            assert_true(by_format.micros == by_shape.micros);
        }
        assert_timestamp(seconds * MICROS_PER_SECOND, text);
    }
}

static void spellings_mean_one_time(void **state) {
    (void)state;
    static const struct {
        const char *wanted, *texts[24];
    } cases[] = {
        {"2010-01-21T21:30:00",
         {"2010-01-21 21:30", "2010-01-21T21:30:00Z", "2010-01-21T23:30:00+02:00",
          "2010-01-22 03:00:00 +0530", "20100121T213000Z", "2010/1/21 9:30 PM", "21.01.2010 21:30",
          "1/21/10 9:30:00 p.m.", "1/21/2010, 9:30:00\u202fPM", "21-Jan-2010 21:30",
          "January 21st, 2010 at 9:30pm", "Thu, 21 Jan 2010 16:30:00 EST",
          "Thu Jan 21 21:30:00 2010", "Thu Jan 21 21:30:00 UTC 2010", "21/Jan/2010:16:30:00 -0500",
          "Thu Jan 21 2010 22:30:00 GMT+0100 (CET)", "2010-01-21 21:30:00 +0000 UTC",
          "Thu Jan 21 21:30:00 +0000 2010"}},
        {"2010-01-21T00:00:00",
         {"2010-01-21", "21 January 2010", "Jan. 21, 2010", "21JAN2010", "21-Jan-10", "21.01.10",
          "2010-Jan-21", "2010-01-21 12 AM", "2010-01-20T24:00:00", "2010-01-21Z"}},
        {"2010-01-21T09:30:00.250", {"2010-01-21T09:30:00.25", "2010-01-21 09:30:00,2500000001"}}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        for (const char *const *text = cases[i].texts; *text; text++) {
            parsed_time t = {0};
            if (!parse_timestamp(TEXT(*text), ORDER_UNKNOWN, &t))
                fail_msg("\"%s\"", *text);
            assert_timestamp(t.micros, cases[i].wanted);
        }
    }
}

static void other_text_is_refused(void **state) {
    (void)state;
    static const char *const texts[] = {"",
                                        "2010",
                                        "20100121",
                                        "2010-01",
                                        "2010-02-29",
                                        "2010-13-01",
                                        "13/13/2010",
                                        "1.2.10",
                                        "2010-01-21T",
                                        "2010-01-21 9",
                                        "2010-01-21 25:00",
                                        "2010-01-21 13:00 PM",
                                        "May 2010",
                                        "2010-01-21 09:30 IST",
                                        "2010-01/21",
                                        "Jan 21 09:30:00",
                                        "09:30:00",
                                        "10.10.10.10",
                                        "2010-01-21 09:30:00 UTC later on",
                                        "2010-01-21 09:30 UTC oops",
                                        "2010-01-21-1"};
    parsed_time t;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (parse_timestamp(TEXT(texts[i]), ORDER_UNKNOWN, &t))
            fail_msg("\"%s\"", texts[i]);
}

static void day_and_month_are_not_guessed(void **state) {
    (void)state;
    parsed_time t;
    assert_true(parse_timestamp(TEXT("01/02/2010"), ORDER_UNKNOWN, &t) && t.ambiguous);
    assert_true(parse_timestamp(TEXT("02/02/2010"), ORDER_UNKNOWN, &t) && !t.ambiguous);
    assert_true(parse_timestamp(TEXT("01/02/2010"), ORDER_DAY_FIRST, &t) && !t.ambiguous);
    assert_timestamp(t.micros, "2010-02-01T00:00:00");
    assert_true(parse_timestamp(TEXT("21/02/2010"), ORDER_UNKNOWN, &t));
    assert_int_equal(t.proves, ORDER_DAY_FIRST);
    assert_false(parse_timestamp(TEXT("21/02/2010"), ORDER_MONTH_FIRST, &t));
}

static void formats_and_times_of_day(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"%Y%m%d%H%M%S", "20100121093005.5", "2010-01-21T09:30:05.500"},
        {"%b %e %T", "Jan  2 09:30:05", "1972-01-02T09:30:05"},
        {"%y.%j %I%p %z", "12.366 9pm +01:00", "2012-12-31T20:00:00"},
        {"%-d/%-m/%Y %T,%f", "1/2/2010 00:00:01,000002", "2010-02-01T00:00:01.000002"},
        {"%s", "1264066200", "2010-01-21T09:30:00"}};
    parsed_time t;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_null(time_format_fault(cases[i][0]));
        assert_true(parse_timestamp_as(cases[i][0], TEXT(cases[i][1]), &t));
        assert_timestamp(t.micros, cases[i][2]);
    }
    assert_false(parse_timestamp_as("%Y-%j", TEXT("2010-366"), &t));
    assert_string_equal(time_format_fault("%%%Y %Q"), "%Q");
    assert_true(parse_time_of_day(TEXT("9:30:00.000000123 PM"), &t));
    assert_timestamp(t.micros, "1970-01-01T21:30:00");
    assert_int_equal(t.nanos, 123);
    assert_false(parse_time_of_day(TEXT("9"), &t));
}

static void durations_read_and_print(void **state) {
    (void)state;
    static const char *const cases[][2] = {{"500ms", "500ms"},  {"1.5 s", "1500ms"}, {"0", "0s"},
                                           {"2 Minutes", "2m"}, {"1h30m", "90m"},    {"1w", "7d"}};
    char out[TIME_TEXT_MAX];
    int64_t nanos;
    bool bare;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_true(parse_duration(TEXT(cases[i][0]), &nanos, &bare));
        assert_int_equal(bare, i == 2);
        *format_duration(out, nanos) = '\0';
        assert_string_equal(out, cases[i][1]);
    }
    static const char *const bad[] = {"", "s", "-1s", "1h30", "1 month", "1..5s", "999999999d"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(parse_duration(TEXT(bad[i]), &nanos, NULL));
}

static void clock_times_print_in_their_unit(void **state) {
    (void)state;
    char out[TIME_TEXT_MAX];
    time_scale millis = {TYPE_INT, 1000000, 1000, 1000};
    time_scale seconds = {TYPE_REAL, 1000000000, 1000000000, 1};
    *format_clock_time(out, 1264066260000000, &millis, NULL) = '\0';
    assert_string_equal(out, "1264066260000");
    *format_clock_time(out, -250000000, &seconds, NULL) = '\0';
    assert_string_equal(out, "-0.25");
    assert_true(clock_time_value(1264066260100000000, &seconds).f64 == 1264066260.1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dates_agree_with_gmtime),
        cmocka_unit_test(timestamps_print),
        cmocka_unit_test(text_agrees_with_strftime),
        cmocka_unit_test(spellings_mean_one_time),
        cmocka_unit_test(other_text_is_refused),
        cmocka_unit_test(day_and_month_are_not_guessed),
        cmocka_unit_test(formats_and_times_of_day),
        cmocka_unit_test(durations_read_and_print),
        cmocka_unit_test(clock_times_print_in_their_unit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

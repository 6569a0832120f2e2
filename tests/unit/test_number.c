/* Numbers to and from text: tables of spellings, and the quick paths against the C library. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#include "core/number/float_text.h"
#include "core/number/number.h"

#define TEXT(s) s, strlen(s)

enum { TRIALS = 100000 };

static uint64_t next_random(uint64_t *state) {
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return *state ^ *state >> 29;
}

static const char *real_text(char *out, double x) {
    *format_real(out, x) = '\0';
    return out;
}

static void reals_print_in_their_layout(void **state) {
    (void)state;
    static const struct {
        double x;
        const char *text;
    } cases[] = {{0, "0"},
                 {-0.0, "0"},
                 {131, "131"},
                 {-1.5, "-1.5"},
                 {0.5, "0.5"},
                 {0.1, "0.1"},
                 {0.1 + 0.2, "0.30000000000000004"},
                 {1e-6, "0.000001"},
                 {1.5e-7, "1.5e-7"},
                 {123456789.125, "123456789.125"},
                 {1e20, "100000000000000000000"},
                 {1e21, "1e+21"},
                 {5e-324, "5e-324"},
                 {-1.7976931348623157e308, "-1.7976931348623157e+308"},
                 {-1.2345678901234567e-6, "-0.0000012345678901234567"},
                 {-INFINITY, "-inf"},
                 {562949953421312.25, "562949953421312.2"},
                 {562949953421312.75, "562949953421312.8"}};
    char out[NUMBER_TEXT_MAX];
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(real_text(out, cases[i].x), cases[i].text);
}

/* The text reads back, and has the digits that the general path gives. */
static void check_shortest(double x) {
    char out[NUMBER_TEXT_MAX];
    double back;
    real_text(out, x);
    assert_true(strtod(out, NULL) == x);
    assert_true(parse_real(TEXT(out), &back) && back == x);
    char *end = out + strcspn(out, "e");
    assert_false(strchr(out, '.') && (end[-1] == '0' || end[-1] == '.'));
    while (end[-1] == '0')
        end--;
    uint64_t digits = 0;
    for (const char *p = out; p < end; p++)
        if (*p != '.')
            digits = digits * 10 + (uint64_t)(*p - '0');
    assert_int_equal(digits, shortest_decimal(x).digits);
}

static void reals_print_with_the_fewest_digits(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int i = 0; i < TRIALS; i++) {
        uint64_t r = next_random(&seed), mantissa = r >> 11 | UINT64_C(1) << 52;
        check_shortest(ldexp((double)mantissa, i % 90 - 80));
        check_shortest(ldexp((double)(mantissa >> i % 50), -(int)(r % 40)));
        check_shortest(ldexp((double)mantissa, i % 2000 - 1070));
        check_shortest((double)(r % 1000000 + 1) / pow(10, i % 12));
        check_shortest((double)(r % 200000000000000 + 1) / 1e6);
        check_shortest((double)(r % 100000 + 1) / 100 * (i % 5000 + 1));
    }
    for (int power = -8; power <= 23; power++) {
        check_shortest(nextafter(pow(10, power), 0));
        check_shortest(nextafter(pow(10, power), INFINITY));
    }
}

static void check_integer(int64_t x) {
    char out[NUMBER_TEXT_MAX], wanted[NUMBER_TEXT_MAX];
    int64_t back;
    *format_integer(out, x) = '\0';
    snprintf(wanted, sizeof wanted, "%lld", (long long)x);
    assert_string_equal(out, wanted);
    assert_true(parse_integer(TEXT(out), &back) && back == x);
}

static void integers_print_and_read_back(void **state) {
    (void)state;
    uint64_t seed = 2;
    check_integer(INT64_MIN);
    check_integer(INT64_MAX);
    for (int i = 0; i < TRIALS; i++)
        check_integer((int64_t)next_random(&seed) >> i % 64);
    int64_t x;
    static const char *const bad[] = {"",
                                      "-",
                                      "1.0",
                                      " 1",
                                      "9223372036854775808",
                                      "-9223372036854775809",
                                      "18446744073709551617"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(parse_integer(TEXT(bad[i]), &x));
}

static void spellings_have_their_kind_and_value(void **state) {
    (void)state;
    static const struct {
        const char *text;
        number_style style;
        number_kind kind;
        double real;
    } cases[] = {{"+007", NUMBER_PLAIN, NUMBER_INTEGER, 7},
                 {".5", NUMBER_PLAIN, NUMBER_REAL, 0.5},
                 {"5.", NUMBER_PLAIN, NUMBER_REAL, 5},
                 {"-1E+3", NUMBER_PLAIN, NUMBER_REAL, -1000},
                 {"1e999", NUMBER_PLAIN, NUMBER_REAL, INFINITY},
                 {"-Infinity", NUMBER_COMMA, NUMBER_REAL, -INFINITY},
                 {"9007199254740992", NUMBER_PLAIN, NUMBER_INTEGER, 0x1p53},
                 {"9007199254740993", NUMBER_PLAIN, NUMBER_LARGE_INTEGER, 0x1p53},
                 {"9223372036854775808", NUMBER_PLAIN, NUMBER_HUGE_INTEGER, 0x1p63},
                 {"1,234.5", NUMBER_POINT, NUMBER_REAL, 1234.5},
                 {"-12,34,567", NUMBER_POINT, NUMBER_INTEGER, -1234567},
                 {"1'234'567", NUMBER_POINT, NUMBER_INTEGER, 1234567},
                 {"1.234,50", NUMBER_COMMA, NUMBER_REAL, 1234.5},
                 {"1\u202f234,5", NUMBER_COMMA, NUMBER_REAL, 1234.5}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        number n = number_parse(TEXT(cases[i].text), cases[i].style);
        assert_int_equal(n.kind, cases[i].kind);
        assert_true(n.real == cases[i].real);
    }
}

static void spellings_prove_their_decimal_mark(void **state) {
    (void)state;
    static const struct {
        decimal_mark mark;
        const char *texts[14];
    } cases[] = {{MARK_ANY, {"12", "1 234", "1e3"}},
                 {MARK_AMBIGUOUS, {"1,234", "1.234", "-1,000"}},
                 {MARK_POINT, {"1.5", "0.123", "1,234,567", "1234.567"}},
                 {MARK_COMMA, {"1,5", "0,123", "1.234.567", "1.234,5"}},
                 {MARK_NOT_A_NUMBER,
                  {"", ".", "-", "--1", "1e", "nan", "0x10", "1,2,3", "1 234 ", "1 234,567.5",
                   "1,234,56,789", "192.168.1.100", "1 2"}}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        for (const char *const *text = cases[i].texts; *text; text++)
            if (number_decimal_mark(TEXT(*text)) != cases[i].mark)
                fail_msg("\"%s\"", *text);
}

static void prefixes_and_words(void **state) {
    (void)state;
    assert_int_equal(parse_integer_prefix(TEXT(" -12.9e3x")), -12);
    assert_int_equal(parse_integer_prefix(TEXT("99999999999999999999999")), INT64_MAX);
    assert_true(parse_real_prefix(TEXT("\t1.5e2e")) == 150);
    assert_true(parse_real_prefix(TEXT("inf")) == 0);
    assert_int_equal(number_parse_prefix(TEXT("3e")).kind, NUMBER_INTEGER);
    bool truth;
    assert_true(parse_boolean(TEXT("Yes"), &truth) && truth);
    assert_true(parse_boolean(TEXT("OFF"), &truth) && !truth);
    assert_false(parse_boolean(TEXT("tru"), &truth));
    assert_true(is_null_spelling(TEXT("n/A")) && is_null_spelling(TEXT("\\N")));
    assert_false(is_null_spelling(TEXT("nul")));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reals_print_in_their_layout),
        cmocka_unit_test(reals_print_with_the_fewest_digits),
        cmocka_unit_test(integers_print_and_read_back),
        cmocka_unit_test(spellings_have_their_kind_and_value),
        cmocka_unit_test(spellings_prove_their_decimal_mark),
        cmocka_unit_test(prefixes_and_words),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

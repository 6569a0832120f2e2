/* Numbers, one to a line: against strtod, through printing and back, and through the kernels. */
#include "core/number/number.h"
#include "io/schema/amount.h"
#include "tests/fuzz/scanners.h"
#include "tests/fuzz/targets.h"

static void check_number(const char *text, size_t length) {
    (void)number_decimal_mark(text, length);
    (void)number_parse_prefix(text, length);
    (void)parse_integer_prefix(text, length);
    number n = number_parse(text, length, NUMBER_PLAIN);
    amount a = amount_of((record_field){text, (uint32_t)length});
    number spelt = amount_value(&a, NUMBER_PLAIN);
    REQUIRE(n.kind == NUMBER_NONE || (spelt.kind == n.kind && spelt.real == n.real && !a.unit));
    REQUIRE(n.kind != NUMBER_NONE || !is_json_number(text, length));
    if (n.kind == NUMBER_NONE)
        return;
    char *string = strndup(text, length);
    char *end;
    REQUIRE(string && strtod(string, &end) == n.real && !*end);
    if (n.kind == NUMBER_INTEGER || n.kind == NUMBER_LARGE_INTEGER)
        REQUIRE(strtoll(string, NULL, 10) == n.integer);
    free(string);

    char printed[NUMBER_TEXT_MAX];
    double again;
    REQUIRE(parse_real(printed, (size_t)(format_real(printed, n.real) - printed), &again) &&
            again == n.real);
}

int fuzz_number(const uint8_t *data, size_t size) {
    for_each_line(data, size, check_number);
    compare_scanners((const char *)data, size, '|', "r", NULL);
    compare_scanners((const char *)data, size, ';', "r", NULL);
    compare_scanners((const char *)data, size, '|', "i", NULL);
    compare_scanners((const char *)data, size, '|', "N", NULL);
    compare_scanners((const char *)data, size, '|', "F", NULL);
    return 0;
}

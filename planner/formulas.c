#include "planner/formulas.h"

#define PART_COUNT                                                                                 \
    "coalesce((length(a) - length(replace(a, b, ''))) / length(b) + 1, max(length(a), 1))"

const formula formulas[] = {
    {"log", 1, "log10(a)", .group = "Numbers", "([base,] x): the logarithm to that base, or to 10",
     "log(2, 8) => 3"},
    {"log", 2, .sql = "log10(b) / log10(a)"},
    {"cot", 1, "1 / tan(a)", .group = "Numbers", "(x): the cotangent", "round(cot(1), 3) => 0.642"},
    {"isinf", 1, "abs(a) = 1e999", .group = "Numbers", "(x): whether it is infinite",
     "isinf(1e999) => true"},
    {"isfinite", 1, "abs(a) < 1e999", .group = "Numbers", "(x): whether it is finite",
     "isfinite(2) => true"},
    {"xor", 2, "(a | b) - (a & b)", .group = "Numbers", "(a, b): the bits that are in just one",
     "xor(6, 3) => 5"},
    {"//", 2, "trunc(a / b)", .group = "Numbers", "(a, b): the quotient, cut towards zero",
     "7.5 // 2 => 3"},

    {"list_extract", 2,
     "case when abs(c) between 1 and " PART_COUNT " then split_part(a, b, c) end", .group = "Text",
     "(parts, n): the `n`th part of a `string_split`, or NULL; also `parts[n]`",
     "string_split('a/b/c', '/')[-1] => c", .of_parts = true},
    {"array_length", 1, "case when a is not null then " PART_COUNT " end", .group = "Text",
     "(parts): how many parts a `string_split` has", "array_length(string_split('a/b', '/')) => 2",
     .of_parts = true},
    {"len", 1, "case when a is not null then " PART_COUNT " end", .of_parts = true},
    {"length", 1, "case when a is not null then " PART_COUNT " end", .of_parts = true},

    {"json_exists", 2, "case when a is not null then json_extract(a, b) is not null end",
     .group = "JSON", "(json, path): whether there is a value at `path`",
     "json_exists('{\"a\": null}', 'a') => true"},

    {"date", 1, "cast(a as date)", .group = "Time", "(t): the start of its day",
     "date('2024-02-29 17:45') => 2024-02-29T00:00:00"},
    {"today", 0, "cast(now() as date)", .group = "Time",
     "(): the day of `now()`; also `current_date`", "today() <= now() => true"},
    {"last_day", 1, "date_trunc('month', a) + interval 1 month - interval 1 day", .group = "Time",
     "(t): the last day of its month", "last_day('2024-02-10') => 2024-02-29T00:00:00"},
    {"dayname", 1, "strftime('%A', a)", .group = "Time", "(t): the weekday, in English",
     "dayname('2024-02-29') => Thursday"},
    {"monthname", 1, "strftime('%B', a)", .group = "Time", "(t): the month, in English",
     "monthname('2024-02-29') => February"},
    {"date_add", 2, "a + b", .group = "Time", "(t, interval): their sum",
     "date_add('2024-02-29', interval 1 year) => 2025-02-28T00:00:00"},

    {"any_value", 1, "first(a) filter (where a is not null)", .group = "Aggregates",
     "(x): the first value that is not NULL", "any_value(ticker) => AAPL"},
    {"weighted_avg", 2, "sum(1.0 * a * b) / sum(case when a is not null then b end)",
     .group = "Aggregates", "(x, weight): the weighted mean",
     "round(weighted_avg(price, shares), 2) => 111.66"},
    {"geomean", 1, "exp(avg(ln(a)))", .group = "Aggregates",
     "(x): the geometric mean of those above 0", "round(geomean(shares)) => 886"},
    {"regr_count", 2, "count(*) filter (where a is not null and b is not null)",
     .group = "Aggregates", "(y, x): in how many rows neither is NULL",
     "regr_count(shares, price) => 125"},
    {0},
};

/* table.c: the built-in aggregate functions by name. */
#include <strings.h>

#include "core/pick/pick.h"
#include "relops/aggregate/makers.h"
#include "relops/aggregates.h"

#define TAKES(least, most, ...) (least), (most), .uses = {__VA_ARGS__}
#define ONE(use) TAKES(1, 1, use)
#define NUMBER ONE(USE_NUMBER)
#define PAIR TAKES(2, 2, USE_NUMBER, USE_NUMBER)
#define BY_ORDER TAKES(2, 2, USE_CARRY, USE_ORDER)
#define CONDITION ONE(USE_CARRY), .of_condition = true
#define FRACTION(use) TAKES(2, 2, use), .constant = CONSTANT_FRACTION
#define PICK(how) .gives_argument = true, .make = pick_make, .variant = (how)
#define MOMENTS(which) .make = moments_make, .variant = (which)
#define IN_ORDER(maker, which)                                                                     \
    .needs_order = true, .sorts = true, .make = (maker), .variant = (which)
#define CONCAT TAKES(1, 2, USE_CARRY), .constant = CONSTANT_SEPARATOR, IN_ORDER(concat_make, 0)
#define TIMED(which)                                                                               \
    NUMBER, .needs_order = true, .is_series = true, .is_timed = true, .make = series_make,         \
            .variant = (which)

static const aggregate_function functions[] = {
    {"count", TAKES(0, 1, USE_CARRY), .counts = true, .make = count_make,
     .help = "(x): how many values; `count(*)` is how many rows", .example = "count(*) => 125"},
    {"count_if", CONDITION, .make = sum_make, .help = "(condition): in how many rows it is true",
     .example = "count_if(shares > 1500) => 40"},
    {.name = "countif"},
    {"sum", NUMBER, .make = sum_make, .help = "(x): the exact sum, rounded once",
     .example = "sum(shares) => 135500"},
    {.name = "fsum"},
    {"avg", NUMBER, .make = sum_make, SUM_AVERAGE, .help = "(x): the sum over the count",
     .example = "avg(shares) => 1084"},
    {.name = "mean"},
    {"min", ONE(USE_ORDER), PICK(PICK_BY_VALUE), .help = "(x): the smallest",
     .example = "min(price) => 1.05"},
    {"max", ONE(USE_ORDER), PICK(PICK_BY_VALUE | PICK_GREATEST), .help = "(x): the largest",
     .example = "max(ticker) => IBM"},
    {"bool_and", CONDITION, .make = pick_make, PICK_BY_VALUE,
     .help = "(condition): whether it is true in every row",
     .example = "bool_and(price > 100) => false"},
    {"bool_or", CONDITION, .make = pick_make, PICK_BY_VALUE | PICK_GREATEST,
     .help = "(condition): whether it is true in any row",
     .example = "bool_or(price > 100) => true"},
    {"arg_min", BY_ORDER, PICK(PICK_BY_SECOND),
     .help = "(x, y): `x` in the row where `y` is smallest",
     .example = "arg_min(ticker, price) => FNM"},
    {.name = "min_by"},
    {.name = "argmin"},
    {"arg_max", BY_ORDER, PICK(PICK_BY_SECOND | PICK_GREATEST),
     .help = "(x, y): `x` in the row where `y` is largest",
     .example = "arg_max(ticker, price) => AAPL"},
    {.name = "max_by"},
    {.name = "argmax"},
    {"first", ONE(USE_CARRY), .gives_argument = true, IN_ORDER(place_make, PLACE_FIRST),
     .help = "(x): `x` in the first row, even if it is NULL", .example = "first(ticker) => AAPL"},
    {.name = "arbitrary"},
    {"last", ONE(USE_CARRY), .gives_argument = true, IN_ORDER(place_make, PLACE_LAST),
     .help = "(x): `x` in the last row, even if it is NULL",
     .example = "last(ticker order by price) => AAPL"},
    {"mode", ONE(USE_CARRY), .gives_argument = true, .needs_order = true, .make = mode_make,
     .help = "(x): the most frequent value; of several, the first to arrive",
     .example = "mode(ticker) => AAPL"},
    {"string_agg", CONCAT,
     .help = "(x[, separator]): the values as one text, with a comma or the constant between them",
     .example = "string_agg(distinct ticker, ' ' order by ticker) => AAPL FNM GE IBM"},
    {.name = "group_concat"},
    {.name = "listagg"},
    {"var_samp", NUMBER, MOMENTS(MOMENTS_SAMPLE),
     .help = "(x): the variance of a sample; NULL for one row",
     .example = "round(var_samp(shares)) => 332323"},
    {.name = "variance"},
    {"var_pop", NUMBER, MOMENTS(0), .help = "(x): the variance of a population",
     .example = "round(var_pop(shares)) => 329664"},
    {"stddev_samp", NUMBER, MOMENTS(MOMENTS_ROOT | MOMENTS_SAMPLE),
     .help = "(x): the square root of `var_samp`",
     .example = "round(stddev_samp(shares), 1) => 576.5"},
    {.name = "stddev"},
    {"stddev_pop", NUMBER, MOMENTS(MOMENTS_ROOT), .help = "(x): the square root of `var_pop`",
     .example = "round(stddev_pop(shares), 1) => 574.2"},
    {"skewness", NUMBER, MOMENTS(MOMENTS_SKEWNESS),
     .help = "(x): the skewness of a sample of three or more",
     .example = "round(skewness(shares), 3) => 0.045"},
    {"kurtosis", NUMBER, MOMENTS(MOMENTS_KURTOSIS),
     .help = "(x): the excess kurtosis of a sample of four or more",
     .example = "round(kurtosis(shares), 3) => -1.31"},
    {"covar_samp", PAIR, MOMENTS(MOMENTS_SAMPLE), .help = "(x, y): the covariance of a sample",
     .example = "round(covar_samp(price, shares)) => 3262"},
    {"covar_pop", PAIR, MOMENTS(0), .help = "(x, y): the covariance of a population",
     .example = "round(covar_pop(price, shares)) => 3236"},
    {"corr", PAIR, MOMENTS(MOMENTS_CORRELATION), .help = "(x, y): Pearson's correlation",
     .example = "round(corr(price, shares), 3) => 0.067"},
    {"regr_slope", PAIR, MOMENTS(MOMENTS_SLOPE),
     .help = "(y, x): the slope of the least-squares line",
     .example = "round(regr_slope(shares, price), 3) => 0.454"},
    {"regr_intercept", PAIR, MOMENTS(MOMENTS_INTERCEPT),
     .help = "(y, x): that line's `y` where `x` is 0",
     .example = "round(regr_intercept(shares, price)) => 1035"},
    {"regr_r2", PAIR, MOMENTS(MOMENTS_R2),
     .help = "(y, x): how much of the variance of `y` that line explains",
     .example = "round(regr_r2(shares, price), 4) => 0.0045"},
    {"median", NUMBER, .make = quantile_make, QUANTILE_MEDIAN,
     .help = "(x): the middle value, or the mean of the middle two",
     .example = "median(shares) => 1100"},
    {"percentile", FRACTION(USE_NUMBER), .make = quantile_make,
     .help = "(x, p): exact, between the two nearest values; `p` is a constant from 0 to 1",
     .example = "percentile(shares, 0.9) => 1800"},
    {.name = "quantile_cont"},
    {"quantile_disc", FRACTION(USE_ORDER), .gives_argument = true, .make = place_make,
     PLACE_FRACTION, .help = "(x, p): the least value that the fraction `p` of them do not exceed",
     .example = "quantile_disc(ticker, 0.5) => FNM"},
    {.name = "quantile"},
    {"approx_quantile", FRACTION(USE_ORDER), .gives_argument = true, .folds_one_way = true,
     .make = approx_quantile_make,
     .help = "(x, p): `quantile_disc`, for a fraction within 0.015 of `p`",
     .example = "approx_quantile(shares, 0.9) => 1800"},
    {"approx_count_distinct", ONE(USE_CARRY), .counts = true, .make = approx_distinct_make,
     .help = "(x): how many different values, within 2%",
     .example = "approx_count_distinct(ticker) => 4"},
    {"ema", TAKES(2, 2, USE_NUMBER), .constant = CONSTANT_WEIGHT, .is_series = true,
     IN_ORDER(ema_make, 0),
     .help = "(x, alpha): the first value, then `y + alpha * (x - y)` for each of the others",
     .example = "round(ema(shares, 0.1)) => 1030"},
    {"time_weighted_avg", TIMED(SERIES_AVERAGE),
     .help = "(x): the mean from the first row to the last, if each value holds until the next",
     .example = "round(time_weighted_avg(shares)) => 1075"},
    {"increase", NUMBER, .is_series = true, IN_ORDER(series_make, SERIES_INCREASE),
     .help = "(x): a counter's growth, where a drop is a restart from 0",
     .example = "increase(shares) => 84600"},
    {"rate", TIMED(SERIES_RATE),
     .help = "(x): `increase` for each second from the first row to the last",
     .example = "round(rate(shares), 1) => 282.9"},
};

const aggregate_function *aggregate_find(const char *name) {
    const aggregate_function *meant = NULL;
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        meant = functions[i].make ? &functions[i] : meant;
        if (!strcasecmp(name, functions[i].name))
            return meant;
    }
    return NULL;
}

const aggregate_function *aggregate_at(int index) {
    return (size_t)index < COUNT_OF(functions) ? &functions[index] : NULL;
}

void aggregate_offer_names(nearest_name *search) {
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        nearest_name_offer(search, functions[i].name);
}

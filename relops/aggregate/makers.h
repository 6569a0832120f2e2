/* makers.h: the makers that the table of aggregate functions names, and their variants. */
#pragma once

#include <math.h>

#include "core/aggregate.h"

enum { SUM_AVERAGE = 1 };
enum { MOMENTS_SAMPLE = 1, MOMENTS_ROOT = 2 };
enum { MOMENTS_CORRELATION = 4, MOMENTS_R2, MOMENTS_SLOPE, MOMENTS_INTERCEPT };
enum { MOMENTS_SKEWNESS = 8, MOMENTS_KURTOSIS };
enum { QUANTILE_MEDIAN = 1, QUANTILE_DISCRETE };
enum { PLACE_FIRST, PLACE_LAST, PLACE_FRACTION };
enum { SERIES_AVERAGE, SERIES_INCREASE, SERIES_RATE };

aggregate_maker count_make, sum_make, moments_make, quantile_make, place_make, mode_make;
aggregate_maker concat_make, ema_make, series_make, approx_distinct_make, approx_quantile_make;
aggregate_maker distinct_make;

/* The first of `count` sorted values, from 0, by which the fraction `p` of them have come. */
static inline int64_t discrete_position(double p, int64_t count) {
    return MAX(count - (int64_t)floor((double)count - (double)count * p), 1) - 1;
}

/* makers.h: the makers that the table of aggregate functions names, and their variants. */
#pragma once

#include "core/aggregate.h"

enum { SUM_AVERAGE = 1 };
enum { MOMENTS_SAMPLE = 1, MOMENTS_ROOT = 2, MOMENTS_CORRELATION = 4 };
enum { QUANTILE_MEDIAN = 1 };

aggregate_maker count_make, sum_make, moments_make, quantile_make;

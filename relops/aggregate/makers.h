/* makers.h: the makers that the table of aggregate functions names. */
#pragma once

#include "core/aggregate.h"

typedef status aggregate_maker(const char *name, const aggregate_request *request, arena *a,
                               const aggregate **out);

aggregate_maker count_make, sum_make, avg_make;
aggregate_maker var_pop_make, var_samp_make, stddev_pop_make, stddev_samp_make;
aggregate_maker covar_pop_make, covar_samp_make, corr_make;
aggregate_maker median_make, percentile_make;

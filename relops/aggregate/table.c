/* table.c: the built-in aggregate functions by name. */
#include <strings.h>

#include "core/pick/pick.h"
#include "relops/aggregate/makers.h"
#include "relops/aggregates.h"

#define PICK(how) .gives_argument = true, .make = pick_make, .variant = (how)

static const aggregate_function functions[] = {
    {"count", 0, 1, {USE_CARRY}, .make = count_make},
    {"sum", 1, 1, {USE_NUMBER}, .make = sum_make},
    {"avg", 1, 1, {USE_NUMBER}, .make = sum_make, SUM_AVERAGE},
    {"min", 1, 1, {USE_ORDER}, PICK(PICK_BY_VALUE)},
    {"max", 1, 1, {USE_ORDER}, PICK(PICK_BY_VALUE | PICK_GREATEST)},
    {"arg_min", 2, 2, {USE_CARRY, USE_ORDER}, PICK(PICK_BY_SECOND)},
    {"arg_max", 2, 2, {USE_CARRY, USE_ORDER}, PICK(PICK_BY_SECOND | PICK_GREATEST)},
    {"first", 1, 1, {USE_CARRY}, .needs_order = true, PICK(PICK_BY_ARRIVAL)},
    {"last", 1, 1, {USE_CARRY}, .needs_order = true, PICK(PICK_BY_ARRIVAL | PICK_GREATEST)},
    {"var_pop", 1, 1, {USE_NUMBER}, .make = moments_make},
    {"var_samp", 1, 1, {USE_NUMBER}, .make = moments_make, MOMENTS_SAMPLE},
    {"variance", 1, 1, {USE_NUMBER}, .make = moments_make, MOMENTS_SAMPLE},
    {"stddev_pop", 1, 1, {USE_NUMBER}, .make = moments_make, MOMENTS_ROOT},
    {"stddev_samp", 1, 1, {USE_NUMBER}, .make = moments_make, MOMENTS_ROOT | MOMENTS_SAMPLE},
    {"stddev", 1, 1, {USE_NUMBER}, .make = moments_make, MOMENTS_ROOT | MOMENTS_SAMPLE},
    {"covar_pop", 2, 2, {USE_NUMBER, USE_NUMBER}, .make = moments_make},
    {"covar_samp", 2, 2, {USE_NUMBER, USE_NUMBER}, .make = moments_make, MOMENTS_SAMPLE},
    {"corr", 2, 2, {USE_NUMBER, USE_NUMBER}, .make = moments_make, MOMENTS_CORRELATION},
    {"median", 1, 1, {USE_NUMBER}, .make = quantile_make, QUANTILE_MEDIAN},
    {"percentile", 2, 2, {USE_NUMBER, USE_NUMBER}, .make = quantile_make},
};

const aggregate_function *aggregate_find(const char *name) {
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (!strcasecmp(name, functions[i].name))
            return &functions[i];
    return NULL;
}

const aggregate_function *aggregate_at(int index) {
    return (size_t)index < COUNT_OF(functions) ? &functions[index] : NULL;
}

void aggregate_offer_names(nearest_name *search) {
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        nearest_name_offer(search, functions[i].name);
}

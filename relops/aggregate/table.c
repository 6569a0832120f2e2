/* table.c: the built-in aggregate functions by name. */
#include <strings.h>

#include "core/pick/pick.h"
#include "relops/aggregate/makers.h"
#include "relops/aggregates.h"

static status min_make(const char *name, const aggregate_request *request, arena *a,
                       const aggregate **out) {
    return pick_make(name, PICK_BY_VALUE, false, request, a, out);
}

static status max_make(const char *name, const aggregate_request *request, arena *a,
                       const aggregate **out) {
    return pick_make(name, PICK_BY_VALUE, true, request, a, out);
}

static status arg_min_make(const char *name, const aggregate_request *request, arena *a,
                           const aggregate **out) {
    return pick_make(name, PICK_BY_SECOND, false, request, a, out);
}

static status arg_max_make(const char *name, const aggregate_request *request, arena *a,
                           const aggregate **out) {
    return pick_make(name, PICK_BY_SECOND, true, request, a, out);
}

static status first_make(const char *name, const aggregate_request *request, arena *a,
                         const aggregate **out) {
    return pick_make(name, PICK_BY_ARRIVAL, false, request, a, out);
}

static status last_make(const char *name, const aggregate_request *request, arena *a,
                        const aggregate **out) {
    return pick_make(name, PICK_BY_ARRIVAL, true, request, a, out);
}

static const aggregate_function functions[] = {
    {"count", 0, 1, {USE_CARRY}, .make = count_make},
    {"sum", 1, 1, {USE_NUMBER}, .make = sum_make},
    {"avg", 1, 1, {USE_NUMBER}, .make = avg_make},
    {"min", 1, 1, {USE_ORDER}, .gives_argument = true, .make = min_make},
    {"max", 1, 1, {USE_ORDER}, .gives_argument = true, .make = max_make},
    {"arg_min", 2, 2, {USE_CARRY, USE_ORDER}, .gives_argument = true, .make = arg_min_make},
    {"arg_max", 2, 2, {USE_CARRY, USE_ORDER}, .gives_argument = true, .make = arg_max_make},
    {"first", 1, 1, {USE_CARRY}, .gives_argument = true, .needs_order = true, .make = first_make},
    {"last", 1, 1, {USE_CARRY}, .gives_argument = true, .needs_order = true, .make = last_make},
    {"var_pop", 1, 1, {USE_NUMBER}, .make = var_pop_make},
    {"var_samp", 1, 1, {USE_NUMBER}, .make = var_samp_make},
    {"variance", 1, 1, {USE_NUMBER}, .make = var_samp_make},
    {"stddev_pop", 1, 1, {USE_NUMBER}, .make = stddev_pop_make},
    {"stddev_samp", 1, 1, {USE_NUMBER}, .make = stddev_samp_make},
    {"stddev", 1, 1, {USE_NUMBER}, .make = stddev_samp_make},
    {"covar_pop", 2, 2, {USE_NUMBER, USE_NUMBER}, .make = covar_pop_make},
    {"covar_samp", 2, 2, {USE_NUMBER, USE_NUMBER}, .make = covar_samp_make},
    {"corr", 2, 2, {USE_NUMBER, USE_NUMBER}, .make = corr_make},
    {"median", 1, 1, {USE_NUMBER}, .make = median_make},
    {"percentile", 2, 2, {USE_NUMBER, USE_NUMBER}, .make = percentile_make},
};

const aggregate_function *aggregate_find(const char *name) {
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (!strcasecmp(name, functions[i].name))
            return &functions[i];
    return NULL;
}

void aggregate_offer_names(nearest_name *search) {
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        nearest_name_offer(search, functions[i].name);
}

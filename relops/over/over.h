/* over.h: functions that look back along an append-only stream, in the order of its rows.
 *
 * Each input row comes out once, with its time, followed by one column for each call. State is
 * bounded by the frames. If over_needs_instants, the stage must have WRAP_INSTANTS. */
#pragma once

#include "brooklet/operator.h"
#include "core/aggregate.h"
#include "core/rows/rows.h"

typedef enum {
    OVER_AGGREGATE,
    OVER_LAG,        /* args: the value, and a default of the same type. */
    OVER_ROW_NUMBER, /* The three ranks are by time, so rows of one instant tie. */
    OVER_RANK,
    OVER_DENSE_RANK
} over_function;

#define OVER_UNBOUNDED INT64_MAX

typedef struct {
    over_function function;
    column_list args;
    /* Made for LEAVE_NEVER if `from` is OVER_UNBOUNDED, else for LEAVE_IN_ORDER. */
    const aggregate *aggregate;
    int filter; /* A boolean column that a row must pass to be aggregated, or -1. */
    /* The frame is `from` preceding to `to` preceding, both included, with from >= to >= 0. It is
     * in rows, or if `by_time`, in the clock's units, and then takes in whole instants. OVER_LAG
     * looks `from` rows back. */
    bool by_time;
    int64_t from, to;
} over_call;

typedef struct {
    column_list partition;
    const over_call *calls;
    int call_count;
} over_params;

/* Whether a row's result can depend on later rows of its instant. */
bool over_needs_instants(const over_params *params);

extern const operator_class over_class;

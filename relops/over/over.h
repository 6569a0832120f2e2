/* over.h: functions of the rows around each row of a partition.
 *
 * Each input row comes out once, followed by one column for each call. */
#pragma once

#include "brooklet/operator.h"
#include "core/aggregate.h"
#include "core/rows/rows.h"

typedef enum {
    OVER_AGGREGATE,
    OVER_LAG,        /* args: the value, and a default of the same type. */
    OVER_ROW_NUMBER, /* The three ranks are by time, so rows of one instant tie. */
    OVER_RANK,
    OVER_DENSE_RANK,
    OVER_LEAD, /* As OVER_LAG, with `from` at least 1. */
    /* The binder turns the rest into those above. */
    OVER_FIRST_VALUE,
    OVER_LAST_VALUE,
    OVER_NTH_VALUE,
    OVER_NTILE,
    OVER_PERCENT_RANK,
    OVER_CUME_DIST
} over_function;

/* What a frame counts. Only sorted rows have groups, of those that tie. */
typedef enum { IN_ROWS, IN_RANGE, IN_GROUPS } frame_unit;

#define OVER_UNBOUNDED INT64_MAX

typedef struct {
    over_function function;
    column_list args;
    /* Made for LEAVE_NEVER if `from` is OVER_UNBOUNDED, else for LEAVE_IN_ORDER. */
    const aggregate *aggregate;
    int filter; /* A boolean column that a row must pass to count, or -1. */
    /* The frame is `from` preceding to `to` preceding, both included, and what follows is negative.
     * A range is in the clock's units, and takes in whole instants. In
     * sorted rows it is in those of the order's key instead: for a real one, as a double's bits.
     * OVER_LAG looks `from` rows back. */
    frame_unit unit;
    int64_t from, to;
} over_call;

typedef struct {
    column_list partition;
    const over_call *calls;
    int call_count;
    int64_t forget; /* A partition starts anew after this long with no row; 0 for never. */
    /* For ahead_class: partitions come whole, each at one time, with one weight, and in `order`. */
    bool sorted;
    const sort_key *order;
    int order_count;
} over_params;

/* Whether a row's result can depend on later rows of its instant. */
bool over_needs_instants(const over_params *params);

/* Looks back along an append-only stream, and keeps its times. No bounded frame in time may be as
 * long as `forget`. If over_needs_instants, the stage must have WRAP_INSTANTS. */
extern const operator_class over_class;
/* Takes any frame, and no rank. A stream's row is given at the time when its frames are complete;
 * sorted rows keep their times and weights. */
extern const operator_class ahead_class;
/* Takes any changes, and retracts and repeats each partition that they touch. Its parameter is the
 * partition's column_list. Needs WRAP_INSTANTS. */
extern const operator_class partitions_class;

/* nth_value, whose n is the request's parameter. Rows must leave in order, if at all. */
aggregate_maker nth_make;

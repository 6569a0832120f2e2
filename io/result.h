/* result.h: the shape of a query's result, which is all that an output needs to know of it. */
#pragma once

#include "core/time/zone.h"
#include "io/carried.h"

typedef enum {
    RESULT_STREAM,  /* Rows, as they come. */
    RESULT_WINDOWS, /* The whole relation, once for each window. */
    RESULT_CHANGES, /* Deletions and insertions. */
    RESULT_FINAL    /* The value at the end. */
} result_kind;

/* What an output makes of a result. */
typedef enum {
    USE_ROWS,    /* It takes them as --emit says. */
    USE_CHART,   /* The same, and undeclared columns of timestamps are timestamps. */
    USE_TABLE,   /* The same, and undeclared columns have the types of their first rows. */
    USE_JSON,    /* The same, and prints them as JSON. */
    USE_CURRENT, /* It shows the relation as it now is, and so takes changes, or a final value. */
    USE_MEASURES /* The same, and undeclared columns of numbers that are no keys are numbers. */
} result_use;

static inline bool use_is_current(result_use use) {
    return use == USE_CURRENT || use == USE_MEASURES;
}

typedef struct {
    result_kind kind;
    schema types;
    const char *const *names;
    const uint8_t *carried; /* For each column: 0, or the carried_kinds of undeclared text. */
    bool show_time;         /* A `_time` column comes first: the batch's times, by `scale`. */
    bool show_op;           /* Then `_op`: the weights. */
    bool timed;             /* The batch's times mean something, shown or not. */
    bool live;              /* Some input is live. */
    bool verbatim;          /* Its one column is bytes, to be written with nothing between. */
    time_scale scale;
    const time_zone *zone; /* In which timestamps print. */
    const sort_key *order; /* The leading `order by` keys that are result columns. */
    int order_count;
    const bool *keys; /* For each column: rows are grouped or partitioned by it. May be NULL. */
    bool windowed;    /* The outermost select has a window, */
    int64_t slide;    /* and this one slide in time, or 0. */
} result_shape;

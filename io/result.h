/* result.h: the shape of a query's result, which is all that an output needs to know of it. */
#pragma once

#include "core/time/clock.h"

typedef enum {
    RESULT_STREAM,  /* Rows, as they come. */
    RESULT_WINDOWS, /* The whole relation, once for each window. */
    RESULT_CHANGES, /* Deletions and insertions. */
    RESULT_FINAL    /* The value at the end. */
} result_kind;

/* What an output makes of a result. */
typedef enum {
    USE_ROWS,    /* It takes them as --emit says. */
    USE_CURRENT, /* It shows the relation as it now is, and so takes changes, or a final value. */
    USE_MEASURES /* The same, and undeclared columns of numbers that are no keys are numbers. */
} result_use;

typedef struct {
    result_kind kind;
    schema types;
    const char *const *names;
    const bool *carried; /* For each column: undeclared text, passed on as it was written. */
    bool show_time;      /* A `_time` column comes first: the batch's times, by `scale`. */
    bool show_op;        /* Then `_op`: the weights. */
    bool timed;          /* The batch's times mean something, shown or not. */
    bool live;           /* Some input is live. */
    time_scale scale;
    const sort_key *order; /* The leading `order by` keys that are result columns. */
    int order_count;
    const bool *keys; /* For each column: rows are grouped or partitioned by it. May be NULL. */
    bool awaits_end;  /* It is given as changes only because some input is live. */
} result_shape;

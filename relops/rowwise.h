/* rowwise.h: the operators that deal with each row by itself, and keep nothing. */
#pragma once

#include "brooklet/operator.h"
#include "relops/expr.h"

/* Its parameter is a boolean `expr`. */
extern const operator_class filter_class;

typedef struct {
    int count;
    const expr **items;
} project_params;

extern const operator_class project_class;

/* Adds the row's time as a last column. Its parameter is a time_scale. */
extern const operator_class stamp_class;
/* The rows of both inputs. */
extern const operator_class union_class;
/* An empty relation, with no ticks, whose clock is its input stream's. */
extern const operator_class pulse_class;
/* A fixed table of one row and no columns. It reads a start queue. */
extern const operator_class one_row_class;

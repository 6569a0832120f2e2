/* columns.h: the columns that an output shows: any `_time` and `_op`, then the result's own. */
#pragma once

#include "io/result.h"

enum { COLUMN_TIME = -2, COLUMN_OP = -1 };

typedef struct {
    const char *name;
    value_type type;
    int source; /* A column of the batch, COLUMN_TIME or COLUMN_OP. */
    bool carried;
} output_column;

typedef struct {
    output_column *at;
    int count;
} output_columns;

/* With `distinct`, a name that repeats an earlier one, in any case, becomes name_2, name_3... */
status output_columns_list(const result_shape *shape, bool distinct, arena *a, output_columns *out);

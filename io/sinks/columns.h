/* columns.h: the columns that an output shows: any `_time` and `_op`, then the result's own. */
#pragma once

#include "core/failure.h"
#include "core/rows/batch.h"
#include "core/type/timestamp.h"
#include "io/result.h"

enum { COLUMN_TIME = -2, COLUMN_OP = -1 };

typedef struct {
    const char *name;
    value_type type;
    int source; /* A column of the batch, COLUMN_TIME or COLUMN_OP. */
    uint8_t carried;
} output_column;

typedef struct {
    output_column *at;
    int count;
} output_columns;

/* With `distinct`, a name that repeats an earlier one, in any case, becomes name_2, name_3... */
status output_columns_list(const result_shape *shape, bool distinct, arena *a, output_columns *out);
/* Each name is `prefix` and then only ASCII letters, digits and _: max(ms) becomes max_ms. It fails
 * if two become one. */
status output_columns_as_identifiers(const result_shape *shape, const char *prefix, arena *a,
                                     output_columns *out, failure *err);
value output_value(const result_shape *shape, const batch *rows, size_t row,
                   const output_column *column);

/* unnest.h: repeats each row beside the elements of its lists, with its own time and weight.
 *
 * Several lists go side by side, and the shorter are padded with NULLs. It keeps nothing, so a
 * deletion gives the rows that its insertion gave, in the same order. */
#pragma once

#include "brooklet/operator.h"
#include "core/rows/rows.h"

/* But for LIST_VALUES and a separator, a NULL argument gives no elements. */
typedef enum {
    LIST_JSON,   /* (text): the elements of a JSON array, as text or as reals. */
    LIST_SPLIT,  /* (text, separator): its parts, or if the separator is empty, its characters. */
    LIST_VALUES, /* The arguments, which have one type. */
    LIST_RANGE,  /* ([start,] stop[, step]): integers from 0 or `start`, without the stop. */
    LIST_SERIES  /* The same, with the stop. */
} list_kind;

extern const char *const list_names[];

typedef struct {
    list_kind kind;
    column_list args;
    span at;
} list_params;

/* The output has the columns `kept`, then one for each list. */
typedef struct {
    column_list kept;
    const list_params *lists;
    int list_count;
} unnest_params;

extern const operator_class unnest_class;

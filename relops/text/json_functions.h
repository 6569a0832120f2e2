/* json_functions.h: the elements of JSON arrays, for `unnest`. */
#pragma once

#include "relops/expr.h"

typedef struct {
    vector values;     /* Text, each as ->> gives it. */
    uint32_t *sources; /* The row that each came from, in order. */
    int count;
} json_elements;

/* The elements of the `rows` texts of `arrays`, made in `a`. NULL and JSON's null have none; any
 * other text that is no array is an error at `at`. */
status json_unnest(const vector *arrays, uint32_t rows, span at, arena *a, failure *err,
                   json_elements *out);

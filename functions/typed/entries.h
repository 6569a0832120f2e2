/* entries.h: a `def` that a query calls: on columns, or on the list of a window's rows. */
#pragma once

#include "functions/def/code.h"

typedef struct compiled_def compiled_def;

/* A scalar `def`, from arguments of those types to a column of `result`. */
status scalar_def_compile(def_list defs, const def_function *f, schema arguments, value_type result,
                          arena *a, const compiled_def **out, failure *err);

typedef struct {
    const vector *column;
    uint32_t mask; /* 0 if every row has the first value, else all ones. */
} def_argument;

/* `out` has room for the rows, and allows NULLs. Its text is put in `a`. */
status scalar_def_run(const compiled_def *def, const def_argument *arguments, uint32_t rows,
                      vector *out, arena *a, failure *err);

/* An aggregate, from a list of rows with no NULLs: records with those `keys`, or else values. */
status aggregate_def_compile(const def_aggregate *def, def_list defs, const def_function *f,
                             const text_ref *keys, arena *a, const compiled_def **out,
                             failure *err);
/* Stores the result in `row` of `out`, with its text in `a`. */
status aggregate_def_run(const compiled_def *def, datum list, vector *out, uint32_t row, arena *a,
                         failure *err);

/* evaluate.h: runs a function on values. Any number of threads may run one function at once. */
#pragma once

#include "functions/def/code.h"

/* `*out` may point into `a` and into the arguments. A fault gives ERR_DATA. */
status def_evaluate(const def_function *f, const datum *arguments, arena *a, datum *out,
                    failure *err);
/* Stores the result of `def` in a column, as datum_to_cell does. */
status def_store_result(const ast_def *def, const datum *result, vector *v, size_t row, arena *a,
                        failure *err);

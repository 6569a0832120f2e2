/* effects.h: which fields a function of one record reads and writes, for reordering operators.
 *
 * Fields are numbered as in the module. The answers come from the form of the code alone, and when
 * that leaves any doubt the answer is no. */
#pragma once

#include "functions/def/code.h"

/* Whether `f` always gives [] or [its parameter], and looks at the parameter only through fields.
 * Sets read[field] for each of those. */
bool def_is_filter(const def_function *f, bool *read);
/* Whether `f` always gives a list of one record. Sets written[field] for each field that it may
 * not pass on unchanged. */
bool def_is_map(const def_module *m, const def_function *f, bool *written);

/* guess.h: whether text is a table or a log, and which log. */
#pragma once

#include "io/text/format.h"

/* Finds the fields of text that no option or format has claimed. */
status guess_fields(input_schema *l, const sample *s, preamble *above, failure *err);
/* Starts the schema again, with the fields of `format`, behind any colours and prefixes. */
status find_fields_as(int format, input_schema *l, const sample *s, preamble *above, failure *err);
/* INFO, warn and the like. */
bool is_level(record_field word);

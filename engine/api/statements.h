/* statements.h: running a script, for what does not run it to its end at once. */
#pragma once

#include "engine/handle.h"

/* As cql_execute, but `to` gets only the result of the last statement that prints. The last run is
 * started and left in `*last`, if there is one, for the caller to finish and close. */
status statements_begin(cql *db, const char *text, const char *file, listener to, run **last);

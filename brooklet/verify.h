/* verify.h: checks that a batch keeps the promises of core/rows/batch.h. */
#pragma once

#include "core/rows/batch.h"

/* What is wrong with `b`, or NULL. It is to have the columns `types`, unless that is NULL, and to
 * follow a batch whose frontier was `frontier`. */
const char *batch_flaw(const batch *b, const schema *types, int64_t frontier);

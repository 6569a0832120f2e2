/* utf8.h: a value that is not valid UTF-8 is Windows-1252, so all text in a query is UTF-8. */
#pragma once

#include "core/arena.h"

/* Leaves valid text alone; else points `*text` at its translation in `a`, which ends in NUL. */
status utf8_repair(const char **text, uint32_t *length, arena *a);

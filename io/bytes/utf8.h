/* utf8.h: a value that is not valid UTF-8 is Windows-1252, so all text in a query is UTF-8. */
#pragma once

#include "core/arena.h"

/* What iconv has made of each byte past ASCII, since a descriptor takes a lock and 32 KB to open.
 * Start from zeros. */
typedef struct {
    char utf8[128][4];
} code_page;

/* Leaves valid text alone; else points `*text` at its translation in `a`, which ends in NUL. */
status utf8_repair(const char **text, uint32_t *length, code_page *known, arena *a);

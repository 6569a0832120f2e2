/* utf8.h: what is not valid UTF-8 in a value is Windows-1252, so all text in a query is UTF-8. */
#pragma once

#include "core/arena.h"

/* Start from zeros. */
typedef struct {
    /* The input is written in it, so a value that needs it has no UTF-8 but by chance. */
    bool is_usual;
    /* What iconv has made of each byte past ASCII: a descriptor takes a lock and 32 KB to open. */
    char utf8[128][4];
} code_page;

/* The length of the valid character that starts with a byte past ASCII, or 0. */
size_t utf8_character(const char *text, size_t length);
/* Whether it has more bad bytes than characters past ASCII. */
bool utf8_is_mostly_bad(const char *text, size_t length);
/* Leaves valid text alone; else points `*text` at its translation in `a`, which ends in NUL. */
status utf8_repair(const char **text, uint32_t *length, code_page *known, arena *a);

/* escape.h: text as one cell of output, which no content can break out of. */
#pragma once

#include "core/base.h"

/* The most that `length` bytes can grow to. */
static inline size_t escaped_size(size_t length) {
    return 6 * length + 3;
}

/* Each writes at `out`, and returns the end. */
/* Quoted only where reading it back needs that: it is empty, has a space at either end, or holds
 * the delimiter, a quote or a line end. */
char *escape_csv(char *out, const char *text, size_t length, char delimiter);
/* As CSV, with an apostrophe before what a spreadsheet would take for a formula. */
char *escape_excel(char *out, const char *text, size_t length, char delimiter);
/* A JSON string. Each byte that is not part of valid UTF-8 becomes U+FFFD. */
char *escape_json(char *out, const char *text, size_t length);

/* plain_lines.h: the fast path of JSON Lines. It splits the lines that are plainly valid exactly as
 * json_lines.c would, and leaves every other line to that: it never words a fault. */
#pragma once

#include "io/text/line_format.h"

/* A copy of an unescaped string, after a quote as field.h promises. NULL on failure. */
static inline const char *json_keep_string(const char *text, size_t length, arena *a) {
    char *copy = arena_alloc(a, 1 + length);
    if (!copy)
        return NULL;
    *copy = '"';
    return memcpy(copy + 1, text, length);
}

typedef struct plain_splitter plain_splitter;

/* It lives in `a`, and borrows `names` and `walker`. NULL on failure. */
plain_splitter *plain_splitter_new(const char *const *names, int count, void *walker, arena *a);
/* As line_format's `split_plain`. */
status split_plain_lines(plain_splitter *s, line_run *run);

/* plain_lines.h: the fast path of JSON Lines. It splits the lines that are plainly valid exactly as
 * json_lines.c would, and leaves every other line to that: it never words a fault. */
#pragma once

#include "io/text/line_format.h"

typedef struct plain_splitter plain_splitter;

/* It lives in `a`, and borrows `names` and `walker`. NULL on failure. */
plain_splitter *plain_splitter_new(const char *const *names, int count, void *walker, arena *a);
/* As line_format's `split_plain`. */
status split_plain_lines(plain_splitter *s, line_run *run);

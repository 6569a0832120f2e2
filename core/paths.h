/* paths.h: questions about paths, in which "-" is standard input. Nothing here opens a file. */
#pragma once

#include <string.h>

#include "core/arena.h"

static inline bool path_is_stdin(const char *path) {
    return path && strcmp(path, "-") == 0;
}

/* What follows the last slash. */
const char *path_base(const char *path);
/* The name that a query calls it: "trades" for data/trades.csv.gz. NULL if there is no memory. */
const char *path_stem(const char *path, arena *a);
/* Whether two paths lead to one regular file, or would once it is made. */
bool paths_collide(const char *a, const char *b);
bool path_is_fifo(const char *path);

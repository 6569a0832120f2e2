/* failure.h: an error as a value. The message is a lower-case fact that quotes the user's own
 * names; the hint is a sentence of advice. The caller owns the struct, and nothing allocates. */
#pragma once

#include <stdarg.h>

#include "core/base.h"

/* A piece of a script. `source` is the whole NUL-terminated script, or NULL for no position. */
typedef struct {
    const char *source;
    uint32_t offset, length;
} span;

typedef struct {
    char message[512];
    char hint[512];
    int line, column;     /* From 1; 0 when there is no position. */
    const char *source;   /* That of its span, only to be compared with others. */
    char file[256];       /* The name of that source, if it is not the script itself. */
    bool explains_memory; /* It words an ERR_MEMORY better than the executor could. */
    char excerpt[400];    /* The line at fault, a newline, and a caret under the place. */
} failure;

/* These replace all of `err` and return `code`. */
status fail(failure *err, status code, const char *format, ...) PRINTF_LIKE(3);
status fail_at(failure *err, status code, span at, const char *format, ...) PRINTF_LIKE(4);
status vfail_at(failure *err, status code, span at, const char *format, va_list args);
/* Adds advice to a failure, and returns `code`: with_hint(err, fail(err, ...), "Do this."). */
status with_hint(failure *err, status code, const char *format, ...) PRINTF_LIKE(3);
/* The same, for advice that only some cases get. */
void failure_hint(failure *err, const char *format, ...) PRINTF_LIKE(2);

void failure_name_file(failure *err, const char *path);

/* Finds the candidate that a misspelt word most likely meant. Start from {.word = w}. */
typedef struct {
    const char *word;
    const char *best; /* NULL while nothing is close. */
    size_t distance;
} nearest_name;

void nearest_name_offer(nearest_name *search, const char *candidate);
/* Adds "Did you mean ...?" to a failure if a name was close, and returns `code`. */
status with_nearest(failure *err, status code, const nearest_name *search);

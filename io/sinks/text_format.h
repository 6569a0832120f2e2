/* text_format.h: how a format spells lines, and text as a cell that no content can break out of. */
#pragma once

#include "core/base.h"

typedef struct {
    const char *mark; /* What a file starts with; may be NULL. */
    char delimiter;
    bool objects; /* A row is a JSON object, and there is no header. */
    /* Writes a cell at `out`, and returns its end. Unless `escapes_all`, it is not asked about
     * text that is not empty, has no space at either end, and holds no control code, double quote
     * or delimiter: that is copied. */
    char *(*escape)(char *out, const char *text, size_t length, char delimiter);
    bool escapes_all, headless;
} text_format;

/* The most that `length` bytes can grow to. */
static inline size_t escaped_size(size_t length) {
    return 6 * length + 3;
}

extern const text_format csv_format, tsv_format, excel_format, json_format, raw_format;

/* index.h: finds the separators of delimited text, 64 bytes at a time.
 *
 * It understands only regular quoting, where a quote opens at the start of a field and closes at
 * its end, and stops where that fails. csv.h reads the record at fault. */
#pragma once

#include "io/convert/kernels.h"

enum {
    INDEX_BYTES = 16 << 10, /* The most that one index covers. */
    INDEX_SLACK = 80 /* A list of marks needs room for this many more than there are bytes. */
};

typedef struct {
    uint32_t blocks;
    uint32_t line_ends; /* How many of the separators are. */
    text_index text;
    /* A bit for each delimiter and line end that is outside quotes. Zeros follow the last block. */
    uint64_t separators[INDEX_BYTES / 64 + 3];
} separator_index;

/* Which separators of a row are listed, if every row has the same number. */
typedef struct {
    uint32_t period;   /* A multiple of that number, and at least 64. */
    uint64_t *windows; /* Bit i of windows[n] says whether separator n + i is listed. */
} separator_filter;

typedef struct {
    /* Indexes text[from] up to text[to]; a record starts at `from`. Reads up to 63 bytes further.
     */
    void (*index)(const char *text, uint32_t from, uint32_t to, char delimiter,
                  separator_index *out);
    /* Writes the offsets of the separators, which are called marks, and returns the end of them. */
    uint32_t *(*list)(const uint64_t *separators, uint32_t blocks, uint32_t from, uint32_t *marks);
    /* Copies some of the separators, and the zeros after them. NULL if that would not pay. */
    void (*filter)(const separator_index *index, const separator_filter *filter, uint64_t *out);
} indexer;

indexer indexer_choose(simd_level simd);

/* convert.h: a run of regular rows to values, a column at a time: by a kernel, and then by
 * conversion.h for the fields that the kernel misses. */
#pragma once

#include "io/convert/kernels.h"
#include "io/source/scanned.h"

typedef struct {
    scan_builder *builder;
    const char *text;
    size_t bytes; /* The most that a run may span. */
    uint32_t width;
    arena *scratch;
    uint32_t *bounds, *misses;
    char *unescaped;
    timestamp_memo **memos; /* For each target, once it is needed. */

    /* Of the last run. */
    const text_index *index;
    uint32_t count;
    bool *is_bad; /* For each row: some value of it is not of its type. */
    bool any_bad;
} converter;

status converter_open(converter *c, scan_builder *d, const char *text, size_t bytes,
                      arena *scratch);
/* Writes `count` rows after the draft's last, where there must be room, and does not accept them.
 * marks[-1] is just before the first. */
status convert_run(converter *c, const text_index *index, const uint32_t *marks, uint32_t count);

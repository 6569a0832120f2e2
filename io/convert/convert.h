/* convert.h: a run of regular rows to values, a column at a time: by a kernel, and then by
 * conversion.h for the fields that the kernel misses. */
#pragma once

#include "io/convert/kernels.h"
#include "io/source/scanned.h"

typedef struct {
    scan_builder *builder;
    const char *text;
    size_t bytes; /* The most that a run may span. */
    arena *scratch;
    uint32_t *bounds, *misses;
    char *unescaped;
    timestamp_memo **memos; /* For each target, once it is needed. */

    /* Of the last run. */
    const text_index *index;
    const uint32_t *marks;
    const int *slots;
    const record_field *fields; /* In place of those three. */
    uint32_t width, count;
    bool *is_bad; /* For each row: some value of it is not of its type. */
    bool any_bad;
} converter;

/* A run has at most `rows` rows. */
status converter_open(converter *c, scan_builder *d, const char *text, size_t bytes, size_t rows,
                      arena *scratch);
/* Writes `count` rows after the builder's last, where there must be room, and does not accept them.
 * marks[-1] is just before the first. A row has `width` marks, and `slots` says which ends each
 * field that is in use. */
status convert_run(converter *c, const text_index *index, const uint32_t *marks, uint32_t width,
                   const int *slots, uint32_t count);
/* The same for rows that are split, with a field for each of the plan's names. `bytes` must have
 * been the length of the text. `is_utf8` is a promise about the fields that lie in it. */
status convert_fields(converter *c, const record_field *fields, uint32_t count, bool is_utf8);

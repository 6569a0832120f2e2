/* scan_plan.h: the parameters of a Scan and its Sequence: what one query wants of a source. */
#pragma once

#include "io/schema/conversion.h"
#include "io/text/simd.h"

typedef struct reader {
    source *source;
    const layout *layout;
    const char *key; /* Equal for readers that give equal rows. */
    schema types;
    timing timing;
    time_scale scale;
    int64_t base;
    int64_t lateness, max_gap; /* On the statement's clock: 0 and INT64_MAX for none. */

    /* The output's columns come first. Then these three, each a position or -1. A column of the
     * clock's own values is read as the clock, and only once. */
    target *targets;
    int target_count;
    int clock, date, weight;
    /* For a format with keys: the distinct names that the targets' slots count. */
    const char **names;
    int name_count;

    simd_level simd;
    bool keeps_text;        /* Sequence may reject a row, and must then write it out. */
    bool starts_noise[256]; /* A blank row or a header may start with this byte. */
    struct reader *next;
} reader;

/* Microseconds on the statement's clock, held within the range of times. */
int64_t reader_ticks(const reader *r, int64_t micros);

/* scan_plan.h: the parameters of a Scan and its Sequence: what one query wants of a source. */
#pragma once

#include "io/schema/conversion.h"
#include "io/text/simd.h"

typedef struct scan_plan {
    source *source;
    const input_schema *schema;
    const char *key; /* Equal for readers that give equal rows. */
    schema types;
    timing timing;
    time_scale scale;
    int64_t base;
    int64_t lateness, max_gap; /* On the statement's clock: 0 and INT64_MAX for none. */

    /* The output's columns come first. Then these three, each a position or -1. A column of the
     * clock's own values is read as the clock, and only once. */
    conversion *conversions;
    int conversion_count;
    int clock, date, weight;
    /* For a format with keys: the distinct names that the targets' slots count. */
    const char **names;
    int name_count;

    simd_level simd;
    bool keeps_text;        /* Sequence may reject a row, and must then write it out. */
    bool starts_noise[256]; /* A blank row or a header may start with this byte. */
    struct scan_plan *next;
} scan_plan;

/* Microseconds on the statement's clock, held within the range of times. */
int64_t plan_time_of(const scan_plan *r, int64_t micros);

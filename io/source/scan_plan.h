/* scan_plan.h: what one query asks of a source: the conversions that Scan makes for it, and its
 * times. */
#pragma once

#include "io/schema/conversion.h"
#include "io/text/simd.h"

/* What a Sequence tells its source after each step. */
typedef struct {
    bool running;     /* False if an equal Sequence runs in its place. */
    int64_t frontier; /* As source_reached gives it. */
    int64_t serial;   /* How many lines it has passed. */
    int64_t position; /* Of the last chunk that it has passed. */
    size_t withheld;  /* The length of an unfinished record, if that may be rows; else 0. */
} scan_progress;

typedef struct scan_plan {
    source *source;
    const input_schema *schema;
    schema types;
    timing timing;
    time_scale scale;
    int64_t base;
    int64_t lateness, max_gap; /* On the statement's clock: 0 and INT64_MAX for none. */
    int64_t long_gap;          /* One that is longer earns a warning, or is past `max_gap`. */
    int64_t since, until;      /* TIME_START and TIME_NEVER for none. */

    /* The output's columns come first. Then these three, each a position or -1. A column of the
     * clock's own values is read as the clock, and only once. */
    conversion *conversions;
    int conversion_count;
    int clock, date, weight;
    bool lacks_date; /* The clock is a time of day alone. */
    /* For a format of lines: the distinct names that the conversions' slots count. */
    const char **names;
    int name_count;

    /* Its place in its scan_group, and that of each conversion among the group's. */
    const char *key; /* Equal for plans that give equal rows. */
    int part, *in_group;

    simd_level simd;
    bool keeps_text; /* Sequence may reject a row, and must then write it out. */
    scan_progress *progress;
    struct scan_plan *next;
} scan_plan;

/* Whether a column of the output holds the input's times, as timestamps. */
static inline bool plan_has_time_in(const scan_plan *plan, int column) {
    const conversion *t = &plan->conversions[column];
    int clock =
        plan->clock >= 0 ? plan->conversions[plan->clock].column : plan->schema->time_column;
    return t->column == clock && type_is_timestamp(plan->types.types[column]) && plan->date < 0;
}

/* Microseconds on the statement's clock, held within the range of times. */
static inline int64_t plan_time_of(const scan_plan *plan, int64_t micros) {
    int64_t factor = MAX(plan->scale.per_second / MICROS_PER_SECOND, 1);
    int64_t limit = (TIME_RANGE - 1) / factor;
    return MAX(MIN(micros, limit), -limit) * factor;
}

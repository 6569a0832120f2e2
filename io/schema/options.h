/* options.h: what the text of a source's options means. */
#pragma once

#include "io/feed.h"
#include "io/schema/field.h"

/* Copies all the text and lists that `o` points to into `a`. */
status options_keep(source_options *o, arena *a);

/* The `time` option: COLUMN, COLUMN:UNIT, row or arrival. */
typedef struct {
    timing timing; /* TIMING_NONE if the option is not set. */
    record_field column;
    int64_t nanos_per_number; /* 0 if no unit is given. */
} time_option;

time_option options_time(const source_options *o);
/* The delimiter that an option settles, or 0. */
char options_delimiter(const source_options *o);
/* The names that the `columns` option lists, or else the declared ones; perhaps none. */
status options_names(const source_options *o, arena *a, record_field **names, int *count);
bool options_mention(const source_options *o, record_field word);

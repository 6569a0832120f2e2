/* inference.h: what the first rows say about each field: its type, and how it is spelt.
 *
 * Types come from the first rows alone. Whether 01/02/2010 is in January, and whether 1,234 is
 * more than a thousand, may take later rows to settle. */
#pragma once

#include "io/text/record.h"

typedef enum { SPELT_NULL, SPELT_WORD, SPELT_NUMBER, SPELT_TIMESTAMP, SPELT_TIME_OF_DAY } spelling;

spelling spelling_of(record_field f);
/* The unit, in nanoseconds, of times that start with this number. */
int64_t nanos_by_size(double first);

typedef struct {
    input_schema *schema;
    const source_options *options;
    splitter splitter;
    struct evidence *evidence; /* For each field. */
    int time_field;
    int only_field; /* The others are passed over; -1, as it is opened, for all. */
    int64_t rows, bytes;
} inference;

/* The survey lives in `a`. */
status inference_open(inference *v, input_schema *l, const source_options *o, arena *a);
/* Looks at the rows among whole lines. It stops early once the first rows have been seen and
 * nothing is in doubt. */
status inference_read(inference *v, const char *text, size_t length, memory *mem);
/* Whether a field that the query may use has values that can be read in two ways. */
bool inference_in_doubt(const inference *v);
/* Writes the findings into the layout. */
void inference_conclude(const inference *v);
/* A field whose decimal point is only assumed, in a file that might well use commas; or NULL. */
const char *inference_assumed_point(const inference *v);

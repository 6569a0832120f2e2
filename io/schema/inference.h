/* inference.h: what the first rows say about each field: its type, and how it is spelt.
 *
 * Types come from the first rows alone. Whether 01/02/2010 is in January, and whether 1,234 is
 * more than a thousand, may take later rows to settle. */
#pragma once

#include "io/schema/input_schema.h"

/* An amount is a number with a currency or a percent sign. */
typedef enum {
    SPELT_NULL,
    SPELT_WORD,
    SPELT_NUMBER,
    SPELT_AMOUNT,
    SPELT_TIMESTAMP,
    SPELT_TIME_OF_DAY
} spelling;

spelling spelling_of(record_field f);
/* The unit, in nanoseconds, of times that start with this number. */
int64_t nanos_by_size(double first);

typedef struct {
    input_schema *schema;
    const source_options *options;
    struct evidence *evidence; /* For each field. */
    int time_field;
    int only_field; /* Unless it is -1, as when opened: only rows with a value there count. */
    int64_t rows, bytes;
} inference;

/* It lives in `a`. */
status inference_open(inference *v, input_schema *l, const source_options *o, arena *a);
void inference_note_row(inference *v, const record_field *fields, size_t bytes);
/* Whether the first rows have yet to be seen, or something is in doubt. */
bool inference_needs_rows(const inference *v);
/* Whether a field that the query may use has values that can be read in two ways. */
bool inference_in_doubt(const inference *v);
/* Writes the findings into the schema. */
void inference_conclude(const inference *v);
/* A field whose decimal point is only assumed, in a file that might well use commas; or NULL. */
const char *inference_assumed_point(const inference *v);

/* csv.h: delimited text, one record at a time: the general path, which defines what is read.
 *
 * libcsv splits the fields. Where a record ends is found here, because libcsv's strict mode
 * refuses a quote inside an unquoted field, and its lax mode lets one open quote swallow the rows
 * that follow. All text given to these functions ends in LF. */
#pragma once

#include <csv.h>

#include "io/text/format.h"

typedef enum {
    SHAPE_COMPLETE,
    SHAPE_OPEN,  /* A quote is still open where the text ends. */
    SHAPE_BROKEN /* Text follows a closing quote. */
} record_shape;

typedef struct {
    record_shape shape;
    size_t length; /* With the LF. Of the first line alone, unless the record is complete. */
    int fields;
    bool stray_quote; /* An unquoted field has a quote in it. */
} record_extent;

record_extent csv_extent(const char *text, size_t length, char delimiter);

typedef struct {
    struct csv_parser parser;
    record_field *fields; /* The first `capacity` of the last record's `count` fields. */
    int capacity, count;
    char *room;
    const char *words; /* For a row of `worded_count` fields, as bad rows come in runs. */
    int worded_count;
} csv_splitter;

/* The splitter lives in `a`, and is closed with it. */
status csv_splitter_open(char delimiter, int capacity, arena *a, csv_splitter **out);
/* Splits one whole record. The fields are copied to `keep`. */
status csv_split(csv_splitter *s, const char *record, size_t length, arena *keep);

/* Whether the record at `text` is blank, or has only empty fields. A lone "" is a value. */
bool csv_is_empty(const char *text, char delimiter);
/* The fields of a header, in the form that csv_is_header compares. NULL on failure. */
const char *csv_header_key(const record_field *fields, int count, char delimiter, arena *a);
/* Whether the line at `text` is that header again, whatever its quotes, spaces and case. */
bool csv_is_header(const char *text, const char *key, char delimiter);

/* Whether the record at `text` is RECORD_NOISE. */
static inline bool csv_is_noise(const input_schema *l, const char *text) {
    return csv_is_empty(text, l->delimiter) || csv_is_header(text, l->header_key, l->delimiter);
}

/* header.h: finds the delimiter and the header of delimited text, and what is above it. */
#pragma once

#include "io/text/format.h"

typedef struct {
    char delimiter;
    record_field *names;
    int count;
    int width; /* More than `count` if every row ends in a delimiter that the header lacks. */
    preamble above;
} header;

/* The names are the input's own, or those that the options give, or those of ./NAME.csv. All of
 * the result lives in `a`. An input with no lines and no given names has no fields. */
status header_find(const sample *s, arena *a, header *out, failure *err);

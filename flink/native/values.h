/* values.h: lists of values as bytes, so that many cross to or from Java in one call.
 *
 * Each is a byte for its cql_type; then nothing for NULL, four bytes of length and the bytes for
 * text, or else eight bytes. Values.java is the other end. */
#pragma once

#include <stdbool.h>

#include "engine/cql.h"

/* Start from zeros. A failed append is remembered. */
typedef struct {
    char *bytes;
    size_t size, capacity;
    bool failed;
} value_bytes;

void values_put(value_bytes *out, cql_value x);
void values_put_integer(value_bytes *out, int64_t x);
/* NULL for a NULL. */
void values_put_text(value_bytes *out, const char *text);

/* Fills in `count` values, whose text is borrowed. Gives whether the bytes are just those. */
bool values_read(const char *bytes, size_t size, cql_value *values, size_t count);

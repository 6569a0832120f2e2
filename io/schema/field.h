/* field.h: the text of one value, and the names that a format finds for its fields. */
#pragma once

#include <strings.h>

#include "core/type/value.h"
#include "io/carried.h"

/* A JSON string is unescaped, and any other JSON value is as it was written. The byte before
 * either may be read, and is a double quote only before a string. */
typedef struct {
    const char *bytes; /* NULL for NULL. */
    uint32_t length;
} record_field;

typedef struct {
    const char **names;
    /* NULL, or each column's own type; TYPE_NULL where its values must tell. */
    value_type *types;
    int count;
    uint8_t *carries; /* NULL, or the carried_kinds of each. */
} record_columns;

static inline record_field field_of_text(const char *text) {
    return (record_field){text, (uint32_t)strlen(text)};
}

static inline bool is_named(record_field word, const char *name) {
    return word.length && strlen(name) == word.length &&
           !strncasecmp(name, word.bytes, word.length);
}

/* What is trimmed from unquoted fields. With CR among them, CRLF needs no other care. */
static inline bool is_padding(char c) {
    return c == ' ' || c == '\t' || c == '\r';
}

static inline record_field field_trim(record_field f) {
    for (; f.length && is_padding(f.bytes[0]); f.length--)
        f.bytes++;
    while (f.length && is_padding(f.bytes[f.length - 1]))
        f.length--;
    return f;
}

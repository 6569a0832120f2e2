#include "flink/native/values.h"

#include <stdlib.h>
#include <string.h>

static void append(value_bytes *out, const void *bytes, size_t size) {
    if (!out->failed && out->size + size > out->capacity) {
        size_t capacity = 2 * (out->size + size);
        char *grown = realloc(out->bytes, capacity);
        out->failed = !grown;
        out->bytes = grown ? grown : out->bytes;
        out->capacity = grown ? capacity : out->capacity;
    }
    if (out->failed || !size)
        return;
    memcpy(out->bytes + out->size, bytes, size);
    out->size += size;
}

void values_put(value_bytes *out, cql_value x) {
    append(out, &(uint8_t){(uint8_t)x.type}, 1);
    if (x.type == CQL_TEXT) {
        append(out, &(uint32_t){(uint32_t)x.length}, sizeof(uint32_t));
        append(out, x.text, x.length);
    } else if (x.type == CQL_REAL) {
        append(out, &x.real, sizeof x.real);
    } else if (x.type != CQL_NULL) {
        append(out, &x.integer, sizeof x.integer);
    }
}

void values_put_integer(value_bytes *out, int64_t x) {
    values_put(out, (cql_value){CQL_INTEGER, .integer = x});
}

void values_put_text(value_bytes *out, const char *text) {
    values_put(out, (cql_value){text ? CQL_TEXT : CQL_NULL, .text = text,
                                .length = text ? strlen(text) : 0});
}

static bool take(const char **next, const char *end, void *to, size_t size) {
    if (size > (size_t)(end - *next))
        return false;
    if (to)
        memcpy(to, *next, size);
    *next += size;
    return true;
}

static bool read_value(const char **next, const char *end, cql_value *x) {
    uint8_t type = 0;
    uint32_t length = 0;
    if (!take(next, end, &type, 1))
        return false;
    *x = (cql_value){.type = (cql_type)type};
    if (type == CQL_REAL)
        return take(next, end, &x->real, sizeof x->real);
    if (type != CQL_TEXT)
        return type == CQL_NULL || take(next, end, &x->integer, sizeof x->integer);
    if (!take(next, end, &length, sizeof length))
        return false;
    x->text = *next;
    x->length = length;
    return take(next, end, NULL, length);
}

bool values_read(const char *bytes, size_t size, cql_value *values, size_t count) {
    const char *end = bytes + size;
    for (size_t i = 0; i < count; i++)
        if (!read_value(&bytes, end, &values[i]))
            return false;
    return bytes == end;
}

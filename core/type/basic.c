/* basic.c: the types without parameters: null, boolean, integer, real and text. */
#include <math.h>

#include "core/number/number.h"
#include "core/type/storage.h"

_Static_assert((int)NUMBER_TEXT_MAX <= FORMATTED_MAX, "a number fits");

static bool boolean_parse(const type_descriptor *type, const char *text, size_t length,
                          void *slot) {
    (void)type;
    bool truth = false;
    bool is_boolean = parse_boolean(text, length, &truth);
    *(int64_t *)slot = truth;
    return is_boolean;
}

static const char *boolean_format(const type_descriptor *type, const void *slot, char *room,
                                  size_t *length) {
    (void)type;
    *length = (size_t)(stpcpy(room, *(const int64_t *)slot ? "true" : "false") - room);
    return room;
}

/* 2.0 and 1e3 are integers too, as far as a real is exact. */
static bool integer_parse(const type_descriptor *type, const char *text, size_t length,
                          void *slot) {
    (void)type;
    double real;
    if (parse_integer(text, length, slot))
        return true;
    if (!parse_real(text, length, &real) || fabs(real) >= 0x1p53 || real != trunc(real))
        return false;
    *(int64_t *)slot = (int64_t)real;
    return true;
}

static const char *integer_format(const type_descriptor *type, const void *slot, char *room,
                                  size_t *length) {
    (void)type;
    *length = (size_t)(format_integer(room, *(const int64_t *)slot) - room);
    return room;
}

static bool real_parse(const type_descriptor *type, const char *text, size_t length, void *slot) {
    (void)type;
    return parse_real(text, length, slot);
}

static const char *real_format(const type_descriptor *type, const void *slot, char *room,
                               size_t *length) {
    (void)type;
    *length = (size_t)(format_real(room, *(const double *)slot) - room);
    return room;
}

static bool text_parse(const type_descriptor *type, const char *text, size_t length, void *slot) {
    (void)type;
    *(text_ref *)slot = text_borrow(text, length);
    return true;
}

static const char *text_format(const type_descriptor *type, const void *slot, char *room,
                               size_t *length) {
    (void)type, (void)room;
    *length = ((const text_ref *)slot)->length;
    return text_data(slot);
}

const type_descriptor null_type = {
    .name = "null", .parse = integer_parse, .format = integer_format, STORED_AS_INTEGER};

const type_descriptor boolean_type = {.name = "boolean",
                                      .synonyms = (const char *const[]){"bool", NULL},
                                      .parse = boolean_parse,
                                      .format = boolean_format,
                                      STORED_AS_INTEGER};

const type_descriptor integer_type = {
    .name = "integer",
    .synonyms = (const char *const[]){"int", "bigint", "smallint", "tinyint", "long", "int2",
                                      "int4", "int8", "signed", NULL},
    .parse = integer_parse,
    .format = integer_format,
    STORED_AS_INTEGER};

const type_descriptor real_type = {
    .name = "real",
    .synonyms =
        (const char *const[]){"float", "double", "double precision", "decimal", "numeric", NULL},
    .parse = real_parse,
    .format = real_format,
    STORED_AS_REAL};

const type_descriptor text_type = {
    .name = "text",
    .synonyms = (const char *const[]){"char", "character", "character varying", "varchar",
                                      "nvarchar", "string", "clob", "byte", "json", NULL},
    .parse = text_parse,
    .format = text_format,
    STORED_AS_TEXT};

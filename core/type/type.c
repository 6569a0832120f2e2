/* type.c: the list of types. */
#include "core/type/type.h"

#include <strings.h>

extern const type_descriptor null_type, boolean_type, integer_type, real_type, timestamp_type,
    text_type, timestamp_ns_type, local_type, local_ns_type;

const type_descriptor *const type_descriptors[TYPE_COUNT] = {
    [TYPE_NULL] = &null_type,
    [TYPE_BOOL] = &boolean_type,
    [TYPE_INT] = &integer_type,
    [TYPE_REAL] = &real_type,
    [TYPE_TIME] = &timestamp_type,
    [TYPE_TEXT] = &text_type,
    [TYPE_TIME_NS] = &timestamp_ns_type,
    [TYPE_LOCAL_TIME] = &local_type,
    [TYPE_LOCAL_TIME_NS] = &local_ns_type,
};

static bool is_called(const type_descriptor *type, const char *name) {
    for (const char *const *synonym = type->synonyms; synonym && *synonym; synonym++)
        if (!strcasecmp(name, *synonym))
            return true;
    return !strcasecmp(name, type->name);
}

bool type_from_name(const char *name, value_type *type) {
    for (int t = TYPE_NULL + 1; t < TYPE_COUNT; t++) {
        if (is_called(type_descriptors[t], name) && !type_descriptors[t]->is_local) {
            *type = (value_type)t;
            return true;
        }
    }
    return false;
}

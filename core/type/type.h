/* type.h: what the rest of the program knows about a type.
 *
 * A `value_type` is a number, which plans and saved states hold; its descriptor says the rest.
 * Code that moves, hashes or orders a column asks once how it is stored, and runs the loop for
 * that storage, so a type that is stored like another needs no loop of its own. A parameter, such
 * as a timestamp's unit, is a field of the descriptor: each setting of it has its own number. */
#pragma once

#include "core/base.h"

/* Saved states hold these numbers: add at the end. TYPE_NULL is the type of the literal NULL. */
typedef enum {
    TYPE_NULL,
    TYPE_BOOL,
    TYPE_INT,
    TYPE_REAL,
    TYPE_TIME,
    TYPE_TEXT,
    TYPE_TIME_NS,
    TYPE_LOCAL_TIME,
    TYPE_LOCAL_TIME_NS
} value_type;
enum { TYPE_COUNT = TYPE_LOCAL_TIME_NS + 1 };

/* An int64_t, a double that is never NaN, or a text_ref. */
typedef enum { STORAGE_INTEGER, STORAGE_REAL, STORAGE_TEXT } type_storage;

enum { FORMATTED_MAX = 48 };

struct archive;

/* A `slot` is one value that is not NULL: in a vector, in a packed row, or in a `value`. */
typedef struct type_descriptor {
    const char *name;
    const char *const *synonyms; /* Other names in declarations, up to a NULL; or NULL. */
    int64_t per_second;          /* A timestamp counts this many to the second; 0 for others. */
    bool is_local;               /* It is what some clock reads, which no zone changes. */

    /* Whether all of `text` spells a value, which is then put in `slot`. Text is borrowed. */
    bool (*parse)(const struct type_descriptor *type, const char *text, size_t length, void *slot);
    /* The value as it is printed, which `parse` reads back. The result points into `room`, which
     * has FORMATTED_MAX bytes, or at the value's own bytes. */
    const char *(*format)(const struct type_descriptor *type, const void *slot, char *room,
                          size_t *length);

    /* The rest come from one of the STORED_AS macros of storage.h. */
    type_storage storage;
    uint8_t width;    /* In bytes: a multiple of 8. */
    bool owns_memory; /* A value may point at bytes, which whoever keeps it must copy. */
    int (*compare)(const void *a, const void *b); /* Negative, zero or positive. */
    uint64_t (*hash)(const void *slot);           /* Equal for values that compare equal. */
    void (*persist)(struct archive *a, void *slot);
} type_descriptor;

extern const type_descriptor *const type_descriptors[TYPE_COUNT];

static inline const type_descriptor *descriptor_of(value_type type) {
    return type_descriptors[type];
}

static inline const char *type_name(value_type type) {
    return descriptor_of(type)->name;
}

static inline size_t type_width(value_type type) {
    return descriptor_of(type)->width;
}

static inline bool type_owns_memory(value_type type) {
    return descriptor_of(type)->owns_memory;
}

static inline type_storage storage_of(value_type type) {
    return descriptor_of(type)->storage;
}

/* Whether a value is a text_ref. */
static inline bool type_is_text(value_type type) {
    return storage_of(type) == STORAGE_TEXT;
}

static inline int64_t type_per_second(value_type type) {
    return descriptor_of(type)->per_second;
}

static inline bool type_is_timestamp(value_type type) {
    return type_per_second(type) != 0;
}

static inline bool type_is_local(value_type type) {
    return descriptor_of(type)->is_local;
}

static inline value_type timestamp_type_of(int64_t per_second, bool is_local) {
    bool is_fine = per_second == type_per_second(TYPE_TIME_NS);
    if (is_local)
        return is_fine ? TYPE_LOCAL_TIME_NS : TYPE_LOCAL_TIME;
    return is_fine ? TYPE_TIME_NS : TYPE_TIME;
}

/* Looks up a declared type such as "varchar"; false if it is unknown. */
bool type_from_name(const char *name, value_type *type);

/* objects.h: arrays, maps and text in a machine's heap, for builtins.
 *
 * Arrays and maps are values, and yet change in place. An object that only one place refers to is
 * *own*. Putting it in a second place marks it *shared*, for good, and a write then copies it
 * first. So a builtin that keeps or returns any part of an argument must call value_share on that
 * part.
 *
 * NULL is an empty array or map. No function here moves an object that it is not given to change.
 */
#pragma once

#include "functions/machine/machine.h"

typedef enum {
    OBJECT_OWN,
    OBJECT_SHARED,
    OBJECT_FROZEN, /* It is outside any heap, and so is all that it refers to. */
    OBJECT_MOVED   /* Only while collecting. */
} object_state;

/* A map's item is a key, then its value. Behind its items lies a hash table of their numbers. */
typedef struct object {
    union {
        const ir_type *type; /* Its own, not an element's. */
        struct object *moved;
    };
    union {
        int64_t count;
        struct object *next_moved;
    };
    uint32_t capacity, state;
    word items[];
} heap_object;

static inline int64_t object_count(const heap_object *o) {
    return o ? o->count : 0;
}

static inline size_t item_words(const ir_type *container) {
    return (size_t)container->element->words + (container->key ? container->key->words : 0);
}

static inline word *object_item(const heap_object *o, int64_t index) {
    return (word *)o->items + (size_t)index * item_words(o->type);
}

static inline bool object_is_own(const heap_object *o) {
    return !o || o->state == OBJECT_OWN;
}

static inline void object_share(heap_object *o) {
    if (o && o->state == OBJECT_OWN)
        o->state = OBJECT_SHARED;
}

size_t object_size(const ir_type *type, size_t capacity);
/* Copies the array or map, unless it is own. */
status object_own(machine *m, heap_object **o);

/* An array or a box of `count` zeros. */
status array_new(machine *m, const ir_type *type, int64_t count, heap_object **out);
/* Adds `count` elements to `*array`, in amortised constant time each. The caller fills them in. */
status array_grow(machine *m, const ir_type *type, heap_object **array, int64_t count,
                  word **added);
/* Adds `count` elements that are copied from `items`, which may lie in the array itself. */
status array_add(machine *m, const ir_type *type, heap_object **array, const word *items,
                 int64_t count);

/* The key's value, or NULL. */
word *map_find(const heap_object *map, const word *key);
/* The key's value, to be written. It is added as zeros if it is missing. */
status map_place(machine *m, const ir_type *type, heap_object **map, const word *key, word **value);

/* Copies the bytes. */
status text_copy(machine *m, const char *bytes, size_t length, text_ref *out);
/* Joins them in place, if `room` lies behind `x`, which is not inline, and is large enough. */
bool text_grow(text_room *room, const text_ref *x, const text_ref *y, text_ref *out);
/* Adding to the end of one text again and again costs amortised O(1) a byte. */
status text_join(machine *m, const text_ref *x, const text_ref *y, text_ref *out);

/* ---- Values of any type (values.c) ---- */

/* Objects within objects. What is deeper cannot be compared, kept, saved or used as a key. */
enum { MAX_VALUE_DEPTH = 1000 };

void value_share(const ir_type *type, const word *x);
/* These give ERR_DATA, with no failure, for a value that is too deep. Reals are equal as by ==, and
 * maps whatever their order. */
status value_equals(const ir_type *type, const word *x, const word *y, bool *equal);
status value_hash(const ir_type *type, const word *x, uint64_t *hash);
/* Makes `count` values point only into `a`, at frozen copies. The originals stay as they are. */
status values_keep(const ir_type *type, word *values, size_t count, arena *a);
/* The same, but what is frozen already is not copied, so it must last as long as `a`. */
status values_freeze(const ir_type *type, word *values, size_t count, arena *a);
/* As values_keep, into the heap of `m`. */
status values_adopt(machine *m, const ir_type *type, word *values, size_t count);
/* Loading allocates in the heap of `m`. Pointers are passed over. */
void value_persist(machine *m, const ir_type *type, word *x, archive *a);

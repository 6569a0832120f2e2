#include "functions/machine/objects.h"

enum { SHORT_TEXT = 64, FIRST_MAP_CAPACITY = 4 };

/* ---- Objects ---- */

/* A map's capacity is a power of two. Its table has twice as many slots, each an item's number
 * from 1, or 0. */
static uint32_t *map_table(const heap_object *map) {
    return (uint32_t *)object_item(map, map->capacity);
}

size_t object_size(const ir_type *type, size_t capacity) {
    return sizeof(heap_object) + capacity * (item_words(type) + (type->key != NULL)) * sizeof(word);
}

static status object_new(machine *m, const ir_type *type, uint64_t capacity, heap_object **out) {
    if (capacity > INT32_MAX)
        return machine_fail(m, "this passes the limit of 2,147,483,647 elements");
    heap_object *o = arena_alloc(&m->heap, object_size(type, capacity));
    if (!o)
        return ERR_MEMORY;
    *o = (heap_object){.type = type, .capacity = (uint32_t)capacity};
    *out = o;
    return OK;
}

static void share_items(const ir_type *type, const word *items, int64_t count) {
    size_t words = item_words(type), offset = words - (size_t)type->element->words;
    for (int64_t i = 0; type->element->contains && i < count; i++)
        value_share(type->element, items + (size_t)i * words + offset);
}

/* Replaces `*o` by an own object with the same items, and room for `capacity`. */
static status object_move(machine *m, const ir_type *type, heap_object **o, uint64_t capacity) {
    const heap_object *old = *o;
    TRY(object_new(m, type, capacity, o));
    if (!old)
        return OK;
    (*o)->count = old->count;
    memcpy((*o)->items, old->items, (size_t)old->count * item_words(type) * sizeof(word));
    if (old->state == OBJECT_SHARED)
        share_items(type, old->items, old->count);
    return OK;
}

status object_own(machine *m, heap_object **o) {
    const heap_object *old = *o;
    if (object_is_own(old))
        return OK;
    TRY(object_move(m, old->type, o, old->type->key ? old->capacity : (uint64_t)old->count));
    if (old->type->key)
        memcpy(map_table(*o), map_table(old), old->capacity * sizeof(word));
    return OK;
}

/* ---- Arrays ---- */

status array_new(machine *m, const ir_type *type, int64_t count, heap_object **out) {
    if (count < 0)
        return machine_fault(m, "an array cannot have %lld elements", (long long)count);
    TRY(object_new(m, type, (uint64_t)count, out));
    (*out)->count = count;
    memset((*out)->items, 0, (size_t)count * item_words(type) * sizeof(word));
    return OK;
}

status array_grow(machine *m, const ir_type *type, heap_object **array, int64_t count,
                  word **added) {
    int64_t had = object_count(*array), wanted = had + count;
    if (!*array || !object_is_own(*array) || wanted > (*array)->capacity)
        TRY(object_move(m, type, array, (uint64_t)MAX(wanted, MIN(2 * had, INT32_MAX))));
    (*array)->count = wanted;
    *added = object_item(*array, had);
    return OK;
}

status array_add(machine *m, const ir_type *type, heap_object **array, const word *items,
                 int64_t count) {
    word *added;
    if (!count)
        return OK;
    share_items(type, items, count);
    TRY(array_grow(m, type, array, count, &added));
    memcpy(added, items, (size_t)count * item_words(type) * sizeof(word));
    return OK;
}

/* ---- Maps ---- */

/* The slot that has the key, or the empty one where it belongs. */
static uint32_t *map_slot(const heap_object *map, const word *key, uint64_t hash) {
    uint32_t *table = map_table(map), mask = 2 * map->capacity - 1;
    for (uint32_t at = (uint32_t)(hash >> 32) & mask;; at = (at + 1) & mask) {
        bool equal = true;
        if (table[at]) /* What has a hash is not too deep. */
            (void)value_equals(map->type->key, object_item(map, table[at] - 1), key, &equal);
        if (equal)
            return &table[at];
    }
}

static word *map_value(const heap_object *map, uint32_t number) {
    return object_item(map, number - 1) + map->type->key->words;
}

word *map_find(const heap_object *map, const word *key) {
    uint64_t hash;
    if (!map || value_hash(map->type->key, key, &hash) != OK)
        return NULL;
    uint32_t number = *map_slot(map, key, hash);
    return number ? map_value(map, number) : NULL;
}

static status map_grow(machine *m, const ir_type *type, heap_object **map) {
    TRY(object_move(m, type, map, *map ? 2 * (uint64_t)(*map)->capacity : FIRST_MAP_CAPACITY));
    memset(map_table(*map), 0, (*map)->capacity * sizeof(word));
    for (uint32_t i = 0; i < (*map)->count; i++) {
        uint64_t hash;
        TRY(value_hash(type->key, object_item(*map, i), &hash));
        *map_slot(*map, object_item(*map, i), hash) = i + 1;
    }
    return OK;
}

status map_place(machine *m, const ir_type *type, heap_object **map, const word *key,
                 word **value) {
    uint64_t hash;
    if (value_hash(type->key, key, &hash) != OK)
        return machine_fail(m, "this key passes the limit of 1,000 levels of nesting");
    TRY(!*map || (*map)->count == (*map)->capacity ? map_grow(m, type, map) : object_own(m, map));
    uint32_t *slot = map_slot(*map, key, hash);
    if (!*slot) {
        word *item = object_item(*map, (*map)->count);
        memset(item, 0, item_words(type) * sizeof(word));
        move_words(item, key, (size_t)type->key->words);
        value_share(type->key, key);
        *slot = (uint32_t)++(*map)->count;
    }
    *value = map_value(*map, *slot);
    return OK;
}

/* ---- Text ---- */

static status check_length(machine *m, size_t length) {
    return length <= INT32_MAX ? OK : machine_fail(m, "this text passes the limit of 2 GiB");
}

status text_copy(machine *m, const char *bytes, size_t length, text_ref *out) {
    TRY(check_length(m, length));
    *out = text_borrow(bytes, length);
    return text_keep(out, &m->heap);
}

/* The room right behind `x`, if it is one of the latest to be joined. */
static text_room *room_behind(machine *m, const text_ref *x) {
    for (int i = 0; x->length > SHORT_TEXT && i < TEXT_ROOMS; i++)
        if (m->rooms[i].next == x->pointer + x->length)
            return &m->rooms[i];
    return NULL;
}

bool text_grow(text_room *room, const text_ref *x, const text_ref *y, text_ref *out) {
    size_t length = (size_t)x->length + y->length;
    if (room->next != x->pointer + x->length || (size_t)(room->end - room->next) < y->length ||
        length > INT32_MAX)
        return false;
    room->next = mempcpy(room->next, text_data(y), y->length);
    *out = text_borrow(x->pointer, length);
    return true;
}

status text_join(machine *m, const text_ref *x, const text_ref *y, text_ref *out) {
    size_t length = (size_t)x->length + y->length;
    TRY(check_length(m, length));
    text_room *room = room_behind(m, x);
    if (room && text_grow(room, x, y, out))
        return OK;
    /* Only what has been added to before is likely to grow again. */
    size_t capacity = room ? 2 * length : length;
    char inline_bytes[TEXT_INLINE];
    char *bytes = length <= TEXT_INLINE ? inline_bytes : arena_alloc(&m->heap, capacity + 1);
    if (!bytes)
        return ERR_MEMORY;
    memcpy(mempcpy(bytes, text_data(x), x->length), text_data(y), y->length);
    if (length > SHORT_TEXT) {
        room = room ? room : &m->rooms[m->next_room++ & (TEXT_ROOMS - 1)];
        *room = (text_room){bytes + length, bytes + capacity};
        m->next_room &= TEXT_ROOMS - 1;
    }
    *out = text_borrow(bytes, length);
    return OK;
}

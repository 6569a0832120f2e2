/* values.c: comparing, hashing, copying and saving a value, by its type. */
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "functions/machine/datum.h"
#include "functions/machine/objects.h"

void value_share(const ir_type *type, const word *x) {
    if (type->kind == IR_ARRAY || type->kind == IR_MAP)
        object_share(x->o);
    for (const ir_member *part = type->parts; part < type->parts + type->part_count; part++)
        if (part->type->contains)
            value_share(part->type, x + part->offset);
}

static const word *value_of_item(const heap_object *o, int64_t index) {
    return object_item(o, index) + (o->type->key ? o->type->key->words : 0);
}

/* ---- Equality ---- */

static status equals_at(const ir_type *type, const word *x, const word *y, int depth, bool *equal);

static status objects_equal(const ir_type *type, const heap_object *x, const heap_object *y,
                            int depth, bool *equal) {
    if (depth > MAX_VALUE_DEPTH)
        return ERR_DATA;
    *equal = object_count(x) == object_count(y);
    for (int64_t i = 0; *equal && i < object_count(x); i++) {
        const word *other = type->key ? map_find(y, object_item(x, i)) : object_item(y, i);
        if ((*equal = other != NULL))
            TRY(equals_at(type->element, value_of_item(x, i), other, depth + 1, equal));
    }
    return OK;
}

static status equals_at(const ir_type *type, const word *x, const word *y, int depth, bool *equal) {
    *equal = true;
    switch (type->kind) {
    case IR_VOID: break;
    case IR_F32: *equal = x->f == y->f; break;
    case IR_F64: *equal = x->d == y->d; break;
    case IR_TEXT: *equal = text_equal(text_at(x), text_at(y)); break;
    case IR_ANY: *equal = datum_equal((const datum *)x, (const datum *)y); break;
    case IR_ARRAY:
    case IR_MAP: return objects_equal(type, x->o, y->o, depth, equal);
    case IR_RECORD:
        for (const ir_member *p = type->parts; *equal && p < type->parts + type->part_count; p++)
            TRY(equals_at(p->type, x + p->offset, y + p->offset, depth, equal));
        break;
    default: *equal = x->u == y->u;
    }
    return OK;
}

status value_equals(const ir_type *type, const word *x, const word *y, bool *equal) {
    return equals_at(type, x, y, 0, equal);
}

/* ---- Hashing ---- */

static void mix(uint64_t *hash, uint64_t x) {
    unsigned __int128 product = (unsigned __int128)(*hash ^ x) * UINT64_C(0x9E3779B97F4A7C15);
    *hash = (uint64_t)product ^ (uint64_t)(product >> 64);
}

static status hash_at(const ir_type *type, const word *x, int depth, uint64_t *hash);

/* A map's entries are added up, so that their order does not count. */
static status hash_object(const ir_type *type, const heap_object *o, int depth, uint64_t *hash) {
    if (depth > MAX_VALUE_DEPTH)
        return ERR_DATA;
    uint64_t total = (uint64_t)object_count(o);
    for (int64_t i = 0; i < object_count(o); i++) {
        uint64_t item = type->key ? 1 : (uint64_t)i + 1;
        if (type->key)
            TRY(hash_at(type->key, object_item(o, i), depth + 1, &item));
        mix(&item, 0);
        TRY(hash_at(type->element, value_of_item(o, i), depth + 1, &item));
        total += item;
    }
    mix(hash, total);
    return OK;
}

/* Adding 0 makes one number of -0 and 0. A box may move, so it has no hash to speak of. */
static status hash_at(const ir_type *type, const word *x, int depth, uint64_t *hash) {
    switch (type->kind) {
    case IR_VOID:
    case IR_ANY:
    case IR_BOX: break;
    case IR_F32: mix(hash, word_of_f32(x->f + 0.0F).u); break;
    case IR_F64: mix(hash, (word){.d = x->d + 0.0}.u); break;
    case IR_TEXT:
        mix(hash, x[0].u);
        mix(hash,
            text_at(x)->length <= TEXT_INLINE ? x[1].u : XXH3_64bits(x[1].p, text_at(x)->length));
        break;
    case IR_ARRAY:
    case IR_MAP: return hash_object(type, x->o, depth, hash);
    case IR_RECORD:
        for (const ir_member *p = type->parts; p < type->parts + type->part_count; p++)
            TRY(hash_at(p->type, x + p->offset, depth, hash));
        break;
    default: mix(hash, x->u);
    }
    return OK;
}

status value_hash(const ir_type *type, const word *x, uint64_t *hash) {
    *hash = UINT64_C(0x243F6A8885A308D3);
    return hash_at(type, x, 0, hash);
}

/* ---- Copying ---- */

typedef struct {
    arena *arena;
    object_state state; /* Of the copies. */
    bool leaves_frozen;
} copier;

static status copy_at(const copier *c, const ir_type *type, word *x, int depth);

static status copy_object(const copier *c, const ir_type *type, heap_object **o, int depth) {
    if (depth > MAX_VALUE_DEPTH)
        return ERR_DATA;
    if (c->leaves_frozen && (*o)->state == OBJECT_FROZEN)
        return OK;
    uint32_t capacity = type->key ? (*o)->capacity : (uint32_t)(*o)->count;
    heap_object *copy = arena_copy(c->arena, *o, object_size(type, capacity));
    if (!copy)
        return ERR_MEMORY;
    copy->capacity = capacity;
    copy->state = c->state;
    *o = copy;
    for (int64_t i = 0; type->key && type->key->refers && i < copy->count; i++)
        TRY(copy_at(c, type->key, object_item(copy, i), depth + 1));
    for (int64_t i = 0; type->element->refers && i < copy->count; i++)
        TRY(copy_at(c, type->element, (word *)value_of_item(copy, i), depth + 1));
    return OK;
}

static status copy_at(const copier *c, const ir_type *type, word *x, int depth) {
    if (type->kind == IR_TEXT)
        return text_keep(text_at(x), c->arena);
    if (type->kind == IR_ANY)
        return datum_keep((datum *)x, c->arena);
    if (type->kind != IR_RECORD)
        return x->o ? copy_object(c, type, &x->o, depth) : OK;
    for (const ir_member *p = type->parts; p < type->parts + type->part_count; p++)
        if (p->type->refers)
            TRY(copy_at(c, p->type, x + p->offset, depth));
    return OK;
}

static status copy_all(copier c, const ir_type *type, word *values, size_t count) {
    for (size_t i = 0; type->refers && i < count; i++)
        TRY(copy_at(&c, type, values + i * (size_t)type->words, 0));
    return OK;
}

status values_keep(const ir_type *type, word *values, size_t count, arena *a) {
    return copy_all((copier){a, OBJECT_FROZEN, false}, type, values, count);
}

status values_freeze(const ir_type *type, word *values, size_t count, arena *a) {
    return copy_all((copier){a, OBJECT_FROZEN, true}, type, values, count);
}

status values_adopt(machine *m, const ir_type *type, word *values, size_t count) {
    return copy_all((copier){&m->heap, OBJECT_OWN, false}, type, values, count);
}

#include "functions/machine/store.h"

#include "functions/machine/objects.h"

enum { LONG_TEXT = 256, SMALLEST_GARBAGE = 16 << 10 };

typedef struct {
    datum_store *to;
    uint8_t home;  /* 0 if there are too many stores to tell apart. */
    uint8_t stays; /* The home of what need not be copied, or 0. */
} mover;

static status move_in(const mover *v, datum *d);

static status move_text(const mover *v, text_ref *t) {
    datum_store *store = v->to;
    if (t->length < LONG_TEXT || !store->grows_text)
        return text_keep(t, &store->arena);
    if (t->pointer == store->text)
        return OK;
    char *bytes = arena_alloc(&store->arena, 2 * (size_t)t->length + 1);
    if (!bytes)
        return ERR_MEMORY;
    store->room = (text_room){mempcpy(bytes, t->pointer, t->length), bytes + 2 * (size_t)t->length};
    store->text = t->pointer = bytes;
    return OK;
}

static status move_items(const mover *v, datum *items, size_t from, size_t count) {
    for (size_t i = from; i < count; i++)
        if (items[i].kind >= KIND_TEXT)
            TRY(move_in(v, &items[i]));
    return OK;
}

/* Items that were appended in place are the only ones that may point elsewhere. */
static status move_grown_list(const mover *v, datum *d) {
    list_room *room = d->room;
    if (!v->stays || room->home != v->stays) {
        room = list_room_new(d, MIN(room->capacity, 2 * (size_t)d->count), &v->to->arena);
        if (!room)
            return ERR_MEMORY;
        room->home = v->home;
        d->items = room->items;
        d->room = room;
    }
    size_t from = room->stored;
    room->stored = MAX(from, d->count);
    return move_items(v, room->items, from, d->count);
}

static status move_in(const mover *v, datum *d) {
    if (d->kind < KIND_TEXT || (d->home && d->home == v->stays))
        return OK;
    d->home = v->home;
    if (d->kind == KIND_TEXT)
        return move_text(v, &d->text);
    if (d->kind == KIND_LIST && d->room)
        return move_grown_list(v, d);
    TRY(datum_keep_top(d, &v->to->arena));
    return move_items(v, (datum *)d->items, 0, d->count);
}

static void free_arena(void *a) {
    arena_free(a);
}

/* If this fails, the store still holds its value, and so is seen to hold the memory. */
static status start_afresh(datum_store *store, uint8_t home, machine *m) {
    arena *old = ARENA_NEW(&m->heap, arena);
    if (!old)
        return ERR_MEMORY;
    TRY(arena_defer(&m->heap, free_arena, old));
    datum_store fresh = {
        .value = store->value, .arena.mem = store->arena.mem, .grows_text = store->grows_text};
    status result = move_in(&(mover){&fresh, home, 0}, &fresh.value);
    if (result != OK) {
        arena_free(&fresh.arena);
        return result;
    }
    *old = store->arena;
    m->heap.total += old->total;
    fresh.live = fresh.arena.total;
    *store = fresh;
    return OK;
}

status store_set(datum_store *store, int number, datum value, machine *m) {
    uint8_t home = number < UINT8_MAX ? (uint8_t)(number + 1) : 0;
    TRY(move_in(&(mover){store, home, home}, &value));
    store->value = value;
    return store->arena.total > 2 * store->live + SMALLEST_GARBAGE ? start_afresh(store, home, m)
                                                                   : OK;
}

status stores_join_text(machine *m, const text_ref *x, const text_ref *y, text_ref *out) {
    const store_list *list = m->context;
    for (int i = 0; list && x->length >= LONG_TEXT && i < list->count; i++) {
        datum_store *store = list->stores[i];
        store->grows_text = true;
        if (store->text == x->pointer && text_grow(&store->room, x, y, out))
            return OK;
    }
    return text_join(m, x, y, out);
}

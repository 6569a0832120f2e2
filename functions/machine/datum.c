#include "functions/machine/datum.h"

_Static_assert(KIND_TEXT == (int)TYPE_TEXT && KIND_REAL == (int)TYPE_REAL, "kinds extend types");

const char *datum_kind_name(datum_kind kind) {
    static const char *const names[] = {"null", "a boolean", "a number", "a number", "a timestamp",
                                        "text", "a list",    "a tuple",  "a record"};
    return names[kind];
}

static status write_as_text(const datum *d, arena *a, text_ref *out) {
    if (d->kind > KIND_TEXT)
        return ERR_DATA;
    char room[FORMATTED_MAX];
    *out = value_format(&(value){(value_type)d->kind, .text = d->text}, room);
    return text_keep(out, a);
}

status datum_to_cell(const datum *d, vector *v, size_t row, arena *a) {
    if (d->kind == KIND_NULL)
        vector_set(v, row, &(value){.null = true});
    else if (type_is_text(v->type))
        return write_as_text(d, a, &v->text[row]);
    else if (d->kind == v->type)
        v->i64[row] = d->i64;
    else if (d->kind == KIND_INT && v->type == TYPE_REAL)
        v->f64[row] = (double)d->i64;
    else if (d->kind == KIND_REAL && v->type == TYPE_INT && d->f64 >= -0x1p63 && d->f64 < 0x1p63)
        v->i64[row] = (int64_t)d->f64;
    else
        return ERR_DATA;
    return OK;
}

status datum_field_key(const char *name, arena *a, text_ref *key) {
    size_t length = strlen(name);
    char *lower = arena_strndup(a, name, length);
    if (!lower)
        return ERR_MEMORY;
    for (char *c = lower; *c; c++)
        *c = (char)(*c >= 'A' && *c <= 'Z' ? *c + 'a' - 'A' : *c);
    *key = text_borrow(lower, length);
    return OK;
}

const datum *datum_field(const datum *record, const text_ref *key) {
    for (uint32_t i = 0; i < record->count; i++)
        if (text_equal(&record->names[i], key))
            return &record->items[i];
    return NULL;
}

datum datum_of_items(datum_kind kind, const datum *items, uint32_t count) {
    uint16_t deepest = 0;
    for (uint32_t i = 0; i < count; i++)
        deepest = MAX(deepest, items[i].depth);
    return (datum){kind, 0, deepest + 1, count, .items = items, .room = NULL};
}

list_room *list_room_new(const datum *list, size_t capacity, arena *a) {
    list_room *room = arena_alloc(a, sizeof *room + capacity * sizeof(datum));
    if (room)
        *room = (list_room){list->count, .capacity = capacity};
    if (room && list->count)
        memcpy(room->items, list->items, list->count * sizeof(datum));
    return room;
}

status datum_concatenate(const datum *left, const datum *right, arena *a, datum *out) {
    size_t count = (size_t)left->count + right->count;
    list_room *room = left->room;
    if (!right->count) {
        *out = *left;
        return OK;
    }
    /* A list that was itself made by appending is likely to grow again. */
    if (!room || room->used != left->count || room->capacity < count)
        room = count <= UINT32_MAX ? list_room_new(left, room ? 2 * count : count, a) : NULL;
    if (!room)
        return ERR_MEMORY;
    memcpy(room->items + left->count, right->items, right->count * sizeof(datum));
    room->used = count;
    *out = (datum){
        KIND_LIST,   0, MAX(left->depth, right->depth), (uint32_t)count, .items = room->items,
        .room = room};
    return OK;
}

int datum_compare(const datum *a, const datum *b) {
    if (a->kind == KIND_TEXT)
        return text_compare(&a->text, &b->text);
    if (a->kind != KIND_REAL && b->kind != KIND_REAL)
        return (a->i64 > b->i64) - (a->i64 < b->i64);
    double x = datum_to_real(a), y = datum_to_real(b);
    return (x > y) - (x < y);
}

bool datum_equal(const datum *a, const datum *b) {
    if (a->kind != b->kind)
        return datum_is_number(a) && datum_is_number(b) && !datum_compare(a, b);
    if (a->kind < KIND_LIST)
        return a->kind == KIND_NULL || !datum_compare(a, b);
    if (a->count != b->count)
        return false;
    for (uint32_t i = 0; i < a->count; i++) {
        const datum *other = a->kind == KIND_RECORD ? datum_field(b, &a->names[i]) : &b->items[i];
        if (!other || !datum_equal(&a->items[i], other))
            return false;
    }
    return true;
}

status datum_keep_top(datum *d, arena *a) {
    bool named = d->kind == KIND_RECORD;
    datum *items = arena_copy(a, d->items, d->count * sizeof *items);
    text_ref *names = named ? arena_copy(a, d->names, d->count * sizeof *names) : NULL;
    if (!items || (named && !names))
        return ERR_MEMORY;
    d->items = items;
    d->names = names;
    for (uint32_t i = 0; named && i < d->count; i++)
        if (names[i].length > TEXT_INLINE)
            TRY(text_keep(&names[i], a));
    return OK;
}

status datum_keep(datum *d, arena *a) {
    d->home = 0;
    if (d->kind < KIND_LIST)
        return d->kind == KIND_TEXT ? text_keep(&d->text, a) : OK;
    TRY(datum_keep_top(d, a));
    for (datum *item = (datum *)d->items; item < d->items + d->count; item++)
        if (item->kind >= KIND_TEXT)
            TRY(datum_keep(item, a));
    return OK;
}

static void persist_text(text_ref *t, arena *into, archive *a) {
    archive_text(a, t);
    if (a->loading)
        archive_check(a, text_keep(t, into));
}

static void persist_at_depth(datum *d, int depth, arena *into, archive *a);

static void persist_items(datum *d, int depth, arena *into, archive *a) {
    size_t count = d->count;
    archive_count(a, &count);
    bool named = d->kind == KIND_RECORD;
    datum *items = a->loading ? arena_zalloc(into, count * sizeof *items) : (datum *)d->items;
    text_ref *names =
        a->loading ? ARENA_ARRAY(into, text_ref, named * count) : (text_ref *)d->names;
    if (a->loading && !archive_check(a, items && names ? OK : ERR_MEMORY))
        return;
    for (size_t i = 0; i < count && a->status == OK; i++) {
        if (named)
            persist_text(&names[i], into, a);
        persist_at_depth(&items[i], depth + 1, into, a);
    }
    if (a->loading) {
        *d = datum_of_items(d->kind, items, (uint32_t)count);
        d->names = named ? names : NULL;
    }
}

static void persist_at_depth(datum *d, int depth, arena *into, archive *a) {
    int64_t kind = d->kind;
    archive_i64(a, &kind);
    if (!archive_check(a, (uint64_t)kind < KIND_COUNT && depth <= DATUM_MAX_DEPTH ? OK : ERR_DATA))
        return;
    if (a->loading)
        *d = (datum){.kind = (uint8_t)kind};
    if (kind >= KIND_LIST)
        persist_items(d, depth, into, a);
    else if (kind == KIND_TEXT)
        persist_text(&d->text, into, a);
    else if (kind != KIND_NULL)
        descriptor_of((value_type)kind)->persist(a, &d->i64);
}

void datum_persist(datum *d, arena *into, archive *a) {
    persist_at_depth(d, 0, into, a);
    if (a->loading && a->status != OK)
        *d = (datum){0};
}

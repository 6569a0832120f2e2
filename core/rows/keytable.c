#include "core/rows/keytable.h"

enum {
    FIRST_SIZE = 16,
    SPARSE_BELOW = 1 << 13, /* A table with fewer slots stays an eighth full: fewer collisions. */
    CACHED_BELOW = 1 << 15, /* A table with fewer slots is not worth prefetching. */
    STRIP = 128,
    WIDEST_QUICK = 6 /* Words in a key with long text that has a loop of its own. */
};

void keytable_init(keytable *t, const row_layout *layout, size_t payload_size, memory *mem) {
    *t = (keytable){0};
    row_pool_init(&t->pool, layout, payload_size, mem);
}

status keytable_init_columns(keytable *t, schema types, column_list columns, size_t payload_size,
                             memory *mem, arena *a) {
    row_layout layout;
    TRY(layout_of_columns(&layout, types, columns, a));
    keytable_init(t, &layout, payload_size, mem);
    return OK;
}

void keytable_free(keytable *t) {
    row_pool_free(&t->pool);
    mem_free(t->slots);
    t->slots = NULL;
    t->size = 0;
}

void keytable_clear(keytable *t) {
    /* Clearing must not cost more than filling did. */
    if (t->size > 64 * MAX(t->pool.used, FIRST_SIZE)) {
        keytable_free(t);
        return;
    }
    row_pool_clear(&t->pool);
    if (t->slots)
        memset(t->slots, 0, t->size * sizeof *t->slots);
}

ALWAYS_INLINE uint32_t home_of(const keytable *t, uint32_t hash) {
    return hash >> t->shift;
}

static void place(keytable *t, uint64_t slot) {
    uint32_t at = home_of(t, (uint32_t)(slot >> 32));
    while (t->slots[at])
        at = (at + 1) & (t->size - 1);
    t->slots[at] = slot;
}

/* Homes are the hash's top bits, so this reads and writes both arrays in order. */
static status grow(keytable *t) {
    if (t->size > UINT32_MAX / 2)
        return ERR_MEMORY;
    keytable old = *t;
    uint32_t size = MAX(old.size * 2, FIRST_SIZE);
    uint64_t *slots = mem_zalloc(t->pool.mem, size * sizeof *slots);
    if (!slots)
        return ERR_MEMORY;
    t->slots = slots;
    t->size = size;
    t->shift = 32 - __builtin_ctz(size);
    for (uint32_t i = 0; i < old.size; i++)
        if (old.slots[i])
            place(t, old.slots[i]);
    mem_free(old.slots);
    return OK;
}

static status insert(keytable *t, const uint64_t *key, uint32_t hash, uint32_t *id) {
    if (t->pool.count >= t->size / (t->size < SPARSE_BELOW ? 8 : 2))
        TRY(grow(t));
    TRY(row_pool_add(&t->pool, key, id));
    size_t payload_words = t->pool.stride - (size_t)t->pool.layout.words;
    memset(keytable_payload(t, *id), 0, payload_words * sizeof *key);
    place(t, (uint64_t)hash << 32 | (*id + 1));
    return OK;
}

/* `words` is the key's width where that is a constant, else 0. */
ALWAYS_INLINE uint32_t hash_key(const row_layout *l, const uint64_t *key, int words) {
    return (uint32_t)((words ? words_hash(key, words) : row_hash(l, key)) >> 32);
}

ALWAYS_INLINE uint32_t find(const keytable *t, const uint64_t *key, uint32_t hash, int words) {
    for (uint32_t at = home_of(t, hash);; at = (at + 1) & (t->size - 1)) {
        uint64_t slot = t->slots[at];
        uint32_t id = (uint32_t)slot - 1;
        if (!slot)
            return NO_ROW;
        if (LIKELY(slot >> 32 == hash) &&
            LIKELY(words ? words_equal(key, keytable_key(t, id), words)
                         : row_equal(&t->pool.layout, key, keytable_key(t, id))))
            return id;
    }
}

uint32_t keytable_find(const keytable *t, const uint64_t *key) {
    return t->size ? find(t, key, hash_key(&t->pool.layout, key, 0), 0) : NO_ROW;
}

status keytable_add(keytable *t, const uint64_t *key, uint32_t *id) {
    uint32_t hash = hash_key(&t->pool.layout, key, 0);
    *id = t->size ? find(t, key, hash, 0) : NO_ROW;
    return *id == NO_ROW ? insert(t, key, hash, id) : OK;
}

/* Inlined, or GCC finds that the function has no effect, and drops the call. */
ALWAYS_INLINE void prefetch(const keytable *t, const uint32_t *hashes, size_t count) {
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(&t->slots[home_of(t, hashes[i])]);
    for (size_t i = 0; i < count; i++) {
        uint32_t at = home_of(t, hashes[i]);
        uint64_t slot = t->slots[at];
        uint64_t next = t->slots[(at + 1) & (t->size - 1)];
        uint32_t id = (uint32_t)(next >> 32 == hashes[i] ? next : slot);
        const uint64_t *entry = keytable_key(t, id - (id > 0));
        __builtin_prefetch(entry);
        __builtin_prefetch(entry + t->pool.stride - 1);
    }
}

/* Some keys, whose cache misses are overlapped. */
typedef struct {
    const uint64_t *keys;
    size_t count;
    uint32_t *ids;
    uint32_t hashes[STRIP];
} strip;

/* Returns whether any key is missing. */
ALWAYS_INLINE bool find_strip(const keytable *t, strip *s, int words) {
    /* Copies stay in registers, which the stores to `ids` would otherwise forbid. */
    const keytable view = *t;
    const uint64_t *keys = s->keys;
    const size_t count = s->count;
    const size_t stride = (size_t)(words ? words : view.pool.layout.words);
    uint32_t *ids = s->ids;
    for (size_t i = 0; i < count; i++)
        s->hashes[i] = hash_key(&view.pool.layout, keys + i * stride, words);
    if (view.size >= CACHED_BELOW)
        prefetch(&view, s->hashes, count);
    bool missing = false;
    for (size_t i = 0; i < count; i++) {
        ids[i] = find(&view, keys + i * stride, s->hashes[i], words);
        missing |= ids[i] == NO_ROW;
    }
    return missing;
}

/* The places of a strip's long texts, as words from its start. */
static size_t list_long_texts(const row_layout *l, const strip *s, uint16_t *places) {
    size_t count = 0;
    for (int text = 0; text < l->text_count; text++) {
        size_t end = s->count * (size_t)l->words;
        for (size_t at = (size_t)l->text_at[text]; at < end; at += (size_t)l->words) {
            places[count] = (uint16_t)at;
            count += ((const text_ref *)(s->keys + at))->length > TEXT_INLINE;
        }
    }
    return count;
}

/* Long and short text come mixed, and a branch between them would often be wrong. So keys are
 * found by their words with the pointers masked, and then the long texts alone are compared. A
 * key that is wrongly thought missing is looked for again by the caller. */
ALWAYS_INLINE void find_long_strip(const keytable *t, strip *s, int words) {
    const keytable view = *t;
    const size_t stride = (size_t)words;
    uint16_t places[STRIP * WIDEST_QUICK / 2 + 1];
    uint64_t masks[STRIP * WIDEST_QUICK];
    uint64_t texts[STRIP] = {0};
    size_t long_count = list_long_texts(&view.pool.layout, s, places);
    memset(masks, UINT8_MAX, s->count * stride * sizeof *masks);
    for (size_t i = 0; i < long_count; i++) {
        masks[places[i] + 1] = 0;
        texts[places[i] / stride] +=
            long_text_hash((const text_ref *)(s->keys + places[i]), (int)(places[i] % stride));
    }
    for (size_t i = 0; i < s->count; i++) {
        uint64_t masked[WIDEST_QUICK];
        for (size_t w = 0; w < stride; w++)
            masked[w] = s->keys[i * stride + w] & masks[i * stride + w];
        s->hashes[i] = (uint32_t)((words_hash(masked, words) + texts[i]) >> 32);
    }
    if (view.size >= CACHED_BELOW)
        prefetch(&view, s->hashes, s->count);
    for (size_t i = 0; i < s->count; i++) {
        uint32_t at = home_of(&view, s->hashes[i]);
        while (view.slots[at] >> 32 != s->hashes[i] && view.slots[at])
            at = (at + 1) & (view.size - 1);
        uint32_t id = (uint32_t)view.slots[at] - 1;
        uint64_t difference = 0;
        for (size_t w = 0; id != NO_ROW && w < stride; w++)
            difference |=
                (s->keys[i * stride + w] ^ keytable_key(&view, id)[w]) & masks[i * stride + w];
        s->ids[i] = difference ? NO_ROW : id;
    }
    for (size_t i = 0; i < long_count; i++) {
        uint32_t *id = &s->ids[places[i] / stride];
        if (*id != NO_ROW &&
            !text_equal((const text_ref *)(s->keys + places[i]),
                        (const text_ref *)(keytable_key(&view, *id) + places[i] % stride)))
            *id = NO_ROW;
    }
}

static bool any_long_text(const row_layout *l, const strip *s) {
    uint64_t longer = 0;
    for (int text = 0; text < l->text_count; text++) {
        const uint64_t *word = s->keys + l->text_at[text];
        for (size_t i = 0; i < s->count; i++)
            longer |=
                TEXT_INLINE - (uint64_t)((const text_ref *)(word + i * (size_t)l->words))->length;
    }
    return longer >> 63;
}

/* Sets the hashes and the numbers. Returns whether any key may be missing. */
static bool search_strip(const keytable *t, strip *s) {
    const row_layout *l = &t->pool.layout;
    if (!any_long_text(l, s)) {
        switch (l->words) {
        case 2: return find_strip(t, s, 2);
        case 3: return find_strip(t, s, 3);
        case 4: return find_strip(t, s, 4);
        default: return find_strip(t, s, 0);
        }
    }
    switch (l->words) {
    case 2: find_long_strip(t, s, 2); return true;
    case 4: find_long_strip(t, s, 4); return true;
    case 6: find_long_strip(t, s, 6); return true;
    default: return find_strip(t, s, 0);
    }
}

static void start_strip(strip *s, const keytable *t, const uint64_t *keys, size_t done,
                        size_t count, uint32_t *ids) {
    s->keys = keys + done * (size_t)t->pool.layout.words;
    s->count = MIN(count - done, STRIP);
    s->ids = ids + done;
}

status keytable_add_all(keytable *t, const uint64_t *keys, size_t count, uint32_t *ids) {
    size_t words = (size_t)t->pool.layout.words;
    if (!words && count) {
        TRY(keytable_add(t, keys, &ids[0]));
        memset(ids, 0, count * sizeof *ids);
        return OK;
    }
    if (!t->size)
        TRY(grow(t));
    strip s;
    for (size_t done = 0; done < count; done += STRIP) {
        start_strip(&s, t, keys, done, count, ids);
        for (size_t i = search_strip(t, &s) ? 0 : s.count; i < s.count; i++) {
            const uint64_t *key = s.keys + i * words;
            if (s.ids[i] == NO_ROW && (s.ids[i] = find(t, key, s.hashes[i], 0)) == NO_ROW)
                TRY(insert(t, key, s.hashes[i], &s.ids[i]));
        }
    }
    return OK;
}

status keytable_add_rows(keytable *t, const batch *b, column_list columns, size_t first,
                         size_t count, arena *scratch, uint32_t **ids) {
    const uint64_t *keys =
        rows_pack(&t->pool.layout, b->columns, columns.at, first, count, scratch);
    *ids = ARENA_ARRAY(scratch, uint32_t, count);
    return keys && *ids ? keytable_add_all(t, keys, count, *ids) : ERR_MEMORY;
}

status keytable_find_rows(const keytable *t, const batch *b, column_list columns, arena *scratch,
                          uint32_t **ids) {
    const row_layout *l = &t->pool.layout;
    const uint64_t *keys = rows_pack(l, b->columns, columns.at, 0, b->rows, scratch);
    *ids = ARENA_ARRAY(scratch, uint32_t, b->rows);
    if (!keys || !*ids)
        return ERR_MEMORY;
    for (size_t i = 0; !t->size && i < b->rows; i++)
        (*ids)[i] = NO_ROW;
    strip s;
    for (size_t done = 0; t->size && done < b->rows; done += STRIP) {
        start_strip(&s, t, keys, done, b->rows, *ids);
        bool unsure = search_strip(t, &s) && any_long_text(l, &s);
        for (size_t i = 0; unsure && i < s.count; i++)
            if (s.ids[i] == NO_ROW)
                s.ids[i] = find(t, s.keys + i * (size_t)l->words, s.hashes[i], 0);
    }
    return OK;
}

/* Later slots of the run move back into the hole, so there are no tombstones to pile up. */
void keytable_remove(keytable *t, uint32_t id) {
    const uint32_t mask = t->size - 1;
    uint32_t hole = home_of(t, hash_key(&t->pool.layout, keytable_key(t, id), 0));
    while ((uint32_t)t->slots[hole] != id + 1)
        hole = (hole + 1) & mask;
    for (uint32_t at = (hole + 1) & mask; t->slots[at]; at = (at + 1) & mask) {
        uint32_t home = home_of(t, (uint32_t)(t->slots[at] >> 32));
        if (((at - home) & mask) >= ((at - hole) & mask)) {
            t->slots[hole] = t->slots[at];
            hole = at;
        }
    }
    t->slots[hole] = 0;
    row_pool_remove(&t->pool, id);
}

bool keytable_persist_key(keytable *t, uint32_t *id, archive *a) {
    const row_layout *l = &t->pool.layout;
    if (!a->loading) {
        row_persist(l, keytable_key(t, *id), a);
        return a->status == OK;
    }
    uint64_t *key = mem_alloc(t->pool.mem, (size_t)l->words * sizeof *key);
    if (!key)
        return archive_check(a, ERR_MEMORY);
    row_persist(l, key, a);
    if (a->status == OK)
        archive_check(a, keytable_add(t, key, id));
    mem_free(key);
    return a->status == OK;
}

/* A key that is loaded twice is damage. */
static bool persist_new_key(keytable *t, uint32_t *id, archive *a) {
    uint32_t before = t->pool.count;
    return keytable_persist_key(t, id, a) &&
           archive_check(a, !a->loading || t->pool.count > before ? OK : ERR_DATA);
}

void keytable_persist(keytable *t, archive *a, payload_persist *payload, void *context) {
    int64_t count = t->pool.count;
    archive_i64(a, &count);
    for (uint32_t next = 0; count > 0 && a->status == OK; count--) {
        while (!a->loading && !t->pool.live[next])
            next++;
        uint32_t id = next++;
        if (persist_new_key(t, &id, a))
            payload(context, id, a);
    }
}

void keytable_persist_list(keytable *t, row_list *list, archive *a, payload_persist *payload,
                           void *context) {
    int64_t count = t->pool.count;
    archive_i64(a, &count);
    for (uint32_t id = row_list_first(list); count > 0 && persist_new_key(t, &id, a); count--) {
        if (a->loading)
            row_list_append(list, &t->pool, id);
        payload(context, id, a);
        id = row_list_next(&t->pool, id);
    }
}

#include "core/keytable.h"

enum {
    FIRST_SIZE = 16,
    SPARSE_BELOW = 1 << 13, /* A table with fewer slots stays an eighth full: fewer collisions. */
    CACHED_BELOW = 1 << 15, /* A table with fewer slots is not worth prefetching. */
    STRIP = 128             /* Keys whose cache misses are overlapped. */
};

void keytable_init(keytable *t, const row_layout *layout, size_t payload_size, memory *mem) {
    *t = (keytable){0};
    row_pool_init(&t->pool, layout, payload_size, mem);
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

static void prefetch(const keytable *t, const uint32_t *hashes, size_t count) {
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

ALWAYS_INLINE status add_strip(keytable *t, const uint64_t *keys, size_t count, uint32_t *ids,
                               int words) {
    size_t stride = (size_t)(words ? words : t->pool.layout.words);
    uint32_t hashes[STRIP];
    for (size_t i = 0; i < count; i++)
        hashes[i] = hash_key(&t->pool.layout, keys + i * stride, words);
    if (t->size >= CACHED_BELOW)
        prefetch(t, hashes, count);
    /* A copy stays in registers, which the stores to `ids` would otherwise forbid. */
    keytable view = *t;
    for (size_t i = 0; i < count; i++) {
        ids[i] = find(&view, keys + i * stride, hashes[i], words);
        if (UNLIKELY(ids[i] == NO_ROW)) {
            TRY(insert(t, keys + i * stride, hashes[i], &ids[i]));
            view = *t;
        }
    }
    return OK;
}

static bool any_long_text(const row_layout *l, const uint64_t *keys, size_t count) {
    uint32_t longest = 0;
    for (int t = 0; t < l->text_count; t++) {
        const uint64_t *word = keys + l->text_at[t];
        for (size_t i = 0; i < count; i++, word += l->words)
            longest = MAX(longest, ((const text_ref *)word)->length);
    }
    return longest > TEXT_INLINE;
}

status keytable_add_all(keytable *t, const uint64_t *keys, size_t count, uint32_t *ids) {
    const row_layout *l = &t->pool.layout;
    if (!t->size)
        TRY(grow(t));
    if (!l->words && count) {
        TRY(keytable_add(t, keys, &ids[0]));
        memset(ids, 0, count * sizeof *ids);
        return OK;
    }
    for (size_t done = 0; done < count; done += STRIP) {
        const uint64_t *strip = keys + done * (size_t)l->words;
        size_t n = MIN(count - done, STRIP);
        switch (any_long_text(l, strip, n) ? 0 : l->words) {
        case 2: TRY(add_strip(t, strip, n, ids + done, 2)); break;
        case 3: TRY(add_strip(t, strip, n, ids + done, 3)); break;
        case 4: TRY(add_strip(t, strip, n, ids + done, 4)); break;
        default: TRY(add_strip(t, strip, n, ids + done, 0));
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

ALWAYS_INLINE void find_strip(const keytable *t, const uint64_t *keys, size_t count, uint32_t *ids,
                              int words) {
    size_t stride = (size_t)(words ? words : t->pool.layout.words);
    const keytable view = *t;
    uint32_t hashes[STRIP];
    for (size_t i = 0; i < count; i++)
        hashes[i] = hash_key(&view.pool.layout, keys + i * stride, words);
    if (view.size >= CACHED_BELOW)
        prefetch(t, hashes, count);
    for (size_t i = 0; i < count; i++)
        ids[i] = find(&view, keys + i * stride, hashes[i], words);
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
    for (size_t done = 0; t->size && done < b->rows; done += STRIP) {
        const uint64_t *strip = keys + done * (size_t)l->words;
        size_t n = MIN(b->rows - done, STRIP);
        if (l->words == 2 && !any_long_text(l, strip, n))
            find_strip(t, strip, n, *ids + done, 2);
        else
            find_strip(t, strip, n, *ids + done, 0);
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

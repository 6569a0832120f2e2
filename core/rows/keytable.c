/* keytable.c: a key is found in two steps, neither of which branches on what it finds: its hash
 * picks a candidate out of one bucket, and then the candidate's words are compared. Only the keys
 * for which that fails take the general path.
 *
 * A small table also remembers the last key that was found under each value of a cheaper hash. */
#include "core/rows/keytable.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "core/rows/key_groups.h"
#include "core/rows/long_rows.h"

enum {
    SLOTS = 7,
    FIRST_SIZE = 2,
    SPARSE_BELOW = 1 << 10, /* A table with fewer buckets is kept emptier, for fewer overflows. */
    CACHED_BELOW = 1 << 11, /* A table with fewer buckets is not worth prefetching. */
    DENSE_FROM = 1 << 17,   /* In a table with so many, new pages cost more than overflows. */
    STRIP = 128,
    RECENT_BITS = 14
};

/* One cache line. A key whose own bucket is full goes in the next that is not. */
struct key_bucket {
    uint32_t hashes[SLOTS];  /* Odd, or 0 in a free slot. */
    uint32_t overflows;      /* How many keys have gone on past this bucket. */
    uint32_t ids[SLOTS + 1]; /* Numbers plus one. The last stays 0. */
};

/* Bit i is set if slot i has that hash. Bit SLOTS always is, and stands for NO_ROW. */
ALWAYS_INLINE unsigned matching(const key_bucket *b, uint32_t hash) {
    unsigned found = 1U << SLOTS;
#ifdef __SSE2__
    __m128i sought = _mm_set1_epi32((int)hash);
    __m128i halves = _mm_packs_epi32(_mm_cmpeq_epi32(((const __m128i *)b)[0], sought),
                                     _mm_cmpeq_epi32(((const __m128i *)b)[1], sought));
    found |= (unsigned)_mm_movemask_epi8(_mm_packs_epi16(halves, _mm_setzero_si128()));
#else
    for (int i = 0; i < SLOTS; i++)
        found |= (unsigned)(b->hashes[i] == hash) << i;
#endif
    return found;
}

ALWAYS_INLINE uint32_t first_id(const key_bucket *b, unsigned slots) {
    return b->ids[__builtin_ctz(slots)] - 1;
}

ALWAYS_INLINE key_bucket *home_of(const keytable *t, uint32_t hash) {
    return t->buckets + (hash >> t->shift);
}

ALWAYS_INLINE key_bucket *next_bucket(const keytable *t, key_bucket *b) {
    return b + 1 < t->buckets + t->size ? b + 1 : t->buckets;
}

ALWAYS_INLINE uint32_t short_hash(uint64_t hash) {
    return (uint32_t)(hash >> 32) | 1;
}

ALWAYS_INLINE size_t recent_place(const uint64_t *key, int words) {
    uint64_t hash = 0;
#pragma GCC unroll 4
    for (int i = 0; i < words; i++)
        hash = (hash + key[i]) * HASH_SPREAD;
    return hash >> (64 - RECENT_BITS);
}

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
    keytable_free_index(t);
}

void keytable_free_index(keytable *t) {
    mem_free(t->block);
    mem_free(t->recent);
    *t = (keytable){.pool = t->pool};
}

void keytable_clear(keytable *t) {
    if (!t->pool.used)
        return;
    /* Clearing must not cost more than filling did. */
    if (t->size > 8 * MAX(t->pool.used, 16)) {
        keytable_free(t);
        return;
    }
    row_pool_clear(&t->pool);
    keytable_reindex(t);
}

/* ---- One key ---- */

ALWAYS_INLINE void place(keytable *t, uint32_t hash, uint32_t id) {
    key_bucket *b = home_of(t, hash);
    int slot;
    for (; UNLIKELY((slot = __builtin_ctz(matching(b, 0))) == SLOTS); b = next_bucket(t, b)) {
        b->overflows++;
        t->overflows++;
    }
    b->hashes[slot] = hash;
    b->ids[slot] = id + 1;
}

typedef struct {
    uint32_t hash, id;
} stray;

/* Homes are the hash's top bits, so the keys at home in bucket i go to buckets 2i and 2i + 1, which
 * can be done in place from the last. Lists the other keys, and returns the end of the list. */
static stray *split_buckets(const keytable *t, stray *strays) {
    for (uint32_t i = t->size / 2; i--;) {
        const key_bucket old = t->buckets[i];
        key_bucket *halves = memset(t->buckets + 2 * (size_t)i, 0, 2 * sizeof old);
        uint32_t counts[2] = {0, 0};
        for (int slot = 0; slot < SLOTS; slot++) {
            uint32_t hash = old.hashes[slot], home = hash >> t->shift, half = home & 1;
            uint32_t stays = (hash & 1) & (home / 2 == i);
            halves[half].hashes[counts[half]] = hash & -stays;
            halves[half].ids[counts[half]] = old.ids[slot];
            counts[half] += stays;
            *strays = (stray){hash, old.ids[slot] - 1};
            strays += (hash & 1) - stays;
        }
    }
    return strays;
}

static status grow(keytable *t) {
    size_t size = MAX(t->size * 2, FIRST_SIZE), old_bytes = t->size * sizeof(key_bucket);
    if (!t->pool.capacity)
        TRY(row_pool_grow(&t->pool));
    stray *strays =
        size < 1U << 30 ? mem_alloc(t->pool.mem, (t->overflows + 1) * sizeof *strays) : NULL;
    key_bucket *buckets =
        strays ? mem_resize_lines(t->pool.mem, &t->block, old_bytes, size * sizeof *buckets) : NULL;
    if (buckets) {
        t->buckets = old_bytes ? buckets : memset(buckets, 0, size * sizeof *buckets);
        t->size = (uint32_t)size;
        t->shift = 32 - __builtin_ctzll(size);
        t->room = t->size * (size < SPARSE_BELOW ? 2 : size < DENSE_FROM ? 4 : 5);
        t->overflows = 0;
        for (const stray *k = strays, *end = split_buckets(t, strays); k < end; k++)
            place(t, k->hash, k->id);
    }
    mem_free(strays);
    return buckets ? OK : ERR_MEMORY;
}

/* `words` is the key's width if that is a constant and the key has no long text, else 0. */
ALWAYS_INLINE status insert(keytable *t, const uint64_t *key, uint32_t hash, uint32_t *id,
                            int words) {
    if (UNLIKELY(t->pool.count >= t->room))
        TRY(grow(t));
    uint32_t added;
    TRY(words ? row_pool_take(&t->pool, &added) : row_pool_add(&t->pool, key, &added));
    uint64_t *entry = keytable_key(t, added);
    int key_words = words ? words : t->pool.layout.words;
    words_clear(entry + key_words, (int)t->pool.stride - key_words);
    if (words)
        memcpy(entry, key, (size_t)words * sizeof *key);
    else
        t->has_long_text |= row_has_long_text(&t->pool.layout, key);
    place(t, hash, *id = added);
    return OK;
}

ALWAYS_INLINE uint32_t find(const keytable *t, const uint64_t *key, uint32_t hash, int words) {
    key_bucket *b = home_of(t, hash);
    for (uint32_t left = t->size; left--; b = next_bucket(t, b)) {
        for (unsigned slots = matching(b, hash); slots != 1U << SLOTS; slots &= slots - 1) {
            const uint64_t *other = keytable_key(t, first_id(b, slots));
            if (words ? words_equal(key, other, words) : row_equal(&t->pool.layout, key, other))
                return first_id(b, slots);
        }
        if (LIKELY(!b->overflows))
            break;
    }
    return NO_ROW;
}

uint32_t keytable_find(const keytable *t, const uint64_t *key) {
    return t->size ? find(t, key, short_hash(row_hash(&t->pool.layout, key)), 0) : NO_ROW;
}

status keytable_add(keytable *t, const uint64_t *key, uint32_t *id) {
    uint32_t hash = short_hash(row_hash(&t->pool.layout, key));
    *id = t->size ? find(t, key, hash, 0) : NO_ROW;
    return *id == NO_ROW ? insert(t, key, hash, id, 0) : OK;
}

static void vacate(keytable *t, key_bucket *b, int slot) {
    for (key_bucket *past = home_of(t, b->hashes[slot]); past != b; past = next_bucket(t, past)) {
        past->overflows--;
        t->overflows--;
    }
    b->hashes[slot] = 0;
}

void keytable_remove(keytable *t, uint32_t id) {
    uint32_t hash = short_hash(row_hash(&t->pool.layout, keytable_key(t, id)));
    if (t->recent)
        t->recent[recent_place(keytable_key(t, id), t->pool.layout.words)] = 0;
    row_pool_remove(&t->pool, id);
    for (key_bucket *b = home_of(t, hash);; b = next_bucket(t, b)) {
        for (unsigned slots = matching(b, hash); slots != 1U << SLOTS; slots &= slots - 1) {
            if (first_id(b, slots) == id) {
                vacate(t, b, __builtin_ctz(slots));
                return;
            }
        }
    }
}

/* ---- Many keys ---- */

/* Some keys, whose cache misses are overlapped. */
typedef struct {
    const uint64_t *keys;
    uint32_t count;
    uint32_t *ids;
    uint32_t hashes[STRIP];
    uint8_t unsure[STRIP]; /* The keys that were not found, though they may be there. */
    uint32_t unsure_count;
} strip;

/* Where long and short text come mixed, a branch between them would often be wrong. */
ALWAYS_INLINE uint32_t list_long_keys(const row_layout *l, const strip *s, int words,
                                      uint8_t *long_keys) {
    const uint64_t *key = s->keys;
    const int texts = words < 4 ? 1 : l->text_count, first = l->text_at[0];
    uint32_t count = 0;
    for (uint32_t i = 0, keys = s->count; i < keys; i++, key += words) {
        bool is_long = ((const text_ref *)(key + first))->length > TEXT_INLINE;
        for (int text = 1; text < texts; text++)
            is_long |= ((const text_ref *)(key + l->text_at[text]))->length > TEXT_INLINE;
        long_keys[count] = (uint8_t)i;
        count += is_long;
    }
    return count;
}

ALWAYS_INLINE void check_long_keys(const keytable *t, strip *s, int words, const uint8_t *long_keys,
                                   uint32_t count, bool *found) {
    const row_layout *l = &t->pool.layout;
    for (uint32_t i = 0; t->size >= CACHED_BELOW && i < count; i++)
        __builtin_prefetch(
            ((const text_ref *)(keytable_key_or_first(t, s->ids[long_keys[i]]) + l->text_at[0]))
                ->pointer);
    for (const uint8_t *i = long_keys; i < long_keys + count; i++)
        if (s->ids[*i] != NO_ROW)
            found[*i] = long_words_equal(l, s->keys + *i * (size_t)words,
                                         keytable_key(t, s->ids[*i]), words);
}

/* The two steps. Inlined for each common width. */
ALWAYS_INLINE void search_buckets(const keytable *table, strip *s, int words, bool adds) {
    /* Copies stay in registers, which the stores to `ids` would otherwise forbid. */
    const keytable t = *table;
    const row_layout *const l = &table->pool.layout;
    const uint64_t *const keys = s->keys;
    const size_t count = s->count;
    uint32_t *const ids = s->ids;
    uint8_t long_keys[STRIP];
    bool found[STRIP]; /* Or known to be missing, if it is not to be added. */
    const uint32_t long_count = t.has_long_text ? list_long_keys(l, s, words, long_keys) : 0;
    const size_t plain_count = long_count < count ? count : 0;
    for (size_t i = 0; i < plain_count; i++)
        s->hashes[i] = short_hash(words_hash(keys + i * (size_t)words, words));
    for (const uint8_t *i = long_keys; i < long_keys + long_count; i++)
        s->hashes[*i] = short_hash(long_words_hash(l, keys + *i * (size_t)words, words));
    for (size_t i = 0; t.size >= CACHED_BELOW && i < count; i++)
        __builtin_prefetch(home_of(&t, s->hashes[i]));
    for (size_t i = 0; i < count; i++) {
        const key_bucket *b = home_of(&t, s->hashes[i]);
        ids[i] = first_id(b, matching(b, s->hashes[i]));
        found[i] = !adds & (ids[i] == NO_ROW) & !b->overflows;
        keytable_prefetch(&t, ids[i]);
    }
    for (size_t i = 0; i < plain_count; i++)
        found[i] |= (ids[i] != NO_ROW) &
                    words_equal(keys + i * (size_t)words, keytable_key_or_first(&t, ids[i]), words);
    if (long_count)
        check_long_keys(table, s, words, long_keys, long_count, found);
    size_t unsure = 0;
    for (size_t i = memchr(found, false, count) ? 0 : count; i < count; i++) {
        s->unsure[unsure] = (uint8_t)i;
        unsure += !found[i];
    }
    s->unsure_count = (uint32_t)unsure;
}

/* A place that remembers nothing gives the first key, which must be live. */
ALWAYS_INLINE void search_recent(const keytable *t, strip *s, int words) {
    const uint16_t *const recent = t->recent;
    const uint64_t *const entries = t->pool.entries;
    const size_t stride = t->pool.stride;
    const uint64_t *key = s->keys;
    uint32_t *const ids = s->ids;
    size_t unsure = 0;
    for (size_t i = 0, count = s->count; i < count; i++, key += words) {
        size_t id = ids[i] = recent[recent_place(key, words)];
        s->unsure[unsure] = (uint8_t)i;
        unsure += !words_equal(key, entries + id * stride, words);
    }
    s->unsure_count = (uint32_t)unsure;
    for (const uint8_t *i = s->unsure; i < s->unsure + unsure; i++)
        s->hashes[*i] = short_hash(words_hash(s->keys + *i * (size_t)words, words));
}

/* `adding` is `t`, or NULL if a key that is missing stays so. */
ALWAYS_INLINE status resolve_strip(const keytable *t, keytable *adding, strip *s, int fixed_words) {
    const row_layout *l = &t->pool.layout;
    const int words = fixed_words ? fixed_words : l->words;
    const bool is_plain = !t->has_long_text;
    const bool remembers = is_plain && t->recent && t->pool.used && t->pool.live[0];
    if (remembers)
        search_recent(t, s, words);
    else
        search_buckets(t, s, words, adding);
    for (const uint8_t *i = s->unsure, *end = i + s->unsure_count; i < end; i++) {
        const uint64_t *key = s->keys + *i * (size_t)words;
        uint32_t *id = &s->ids[*i];
        if (UNLIKELY(row_has_long_text(l, key))) {
            uint32_t hash = is_plain ? short_hash(long_row_hash(l, key)) : s->hashes[*i];
            if ((*id = find(t, key, hash, 0)) == NO_ROW && adding)
                TRY(insert(adding, key, hash, id, 0));
        } else if ((*id = find(t, key, s->hashes[*i], fixed_words)) == NO_ROW && adding) {
            TRY(insert(adding, key, s->hashes[*i], id, fixed_words));
        } else if (remembers && *id <= UINT16_MAX) {
            t->recent[recent_place(key, words)] = (uint16_t)*id;
        }
    }
    return OK;
}

static status resolve(const keytable *t, keytable *adding, strip *s) {
    switch (t->pool.layout.words) {
    case 2: return resolve_strip(t, adding, s, 2);
    case 3: return resolve_strip(t, adding, s, 3);
    case 4: return resolve_strip(t, adding, s, 4);
    default: return resolve_strip(t, adding, s, 0);
    }
}

static void forget_recent(keytable *t) {
    mem_free(t->recent);
    t->recent = NULL;
}

/* Recent keys are remembered while the table is small, and has few keys for its lookups. */
static status choose_memory(keytable *t, size_t lookups) {
    t->lookups += lookups;
    if (t->size < SPARSE_BELOW && !t->recent && t->lookups > 16 * (t->pool.count + 512))
        return (t->recent = mem_zalloc(t->pool.mem, sizeof *t->recent << RECENT_BITS)) ? OK
                                                                                       : ERR_MEMORY;
    if (t->size > SPARSE_BELOW)
        forget_recent(t);
    return OK;
}

static status resolve_all(const keytable *t, keytable *adding, const uint64_t *keys, size_t count,
                          uint32_t *ids) {
    strip s;
    for (size_t done = 0; done < count; done += STRIP) {
        s.keys = keys + done * (size_t)t->pool.layout.words;
        s.count = (uint32_t)MIN(count - done, STRIP);
        s.ids = ids + done;
        TRY(resolve(t, adding, &s));
    }
    return OK;
}

status keytable_add_all(keytable *t, const uint64_t *keys, size_t count, uint32_t *ids) {
    if (!t->pool.layout.words && count) {
        TRY(keytable_add(t, keys, &ids[0]));
        memset(ids, 0, count * sizeof *ids);
        return OK;
    }
    if (!t->size)
        TRY(grow(t));
    TRY(choose_memory(t, count));
    return resolve_all(t, t, keys, count, ids);
}

status keytable_add_rows(keytable *t, const batch *b, column_list columns, size_t first,
                         size_t count, arena *scratch, uint32_t **ids) {
    const uint64_t *keys =
        rows_pack(&t->pool.layout, b->columns, columns.at, first, count, scratch);
    *ids = ARENA_ARRAY(scratch, uint32_t, count);
    return keys && *ids ? keytable_add_all(t, keys, count, *ids) : ERR_MEMORY;
}

status keytable_find_rows(keytable *t, const batch *b, column_list columns, arena *scratch,
                          uint32_t **ids) {
    const uint64_t *keys = rows_pack(&t->pool.layout, b->columns, columns.at, 0, b->rows, scratch);
    *ids = ARENA_ARRAY(scratch, uint32_t, b->rows);
    if (!keys || !*ids)
        return ERR_MEMORY;
    if (!t->size) {
        memset(*ids, UINT8_MAX, b->rows * sizeof **ids);
        return OK;
    }
    TRY(choose_memory(t, b->rows));
    return resolve_all(t, NULL, keys, b->rows, *ids);
}

void keytable_reindex(keytable *t) {
    if (t->size)
        memset(t->buckets, 0, t->size * sizeof *t->buckets);
    t->overflows = 0;
    if (t->lookups < 8 * (size_t)t->room)
        forget_recent(t);
    if (t->recent)
        memset(t->recent, 0, sizeof *t->recent << RECENT_BITS);
    uint32_t hashes[STRIP], ids[STRIP + 1];
    for (uint32_t next = 0, count; next < t->pool.used;) {
        for (count = 0; count < STRIP && next < t->pool.used; next++) {
            ids[count] = next;
            count += t->pool.live[next];
        }
        for (uint32_t i = 0; i < count; i++) {
            hashes[i] = short_hash(row_hash(&t->pool.layout, keytable_key(t, ids[i])));
            __builtin_prefetch(home_of(t, hashes[i]));
        }
        for (uint32_t i = 0; i < count; i++)
            place(t, hashes[i], ids[i]);
    }
    t->swept_count = t->pool.count;
    t->lookups = 0;
}

/* ---- Saving ---- */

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

bool keytable_persist_record(keytable *t, uint32_t *id, archive *a) {
    key_list_record(a, &t->pool.layout, a->loading ? NULL : keytable_key(t, *id));
    return keytable_persist_key(t, id, a);
}

/* A key that is loaded twice is damage. */
static bool persist_new_key(keytable *t, uint32_t *id, archive *a) {
    uint32_t before = t->pool.count;
    return keytable_persist_record(t, id, a) &&
           archive_check(a, !a->loading || t->pool.count > before ? OK : ERR_DATA);
}

void keytable_persist(keytable *t, archive *a, payload_persist *payload, void *context) {
    size_t count = key_list_begin(a, t->pool.count, COUNT_SIGNED);
    for (uint32_t next = 0; count > 0 && a->status == OK; count--) {
        while (!a->loading && !t->pool.live[next])
            next++;
        uint32_t id = next++;
        if (persist_new_key(t, &id, a))
            payload(context, id, a);
    }
    key_list_end(a);
}

void keytable_persist_list(keytable *t, row_list *list, archive *a, payload_persist *payload,
                           void *context) {
    size_t count = key_list_begin(a, t->pool.count, COUNT_SIGNED);
    for (uint32_t id = row_list_first(list); count > 0 && persist_new_key(t, &id, a); count--) {
        if (a->loading)
            row_list_append(list, &t->pool, id);
        payload(context, id, a);
        id = row_list_next(&t->pool, id);
    }
    key_list_end(a);
}

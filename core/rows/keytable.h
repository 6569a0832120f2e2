/* keytable.h: the keyed store: a row_pool whose rows are distinct keys, with an index on them.
 *
 * A key and its payload share an entry, so a hit costs two cache misses at most, and the calls
 * that take many keys overlap those. NULL is a key like any other. Rows that belong to a key go in
 * a key_queue in its payload. */
#pragma once

#include "core/rows/row_pool.h"

typedef struct key_bucket key_bucket;

typedef struct {
    row_pool pool;
    char *block;
    key_bucket *buckets;
    uint32_t size;        /* Of `buckets`: a power of two, or 0. */
    int shift;            /* Takes 32 bits of hash to a bucket. */
    uint32_t room;        /* For keys, before it must grow. */
    uint32_t overflows;   /* Those of all the buckets. */
    uint32_t swept_count; /* The keys that the last sweep left. */
    bool has_long_text;
    uint16_t *recent; /* May be NULL. */
    size_t lookups;   /* Since the index was built. */
} keytable;

/* A table of all zeros may be freed without having been set up. */
void keytable_init(keytable *t, const row_layout *layout, size_t payload_size, memory *mem);
/* The same, with keys made of `columns` of `types`. Their layout is kept in `a`. */
status keytable_init_columns(keytable *t, schema types, column_list columns, size_t payload_size,
                             memory *mem, arena *a);
void keytable_free(keytable *t);
void keytable_clear(keytable *t);
/* For a table that will only be read by number from now on. */
void keytable_free_index(keytable *t);

/* The key's number, or NO_ROW. */
uint32_t keytable_find(const keytable *t, const uint64_t *key);
/* A key that is missing is added, with a payload of zeros. */
status keytable_add(keytable *t, const uint64_t *key, uint32_t *id);
status keytable_add_all(keytable *t, const uint64_t *keys, size_t count, uint32_t *ids);
/* Adds the keys that are in `columns` of `count` rows of `b`, from row `first` on. */
status keytable_add_rows(keytable *t, const batch *b, column_list columns, size_t first,
                         size_t count, arena *scratch, uint32_t **ids);
/* Likewise for all the rows of `b`, adding nothing: a missing key gives NO_ROW. */
status keytable_find_rows(keytable *t, const batch *b, column_list columns, arena *scratch,
                          uint32_t **ids);
void keytable_remove(keytable *t, uint32_t id);

/* Saves the key `*id`, or loads a key, adds it and sets `*id`. False after any error. */
bool keytable_persist_key(keytable *t, uint32_t *id, archive *a);
/* The same, as the start of a record in a list by key (key_groups.h). */
bool keytable_persist_record(keytable *t, uint32_t *id, archive *a);
/* Saves or loads every key, calling `payload` after each. Keys are loaded in the order of their
 * old numbers, but may get new ones. */
typedef void payload_persist(void *context, uint32_t id, archive *a);
void keytable_persist(keytable *t, archive *a, payload_persist *payload, void *context);
/* The same for a table whose keys are all in `list`, keeping the list's order. */
void keytable_persist_list(keytable *t, row_list *list, archive *a, payload_persist *payload,
                           void *context);

ALWAYS_INLINE uint64_t *keytable_key(const keytable *t, uint32_t id) {
    return row_pool_row(&t->pool, id);
}

ALWAYS_INLINE void *keytable_payload(const keytable *t, uint32_t id) {
    return row_pool_payload(&t->pool, id);
}

/* The first entry stands in for NO_ROW, with no branch. */
ALWAYS_INLINE const uint64_t *keytable_key_or_first(const keytable *t, uint32_t id) {
    uint32_t is_missing = id == NO_ROW;
    __asm__("" : "+r"(is_missing));
    return keytable_key(t, id + is_missing);
}

/* For an entry that will be used soon, or NO_ROW. */
ALWAYS_INLINE void keytable_prefetch(const keytable *t, uint32_t id) {
    const uint64_t *first = keytable_key_or_first(t, id), *last = first + t->pool.stride - 1;
    __builtin_prefetch(first);
    __builtin_prefetch(last);
    for (first += 8; UNLIKELY(first < last); first += 8)
        __builtin_prefetch(first);
}

/* An operator does not remove a key when it goes idle, which would cost a probe for a key that may
 * well come back. It sweeps them all out once the table has doubled, and before it is saved. */
static inline bool keytable_sweep_is_due(const keytable *t) {
    return t->pool.count > 2 * t->swept_count + 2048;
}

/* Whether the key is as if it had just been added. If so, it frees whatever the payload owns. */
typedef bool payload_retire(void *context, uint32_t id);

/* Builds the index afresh. */
void keytable_reindex(keytable *t);

/* Removes the keys that `retire` gives up, so no number of an idle key may be held. */
ALWAYS_INLINE void keytable_sweep(keytable *t, payload_retire *retire, void *context) {
    t->swept_count = t->pool.count;
    for (uint32_t id = t->pool.next = 0; id < t->pool.used; id++)
        if (t->pool.live[id] && retire(context, id))
            row_pool_remove(&t->pool, id);
    if (t->pool.count < t->swept_count)
        keytable_reindex(t);
}

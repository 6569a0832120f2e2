/* keytable.h: the hash table: a row_pool whose rows are distinct keys, with an index on them.
 *
 * A key and its payload share an entry, so a hit costs two cache misses at most, and the calls
 * that take many keys overlap those. NULL is a key like any other. */
#pragma once

#include "core/rows/row_pool.h"

typedef struct {
    row_pool pool;
    /* Open addressing, at most half full: 32 bits of the hash over the key's number plus one. */
    uint64_t *slots;
    uint32_t size; /* A power of two, or 0. */
    int shift;     /* Takes 32 bits of hash to a slot. */
} keytable;

/* A table of all zeros may be freed without having been set up. */
void keytable_init(keytable *t, const row_layout *layout, size_t payload_size, memory *mem);
/* The same, with keys made of `columns` of `types`. Their layout is kept in `a`. */
status keytable_init_columns(keytable *t, schema types, column_list columns, size_t payload_size,
                             memory *mem, arena *a);
void keytable_free(keytable *t);
void keytable_clear(keytable *t);

/* The key's number, or NO_ROW. */
uint32_t keytable_find(const keytable *t, const uint64_t *key);
/* A key that is missing is added, with a payload of zeros. */
status keytable_add(keytable *t, const uint64_t *key, uint32_t *id);
status keytable_add_all(keytable *t, const uint64_t *keys, size_t count, uint32_t *ids);
/* Adds the keys that are in `columns` of `count` rows of `b`, from row `first` on. */
status keytable_add_rows(keytable *t, const batch *b, column_list columns, size_t first,
                         size_t count, arena *scratch, uint32_t **ids);
/* Likewise for all the rows of `b`, adding nothing: a missing key gives NO_ROW. */
status keytable_find_rows(const keytable *t, const batch *b, column_list columns, arena *scratch,
                          uint32_t **ids);
void keytable_remove(keytable *t, uint32_t id);

/* Saves the key `*id`, or loads a key, adds it and sets `*id`. False after any error. */
bool keytable_persist_key(keytable *t, uint32_t *id, archive *a);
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

/* idle_keys.h: a keytable whose keys are forgotten, each at the moment it has been idle too long.
 *
 * Invariant: the keys that hold anything are listed, and if any can be forgotten, in the order of
 * their last rows. The others are as new, so when they are swept out makes no difference. */
#pragma once

#include "core/rows/keytable.h"

/* Starts each payload. */
typedef struct {
    row_links links;
    int64_t last; /* The time of its last row. */
    bool is_listed;
} key_age;

typedef struct {
    keytable table;
    row_list list;
    int64_t forget; /* How long a key may be idle; 0 for ever. */
} idle_keys;

ALWAYS_INLINE key_age *idle_keys_age(const idle_keys *k, uint32_t id) {
    return keytable_payload(&k->table, id);
}

ALWAYS_INLINE void idle_keys_drop(idle_keys *k, uint32_t id) {
    row_list_unlink(&k->list, &k->table.pool, id);
    idle_keys_age(k, id)->is_listed = false;
}

/* The key has a row at `time`. */
ALWAYS_INLINE void idle_keys_touch(idle_keys *k, uint32_t id, int64_t time) {
    key_age *age = idle_keys_age(k, id);
    if (age->is_listed && k->forget)
        idle_keys_drop(k, id);
    if (!age->is_listed)
        row_list_append(&k->list, &k->table.pool, id);
    age->is_listed = true;
    age->last = time;
}

/* NO_ROW if none is listed. */
ALWAYS_INLINE uint32_t idle_keys_first(const idle_keys *k) {
    return row_list_first(&k->list);
}

/* When the first key is to be forgotten, before any row of that instant; or TIME_NEVER. */
ALWAYS_INLINE int64_t idle_keys_due(const idle_keys *k) {
    return k->forget && k->list.first
               ? time_after(idle_keys_age(k, idle_keys_first(k))->last, k->forget)
               : TIME_NEVER;
}

/* No number of a key that is not listed may be held. */
void idle_keys_sweep_if_due(idle_keys *k);
/* That, and then keytable_add_rows for all of `b`. */
status idle_keys_add_rows(idle_keys *k, const batch *b, column_list columns, arena *scratch,
                          uint32_t **ids);
/* Saves or loads the listed keys, calling `payload` for what follows each one's age. */
void idle_keys_persist(idle_keys *k, archive *a, payload_persist *payload, void *context);

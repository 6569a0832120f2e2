#include "core/rows/idle_keys.h"

static bool is_unlisted(void *keys, uint32_t id) {
    return !idle_keys_age(keys, id)->is_listed;
}

void idle_keys_sweep_if_due(idle_keys *k) {
    if (keytable_sweep_is_due(&k->table))
        keytable_sweep(&k->table, is_unlisted, k);
}

status idle_keys_add_rows(idle_keys *k, const batch *b, column_list columns, arena *scratch,
                          uint32_t **ids) {
    idle_keys_sweep_if_due(k);
    return keytable_add_rows(&k->table, b, columns, 0, b->rows, scratch, ids);
}

void idle_keys_persist(idle_keys *k, archive *a, payload_persist *payload, void *context) {
    keytable_sweep(&k->table, is_unlisted, k);
    size_t count = k->table.pool.count;
    archive_count(a, &count);
    for (uint32_t id = idle_keys_first(k); count-- && keytable_persist_key(&k->table, &id, a);
         id = row_list_next(&k->table.pool, id)) {
        key_age *age = idle_keys_age(k, id);
        if (a->loading && archive_check(a, age->is_listed ? ERR_DATA : OK))
            idle_keys_touch(k, id, 0);
        archive_i64(a, &age->last);
        if (a->status == OK)
            payload(context, id, a);
    }
}

#include "engine/catalog/store.h"

static const payload_kind raw_bytes_payload = {"pushed bytes"};

enum { SETTLED_ROWS = 1024, MOST_LOOSE_PARTS = 64 };

typedef struct {
    size_t size;
    char bytes[];
} raw_bytes;

batch *part_of_bytes(memory *mem, const char *bytes, size_t size) {
    batch *part = batch_new(mem, 0);
    raw_bytes *raw = part ? arena_alloc(&part->arena, sizeof *raw + size) : NULL;
    if (!raw) {
        batch_release(part);
        return NULL;
    }
    raw->size = size;
    memcpy(raw->bytes, bytes, size);
    batch_set_payload(part, &raw_bytes_payload, raw);
    return part;
}

status part_push(batch *part, source *to, failure *err) {
    const raw_bytes *raw = batch_payload(part, &raw_bytes_payload);
    return raw ? source_push_bytes(to, raw->bytes, raw->size, err)
               : source_push_rows(to, part, err);
}

static status merge_loose_parts(row_store *store) {
    size_t loose = store->count - store->settled;
    if (loose < 2)
        return OK;
    batch *merged = batch_concat(store->mem, store->parts + store->settled, loose);
    if (!merged)
        return ERR_MEMORY;
    while (store->count > store->settled)
        batch_release(store->parts[--store->count]);
    store->parts[store->count++] = merged;
    if (merged->rows >= SETTLED_ROWS)
        store->settled = store->count;
    return OK;
}

status store_add(row_store *store, batch *part) {
    bool stands_alone = part_is_bytes(part) || part->rows >= SETTLED_ROWS;
    if (stands_alone || store->count - store->settled >= MOST_LOOSE_PARTS)
        TRY(merge_loose_parts(store));
    TRY(RESERVE(store->mem, store->parts, store->capacity, store->count + 1));
    store->parts[store->count++] = batch_retain(part);
    if (stands_alone)
        store->settled = store->count;
    return OK;
}

status store_push(row_store *store, source *to, failure *err) {
    TRY(merge_loose_parts(store));
    for (size_t i = 0; i < store->count; i++)
        TRY(part_push(store->parts[i], to, err));
    return OK;
}

void store_free(row_store *store) {
    for (size_t i = 0; i < store->count; i++)
        batch_release(store->parts[i]);
    mem_free(store->parts);
    *store = (row_store){.mem = store->mem};
}

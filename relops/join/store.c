#include "relops/join/store.h"

status join_store_open(join_store *st, step *s) {
    st->params = s->params;
    const join_input *sides = st->params->sides;
    size_t sorted = st->params->bound_count > 0;
    TRY(keytable_init_columns(&st->keys, sides[0].types, sides[0].keys,
                              sizeof(join_key) + sorted * sizeof(tree[2]), s->mem, s->lasting));
    for (int side = 0; side < 2; side++) {
        row_layout layout;
        TRY(layout_make(&layout, sides[side].types, s->lasting));
        keytable_init(&st->rows[side], &layout, sizeof(join_row) + sorted * sizeof(sorted_row *),
                      s->mem);
    }
    return OK;
}

void join_store_release(join_store *st) {
    for (uint32_t key = 0; key < st->keys.pool.used && st->params->bound_count; key++)
        for (int side = 0; side < 2 && st->keys.pool.live[key]; side++)
            sorted_clear(&join_key_at(st, key)->sorted[side]);
    keytable_free(&st->keys);
    keytable_free(&st->rows[0]);
    keytable_free(&st->rows[1]);
    ring_free(&st->emptied);
}

static status key_of_left_row(const join_store *st, uint32_t id, arena *scratch, uint32_t *key) {
    const row_pool *pool = &st->rows[0].pool;
    vector *columns = ARENA_ARRAY(scratch, vector, pool->layout.count);
    if (!columns)
        return ERR_MEMORY;
    TRY(rows_unpack(&pool->layout, row_pool_row(pool, id), pool->stride, 1, scratch, columns));
    const uint64_t *packed =
        rows_pack(&st->keys.pool.layout, columns, st->params->sides[0].keys.at, 0, 1, scratch);
    if (!packed)
        return ERR_MEMORY;
    *key = keytable_find(&st->keys, packed);
    return OK;
}

status join_store_forget_left(join_store *st, arena *scratch) {
    const row_pool *pool = &st->rows[0].pool;
    for (uint32_t id = 0; id < pool->used; id++) {
        uint32_t key;
        if (!pool->live[id])
            continue;
        TRY(key_of_left_row(st, id, scratch, &key));
        join_key_at(st, key)->rows[0] = (row_list){0};
        if (st->params->bound_count)
            sorted_clear(&join_key_at(st, key)->sorted[0]);
        TRY(join_store_note(st, key));
    }
    keytable_clear(&st->rows[0]);
    return OK;
}

void join_store_sweep(join_store *st) {
    for (; st->emptied.count; ring_pop(&st->emptied)) {
        uint32_t key = (uint32_t)ring_word(&st->emptied, 0);
        if (st->keys.pool.live[key] && join_key_is_empty(join_key_at(st, key)))
            keytable_remove(&st->keys, key);
    }
}

typedef struct {
    join_store *store;
    uint64_t *room; /* For a row that is being loaded. */
} store_persister;

/* A list is saved as each entry's copies, matches and row, and then a 0. */
static void save_list(const join_store *st, int side, uint32_t key, archive *a) {
    const row_pool *pool = &st->rows[side].pool;
    uint32_t id = row_list_first(&join_key_at(st, key)->rows[side]);
    for (; id != NO_ROW; id = row_list_next(pool, id)) {
        archive_i64(a, &join_row_at(st, side, id)->copies);
        archive_i64(a, &join_row_at(st, side, id)->matches);
        row_persist(&pool->layout, row_pool_row(pool, id), a);
    }
    archive_i64(a, &(int64_t){0});
}

static void load_list(const store_persister *p, int side, uint32_t key, archive *a) {
    for (int64_t copies; archive_i64(a, &copies), copies > 0;) {
        int64_t matches;
        archive_i64(a, &matches);
        row_persist(&p->store->rows[side].pool.layout, p->room, a);
        while (a->status == OK && copies--)
            archive_check(a, join_store_add(p->store, side, key, p->room, matches));
    }
}

static void persist_key(void *context, uint32_t key, archive *a) {
    const store_persister *p = context;
    archive_i64(a, &join_key_at(p->store, key)->right_count);
    for (int side = 0; side < 2; side++) {
        if (a->loading)
            load_list(p, side, key, a);
        else
            save_list(p->store, side, key, a);
    }
}

void join_store_persist(join_store *st, step *s, archive *a) {
    int words = MAX(st->rows[0].pool.layout.words, st->rows[1].pool.layout.words);
    store_persister persister = {st, ARENA_ARRAY(s->scratch, uint64_t, words)};
    if (archive_check(a, persister.room ? OK : ERR_MEMORY))
        keytable_persist(&st->keys, a, persist_key, &persister);
}

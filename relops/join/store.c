#include "relops/join/store.h"

status join_store_open(join_store *st, step *s) {
    st->params = s->params;
    const join_input *inputs = st->params->sides;
    size_t sorted = st->params->bound_count > 0;
    size_t size = sizeof(join_key) + sorted * sizeof(tree[2]);
    for (int i = 0; i < 2; i++) {
        join_side *side = &st->sides[i];
        row_layout layout;
        TRY(layout_make(&layout, inputs[i].types, s->lasting));
        side->is_queued = inputs[i].in_order && !inputs[i].seldom_kept && !sorted;
        side->offset = size;
        key_queues_init(&side->queues, &layout, inputs[i].preserved, s->mem);
        keytable_init(&side->listed, &layout, sizeof(listed_row) + sorted * sizeof(sorted_row *),
                      s->mem);
        size += side->is_queued ? key_queue_size(&side->queues) : sizeof(row_list);
    }
    return keytable_init_columns(&st->keys, inputs[0].types, inputs[0].keys, size, s->mem,
                                 s->lasting);
}

void join_store_release(join_store *st) {
    for (int i = 0; i < 2; i++) {
        join_side *side = &st->sides[i];
        for (uint32_t key = 0; key < st->keys.pool.used; key++) {
            if (st->keys.pool.live[key] && st->params->bound_count)
                sorted_clear(&join_key_at(st, key)->sorted[i]);
            if (st->keys.pool.live[key] && side->is_queued)
                key_queue_clear(&side->queues, join_rows_of(st, i, key));
        }
        key_queues_free(&side->queues);
        keytable_free(&side->listed);
    }
    keytable_free(&st->keys);
}

status join_store_list(join_store *st, int side, uint32_t key, const uint64_t *row,
                       int64_t matches) {
    keytable *rows = &st->sides[side].listed;
    bool is_indexed = !st->params->sides[side].in_order;
    uint32_t id;
    TRY(is_indexed ? keytable_add(rows, row, &id) : row_pool_add(&rows->pool, row, &id));
    listed_row *listed = keytable_payload(rows, id);
    if (is_indexed && listed->copies++)
        return OK;
    *listed = (listed_row){.copies = 1, .matches = matches};
    row_list_append(join_rows_of(st, side, key), &rows->pool, id);
    return st->params->bound_count
               ? sorted_add(join_store_sorted(st, side, key), id, listed->sorted)
               : OK;
}

static uint32_t find_row(const join_store *st, int side, uint32_t key, const uint64_t *row) {
    if (!st->params->sides[side].in_order)
        return keytable_find(&st->sides[side].listed, row);
    uint32_t id = join_first_row(st, side, key);
    while (id != NO_ROW &&
           !row_equal(join_layout(st, side), row, join_row_at(st, side, key, id).row))
        id = join_next_row(st, side, key, id);
    return id;
}

bool join_store_take_out(join_store *st, int side, uint32_t key, const uint64_t *row) {
    uint32_t id = find_row(st, side, key, row);
    if (id == NO_ROW)
        return false;
    if (st->sides[side].is_queued) {
        key_queue_remove(&st->sides[side].queues, join_rows_of(st, side, key), id);
        return true;
    }
    keytable *rows = &st->sides[side].listed;
    listed_row *listed = keytable_payload(rows, id);
    if (--listed->copies)
        return true;
    if (st->params->bound_count)
        sorted_remove(&join_key_at(st, key)->sorted[side], *listed->sorted);
    row_list_unlink(join_rows_of(st, side, key), &rows->pool, id);
    if (st->params->sides[side].in_order)
        row_pool_remove(&rows->pool, id);
    else
        keytable_remove(rows, id);
    return true;
}

static status key_of_left_row(const join_store *st, uint32_t id, arena *scratch, uint32_t *key) {
    const row_pool *pool = &st->sides[0].listed.pool;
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
    const row_pool *pool = &st->sides[0].listed.pool;
    for (uint32_t id = 0; id < pool->used; id++) {
        uint32_t key;
        if (!pool->live[id])
            continue;
        TRY(key_of_left_row(st, id, scratch, &key));
        *(row_list *)join_rows_of(st, 0, key) = (row_list){0};
        if (st->params->bound_count)
            sorted_clear(&join_key_at(st, key)->sorted[0]);
    }
    keytable_clear(&st->sides[0].listed);
    return OK;
}

static bool has_no_rows(void *context, uint32_t key) {
    const join_store *st = context;
    return (join_first_row(st, 0, key) & join_first_row(st, 1, key)) == NO_ROW &&
           !join_key_at(st, key)->right_count;
}

void join_store_sweep(join_store *st) {
    keytable_sweep(&st->keys, has_no_rows, st);
}

typedef struct {
    join_store *store;
    uint64_t *room; /* For a row that is being loaded. */
} store_persister;

/* A list is saved as each entry's copies, matches and row, and then a 0. */
static void save_list(const join_store *st, int side, uint32_t key, archive *a) {
    for (uint32_t id = join_first_row(st, side, key); id != NO_ROW;
         id = join_next_row(st, side, key, id)) {
        stored_row stored = join_row_at(st, side, key, id);
        archive_i64(a, &stored.copies);
        archive_i64(a, st->params->sides[side].preserved ? stored.matches : &(int64_t){0});
        row_persist(join_layout(st, side), (uint64_t *)stored.row, a);
    }
    archive_i64(a, &(int64_t){0});
}

static void load_list(const store_persister *p, int side, uint32_t key, archive *a) {
    for (int64_t copies; archive_i64(a, &copies), copies > 0;) {
        int64_t matches;
        archive_i64(a, &matches);
        row_persist(join_layout(p->store, side), p->room, a);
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
    int words = MAX(join_layout(st, 0)->words, join_layout(st, 1)->words);
    join_store_sweep(st);
    store_persister persister = {st, ARENA_ARRAY(s->scratch, uint64_t, words)};
    if (archive_check(a, persister.room ? OK : ERR_MEMORY))
        keytable_persist(&st->keys, a, persist_key, &persister);
}

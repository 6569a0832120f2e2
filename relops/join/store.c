#include "relops/join/store.h"

static bool is_read(const join_params *params, int side, int column) {
    bool found = params->condition;
    for (int b = 0; b < params->bound_count; b++)
        found |= params->bounds[b].columns[side] == column;
    for (int i = 0; i < params->output.count; i++)
        found |= params->output.at[i] == column + side * params->sides[0].types.count;
    return found;
}

static status make_layouts(join_store *st, int side, split_layout *l, arena *a) {
    const join_input *in = &st->params->sides[side];
    bool *repeated = ARENA_ARRAY(a, bool, in->keys.count);
    for (int k = 0; repeated && k < in->keys.count; k++)
        repeated[k] = !st->sides[side].has_queue || is_read(st->params, side, in->keys.at[k]);
    TRY(repeated ? layout_split(l, in->types, in->keys, repeated, a) : ERR_MEMORY);
    st->sides[side].stored = l->rest_columns;
    st->sides[side].by_column = l->by_column;
    return OK;
}

status join_store_open(join_store *st, step *s) {
    const join_params *params = st->params = s->params;
    split_layout l;
    size_t sorted = params->bound_count > 0;
    size_t size = params->marks * sizeof(int64_t);
    for (int i = 0; i < 2; i++) {
        join_side *side = &st->sides[i];
        /* A lookup seldom keeps a left row, and a threshold is read from a tree. */
        side->has_queue =
            params->sides[i].in_order && !(i ? params->marks && sorted : params->lookup);
        side->offset = size;
        TRY(make_layouts(st, i, &l, s->lasting));
        key_queues_init(&side->queues, &l.rest, params->sides[i].preserved, s->mem);
        keytable_init(&side->listed, &l.rest, sizeof(listed_row) + sorted * sizeof(sorted_row *),
                      s->mem);
        size += side->has_queue ? key_queue_size(&side->queues)
                                : sizeof(row_list) + sorted * sizeof(tree);
    }
    keytable_init(&st->keys, &l.key, size, s->mem);
    return OK;
}

void join_store_release(join_store *st) {
    for (uint32_t key = 0; key < st->keys.pool.used; key++) {
        for (int i = 0; i < 2 && st->keys.pool.live[key]; i++) {
            if (join_queue(st, i, key))
                key_queue_clear(&st->sides[i].queues, join_queue(st, i, key));
            else if (st->params->bound_count)
                sorted_clear(&join_listed(st, i, key)->sorted);
        }
    }
    for (join_side *side = st->sides; side < st->sides + 2; side++) {
        key_queues_free(&side->queues);
        keytable_free(&side->listed);
    }
    keytable_free(&st->keys);
}

static status give_way(join_store *st, int side, uint32_t key, key_queue *q) {
    key_queues *queues = &st->sides[side].queues;
    key_queue old = *q; /* It has many rows, so they are not in it. */
    *q = (key_queue){.count = QUEUE_GAVE_WAY};
    status result = OK;
    for (uint32_t i = 0; i < old.count && result == OK; i++) {
        const uint64_t *item = key_queue_at(queues, &old, i);
        result = join_store_list(st, side, key, item, (int64_t)item[queues->words - 1]);
    }
    key_queue_clear(queues, &old);
    return result;
}

status join_store_list(join_store *st, int side, uint32_t key, const uint64_t *row,
                       int64_t matches) {
    if (join_queue(st, side, key))
        TRY(give_way(st, side, key, join_queue(st, side, key)));
    keytable *rows = &st->sides[side].listed;
    bool is_indexed = !st->params->sides[side].in_order;
    uint32_t id;
    TRY(is_indexed ? keytable_add(rows, row, &id) : row_pool_add(&rows->pool, row, &id));
    listed_row *listed = keytable_payload(rows, id);
    if (is_indexed && listed->copies++)
        return OK;
    *listed = (listed_row){.key = key, .copies = 1, .matches = matches};
    row_list_append(&join_listed(st, side, key)->list, &rows->pool, id);
    return st->params->bound_count
               ? sorted_add(join_store_sorted(st, side, key), &rows->pool, id, listed->sorted)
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
    if (join_queue(st, side, key)) {
        key_queue_remove(&st->sides[side].queues, join_queue(st, side, key), id);
        return true;
    }
    keytable *rows = &st->sides[side].listed;
    listed_row *listed = keytable_payload(rows, id);
    listed_rows *own = join_listed(st, side, key);
    if (--listed->copies)
        return true;
    if (st->params->bound_count)
        sorted_remove(&own->sorted, *listed->sorted);
    row_list_unlink(&own->list, &rows->pool, id);
    if (st->sides[side].has_queue && !own->list.first)
        *(key_queue *)join_rows_of(st, side, key) = (key_queue){0};
    if (st->params->sides[side].in_order)
        row_pool_remove(&rows->pool, id);
    else
        keytable_remove(rows, id);
    return true;
}

void join_store_forget_left(join_store *st) {
    keytable *rows = &st->sides[0].listed;
    for (uint32_t id = 0; id < rows->pool.used; id++) {
        if (!rows->pool.live[id])
            continue;
        listed_rows *own = join_listed(st, 0, ((listed_row *)keytable_payload(rows, id))->key);
        own->list = (row_list){0};
        if (st->params->bound_count)
            sorted_clear(&own->sorted);
    }
    keytable_clear(rows);
}

static bool has_no_rows(void *context, uint32_t key) {
    const join_store *st = context;
    return (join_first_row(st, 0, key) & join_first_row(st, 1, key)) == NO_ROW &&
           !(st->params->marks && *join_right_count(st, key));
}

void join_store_sweep(join_store *st) {
    keytable_sweep(&st->keys, has_no_rows, st);
}

typedef struct {
    join_store *store;
    uint64_t *room; /* For a row, and then its key. */
} store_persister;

/* A list is saved as each entry's copies, matches and row, and then a 0. */
static void save_list(const store_persister *p, int side, uint32_t key, archive *a) {
    const join_store *st = p->store;
    int words = join_layout(st, side)->words;
    words_copy(p->room + words, keytable_key(&st->keys, key), st->keys.pool.layout.words);
    for (uint32_t id = join_first_row(st, side, key); id != NO_ROW;
         id = join_next_row(st, side, key, id)) {
        stored_row stored = join_row_at(st, side, key, id);
        words_copy(p->room, stored.row, words);
        archive_i64(a, &stored.copies);
        archive_i64(a, st->params->sides[side].preserved ? stored.matches : &(int64_t){0});
        row_persist(&st->sides[side].by_column, p->room, a);
    }
    archive_i64(a, &(int64_t){0});
}

static void load_list(const store_persister *p, int side, uint32_t key, archive *a) {
    for (int64_t copies; archive_i64(a, &copies), copies > 0;) {
        int64_t matches;
        archive_i64(a, &matches);
        row_persist(&p->store->sides[side].by_column, p->room, a);
        while (a->status == OK && copies--)
            archive_check(a, join_store_add(p->store, side, key, p->room, matches));
    }
}

static void persist_key(void *context, uint32_t key, archive *a) {
    const store_persister *p = context;
    archive_i64(a, p->store->params->marks ? join_right_count(p->store, key) : &(int64_t){0});
    for (int side = 0; side < 2; side++)
        (a->loading ? load_list : save_list)(p, side, key, a);
}

void join_store_persist(join_store *st, step *s, archive *a) {
    int words = MAX(st->sides[0].by_column.words, st->sides[1].by_column.words);
    join_store_sweep(st);
    store_persister persister = {st, ARENA_ARRAY(s->scratch, uint64_t, words)};
    if (archive_check(a, persister.room ? OK : ERR_MEMORY))
        keytable_persist(&st->keys, a, persist_key, &persister);
}

/* sort_persist.c: the saved state of a sort: its time, its partitions in order, and its rows.
 *
 * In version 0 a Sort saved each row followed by its partition, and a top N was a Rank. */
#include "relops/rank/sort.h"

enum { SAVED_AT_ONCE = 1024 };

static status save_some(step *s, const column_store *store, uint32_t first, archive *a) {
    const sort_state *st = s->state;
    schema types = store == &st->rows ? s->input : s->output;
    batch *rows = batch_alloc(s->mem, types, MIN(store->count - first, SAVED_AT_ONCE));
    if (!rows)
        return ERR_MEMORY;
    uint32_t picks[SAVED_AT_ONCE];
    for (uint32_t i = 0; i < rows->rows; i++) {
        picks[i] = first + i;
        rows->time[i] = 0;
    }
    status result =
        store == &st->rows ? sort_gather(st, picks, rows) : column_store_gather(store, picks, rows);
    if (result == OK)
        archive_batch(a, &rows, types, s->mem);
    batch_release(rows);
    return result;
}

static status load_some(step *s, column_store *store, archive *a) {
    sort_state *st = s->state;
    batch *rows = NULL;
    archive_batch(a, &rows, store == &st->rows ? s->input : s->output, s->mem);
    status result = rows && store == &st->rows ? sort_add(st, rows, 0, rows->rows) : OK;
    for (uint32_t i = 0; rows && store != &st->rows && i < rows->rows && result == OK; i++)
        result = column_store_append(store, rows->columns, &i, 1);
    batch_release(rows);
    return result;
}

static void persist_store(step *s, column_store *store, archive *a) {
    size_t batches = (store->count + SAVED_AT_ONCE - 1) / SAVED_AT_ONCE;
    archive_count(a, &batches);
    for (uint32_t i = 0; i < batches && a->status == OK; i++)
        archive_check(a, a->loading ? load_some(s, store, a)
                                    : save_some(s, store, i * SAVED_AT_ONCE, a));
}

static void no_payload(void *context, uint32_t id, archive *a) {
    (void)context;
    (void)id;
    (void)a;
}

/* ---- Version 0 ---- */

typedef struct {
    step *step;
    batch *row; /* Room for one row of output. */
} old_loader;

static void load_old_row(const old_loader *l, archive *a) {
    for (vector *v = l->row->columns; v < l->row->columns + l->step->input.count; v++) {
        value x = {.type = v->type};
        archive_value(a, &x);
        if (!x.null || archive_check(a, vector_allow_nulls(v, 1, &l->row->arena)))
            vector_set(v, 0, &x);
    }
}

static void load_old_sort(old_loader *l, archive *a) {
    sort_state *st = l->step->state;
    size_t count = 0;
    archive_count(a, &count);
    for (uint32_t partition; count && a->status == OK; count--) {
        load_old_row(l, a);
        archive_bool(a, &(bool){true});
        if (keytable_persist_key(&st->partitions, &partition, a))
            archive_check(a, sort_add(st, l->row, 0, 1));
    }
}

/* See persist.c. */
static void load_old_partition(void *loader, uint32_t id, archive *a) {
    (void)id;
    const old_loader *l = loader;
    sort_state *st = l->step->state;
    bool more = false;
    archive_bool(a, &(bool){false});
    for (archive_bool(a, &more); more; archive_bool(a, &more)) {
        bool gone = false;
        bool emitted = false;
        archive_bool(a, &gone);
        load_old_row(l, a);
        archive_i64(a, &(int64_t){0});
        archive_bool(a, &emitted);
        if (emitted) {
            archive_bool(a, &(bool){false});
            for (int c = l->step->input.count; c < l->row->column_count; c++)
                archive_i64(a, l->row->columns[c].i64);
            archive_check(a, column_store_append(&st->legacy, l->row->columns, &(uint32_t){0}, 1));
        }
        if (!gone && a->status == OK)
            archive_check(a, sort_add(st, l->row, 0, 1));
    }
}

static void load_old_rank(old_loader *l, archive *a) {
    sort_state *st = l->step->state;
    int64_t touched = 0;
    archive_i64(a, &(int64_t){0});
    keytable_persist(&st->partitions, a, load_old_partition, l);
    archive_i64(a, &touched);
    archive_check(a, touched <= st->partitions.pool.count ? OK : ERR_DATA);
    for (int64_t i = 0; i < touched && a->status == OK; i++)
        keytable_persist_key(&st->partitions, &(uint32_t){0}, a);
    /* With no change waiting, its snapshot had been given. */
    if (st->params->snapshots && !touched)
        archive_check(a, sort_restart(st));
}

static void persist(step *s, archive *a, void (*load_old)(old_loader *, archive *)) {
    sort_state *st = s->state;
    archive_i64(a, &st->time);
    if (a->loading && !a->version) {
        old_loader l = {s, batch_alloc(s->mem, s->output, 1)};
        if (archive_check(a, l.row ? OK : ERR_MEMORY))
            load_old(&l, a);
        batch_release(l.row);
        return;
    }
    keytable_persist(&st->partitions, a, no_payload, NULL);
    persist_store(s, &st->rows, a);
    persist_store(s, &st->legacy, a);
}

void sort_persist(step *s, void *variable, archive *a) {
    (void)variable;
    persist(s, a, load_old_sort);
}

void top_persist(step *s, void *variable, archive *a) {
    (void)variable;
    persist(s, a, load_old_rank);
}

/* sort_persist.c: the saved state of a sort: its time, and its rows by partition.
 *
 * In version 0 a Sort saved each row followed by its partition, and a top N was a Rank. */
#include "relops/rank/sort.h"

enum { SAVED_AT_ONCE = 1024 };

static status save_some(step *s, const uint32_t *picks, uint32_t count, archive *a) {
    const sort_state *st = s->state;
    batch *rows = batch_alloc(s->mem, s->input, count);
    if (!rows)
        return ERR_MEMORY;
    memset(rows->time, 0, count * sizeof *rows->time);
    status result = stored_gather(&st->stored, picks, rows);
    if (result == OK)
        archive_batch(a, &rows, s->input, s->mem);
    batch_release(rows);
    return result;
}

static void persist_rows(step *s, archive *a) {
    sort_state *st = s->state;
    const uint32_t count = st->time == TIME_NEVER ? 0 : st->stored.rows.count;
    size_t batches = (count + SAVED_AT_ONCE - 1) / SAVED_AT_ONCE;
    archive_count(a, &batches);
    for (; a->loading && batches && a->status == OK; batches--) {
        batch *rows = NULL;
        archive_batch(a, &rows, s->input, s->mem);
        if (rows)
            archive_check(a, stored_add(&st->stored, rows, 0, rows->rows));
        batch_release(rows);
    }
    if (a->loading || !count)
        return;
    arena scratch = {.mem = s->mem};
    sorted_rows by_partition;
    archive_check(a, stored_sort(&st->stored, UINT32_MAX, &scratch, &by_partition));
    for (uint32_t at = 0; at < count && a->status == OK; at += SAVED_AT_ONCE)
        archive_check(a, save_some(s, by_partition.rows + at, MIN(count - at, SAVED_AT_ONCE), a));
    arena_free(&scratch);
}

/* ---- Version 0 ---- */

typedef struct {
    step *step;
    batch *row;          /* Room for one. */
    keytable partitions; /* They are only read past. */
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
    for (archive_count(a, &count); count && a->status == OK; count--) {
        load_old_row(l, a);
        archive_bool(a, &(bool){true});
        if (keytable_persist_key(&l->partitions, &(uint32_t){0}, a))
            archive_check(a, stored_add(&st->stored, l->row, 0, 1));
    }
}

/* See persist.c. No row was deleted. Rows were emitted only if the input had ended, and are done
 * with. */
static void load_old_partition(void *loader, uint32_t id, archive *a) {
    (void)id;
    const old_loader *l = loader;
    sort_state *st = l->step->state;
    bool more = false;
    archive_bool(a, &(bool){false});
    for (archive_bool(a, &more); more; archive_bool(a, &more)) {
        archive_bool(a, &(bool){false});
        load_old_row(l, a);
        archive_i64(a, &(int64_t){0});
        bool emitted = false;
        archive_bool(a, &emitted);
        if (emitted)
            archive_bool(a, &(bool){false});
        for (int i = 0; emitted && i < st->stored.params->function_count; i++)
            archive_i64(a, &(int64_t){0});
        if (!emitted && a->status == OK)
            archive_check(a, stored_add(&st->stored, l->row, 0, 1));
    }
}

static void load_old_rank(old_loader *l, archive *a) {
    int64_t touched = 0;
    archive_i64(a, &(int64_t){0});
    keytable_persist(&l->partitions, a, load_old_partition, l);
    archive_i64(a, &touched);
    archive_check(a, touched <= l->partitions.pool.count ? OK : ERR_DATA);
    for (int64_t i = 0; i < touched && a->status == OK; i++)
        keytable_persist_key(&l->partitions, &(uint32_t){0}, a);
}

static void persist(step *s, archive *a, void (*load_old)(old_loader *, archive *)) {
    sort_state *st = s->state;
    archive_i64(a, &st->time);
    if (!a->loading || a->version) {
        persist_rows(s, a);
        return;
    }
    old_loader l = {.step = s, .row = batch_alloc(s->mem, s->input, 1)};
    keytable_init(&l.partitions, &st->stored.partitions.pool.layout, 0, s->mem);
    if (archive_check(a, l.row ? OK : ERR_MEMORY))
        load_old(&l, a);
    keytable_free(&l.partitions);
    batch_release(l.row);
}

void sort_persist(step *s, void *variable, archive *a) {
    (void)variable;
    persist(s, a, load_old_sort);
}

void top_persist(step *s, void *variable, archive *a) {
    (void)variable;
    persist(s, a, load_old_rank);
}

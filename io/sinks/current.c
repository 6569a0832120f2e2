#include "io/sinks/current.h"

#include "core/rows/missing_row.h"
#include "core/time/calendar.h"
#include "io/feed.h"

enum { LEAST_PAUSE = MICROS_PER_SECOND / 10, PAUSE_FOR_WORK = 9 };

uint32_t current_from(const current_relation *c, uint32_t id) {
    for (; id < c->rows.pool.used; id++)
        if (c->rows.pool.live[id] && ((current_row *)keytable_payload(&c->rows, id))->copies)
            return id;
    return NO_ROW;
}

status current_open(destination *d, current_show *show) {
    current_relation *c = d->state;
    row_layout layout;
    TRY(layout_make(&layout, d->shape->types, &d->arena));
    keytable_init(&c->rows, &layout, sizeof(current_row), d->arena.mem);
    c->show = show;
    return OK;
}

static void set_counts(current_relation *c, uint32_t id, int64_t copies, int64_t shown) {
    current_row *row = keytable_payload(&c->rows, id);
    bool was_changed = row->copies != row->shown;
    row->copies = copies;
    row->shown = shown;
    if (was_changed && copies == shown)
        row_list_unlink(&c->changed, &c->rows.pool, id);
    if (!was_changed && copies != shown)
        row_list_append(&c->changed, &c->rows.pool, id);
}

static void drop_if_gone(current_relation *c, uint32_t id) {
    const current_row *row = keytable_payload(&c->rows, id);
    if (c->rows.pool.live[id] && !row->copies && !row->shown)
        keytable_remove(&c->rows, id);
}

static status apply(current_relation *c, const batch *rows, arena *scratch, failure *err) {
    const uint64_t *packed =
        rows_pack(&c->rows.pool.layout, rows->columns, NULL, 0, rows->rows, scratch);
    uint32_t *ids = ARENA_ARRAY(scratch, uint32_t, rows->rows);
    TRY(packed && ids ? keytable_add_all(&c->rows, packed, rows->rows, ids) : ERR_MEMORY);
    for (uint32_t i = 0; i < rows->rows; i++) {
        const current_row *row = keytable_payload(&c->rows, ids[i]);
        if (!row->copies && batch_weight(rows, i) < 0)
            return fail_missing_row(err);
        set_counts(c, ids[i], row->copies + batch_weight(rows, i), row->shown);
    }
    for (uint32_t i = 0; i < rows->rows; i++)
        drop_if_gone(c, ids[i]);
    return OK;
}

status current_write(destination *d, batch *rows, failure *err) {
    arena scratch = {.mem = d->arena.mem};
    status outcome = rows->rows ? apply(d->state, rows, &scratch, err) : OK;
    arena_free(&scratch);
    return outcome;
}

static status show(destination *d, bool must, failure *err) {
    current_relation *c = d->state;
    if (c->begun && row_list_first(&c->changed) == NO_ROW)
        return OK;
    int64_t started = source_clock();
    d->due = must || started >= c->next_show ? TIME_NEVER : c->next_show;
    if (d->due == TIME_NEVER)
        TRY(c->show(d, must, err));
    if (d->due != TIME_NEVER)
        return OK;
    for (uint32_t id; (id = row_list_first(&c->changed)) != NO_ROW;) {
        const current_row *row = keytable_payload(&c->rows, id);
        set_counts(c, id, row->copies, row->copies);
        drop_if_gone(c, id);
    }
    c->begun = true;
    int64_t now = source_clock();
    c->next_show = now + MAX(LEAST_PAUSE, PAUSE_FOR_WORK * (now - started));
    return OK;
}

/* A final value is unknown until the end, and what an earlier run left is better than nothing. */
static bool is_known(const destination *d) {
    return d->shape->kind != RESULT_FINAL;
}

status current_flush(destination *d, failure *err) {
    return d->shape->live && is_known(d) ? show(d, false, err) : OK;
}

status current_sync(destination *d, sink_position *at, failure *err) {
    (void)at; /* A resumed run shows the whole relation afresh. */
    return is_known(d) ? show(d, true, err) : OK;
}

status current_finish(destination *d, failure *err) {
    return show(d, true, err);
}

static void persist_row(void *context, uint32_t id, archive *a) {
    current_relation *c = context;
    int64_t copies = ((current_row *)keytable_payload(&c->rows, id))->copies;
    archive_i64(a, &copies);
    if (a->loading && archive_check(a, copies > 0 && copies <= INT32_MAX ? OK : ERR_DATA))
        set_counts(c, id, copies, 0);
}

void current_persist(destination *d, archive *a) {
    current_relation *c = d->state;
    keytable_persist(&c->rows, a, persist_row, c);
}

void current_close(destination *d) {
    keytable_free(&((current_relation *)d->state)->rows);
}

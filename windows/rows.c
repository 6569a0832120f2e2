/* rows.c: [partition by K rows N slide M]. Without K there is one partition.
 *
 * Invariant: a partition's queue holds the rows that are in the window, then those of the current
 * slide that will enter when it is complete. */
#include "core/rows/keytable.h"
#include "windows/row_queue.h"
#include "windows/window.h"

typedef struct {
    ring rows;
    int64_t waiting; /* How many of them have not entered. */
    int64_t seen;    /* Rows of the current slide, kept or not. */
} partition;

typedef struct {
    row_layout layout;
    keytable partitions;
} rows_state;

typedef status add_row(step *s, writer *w, partition *p, const uint64_t *row, int64_t time);

ALWAYS_INLINE status add_rows(step *s, const batch *item, add_row *add) {
    const window_params *params = s->params;
    rows_state *st = s->state;
    const uint64_t *row = rows_pack(&st->layout, item->columns, NULL, 0, item->rows, s->scratch);
    if (!row)
        return ERR_MEMORY;
    uint32_t *ids;
    TRY(keytable_add_rows(&st->partitions, item, params->partition, 0, item->rows, s->scratch,
                          &ids));
    writer w = writer_for(s, &st->layout);
    for (uint32_t i = 0; i < item->rows; i++, row += st->layout.words)
        TRY(add(s, &w, keytable_payload(&st->partitions, ids[i]), row, item->time[i]));
    return writer_flush(&w);
}

ALWAYS_INLINE status add_at_once(step *s, writer *w, partition *p, const uint64_t *row,
                                 int64_t time) {
    const window_params *params = s->params;
    if (p->rows.count == params->size)
        TRY(row_queue_retract(&p->rows, w, time));
    else if (p->rows.count == p->rows.capacity)
        TRY(ring_grow(&p->rows, row_queue_stride(w->layout), (size_t)params->size, s->mem));
    TRY(row_queue_push(&p->rows, w->layout, row, 0, s->mem));
    return writer_put(w, row, time, 1);
}

ALWAYS_INLINE status add_by_slide(step *s, writer *w, partition *p, const uint64_t *row,
                                  int64_t time) {
    const window_params *params = s->params;
    if (params->slide - ++p->seen < params->size) {
        TRY(row_queue_push(&p->rows, w->layout, row, 0, s->mem));
        p->waiting++;
    }
    if (p->seen < params->slide)
        return OK;
    while (p->rows.count > params->size)
        TRY(row_queue_retract(&p->rows, w, time));
    for (p->seen = 0; p->waiting; p->waiting--)
        TRY(writer_put(w, row_queue_row(&p->rows, w->layout, p->rows.count - p->waiting), time, 1));
    return OK;
}

static status rows_fire(step *s, batch *item, int port) {
    (void)port;
    return add_rows(s, item, add_at_once);
}

static status rows_slide_fire(step *s, batch *item, int port) {
    (void)port;
    return add_rows(s, item, add_by_slide);
}

static status rows_open(step *s) {
    const window_params *params = s->params;
    rows_state *st = s->state;
    TRY(keytable_init_columns(&st->partitions, s->input, params->partition, sizeof(partition),
                              s->mem, s->lasting));
    return layout_make(&st->layout, s->input, s->lasting);
}

static void rows_release(void *variable) {
    rows_state *st = variable;
    for (uint32_t id = 0; id < st->partitions.pool.used; id++)
        if (st->partitions.pool.live[id])
            row_queue_free(keytable_payload(&st->partitions, id), &st->layout);
    keytable_free(&st->partitions);
}

static void persist_partition(void *context, uint32_t id, archive *a) {
    step *s = context;
    rows_state *st = s->state;
    partition *p = keytable_payload(&st->partitions, id);
    row_queue_persist(&p->rows, &st->layout, s->mem, a);
    archive_i64(a, &p->waiting);
    archive_i64(a, &p->seen);
    archive_check(a, (uint64_t)p->waiting <= p->rows.count ? OK : ERR_DATA);
}

static void rows_persist(step *s, void *variable, archive *a) {
    rows_state *st = variable;
    keytable_persist(&st->partitions, a, persist_partition, s);
}

const operator_class rows_class = {
    .name = "Rows",
    .wrapper = WRAP_S2R,
    .state = {sizeof(rows_state), rows_open, rows_release, rows_persist},
    .fire = rows_fire,
};

const operator_class rows_slide_class = {
    .name = "RowsSlide",
    .wrapper = WRAP_S2R,
    .state = {sizeof(rows_state), rows_open, rows_release, rows_persist},
    .fire = rows_slide_fire,
};

/* rows.c: [partition by K rows N slide M]. Without K there is one partition.
 *
 * Invariant: a partition's queue holds the rows that are in the window, then those of the current
 * slide that will enter when it is complete. */
#include "brooklet/writer.h"
#include "core/rows/key_queue.h"
#include "core/rows/keytable.h"
#include "windows/window.h"

enum { PREFETCH_AHEAD = 8 };

/* Follows the queue, in a window that slides. */
typedef struct {
    int64_t waiting; /* How many of its rows have not entered. */
    int64_t seen;    /* Rows of the current slide, kept or not. */
} slide_counts;

typedef struct {
    key_queues queues;
    keytable partitions;
} rows_state;

static slide_counts *counts_of(const key_queues *all, key_queue *q) {
    return (slide_counts *)((char *)q + key_queue_size(all));
}

typedef status add_row(const window_params *params, key_queues *all, writer *w, key_queue *q,
                       const uint64_t *row, int64_t time);

ALWAYS_INLINE status add_rows(step *s, const batch *item, add_row *add) {
    const window_params *params = s->params;
    rows_state *st = s->state;
    const row_layout *l = &st->queues.layout;
    const uint64_t *row = rows_pack(l, item->columns, NULL, 0, item->rows, s->scratch);
    if (!row)
        return ERR_MEMORY;
    uint32_t *ids;
    TRY(keytable_add_rows(&st->partitions, item, params->partition, 0, item->rows, s->scratch,
                          &ids));
    writer w = writer_for(s, l);
    for (uint32_t i = 0; i < item->rows; i++, row += l->words) {
        if (i + PREFETCH_AHEAD < item->rows)
            key_queue_prefetch(&st->queues,
                               keytable_payload(&st->partitions, ids[i + PREFETCH_AHEAD]));
        w.ordinal = batch_ordinal(item, i);
        TRY(add(params, &st->queues, &w, keytable_payload(&st->partitions, ids[i]), row,
                item->time[i]));
    }
    return writer_flush(&w);
}

ALWAYS_INLINE status add_at_once(const window_params *params, key_queues *all, writer *w,
                                 key_queue *q, const uint64_t *row, int64_t time) {
    bool is_full = q->count == params->size;
    if (is_full)
        TRY(writer_put(w, key_queue_at(all, q, 0), time, -1));
    if (!(is_full ? key_queue_rotate(all, q, row) : key_queue_push(all, q, row)))
        return ERR_MEMORY;
    return writer_put(w, row, time, 1);
}

ALWAYS_INLINE status add_by_slide(const window_params *params, key_queues *all, writer *w,
                                  key_queue *q, const uint64_t *row, int64_t time) {
    slide_counts *c = counts_of(all, q);
    if (params->slide - ++c->seen < params->size) {
        if (!key_queue_push(all, q, row))
            return ERR_MEMORY;
        c->waiting++;
    }
    if (c->seen < params->slide)
        return OK;
    for (; q->count > params->size; key_queue_pop(all, q))
        TRY(writer_put(w, key_queue_at(all, q, 0), time, -1));
    for (c->seen = 0; c->waiting; c->waiting--)
        TRY(writer_put(w, key_queue_at(all, q, q->count - (uint32_t)c->waiting), time, 1));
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
    row_layout layout;
    TRY(layout_make(&layout, s->input, s->lasting));
    key_queues_init(&st->queues, &layout, 0, s->mem);
    size_t size = key_queue_size(&st->queues) + (params->slide ? sizeof(slide_counts) : 0);
    return keytable_init_columns(&st->partitions, s->input, params->partition, size, s->mem,
                                 s->lasting);
}

static void rows_release(void *variable) {
    rows_state *st = variable;
    for (uint32_t id = 0; id < st->partitions.pool.used; id++)
        if (st->partitions.pool.live[id])
            key_queue_clear(&st->queues, keytable_payload(&st->partitions, id));
    keytable_free(&st->partitions);
    key_queues_free(&st->queues);
}

static void persist_partition(void *context, uint32_t id, archive *a) {
    step *s = context;
    const window_params *params = s->params;
    rows_state *st = s->state;
    key_queue *q = keytable_payload(&st->partitions, id);
    key_queue_persist(&st->queues, q, a);
    slide_counts *c = params->slide ? counts_of(&st->queues, q) : &(slide_counts){0};
    archive_i64(a, &c->waiting);
    archive_i64(a, &c->seen);
    archive_check(a, (uint64_t)c->waiting <= q->count ? OK : ERR_DATA);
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

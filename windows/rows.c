/* rows.c: [partition by K rows N slide M]. Without K there is one partition.
 *
 * Invariant: a partition's queue holds the rows that are in the window, then those of the current
 * slide that will enter when it is complete. */
#include "brooklet/writer.h"
#include "core/rows/idle_keys.h"
#include "core/rows/key_queue.h"
#include "windows/window.h"

enum { PREFETCH_AHEAD = 12 };

/* Follows the queue, in a window that slides. */
typedef struct {
    int64_t waiting; /* How many of its rows have not entered. */
    int64_t seen;    /* Rows of the current slide, kept or not. */
} slide_counts;

typedef struct {
    split_layout layout;
    uint64_t *room; /* For a whole row. */
    key_queues queues;
    idle_keys keys; /* Unless they can be forgotten, they have no ages, and it is just a table. */
} rows_state;

static key_queue *queue_of(const rows_state *st, uint32_t id) {
    char *payload = keytable_payload(&st->keys.table, id);
    return (key_queue *)(payload + (st->keys.forget ? sizeof(key_age) : 0));
}

static slide_counts *counts_of(const key_queues *all, key_queue *q) {
    return (slide_counts *)((char *)q + key_queue_size(all));
}

/* Finds the rows' partitions, and packs the rows, with as much room again after them. */
static status prepare(step *s, const batch *item, uint32_t **ids, uint64_t **rows) {
    const window_params *params = s->params;
    rows_state *st = s->state;
    const split_layout *l = &st->layout;
    const size_t words = (size_t)l->by_column.words;
    *rows = ARENA_ARRAY(s->scratch, uint64_t, 2 * item->rows * words);
    if (!*rows)
        return ERR_MEMORY;
    rows_pack_into(&l->rest, item->columns, l->rest_columns.at, 0, item->rows, *rows, words);
    rows_pack_into(&l->key, item->columns, params->partition.at, 0, item->rows,
                   *rows + l->rest.words, words);
    return keytable_add_rows(&st->keys.table, item, params->partition, 0, item->rows, s->scratch,
                             ids);
}

/* Each row goes in its queue. One that it pushes out is copied to the same place in the second
 * half of `rows`. `picks` lists them all as they are to be emitted. */
static status push_rows(step *s, const uint32_t *ids, uint32_t count, uint64_t *rows,
                        uint32_t *picks, uint32_t *picked) {
    rows_state *st = s->state;
    const keytable partitions = st->keys.table;
    key_queues *all = &st->queues;
    const int64_t size = ((const window_params *)s->params)->size;
    const size_t words = (size_t)st->layout.by_column.words;
    uint32_t *next = picks;
    for (uint32_t i = 0; i < count; *next++ = i++) {
        if (i + 2 * PREFETCH_AHEAD < count) {
            keytable_prefetch(&partitions, ids[i + 2 * PREFETCH_AHEAD]);
            key_queue_prefetch(all, keytable_payload(&partitions, ids[i + PREFETCH_AHEAD]));
        }
        key_queue *q = keytable_payload(&partitions, ids[i]);
        if (q->count < size) {
            TRY(key_queue_push(all, q, rows + i * words) ? OK : ERR_MEMORY);
            continue;
        }
        uint64_t *oldest = rows + (count + i) * words;
        words_copy(oldest, rows + i * words, (int)words);
        words_copy(oldest, key_queue_at(all, q, 0), all->layout.words);
        TRY(row_keep(&all->layout, oldest, s->scratch));
        TRY(key_queue_rotate(all, q, rows + i * words) ? OK : ERR_MEMORY);
        *next++ = count + i;
    }
    *picked = (uint32_t)(next - picks);
    return OK;
}

static status fill_changes(step *s, const batch *item, batch *out) {
    const row_layout *l = &((rows_state *)s->state)->layout.by_column;
    const uint32_t count = item->rows;
    uint32_t *ids, *picks = ARENA_ARRAY(s->scratch, uint32_t, 2 * count);
    uint64_t *rows;
    TRY(picks ? prepare(s, item, &ids, &rows) : ERR_MEMORY);
    TRY(push_rows(s, ids, count, rows, picks, &out->rows));
    TRY(rows_gather(l, rows, (size_t)l->words, picks, out->rows, &out->arena, out->columns));
    int64_t *time = out->time = ARENA_ARRAY(&out->arena, int64_t, out->rows);
    int8_t *weight = arena_alloc(&out->arena, out->rows);
    out->ordinal = item->ordinal ? ARENA_ARRAY(&out->arena, int64_t, out->rows) : NULL;
    if (!time || !weight || !out->ordinal != !item->ordinal)
        return ERR_MEMORY;
    out->weight = out->rows > count ? weight : NULL;
    const int64_t *times = item->time;
    for (size_t i = 0, cause = 0, end = out->rows; i < end; i++) {
        bool enters = picks[i] < count;
        time[i] = times[cause];
        weight[i] = (int8_t)(2 * enters - 1);
        cause += enters;
    }
    for (size_t i = 0; item->ordinal && i < out->rows; i++)
        out->ordinal[i] = item->ordinal[picks[i] % count];
    return OK;
}

static status add_by_slide(step *s, writer *w, key_queue *q, const uint64_t *row, int64_t time) {
    const window_params *params = s->params;
    key_queues *all = &((rows_state *)s->state)->queues;
    slide_counts *c = counts_of(all, q);
    const int rest = all->layout.words;
    const int64_t slide = MAX(params->slide, 1);
    if (slide - ++c->seen < params->size) {
        TRY(key_queue_push(all, q, row) ? OK : ERR_MEMORY);
        c->waiting++;
    }
    if (c->seen < slide)
        return OK;
    for (; q->count > params->size; key_queue_pop(all, q))
        TRY(writer_put_pair(w, key_queue_at(all, q, 0), rest, row + rest, time, -1));
    for (c->seen = 0; c->waiting; c->waiting--)
        TRY(writer_put_pair(w, key_queue_at(all, q, q->count - (uint32_t)c->waiting), rest,
                            row + rest, time, 1));
    return OK;
}

static status forget_idle(rows_state *st, writer *w, int64_t now) {
    key_queues *all = &st->queues;
    for (int64_t due; (due = idle_keys_due(&st->keys)) <= now;) {
        uint32_t id = idle_keys_first(&st->keys);
        key_queue *q = queue_of(st, id);
        for (uint32_t i = 0; i < q->count - counts_of(all, q)->waiting; i++)
            TRY(writer_put_pair(w, key_queue_at(all, q, i), all->layout.words,
                                keytable_key(&st->keys.table, id), due, -1));
        key_queue_clear(all, q);
        *counts_of(all, q) = (slide_counts){0};
        idle_keys_drop(&st->keys, id);
    }
    return OK;
}

static status rows_close(step *s, int64_t time) {
    rows_state *st = s->state;
    writer w = writer_for(s, &st->layout.by_column);
    TRY(forget_idle(st, &w, time));
    if (st->keys.forget)
        idle_keys_sweep_if_due(&st->keys);
    return writer_flush(&w);
}

/* Also for a window with no slide whose keys can be forgotten. */
static status rows_slide_fire(step *s, batch *item, int port) {
    (void)port;
    rows_state *st = s->state;
    uint32_t *ids;
    uint64_t *row;
    TRY(prepare(s, item, &ids, &row));
    writer w = writer_for(s, &st->layout.by_column);
    for (uint32_t i = 0; i < item->rows; i++, row += w.layout->words) {
        w.ordinal = batch_ordinal(item, i);
        TRY(forget_idle(st, &w, item->time[i]));
        if (st->keys.forget)
            idle_keys_touch(&st->keys, ids[i], item->time[i]);
        TRY(add_by_slide(s, &w, queue_of(st, ids[i]), row, item->time[i]));
    }
    return writer_flush(&w);
}

static status rows_fire(step *s, batch *item, int port) {
    if (((const window_params *)s->params)->forget)
        return rows_slide_fire(s, item, port);
    batch *out = batch_new(s->batch_mem, s->output.count);
    return step_emit_filled(s, out, out ? fill_changes(s, item, out) : ERR_MEMORY);
}

static status rows_open(step *s) {
    const window_params *params = s->params;
    rows_state *st = s->state;
    TRY(layout_split(&st->layout, s->input, params->partition, NULL, s->lasting));
    key_queues_init(&st->queues, &st->layout.rest, 0, s->mem);
    st->keys.forget = params->forget;
    size_t size = (params->forget ? sizeof(key_age) : 0) + key_queue_size(&st->queues) +
                  (params->slide || params->forget ? sizeof(slide_counts) : 0);
    keytable_init(&st->keys.table, &st->layout.key, size, s->mem);
    st->room = ARENA_ARRAY(s->lasting, uint64_t, st->layout.by_column.words);
    return st->room ? OK : ERR_MEMORY;
}

static void rows_release(void *variable) {
    rows_state *st = variable;
    for (uint32_t id = 0; id < st->keys.table.pool.used; id++)
        if (st->keys.table.pool.live[id])
            key_queue_clear(&st->queues, queue_of(st, id));
    keytable_free(&st->keys.table);
    key_queues_free(&st->queues);
}

static void persist_partition(void *context, uint32_t id, archive *a) {
    step *s = context;
    const window_params *params = s->params;
    rows_state *st = s->state;
    key_queue *q = queue_of(st, id);
    key_queue_persist(&st->queues, q, &st->layout, keytable_key(&st->keys.table, id), st->room, a);
    slide_counts *c = params->slide ? counts_of(&st->queues, q) : &(slide_counts){0};
    archive_i64(a, &c->waiting);
    archive_i64(a, &c->seen);
    archive_check(a, (uint64_t)c->waiting <= q->count ? OK : ERR_DATA);
}

static void rows_persist(step *s, void *variable, archive *a) {
    rows_state *st = variable;
    if (st->keys.forget)
        idle_keys_persist(&st->keys, a, persist_partition, s);
    else
        keytable_persist(&st->keys.table, a, persist_partition, s);
}

const operator_class rows_class = {
    .name = "Rows",
    .wrapper = WRAP_S2R,
    .state = {sizeof(rows_state), rows_open, rows_release, .persist = rows_persist},
    .fire = rows_fire,
    .close = rows_close,
};

const operator_class rows_slide_class = {
    .name = "RowsSlide",
    .wrapper = WRAP_S2R,
    .state = {sizeof(rows_state), rows_open, rows_release, .persist = rows_persist},
    .fire = rows_slide_fire,
    .close = rows_close,
};

/* partitions.c: turns any changes into changes of whole partitions.
 *
 * One row can alter every result of its partition, so an instant costs the size of those that it
 * touches. Each is retracted in the order in which it was given, so ties are broken alike. */
#include "brooklet/writer.h"
#include "core/rows/idle_keys.h"
#include "core/rows/key_queue.h"
#include "core/rows/missing_row.h"
#include "relops/over/over.h"

typedef struct {
    key_age age;
    bool is_touched;
    key_queue rows;
} partition;

typedef struct {
    idle_keys keys;
    key_queues queues;
} partitions_state;

/* Writes each partition of `keys` once: as it was, with a weight of -1, or as it is. */
static status write_touched(partitions_state *st, writer *w, const uint32_t *keys, uint32_t count,
                            int64_t time, int weight) {
    for (const uint32_t *key = keys; key < keys + count; key++) {
        partition *part = keytable_payload(&st->keys.table, *key);
        if (part->is_touched == (weight < 0))
            continue;
        part->is_touched = weight < 0;
        for (uint32_t i = 0; i < part->rows.count; i++)
            TRY(writer_put(w, key_queue_at(&st->queues, &part->rows, i), time, weight));
        if (weight < 0)
            idle_keys_touch(&st->keys, *key, time);
        else if (!part->rows.count)
            idle_keys_drop(&st->keys, *key);
    }
    return OK;
}

static status change(step *s, key_queue *rows, const uint64_t *row, int weight) {
    key_queues *all = &((partitions_state *)s->state)->queues;
    if (weight > 0)
        return key_queue_push(all, rows, row) ? OK : ERR_MEMORY;
    for (uint32_t i = 0; i < rows->count; i++) {
        if (row_equal(&all->layout, key_queue_at(all, rows, i), row)) {
            key_queue_remove(all, rows, i);
            return OK;
        }
    }
    return fail_missing_row(s->err);
}

static status partitions_fire(step *s, batch *item, int port) {
    (void)port;
    partitions_state *st = s->state;
    const row_layout *l = &st->queues.layout;
    const uint64_t *row = rows_pack(l, item->columns, NULL, 0, item->rows, s->scratch);
    uint32_t *keys;
    TRY(row ? idle_keys_add_rows(&st->keys, item, *(const column_list *)s->params, s->scratch,
                                 &keys)
            : ERR_MEMORY);
    writer w = writer_for(s, l);
    for (uint32_t first = 0, end; first < item->rows; first = end) {
        end = batch_rows_through(item, item->time[first]);
        TRY(write_touched(st, &w, keys + first, end - first, item->time[first], -1));
        for (uint32_t i = first; i < end; i++, row += l->words) {
            partition *part = keytable_payload(&st->keys.table, keys[i]);
            TRY(change(s, &part->rows, row, batch_weight(item, i)));
        }
        TRY(write_touched(st, &w, keys + first, end - first, item->time[first], 1));
    }
    return writer_flush(&w);
}

static status partitions_open(step *s) {
    partitions_state *st = s->state;
    row_layout whole;
    TRY(layout_make(&whole, s->input, s->lasting));
    key_queues_init(&st->queues, &whole, 0, s->mem);
    return keytable_init_columns(&st->keys.table, s->input, *(const column_list *)s->params,
                                 offsetof(partition, rows) + key_queue_size(&st->queues), s->mem,
                                 s->lasting);
}

static key_queue *rows_of(const partitions_state *st, uint32_t key) {
    return &((partition *)keytable_payload(&st->keys.table, key))->rows;
}

static void partitions_release(void *variable) {
    partitions_state *st = variable;
    for (uint32_t key = 0; key < st->keys.table.pool.used; key++)
        if (st->keys.table.pool.live[key])
            key_queue_clear(&st->queues, rows_of(st, key));
    keytable_free(&st->keys.table);
    key_queues_free(&st->queues);
}

static void persist_partition(void *context, uint32_t key, archive *a) {
    partitions_state *st = context;
    key_queue_persist_rows(&st->queues, rows_of(st, key), a);
}

static void partitions_persist(step *s, void *variable, archive *a) {
    (void)s;
    partitions_state *st = variable;
    idle_keys_persist(&st->keys, a, persist_partition, st);
}

const operator_class partitions_class = {
    .name = "Partitions",
    .wrapper = WRAP_R2R,
    .state = {sizeof(partitions_state), partitions_open, partitions_release,
              .persist = partitions_persist},
    .fire = partitions_fire,
};

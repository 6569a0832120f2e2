/* number.c: tells apart rows that are equal in all that an aggregate reads of them.
 *
 * Invariant: each distinct row has the numbers of its copies, oldest first. */
#include "core/rows/key_queue.h"
#include "core/rows/keytable.h"
#include "core/rows/missing_row.h"
#include "relops/group/group.h"

typedef struct {
    keytable rows; /* The payload is a queue of `numbers`. */
    key_queues numbers;
    int64_t arrivals;
} number_state;

static bool is_gone(void *rows, uint32_t id) {
    return !((key_queue *)keytable_payload(rows, id))->count;
}

static status fill_numbers(step *s, const batch *item, batch *out) {
    number_state *st = s->state;
    vector *numbers = &out->columns[item->column_count];
    uint32_t *ids;
    TRY(vector_alloc(numbers, TYPE_INT, item->rows, &out->arena));
    TRY(keytable_add_rows(&st->rows, item, (column_list){0}, 0, item->rows, s->scratch, &ids));
    for (uint32_t i = 0; i < item->rows; i++) {
        key_queue *copies = keytable_payload(&st->rows, ids[i]);
        if (batch_weight(item, i) > 0) {
            uint64_t *added = key_queue_push(&st->numbers, copies, NULL);
            if (!added)
                return ERR_MEMORY;
            *added = numbers->i64[i] = ++st->arrivals;
        } else if (copies->count) {
            numbers->i64[i] = (int64_t)*key_queue_at(&st->numbers, copies, 0);
            key_queue_pop(&st->numbers, copies);
        } else {
            return fail_missing_row(s->err);
        }
    }
    if (keytable_sweep_is_due(&st->rows))
        keytable_sweep(&st->rows, is_gone, &st->rows);
    return OK;
}

static status number_fire(step *s, batch *item, int port) {
    (void)port;
    batch *out = batch_extend(item, s->output.count);
    return step_emit_filled(s, out, out ? fill_numbers(s, item, out) : ERR_MEMORY);
}

static status number_open(step *s) {
    number_state *st = s->state;
    row_layout layout;
    TRY(layout_make(&layout, s->input, s->lasting));
    key_queues_init(&st->numbers, &(row_layout){0}, 1, s->mem);
    keytable_init(&st->rows, &layout, key_queue_size(&st->numbers), s->mem);
    return OK;
}

static void number_release(void *variable) {
    number_state *st = variable;
    for (uint32_t id = 0; id < st->rows.pool.used; id++)
        if (st->rows.pool.live[id])
            key_queue_clear(&st->numbers, keytable_payload(&st->rows, id));
    key_queues_free(&st->numbers);
    keytable_free(&st->rows);
}

static void persist_copies(void *context, uint32_t id, archive *a) {
    number_state *st = context;
    key_queue *copies = keytable_payload(&st->rows, id);
    size_t count = copies->count;
    archive_count(a, &count);
    uint64_t *number;
    for (size_t i = 0; i < count && (number = key_queue_persist_row(&st->numbers, copies, i, a));
         i++)
        archive_i64(a, (int64_t *)number);
}

static void number_persist(step *s, void *variable, archive *a) {
    (void)s;
    number_state *st = variable;
    archive_i64(a, &st->arrivals);
    keytable_sweep(&st->rows, is_gone, &st->rows);
    keytable_persist(&st->rows, a, persist_copies, st);
}

const operator_class number_class = {
    .name = "Number",
    .wrapper = WRAP_R2R,
    .state = {sizeof(number_state), number_open, number_release, .persist = number_persist},
    .fire = number_fire,
};

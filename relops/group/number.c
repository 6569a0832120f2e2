/* number.c: tells apart rows that are equal in all that an aggregate reads of them.
 *
 * Invariant: each distinct row has the numbers of its copies, oldest first. */
#include "core/rows/keytable.h"
#include "core/rows/missing_row.h"
#include "core/rows/ring.h"
#include "relops/group/group.h"

typedef struct {
    keytable rows; /* The payload is a ring. */
    int64_t arrivals;
} number_state;

static status fill_numbers(step *s, const batch *item, batch *out) {
    number_state *st = s->state;
    vector *numbers = &out->columns[item->column_count];
    uint32_t *ids;
    TRY(vector_alloc(numbers, TYPE_INT, item->rows, &out->arena));
    TRY(keytable_add_rows(&st->rows, item, (column_list){0}, 0, item->rows, s->scratch, &ids));
    for (uint32_t i = 0; i < item->rows; i++) {
        ring *copies = keytable_payload(&st->rows, ids[i]);
        if (batch_weight(item, i) > 0) {
            numbers->i64[i] = ++st->arrivals;
            TRY(ring_push_word(copies, (uint64_t)st->arrivals, s->mem));
        } else if (copies->count) {
            numbers->i64[i] = (int64_t)ring_word(copies, 0);
            ring_pop(copies);
        } else {
            return fail_missing_row(s->err);
        }
    }
    for (uint32_t i = 0; i < item->rows; i++) {
        ring *copies = keytable_payload(&st->rows, ids[i]);
        if (st->rows.pool.live[ids[i]] && !copies->count) {
            ring_free(copies);
            keytable_remove(&st->rows, ids[i]);
        }
    }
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
    keytable_init(&st->rows, &layout, sizeof(ring), s->mem);
    return OK;
}

static void number_release(void *variable) {
    number_state *st = variable;
    for (uint32_t id = 0; id < st->rows.pool.used; id++)
        if (st->rows.pool.live[id])
            ring_free(keytable_payload(&st->rows, id));
    keytable_free(&st->rows);
}

static void persist_copies(void *context, uint32_t id, archive *a) {
    keytable *rows = context;
    ring_persist_words(keytable_payload(rows, id), rows->pool.mem, a);
}

static void number_persist(step *s, void *variable, archive *a) {
    (void)s;
    number_state *st = variable;
    archive_i64(a, &st->arrivals);
    keytable_persist(&st->rows, a, persist_copies, &st->rows);
}

const operator_class number_class = {
    .name = "Number",
    .wrapper = WRAP_R2R,
    .state = {sizeof(number_state), number_open, number_release, number_persist},
    .fire = number_fire,
};

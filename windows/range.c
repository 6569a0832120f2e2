/* range.c: [range T], [now], and the window that keeps everything.
 *
 * Invariant: the queue holds the rows in the window, oldest first, with the times when they leave.
 */
#include "windows/row_queue.h"
#include "windows/window.h"

static status unbounded_fire(step *s, batch *item, int port) {
    (void)port;
    return step_emit(s, 0, batch_retain(item));
}

const operator_class unbounded_class = {
    .name = "Unbounded", .wrapper = WRAP_S2R, .fire = unbounded_fire};

typedef struct {
    row_layout layout;
    ring rows;
} range_state;

static status range_fire(step *s, batch *item, int port) {
    (void)port;
    const window_params *params = s->params;
    range_state *st = s->state;
    const row_layout *l = &st->layout;
    const uint64_t *row = rows_pack(l, item->columns, NULL, 0, item->rows, s->scratch);
    if (!row)
        return ERR_MEMORY;
    writer w = writer_for(s, l);
    for (uint32_t i = 0; i < item->rows; i++, row += l->words) {
        int64_t time = item->time[i];
        TRY(row_queue_expire(&st->rows, &w, time));
        TRY(row_queue_push(&st->rows, l, row, time_after(time, params->size), s->mem));
        TRY(writer_put(&w, row, time, 1));
    }
    return writer_flush(&w);
}

static status range_close(step *s, int64_t time) {
    range_state *st = s->state;
    writer w = writer_for(s, &st->layout);
    TRY(row_queue_expire(&st->rows, &w, time));
    return writer_flush(&w);
}

static status range_open(step *s) {
    range_state *st = s->state;
    return layout_make(&st->layout, s->input, s->lasting);
}

static void range_release(void *variable) {
    range_state *st = variable;
    row_queue_free(&st->rows, &st->layout);
}

static void range_persist(step *s, void *variable, archive *a) {
    range_state *st = variable;
    row_queue_persist(&st->rows, &st->layout, s->mem, a);
}

const operator_class range_class = {
    .name = "Range",
    .wrapper = WRAP_S2R,
    .state = {sizeof(range_state), range_open, range_release, range_persist},
    .fire = range_fire,
    .close = range_close,
};

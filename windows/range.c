/* range.c: [range T], [now], and the window that keeps everything.
 *
 * Invariant: the queue holds the rows in the window, oldest first, with the times when they leave.
 */
#include "core/rows/interleave.h"
#include "windows/row_queue.h"
#include "windows/window.h"

static status unbounded_fire(step *s, batch *item, int port) {
    (void)port;
    return step_emit(s, 0, batch_retain(item));
}

const operator_class unbounded_class = {
    .name = "Unbounded", .wrapper = WRAP_S2R, .fire = unbounded_fire};

/* Each row of `order` is one of the `leaving` oldest, or else is at `skipped` places further on. */
static status fill_changes(step *s, uint32_t *order, const int64_t *times, uint32_t leaving,
                           uint32_t skipped, batch *out) {
    const row_queue *q = s->state;
    const ring rows = q->rows;
    int64_t *time = out->time = ARENA_ARRAY(&out->arena, int64_t, out->rows);
    int8_t *weight = arena_alloc(&out->arena, out->rows);
    if (!time || !weight)
        return ERR_MEMORY;
    out->weight = leaving ? weight : NULL;
    for (uint32_t i = 0, count = out->rows; i < count; i++) {
        uint32_t enters = order[i] >= leaving;
        uint32_t at = rows.first + order[i] + (skipped & -enters);
        time[i] = times[order[i]];
        weight[i] = (int8_t)(2 * enters - 1);
        order[i] = at - (rows.capacity & -(uint32_t)(at >= rows.capacity));
    }
    return rows_gather(&q->layout, rows.items, q->stride, order, out->rows, &out->arena,
                       out->columns);
}

/* Emits the last rows of the queue, which come at the times `arrivals`, merged with the rows that
 * leave by `through`. */
static status emit_changes(step *s, time_list arrivals, int64_t through) {
    row_queue *q = s->state;
    uint32_t room = MIN(s->batch_rows, q->rows.count);
    int64_t *times = ARENA_ARRAY(s->scratch, int64_t, 2 * room + 1);
    uint32_t *order = ARENA_ARRAY(s->scratch, uint32_t, 2 * room);
    if (!times || !order)
        return ERR_MEMORY;
    while (arrivals.count || row_queue_time(q, 0) <= through) {
        time_list leaving = {times, 0};
        time_list entering = arrivals;
        while (leaving.count <= room &&
               (times[leaving.count] = row_queue_time(q, leaving.count)) <= through)
            leaving.count++;
        interleave_limit(&leaving, &entering, room);
        interleave(leaving, entering, order);
        if (entering.count)
            memcpy(times + leaving.count, entering.time, entering.count * sizeof *times);
        batch *out = batch_new(s->batch_mem, s->output.count);
        if (!out)
            return ERR_MEMORY;
        out->rows = leaving.count + entering.count;
        uint32_t skipped = q->rows.count - arrivals.count - leaving.count;
        TRY(step_emit_filled(s, out, fill_changes(s, order, times, leaving.count, skipped, out)));
        row_queue_drop(q, leaving.count);
        arrivals.time += arrivals.count ? entering.count : 0;
        arrivals.count -= entering.count;
    }
    return OK;
}

/* A row of a day that the later month lacks leaves when that month ends. */
static status push_for_months(row_queue *q, const batch *item, const window_params *params) {
    int64_t per_second = params->every.per_second, months = params->months;
    zone_clock now = zone_clock_for(params->every.zone, per_second), then = now;
    for (uint32_t i = 0; i < item->rows; i++) {
        int64_t local = zone_reached(&now, item->time[i]);
        int64_t leaves = add_months(local, months, per_second);
        if (add_months(leaves, -months, per_second) < local)
            leaves = cadence_around(&(cadence){.months = 1, per_second, NULL}, leaves).end;
        TRY(row_queue_push_all(q, item, i, i + 1, zone_reaching(&then, leaves) - item->time[i]));
    }
    return OK;
}

static status range_fire(step *s, batch *item, int port) {
    (void)port;
    const window_params *params = s->params;
    row_queue *q = s->state;
    if (!item->rows)
        return OK;
    TRY(params->months ? push_for_months(q, item, params)
                       : row_queue_push_all(q, item, 0, item->rows, params->size));
    return emit_changes(s, (time_list){item->time, item->rows}, item->time[item->rows - 1]);
}

static status range_close(step *s, int64_t time) {
    const row_queue *q = s->state;
    return row_queue_time(q, 0) <= time ? emit_changes(s, (time_list){0}, time) : OK;
}

static status range_open(step *s) {
    return row_queue_open(s->state, s->input, s->mem, s->lasting);
}

static void range_release(void *variable) {
    row_queue_free(variable);
}

static void range_persist(step *s, void *variable, archive *a) {
    (void)s;
    row_queue_persist(variable, a);
}

const operator_class range_class = {
    .name = "Range",
    .wrapper = WRAP_S2R,
    .state = {sizeof(row_queue), range_open, range_release, .persist = range_persist},
    .fire = range_fire,
    .close = range_close,
};

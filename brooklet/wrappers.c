#include "brooklet/wrappers.h"

#include "brooklet/waiting.h"

const payload_kind merged_payload = {"the merged rows of two inputs"};

/* ---- Output ---- */

/* A window with ticks of its own ticks whenever rows enter it. */
static status tick_at_insertions(call *c, batch *b) {
    uint32_t row = 0;
    while (row < b->rows && batch_weight(b, row) < 0)
        row++;
    if (row == b->rows)
        return OK;
    b->progress.first_tick = MIN(b->progress.first_tick, b->time[row]);
    if (!(c->stage->wrap & WRAP_TICKS))
        return OK;
    int64_t *ticks = ARENA_ARRAY(&b->arena, int64_t, b->rows);
    if (!ticks)
        return ERR_MEMORY;
    for (b->ticks = ticks; row < b->rows; row++)
        if (batch_weight(b, row) > 0)
            ticks[b->tick_count++] = b->time[row];
    return OK;
}

/* A relation's clock may have run past its stop. A stream's does not, and tells it only last. */
static progress stream_progress(const progress *p) {
    if (progress_is_end(p))
        return progress_ended(p->stop);
    progress out = progress_at(MIN(p->frontier, p->stop));
    out.paused = p->paused;
    return out;
}

static status stamp(call *c, batch *b, bool is_last) {
    b->progress = c->step.progress;
    if (!is_last)
        progress_only_to(&b->progress, b->time[b->rows - 1]);
    b->ticks = NULL;
    b->tick_count = 0;
    if (c->stage->class->wrapper == WRAP_R2S) {
        b->progress = stream_progress(&b->progress);
        batch_tick_rows(b);
        return OK;
    }
    if (c->stage->wrap & WRAP_OWN_TICKS)
        return tick_at_insertions(c, b);
    batch *ticks = c->ticks;
    if (!ticks)
        return OK;
    c->ticks = NULL;
    b->ticks = ticks->ticks;
    b->tick_count = ticks->tick_count;
    status borrowed = batch_borrow(b, ticks);
    batch_release(ticks);
    return borrowed;
}

static status send(call *c, batch *b, bool is_last) {
    status stamped = b ? stamp(c, b, is_last) : ERR_MEMORY;
    if (stamped == OK)
        return c->forward(c, 0, b);
    batch_release(b);
    return stamped;
}

status step_emit(step *s, int port, batch *item) {
    call *c = (call *)s;
    if (!item)
        return ERR_MEMORY;
    if (c->stage->class->wrapper == WRAP_NONE)
        return c->forward(c, port, item);
    if (!item->rows || atomic_load_explicit(&item->references, memory_order_acquire) > 1) {
        /* Others may see this batch, so the stamp goes on a view of it. */
        batch *shared = item;
        bool empty = !shared->rows;
        item = empty ? NULL : batch_slice(shared, 0, shared->rows);
        batch_release(shared);
        if (!item)
            return empty ? OK : ERR_MEMORY;
    }
    batch *previous = c->last;
    c->last = item;
    return previous ? send(c, previous, false) : OK;
}

static status send_last(call *c) {
    batch *last = c->last ? c->last : batch_alloc(c->step.batch_mem, c->step.output, 0);
    c->last = NULL;
    return send(c, last, true);
}

static status close_through(call *c, int64_t time) {
    return c->stage->class->close ? c->stage->class->close(&c->step, time) : OK;
}

/* ---- The wrappers ---- */

static status stream_to_relation(call *c, batch *item) {
    unsigned wrap = c->stage->wrap;
    if (item->tick_count && !(wrap & WRAP_OWN_TICKS)) {
        c->step.progress.first_tick = item->ticks[0];
        c->ticks = wrap & WRAP_TICKS ? batch_retain(item) : NULL;
    }
    if (item->rows || item->tick_count)
        TRY(c->stage->class->fire(&c->step, item, 0));
    bool stops_here = progress_is_end(&item->progress) && !(wrap & WRAP_DRAIN);
    return close_through(c, stops_here ? item->progress.stop : progress_closed(&item->progress));
}

/* The function must know of a pause that only a later item of the Wait's step will carry. */
static status fire_merged(call *c, const batch *item) {
    const merged_rows *rows = batch_payload(item, &merged_payload);
    c->step.progress = rows->progress;
    TRY(c->stage->class->merged(&c->step, rows));
    c->step.progress = item->progress;
    return OK;
}

static status relation_to_relation(call *c, batch *item, int port) {
    if (item->tick_count && c->stage->input_count == 1)
        c->ticks = batch_retain(item);
    if (c->wrapper)
        TRY(waiting_step(c, item, port));
    else if (item->rows && item->payload_kind == &merged_payload)
        TRY(fire_merged(c, item));
    else if (item->rows)
        TRY(c->stage->class->fire(&c->step, item, 0));
    return close_through(c, progress_closed(&c->step.progress));
}

static status fire_or_hold(call *c, batch *rows) {
    if (!rows->rows)
        return OK;
    return c->stage->wrap & WRAP_INSTANTS
               ? waiting_hold(c->wrapper, OPEN_INSTANT, rows, c->step.mem)
               : c->stage->class->fire(&c->step, rows, 0);
}

/* Passes on rows [first, end) of `item`. */
static status fire_part(call *c, batch *item, uint32_t first, uint32_t end) {
    if (!first && end == item->rows)
        return fire_or_hold(c, item);
    batch *part = batch_slice(item, first, MAX(end, first) - first);
    status fired = part ? fire_or_hold(c, part) : ERR_MEMORY;
    batch_release(part);
    return fired;
}

static status fire_at(call *c, batch *rows, int64_t time) {
    rows->time = ARENA_ARRAY(&rows->arena, int64_t, rows->rows);
    if (!rows->time)
        return ERR_MEMORY;
    for (uint32_t i = 0; i < rows->rows; i++)
        rows->time[i] = time;
    return fire_or_hold(c, rows);
}

/* What the relation holds from the start, such as a fixed table's rows or the count 0, takes
 * effect at the first tick. Sets `*early` to the number of such rows in `item`. */
static status await_first_tick(call *c, batch *item, uint32_t *early) {
    waiting_input *in = &c->wrapper->inputs[BEFORE_FIRST_TICK];
    int64_t first_tick = MIN(in->progress.first_tick, item->progress.first_tick);
    in->progress.first_tick = first_tick;
    *early = batch_rows_through(item, TIME_START);
    if (*early) {
        batch *rows = batch_slice(item, 0, *early);
        status kept =
            rows ? waiting_hold(c->wrapper, BEFORE_FIRST_TICK, rows, c->step.mem) : ERR_MEMORY;
        batch_release(rows);
        TRY(kept);
    }
    if (first_tick == TIME_NEVER || first_tick > MIN(item->progress.frontier, item->progress.stop))
        return OK;
    for (const batch *first; (first = waiting_first(in));) {
        batch *rows = waiting_take(c->wrapper, BEFORE_FIRST_TICK, first->rows);
        status fired = rows ? fire_at(c, rows, first_tick) : ERR_MEMORY;
        batch_release(rows);
        TRY(fired);
    }
    return OK;
}

static status relation_to_stream(call *c, batch *item) {
    if (c->stage->wrap & WRAP_ENDLESS)
        c->step.progress.stop = progress_is_end(&item->progress) ? TIME_LAST : TIME_NEVER;
    int64_t stop = c->step.progress.stop;
    int64_t closed = MIN(progress_closed(&item->progress), stop);
    if (item->tick_count && c->stage->class->tick)
        TRY(c->stage->class->tick(&c->step, item->ticks, item->tick_count));
    uint32_t early = 0;
    if (!(c->stage->wrap & WRAP_AT_ONCE))
        TRY(await_first_tick(c, item, &early));
    TRY(fire_part(c, item, early, batch_rows_through(item, stop)));
    if (c->stage->wrap & WRAP_INSTANTS)
        TRY(waiting_release_instants(c, OPEN_INSTANT, closed));
    return close_through(c, closed);
}

status call_fire(call *c, batch *item, int port) {
    c->step.progress = item->progress;
    status result = OK;
    switch (c->stage->class->wrapper) {
    case WRAP_NONE: return c->stage->class->fire(&c->step, item, port);
    case WRAP_S2R: result = stream_to_relation(c, item); break;
    case WRAP_R2R: result = relation_to_relation(c, item, port); break;
    case WRAP_R2S: result = relation_to_stream(c, item); break;
    }
    if (result == OK)
        result = send_last(c);
    batch_release(c->last);
    batch_release(c->ticks);
    return result;
}

#include "brooklet/waiting.h"

#include "core/rows/interleave.h"

static size_t batch_bytes(const batch *b) {
    return sizeof *b + b->rows * sizeof(text_ref) * (size_t)(b->column_count + 1);
}

bool wrapper_has_state(const stage *s) {
    switch (s->class->wrapper) {
    case WRAP_R2R: return s->input_count > 1 || (s->wrap & WRAP_INSTANTS);
    case WRAP_R2S: return !(s->wrap & WRAP_AT_ONCE) || (s->wrap & WRAP_INSTANTS);
    default: return false;
    }
}

void wrapper_open(wrapper_state *w) {
    *w = (wrapper_state){.paused_at = TIME_START};
    w->inputs[0].progress = w->inputs[1].progress = progress_at(TIME_START);
}

void wrapper_release(wrapper_state *w) {
    for (waiting_input *in = w->inputs; in < w->inputs + COUNT_OF(w->inputs); in++) {
        batch_queue_free(&in->batches);
        ring_free(&in->ticks);
    }
}

status waiting_hold(wrapper_state *w, int port, batch *item, memory *mem) {
    if (!item->rows)
        return OK;
    TRY(batch_queue_push(&w->inputs[port].batches, batch_retain(item), mem));
    w->waiting_bytes += batch_bytes(item);
    return OK;
}

batch *waiting_first(const waiting_input *in) {
    return in->batches.count ? batch_queue_at(&in->batches, 0) : NULL;
}

batch *waiting_take(wrapper_state *w, int port, uint32_t rows) {
    waiting_input *in = &w->inputs[port];
    batch *first = waiting_first(in);
    batch *taken = batch_slice(first, in->used, rows);
    in->used += rows;
    if (in->used == first->rows) {
        w->waiting_bytes -= batch_bytes(first);
        batch_release(batch_queue_take(&in->batches));
        in->used = 0;
    }
    return taken;
}

static void save_batches(const waiting_input *in, schema types, memory *mem, archive *a) {
    for (size_t i = 0; i < in->batches.count; i++) {
        batch *b = batch_queue_at(&in->batches, i);
        uint32_t used = i ? 0 : in->used;
        batch *rest = batch_slice(b, used, b->rows - used);
        if (archive_check(a, rest ? OK : ERR_MEMORY))
            archive_batch(a, &rest, types, mem);
        batch_release(rest);
    }
}

static void persist_input(wrapper_state *w, int port, schema types, memory *mem, archive *a) {
    waiting_input *in = &w->inputs[port];
    archive_progress(a, &in->progress);
    size_t count = in->batches.count;
    archive_count(a, &count);
    if (!a->loading)
        save_batches(in, types, mem, a);
    for (size_t i = 0; a->loading && i < count && a->status == OK; i++) {
        batch *loaded = NULL;
        archive_batch(a, &loaded, types, mem);
        if (loaded)
            archive_check(a, waiting_hold(w, port, loaded, mem));
        batch_release(loaded);
    }
    ring_persist_words(&in->ticks, mem, a);
}

void wrapper_persist(wrapper_state *w, const stage *s, const schema *types, memory *mem,
                     archive *a) {
    archive_i64(a, &w->paused_at);
    for (int port = 0; port < s->input_count; port++)
        persist_input(w, port, types[port], mem, a);
    if (s->class->wrapper == WRAP_R2S)
        persist_input(w, OPEN_INSTANT, types[0], mem, a);
}

/* ---- WAIT ---- */

static void add_beat(progress *p, beat added) {
    for (beat *b = p->beats; added.step && b < p->beats + MAX_BEATS; b++) {
        if (!b->step || b->step == added.step) {
            *b = (beat){b->step ? MIN(b->first, added.first) : added.first, added.step};
            return;
        }
    }
}

static progress slowest(const progress *a, const progress *b) {
    progress p = a->frontier <= b->frontier ? *a : *b;
    const progress *other = a->frontier <= b->frontier ? b : a;
    p.paused = p.paused && (other->frontier > p.frontier || other->paused);
    p.stop = MAX(p.stop, other->stop);
    p.first_tick = MIN(p.first_tick, other->first_tick);
    for (int i = 0; i < MAX_BEATS; i++)
        add_beat(&p, other->beats[i]);
    return p;
}

/* A pause counts once. Rows that follow it may reach the two inputs one after the other, and the
 * later input's old pause must not let the earlier one's rows through alone. */
static progress joint_progress(wrapper_state *w, bool fresh_pause) {
    progress p = slowest(&w->inputs[0].progress, &w->inputs[1].progress);
    p.paused = p.paused && (fresh_pause || p.frontier > w->paused_at);
    if (p.paused)
        w->paused_at = p.frontier;
    return p;
}

static status hold_ticks(waiting_input *in, const batch *item, memory *mem) {
    for (uint32_t i = 0; i < item->tick_count; i++)
        if (!i || item->ticks[i] != item->ticks[i - 1])
            TRY(ring_push_word(&in->ticks, (uint64_t)item->ticks[i], mem));
    return OK;
}

static int64_t next_tick(const waiting_input *in) {
    return in->ticks.count ? (int64_t)ring_word(&in->ticks, 0) : TIME_NEVER;
}

static uint32_t ticks_through(const waiting_input *in, int64_t closed) {
    uint32_t count = 0;
    while (count < in->ticks.count && (int64_t)ring_word(&in->ticks, count) <= closed)
        count++;
    return count;
}

static status release_ticks(call *c, int64_t closed) {
    waiting_input *in = c->wrapper->inputs;
    uint32_t count = ticks_through(&in[0], closed) + ticks_through(&in[1], closed);
    if (!count)
        return OK;
    c->ticks = batch_new(c->step.batch_mem, 0);
    int64_t *ticks = c->ticks ? ARENA_ARRAY(&c->ticks->arena, int64_t, count) : NULL;
    if (!ticks)
        return ERR_MEMORY;
    for (uint32_t i = 0; i < count; i++) {
        waiting_input *earlier = &in[next_tick(&in[1]) < next_tick(&in[0])];
        ticks[i] = next_tick(earlier);
        ring_pop(&earlier->ticks);
    }
    c->ticks->ticks = ticks;
    c->ticks->tick_count = count;
    return OK;
}

/* ---- READY ---- */

/* The rows of an input's first batch that are READY. */
static time_list find_ready(const waiting_input *in, int64_t closed) {
    const batch *first = waiting_first(in);
    if (!first)
        return (time_list){0};
    uint32_t through = MAX(batch_rows_through(first, closed), in->used);
    return (time_list){first->time + in->used, through - in->used};
}

/* When an input's second batch starts. */
static int64_t next_batch_time(const waiting_input *in) {
    return in->batches.count > 1 ? batch_queue_at(&in->batches, 1)->time[0] : TIME_NEVER;
}

static bool is_spent(const waiting_input *in) {
    return progress_is_end(&in->progress) && !in->batches.count;
}

static status hand_over(call *c, const time_list *ready) {
    merged_rows rows = {.count = ready[0].count + ready[1].count, .progress = c->step.progress};
    uint32_t *order = ARENA_ARRAY(c->step.scratch, uint32_t, rows.count);
    if (!order)
        return ERR_MEMORY;
    interleave(ready[1], ready[0], order);
    rows.order = order;
    status result = OK;
    for (int side = 0; side < 2; side++) {
        uint32_t count = ready[side].count;
        rows.spent[side] = is_spent(&c->wrapper->inputs[side]);
        rows.inputs[side] = count ? waiting_take(c->wrapper, side, count) : NULL;
        if (count && !rows.inputs[side])
            result = ERR_MEMORY;
    }
    if (result == OK)
        result = c->stage->class->merged(&c->step, &rows);
    batch_release(rows.inputs[0]);
    batch_release(rows.inputs[1]);
    arena_free(c->step.scratch);
    return result;
}

/* Neither input may run ahead of the other's next batch. Rows that nothing can come before need not
 * wait for their instant to close, which may be a whole table: those of input 1 at TIME_START, and
 * those of input 0 once input 1 is spent. */
static status release_merged(call *c, int64_t closed) {
    const waiting_input *in = c->wrapper->inputs;
    for (;;) {
        int64_t first = is_spent(&in[1]) ? TIME_NEVER : MIN(closed, next_batch_time(&in[1]) - 1);
        int64_t second = MIN(MAX(closed, TIME_START), next_batch_time(&in[0]));
        time_list ready[2] = {find_ready(&in[0], first), find_ready(&in[1], second)};
        if (!ready[0].count && !ready[1].count)
            return OK;
        interleave_limit(&ready[1], &ready[0], 2 * c->step.batch_rows);
        TRY(hand_over(c, ready));
    }
}

/* Takes `rows` rows of the first batch, and lets go of them when the step's scratch is freed. */
static status take_for_step(call *c, int port, uint32_t rows, batch **out) {
    *out = waiting_take(c->wrapper, port, rows);
    return batch_release_with(c->step.scratch, *out);
}

/* The first instant, which goes on past the first batch, copied into one batch. */
static status join_instant(call *c, int port, int64_t time, batch **out) {
    batch **parts = NULL;
    int count = 0;
    for (time_list ready; (ready = find_ready(&c->wrapper->inputs[port], time)).count;) {
        TRY(take_for_step(c, port, ready.count, out));
        TRY(APPEND(c->step.scratch, parts, count, *out));
    }
    *out = batch_concat(c->step.batch_mem, parts, (size_t)count);
    return batch_release_with(c->step.scratch, *out);
}

status waiting_release_instants(call *c, int port, int64_t closed) {
    const waiting_input *in = &c->wrapper->inputs[port];
    while (find_ready(in, closed).count) {
        int64_t unfinished = next_batch_time(in);
        uint32_t complete = find_ready(in, MIN(closed, unfinished - 1)).count;
        batch *instants;
        TRY(complete ? take_for_step(c, port, complete, &instants)
                     : join_instant(c, port, unfinished, &instants));
        TRY(c->stage->class->fire(&c->step, instants, 0));
        arena_free(c->step.scratch);
    }
    return OK;
}

status waiting_step(call *c, batch *item, int port) {
    wrapper_state *w = c->wrapper;
    TRY(waiting_hold(w, port, item, c->step.mem));
    if (c->stage->input_count == 1)
        return waiting_release_instants(c, 0, progress_closed(&item->progress));
    waiting_input *in = &w->inputs[port];
    int64_t first_tick = MIN(in->progress.first_tick, item->progress.first_tick);
    in->progress = item->progress;
    in->progress.first_tick = first_tick;
    c->step.progress = joint_progress(w, item->progress.paused);
    int64_t closed = progress_closed(&c->step.progress);
    if (c->stage->wrap & WRAP_TICKS) {
        TRY(hold_ticks(in, item, c->step.mem));
        TRY(release_ticks(c, closed));
    }
    return release_merged(c, closed);
}

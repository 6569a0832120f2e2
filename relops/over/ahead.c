/* ahead.c: the operator for frames that look ahead, and for any frame over sorted rows.
 *
 * A row waits in its own partition, and is given at the time of whatever completed its frames. So
 * an idle partition holds back neither the others nor the frontier. */
#include "relops/over/ahead.h"

enum { TIMER_DUE, TIMER_KEY, TIMER_WORDS };

static uint64_t *timer_at(const ahead_state *st, size_t index) {
    return ring_at(&st->timers, TIMER_WORDS, index);
}

static status add_timer(ahead_state *st, int64_t due, uint32_t key) {
    uint64_t *timer = ring_push(&st->timers, TIMER_WORDS, st->slots.mem);
    if (!timer)
        return ERR_MEMORY;
    timer[TIMER_DUE] = (uint64_t)due;
    timer[TIMER_KEY] = key;
    return OK;
}

/* A timer may outlive its key. Any other that takes the number has only rows that are due later. */
static bool timer_is_wanted(const ahead_state *st, const uint64_t *timer) {
    return idle_keys_age(&st->keys, (uint32_t)timer[TIMER_KEY])->is_listed;
}

/* The instant `now` has begun, and those through `closed` are complete. */
static status pass_time(ahead_state *st, int64_t now, int64_t closed) {
    for (;;) {
        const uint64_t *timer = st->timers.count ? timer_at(st, 0) : NULL;
        int64_t due = timer ? (int64_t)timer[TIMER_DUE] : TIME_NEVER;
        int64_t idle = idle_keys_due(&st->keys);
        if (idle <= MIN(now, due)) {
            TRY(ahead_settle(st, idle_keys_first(&st->keys), TIME_NEVER, idle));
        } else if (timer && due <= closed) {
            ring_pop(&st->timers);
            if (timer_is_wanted(st, timer))
                TRY(ahead_settle(st, (uint32_t)timer[TIMER_KEY], due, due));
        } else {
            return OK;
        }
    }
}

ALWAYS_INLINE status add_row(ahead_state *st, uint32_t key, const uint64_t *row, int64_t time,
                             int64_t position) {
    uint64_t *item = key_queue_push(&st->queues, ahead_queue(st, ahead_partition_of(st, key)), row);
    if (!item)
        return ERR_MEMORY;
    item[st->queues.layout.words] = (uint64_t)position;
    idle_keys_touch(&st->keys, key, time);
    /* After a pause, a row must still wait for the peers that came with it. */
    return ahead_settle(st, key, st->horizon > 0 ? MAX(st->closed, time - 1) : time - 1, time);
}

ALWAYS_INLINE status add_in_time(ahead_state *st, uint32_t key, const uint64_t *row, int64_t time) {
    if (st->horizon >= 0 || st->keys.forget)
        TRY(pass_time(st, time, time - 1));
    if (st->horizon >= 0)
        TRY(add_timer(st, time_after(time, st->horizon), key));
    return add_row(st, key, row, time, time);
}

/* Only one run is open, so all have the same key. */
static status add_to_run(ahead_state *st, uint32_t key, const uint64_t *row, int64_t time,
                         int weight) {
    const over_params *params = st->params;
    const row_layout *l = &st->queues.layout;
    ahead_partition *part = ahead_partition_of(st, key);
    int64_t position = 0;
    if (part->age.is_listed) {
        const uint64_t *last = ahead_row(st, part, ahead_queue(st, part)->count - 1);
        position = ahead_position(st, last) +
                   !!row_compare(l, params->order, params->order_count, last, row);
        if (time != part->age.last || weight != st->weight ||
            row_compare(l, st->run_keys, params->partition.count, last, row))
            TRY(ahead_settle(st, key, TIME_NEVER, part->age.last));
    }
    st->weight = weight;
    return add_row(st, key, row, time, position);
}

static column_list keyed_by(const over_params *params) {
    return params->sorted ? (column_list){0} : params->partition;
}

static status ahead_fire(step *s, batch *item, int port) {
    (void)port;
    enum { AHEAD = 8 };
    ahead_state *st = s->state;
    const row_layout *l = &st->queues.layout;
    const uint64_t *row = rows_pack(l, item->columns, NULL, 0, item->rows, s->scratch);
    uint32_t *keys;
    TRY(row ? idle_keys_add_rows(&st->keys, item, keyed_by(st->params), s->scratch, &keys)
            : ERR_MEMORY);
    st->step = s;
    for (uint32_t i = 0, taken; i < item->rows; i += taken, row += taken * (size_t)l->words) {
        keytable_prefetch(&st->keys.table, keys[MIN(i + AHEAD, item->rows - 1)]);
        taken = 1;
        if (st->params->sorted) {
            TRY(add_to_run(st, keys[i], row, item->time[i], batch_weight(item, i)));
        } else if (ahead_queue(st, ahead_partition_of(st, keys[i]))->count != st->common_lead) {
            TRY(add_in_time(st, keys[i], row, item->time[i]));
        } else {
            taken = item->rows - i;
            TRY(ahead_rotate(st, (rotation){keys + i, row, item->time + i}, &taken));
        }
    }
    return OK;
}

static status ahead_close(step *s, int64_t time) {
    ahead_state *st = s->state;
    const int64_t stop = s->progress.stop;
    st->step = s;
    st->closed = MIN(time, stop);
    TRY(pass_time(st, st->closed, st->closed));
    for (uint32_t key; (key = idle_keys_first(&st->keys)) != NO_ROW;) {
        int64_t last = idle_keys_age(&st->keys, key)->last;
        if (st->params->sorted ? last > time : time < stop)
            break;
        TRY(ahead_settle(st, key, TIME_NEVER, st->params->sorted ? last : MAX(last, stop)));
    }
    return ahead_flush(st);
}

static status ahead_open(step *s) {
    ahead_state *st = s->state;
    const over_params *params = st->params = s->params;
    st->scripts = ARENA_ARRAY(s->lasting, frame_script, params->call_count);
    st->run_keys = ARENA_ARRAY(s->lasting, sort_key, params->partition.count);
    row_layout whole;
    TRY(st->scripts && st->run_keys ? layout_make(&whole, s->input, s->lasting) : ERR_MEMORY);
    for (int i = 0; i < params->partition.count; i++)
        st->run_keys[i] = (sort_key){.column = params->partition.at[i]};
    st->horizon = -1;
    bool only_leads = !params->sorted && !params->forget;
    size_t size = 0;
    for (int i = 0; i < params->call_count; i++) {
        const over_call *call = &params->calls[i];
        only_leads &=
            call->function == OVER_LEAD && call->filter < 0 && call->from == params->calls->from;
        st->common_lead = only_leads ? call->from : -1;
        st->scripts[i].offset = size;
        size += call->aggregate ? call->aggregate->size : 0;
        TRY(layout_select(&st->scripts[i].args, &whole, call->args, s->lasting));
        if (call->unit == IN_RANGE && !params->sorted && call->to != -OVER_UNBOUNDED)
            st->horizon = MAX(st->horizon, MAX(-call->to, 0));
    }
    row_pool_init(&st->slots, &(row_layout){0}, size, s->mem);
    key_queues_init(&st->queues, &whole, 1, s->mem);
    size = sizeof(ahead_partition) + (size_t)params->call_count * sizeof(frame_cursor);
    st->queue_offset = size + size % sizeof(uint64_t);
    st->script_arena.mem = s->batch_mem;
    st->keys.forget = params->forget;
    st->closed = TIME_START;
    st->weight = 1;
    return keytable_init_columns(&st->keys.table, s->input, keyed_by(params),
                                 st->queue_offset + key_queue_size(&st->queues), s->mem,
                                 s->lasting);
}

static void ahead_release(void *variable) {
    ahead_state *st = variable;
    for (uint32_t key = 0; key < st->keys.table.pool.used; key++)
        if (st->keys.table.pool.live[key])
            key_queue_clear(&st->queues, ahead_queue(st, ahead_partition_of(st, key)));
    for (uint32_t slot = 0; slot < st->slots.used; slot++)
        if (st->slots.live[slot])
            ahead_free_slot(st, slot);
    batch_release(st->out);
    arena_free(&st->script_arena);
    row_pool_free(&st->slots);
    ring_free(&st->spent);
    ring_free(&st->timers);
    keytable_free(&st->keys.table);
    key_queues_free(&st->queues);
}

static void persist_place(uint32_t *place, size_t most, archive *a) {
    int64_t wide = *place;
    archive_i64(a, &wide);
    *place = archive_check(a, (uint64_t)wide <= most ? OK : ERR_DATA) ? (uint32_t)wide : *place;
}

/* The rows of a bounded frame enter its aggregate again when the next row is given. */
static void persist_partition(void *context, uint32_t key, archive *a) {
    ahead_state *st = context;
    ahead_partition *part = ahead_partition_of(st, key);
    key_queue *q = ahead_queue(st, part);
    key_queue_persist_rows(&st->queues, q, a);
    const size_t count = q->count;
    archive_check(a, count || !st->params->sorted ? OK : ERR_DATA);
    persist_place(&part->next, count, a);
    for (int i = 0; i < st->params->call_count && a->status == OK; i++) {
        const over_call *call = &st->params->calls[i];
        frame_cursor *c = &part->cursors[i];
        persist_place(&c->left, count, a);
        if (call->function == OVER_LAG)
            persist_place(&c->found, count - c->left, a);
        if (a->loading)
            c->entered = c->left;
        if (call->aggregate && call->from == OVER_UNBOUNDED &&
            archive_check(a, ahead_take_slot(st, part)))
            call->aggregate->persist(call->aggregate,
                                     (char *)row_pool_payload(&st->slots, part->slot - 1) +
                                         st->scripts[i].offset,
                                     st->slots.mem, a);
    }
}

static void ahead_persist(step *s, void *variable, archive *a) {
    (void)s;
    ahead_state *st = variable;
    bool retracts = st->weight < 0;
    archive_bool(a, &retracts);
    st->weight = retracts ? -1 : 1;
    archive_i64(a, &st->closed);
    idle_keys_persist(&st->keys, a, persist_partition, st);
    size_t count = 0;
    for (size_t i = 0; i < st->timers.count; i++)
        count += timer_is_wanted(st, timer_at(st, i));
    archive_count(a, &count);
    for (size_t i = 0; count && a->status == OK; i++) {
        const uint64_t *timer = a->loading ? (uint64_t[TIMER_WORDS]){0} : timer_at(st, i);
        int64_t due = (int64_t)timer[TIMER_DUE];
        uint32_t key = (uint32_t)timer[TIMER_KEY];
        if (!a->loading && !timer_is_wanted(st, timer))
            continue;
        count--;
        archive_i64(a, &due);
        if (keytable_persist_key(&st->keys.table, &key, a) && a->loading)
            archive_check(a, add_timer(st, due, key));
    }
}

const operator_class ahead_class = {
    .name = "Frames",
    .wrapper = WRAP_R2R,
    .state = {sizeof(ahead_state), ahead_open, ahead_release, .persist = ahead_persist},
    .fire = ahead_fire,
    .close = ahead_close,
};

/* settle.c: which waiting rows have complete frames, and their results.
 *
 * Both ends of a frame only move on, so a row costs each call one addition and one removal. */
#include "relops/over/ahead.h"

/* ---- Output ---- */

static status start_batch(ahead_state *st) {
    const step *s = st->step;
    const size_t room = s->batch_rows, words = (size_t)st->queues.layout.words;
    batch *out = st->out = batch_new(s->batch_mem, s->output.count);
    if (!out || !(out->time = ARENA_ARRAY(&out->arena, int64_t, room)) ||
        !(out->weight = ARENA_ARRAY(&out->arena, int8_t, room)) ||
        !(st->out_rows = ARENA_ARRAY(&out->arena, uint64_t, room * words)))
        return ERR_MEMORY;
    for (int i = 0; i < st->params->call_count; i++) {
        frame_script *f = &st->scripts[i];
        vector *result = &out->columns[s->input.count + i];
        f->count = f->row_count = 0;
        if (!st->params->calls[i].aggregate) {
            TRY(vector_alloc(result, s->output.types[s->input.count + i], room, &out->arena));
            TRY(vector_allow_nulls(result, room, &out->arena));
        } else if (!(f->slot = ARENA_ARRAY(&st->script_arena, uint32_t, 3 * room)) ||
                   !(f->row = ARENA_ARRAY(&st->script_arena, uint32_t, 3 * room)) ||
                   !(f->action = ARENA_ARRAY(&st->script_arena, uint8_t, 3 * room)) ||
                   !(f->rows = ARENA_ARRAY(&st->script_arena, uint64_t, 2 * room * words))) {
            return ERR_MEMORY;
        }
    }
    return OK;
}

static status run_script(ahead_state *st, const aggregate *function, const frame_script *f,
                         vector *result) {
    vector *args = ARENA_ARRAY(&st->script_arena, vector, f->args.count);
    if (!args)
        return ERR_MEMORY;
    TRY(rows_unpack(&f->args, f->rows, (size_t)f->args.words, f->row_count, &st->script_arena,
                    args));
    aggregate_run run = {
        .script = {f->count, f->slot, f->action, f->row, st->out->rows},
        .states = (char *)row_pool_payload(&st->slots, 0) + f->offset,
        .stride = st->slots.stride * sizeof(uint64_t),
        .args = args,
        .arg_rows = f->row_count,
        .mem = st->step->mem,
        .out = &st->out->arena,
        .err = st->step->err,
    };
    TRY(function->run(function, &run));
    *result = run.result;
    return OK;
}

status ahead_flush(ahead_state *st) {
    batch *out = st->out;
    const row_layout *l = &st->queues.layout;
    const over_call *calls = st->params->calls;
    for (int i = 0; out && i < st->params->call_count; i++)
        if (calls[i].aggregate && st->scripts[i].count)
            TRY(run_script(st, calls[i].aggregate, &st->scripts[i], &out->columns[l->count + i]));
    arena_free(&st->script_arena);
    for (; st->spent.count; ring_pop(&st->spent))
        ahead_free_slot(st, (uint32_t)ring_word(&st->spent, 0));
    if (!out)
        return OK;
    st->out = NULL;
    for (vector *v = out->columns + l->count; v < out->columns + out->column_count; v++)
        if (v->valid && !memchr(v->valid, 0, out->rows))
            v->valid = NULL;
    if (!memchr(out->weight, -1, out->rows))
        out->weight = NULL;
    return step_emit_filled(
        st->step, out,
        rows_unpack(l, st->out_rows, (size_t)l->words, out->rows, &out->arena, out->columns));
}

static status restart_batch(ahead_state *st) {
    TRY(ahead_flush(st));
    return start_batch(st);
}

ALWAYS_INLINE status make_room(ahead_state *st) {
    return st->out && st->out->rows < st->step->batch_rows ? OK : restart_batch(st);
}

/* For the next `count` rows of output, from `field` of as many rows that are `stride` apart. */
ALWAYS_INLINE status put_results(ahead_state *st, int call, const uint64_t *row, size_t stride,
                                 uint32_t count, int field) {
    const row_layout *l = &st->queues.layout;
    const row_field f = l->fields[field];
    vector result = st->out->columns[l->count + call];
    const size_t first = st->out->rows, end = first + count;
    for (size_t at = first; !type_is_text(f.type) && at < end; at++, row += stride) {
        result.i64[at] = (int64_t)row[f.at];
        result.valid[at] = !(row[f.mask_at] & f.mask);
    }
    for (size_t at = first; type_is_text(f.type) && at < end; at++, row += stride) {
        value x = row_get(l, row, field);
        TRY(value_keep(&x, &st->out->arena));
        vector_set(&result, at, &x);
    }
    return OK;
}

/* After its results. */
ALWAYS_INLINE status put_row(ahead_state *st, const uint64_t *row, int64_t time) {
    const row_layout *l = &st->queues.layout;
    batch *out = st->out;
    uint64_t *copy = st->out_rows + (size_t)out->rows * (size_t)l->words;
    words_copy(copy, row, l->words);
    out->time[out->rows] = time;
    out->weight[out->rows++] = (int8_t)st->weight;
    return row_keep(l, copy, &out->arena);
}

status ahead_take_slot(ahead_state *st, ahead_partition *part) {
    uint32_t slot;
    if (part->slot)
        return OK;
    TRY(row_pool_take(&st->slots, &slot));
    words_clear(row_pool_row(&st->slots, slot), (int)st->slots.stride);
    part->slot = slot + 1;
    return OK;
}

void ahead_free_slot(ahead_state *st, uint32_t slot) {
    for (int i = 0; i < st->params->call_count; i++) {
        const aggregate *function = st->params->calls[i].aggregate;
        if (function && function->release)
            function->release(function,
                              (char *)row_pool_payload(&st->slots, slot) + st->scripts[i].offset);
    }
    row_pool_remove(&st->slots, slot);
}

/* ---- Frames ---- */

ALWAYS_INLINE bool passes(const ahead_state *st, const over_call *call, ahead_partition *part,
                          uint32_t index) {
    if (call->filter < 0)
        return true;
    value test = row_get(&st->queues.layout, ahead_row(st, part, index), call->filter);
    return !test.null && test.i64;
}

/* Negative, zero or positive: where row `index` is, beside the point that is `back` before the
 * first row that waits. A NULL is within any distance of its peers, and of nothing else. */
static int beside_edge(const ahead_state *st, const over_call *call, ahead_partition *part,
                       uint32_t index, int64_t back) {
    const row_layout *l = &st->queues.layout;
    const uint64_t *row = ahead_row(st, part, index), *own = ahead_row(st, part, part->next);
    __int128 gap = call->unit != IN_ROWS
                       ? (__int128)ahead_position(st, row) - ahead_position(st, own)
                       : (int64_t)index - part->next;
    if (call->unit == IN_RANGE && st->params->sorted && back) {
        sort_key key = st->params->order[0];
        value a = row_get(l, row, key.column), b = row_get(l, own, key.column);
        int sign = key.descending ? -1 : 1;
        if (a.null || b.null)
            return (gap > 0) - (gap < 0);
        if (a.type == TYPE_REAL) {
            double edge = b.f64 - sign * (value){.i64 = back}.f64;
            return sign * ((a.f64 > edge) - (a.f64 < edge));
        }
        gap = sign * ((__int128)a.i64 - b.i64);
    }
    return (gap > -back) - (gap < -back);
}

/* Whether no later row can change this call's result for the first row that waits. */
ALWAYS_INLINE bool is_complete(const ahead_state *st, int i, ahead_partition *part,
                               int64_t closed) {
    const over_call *call = &st->params->calls[i];
    const uint32_t count = ahead_queue(st, part)->count;
    frame_cursor *c = &part->cursors[i];
    if (call->function == OVER_LEAD) {
        for (c->entered = MAX(c->entered, part->next + 1);
             c->found < call->from && c->entered < count; c->entered++)
            c->found += passes(st, call, part, c->entered);
        return c->found == call->from;
    }
    if (call->unit == IN_ROWS || call->to == -OVER_UNBOUNDED)
        return (int64_t)count - 1 - part->next >= -call->to;
    if (st->params->sorted)
        return beside_edge(st, call, part, count - 1, call->to) > 0;
    return time_after(ahead_position(st, ahead_row(st, part, part->next)), st->horizon) <= closed;
}

ALWAYS_INLINE void script_put(frame_script *f, aggregate_action action,
                              const ahead_partition *part) {
    f->slot[f->count] = part->slot - 1;
    f->row[f->count] = action == ACTION_LOWER ? 0 : f->row_count++;
    f->action[f->count++] = (uint8_t)action;
}

ALWAYS_INLINE status script_row(ahead_state *st, int i, aggregate_action action,
                                ahead_partition *part, uint32_t index) {
    frame_script *f = &st->scripts[i];
    if (!passes(st, &st->params->calls[i], part, index))
        return OK;
    if (f->row_count == 2 * st->step->batch_rows)
        TRY(restart_batch(st));
    uint64_t *copy = f->rows + (size_t)f->row_count * (size_t)f->args.words;
    words_copy(copy, ahead_row(st, part, index), f->args.words);
    script_put(f, action, part);
    return row_keep(&f->args, copy, &st->script_arena);
}

static status move_frame(ahead_state *st, int i, ahead_partition *part) {
    const over_call *call = &st->params->calls[i];
    frame_cursor *c = &part->cursors[i];
    TRY(ahead_take_slot(st, part));
    while (c->entered < ahead_queue(st, part)->count &&
           (call->to == -OVER_UNBOUNDED || beside_edge(st, call, part, c->entered, call->to) <= 0))
        TRY(script_row(st, i, ACTION_ADD, part, c->entered++));
    if (call->from == OVER_UNBOUNDED)
        c->left = c->entered;
    while (c->left < c->entered && beside_edge(st, call, part, c->left, call->from) < 0)
        TRY(script_row(st, i, ACTION_REMOVE, part, c->left++));
    return OK;
}

/* Gives the result of lag or lead, and moves its cursor on to the next row. */
ALWAYS_INLINE status give_neighbour(ahead_state *st, int i, ahead_partition *part) {
    const over_call *call = &st->params->calls[i];
    frame_cursor *c = &part->cursors[i];
    bool found = c->found == call->from, is_lead = call->function == OVER_LEAD;
    uint32_t index = !found ? part->next : is_lead ? c->entered - 1 : c->left;
    TRY(put_results(st, i, ahead_row(st, part, index), 0, 1, call->args.at[!found]));
    if (is_lead) {
        c->left = part->next + 1;
        c->found -= c->left < c->entered && passes(st, call, part, c->left);
        return OK;
    }
    c->found += passes(st, call, part, part->next);
    while (c->left <= part->next && (c->found > call->from || !passes(st, call, part, c->left)))
        c->found -= passes(st, call, part, c->left++);
    return OK;
}

static status give_row(ahead_state *st, ahead_partition *part, int64_t time) {
    const over_params *params = st->params;
    TRY(make_room(st));
    for (int i = 0; i < params->call_count; i++)
        if (params->calls[i].aggregate)
            TRY(move_frame(st, i, part));
    for (int i = 0; i < params->call_count; i++) {
        if (params->calls[i].aggregate)
            script_put(&st->scripts[i], ACTION_LOWER, part);
        else
            TRY(give_neighbour(st, i, part));
    }
    return put_row(st, ahead_row(st, part, part->next++), time);
}

/* Swaps each row for its key's oldest, until a queue is short. The cursors stay as they are. */
static status rotate_queues(ahead_state *st, rotation in, uint32_t *count) {
    /* Copies stay in registers, which the stores would otherwise forbid. */
    const row_layout l = st->queues.layout;
    const keytable keys = st->keys.table;
    const size_t words = (size_t)l.words, offset = st->queue_offset;
    const uint32_t lead = (uint32_t)st->common_lead, most = *count;
    uint64_t *oldest = st->out_rows + st->out->rows * words;
    uint32_t i = 0;
    for (; i < most; i++, in.rows += words, oldest += words) {
        keytable_prefetch(&keys, in.keys[MIN(i + 8, most - 1)]);
        ahead_partition *part = keytable_payload(&keys, in.keys[i]);
        key_queue *q = (key_queue *)((char *)part + offset);
        if (q->count != lead)
            break;
        uint64_t *item = key_queue_at(&st->queues, q, 0);
        words_copy(oldest, item, l.words);
        if (UNLIKELY(lead > 1 || row_has_long_text(&l, item) || row_has_long_text(&l, in.rows))) {
            TRY(row_keep(&l, oldest, &st->out->arena));
            if (!(item = key_queue_rotate(&st->queues, q, in.rows)))
                return ERR_MEMORY;
        } else {
            words_copy(item, in.rows, l.words);
        }
        item[words] = (uint64_t)(part->age.last = in.times[i]);
    }
    *count = i;
    return OK;
}

/* Each row that comes is what the row that it displaces has waited for. */
status ahead_rotate(ahead_state *st, rotation in, uint32_t *count) {
    const size_t words = (size_t)st->queues.layout.words;
    TRY(make_room(st));
    batch *out = st->out;
    *count = MIN(*count, st->step->batch_rows - out->rows);
    TRY(rotate_queues(st, in, count));
    for (int c = 0; c < st->params->call_count; c++)
        TRY(put_results(st, c, in.rows, words, *count, st->params->calls[c].args.at[0]));
    memcpy(out->time + out->rows, in.times, *count * sizeof *in.times);
    memset(out->weight + out->rows, st->weight, *count);
    out->rows += *count;
    return OK;
}

/* A sorted run keeps its last row, which the next is compared with. */
static void drop_unneeded(ahead_state *st, ahead_partition *part) {
    key_queue *q = ahead_queue(st, part);
    frame_cursor *const end = part->cursors + st->params->call_count;
    uint32_t unneeded = MIN(part->next, q->count - st->params->sorted);
    for (const frame_cursor *c = part->cursors; c < end; c++)
        unneeded = MIN(unneeded, c->left);
    for (frame_cursor *c = part->cursors; c < end; c++) {
        c->left -= unneeded;
        c->entered -= MIN(c->entered, unneeded);
    }
    for (part->next -= unneeded; unneeded; unneeded--)
        key_queue_pop(&st->queues, q);
}

status ahead_settle(ahead_state *st, uint32_t key, int64_t closed, int64_t time) {
    ahead_partition *part = ahead_partition_of(st, key);
    key_queue *q = ahead_queue(st, part);
    while (part->next < q->count) {
        bool complete = true;
        for (int i = 0; i < st->params->call_count; i++)
            complete &= is_complete(st, i, part, closed);
        if (!complete && closed != TIME_NEVER)
            break;
        TRY(give_row(st, part, time));
    }
    if (closed != TIME_NEVER) {
        drop_unneeded(st, part);
        return OK;
    }
    if (part->slot)
        TRY(ring_push_word(&st->spent, part->slot - 1, st->step->mem));
    key_queue_clear(&st->queues, q);
    idle_keys_drop(&st->keys, key);
    memset(part, 0, st->queue_offset);
    return OK;
}

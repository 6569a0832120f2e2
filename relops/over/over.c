/* over.c: the over operator, with lag and the running ranks. Its aggregates are in frame.c.
 *
 * Keys are looked up once for a batch, and the input's columns pass through without a copy. */
#include "relops/over/state.h"

/* A key's queue has its last `from` values. */
static status compute_lag(over_column *c, const over_batch *b) {
    key_queues *all = &c->recent;
    const row_layout *l = &all->layout;
    const column_list *args = &c->call->args;
    const size_t words = (size_t)l->words;
    const uint32_t count = b->rows->rows;
    const uint64_t *values = rows_pack(l, b->rows->columns, args->at, 0, count, b->step->scratch);
    uint64_t *lagged = ARENA_ARRAY(b->step->scratch, uint64_t, count * words);
    if (!values || !lagged)
        return ERR_MEMORY;
    for (uint32_t i = 0; i < count; i++) {
        key_queue *q = over_queue(c, b->keys[i]);
        uint64_t *to = lagged + i * words;
        if (c->call->from > 1)
            over_prefetch(c, b, i);
        bool counts = c->call->filter < 0 || b->rows->columns[c->call->filter].i64[i];
        if (q->count == c->call->from) {
            words_copy(to, q->count ? key_queue_at(all, q, 0) : values + i * words, l->words);
            TRY(row_keep(l, to, b->out));
            if (q->count && counts && !key_queue_rotate(all, q, values + i * words))
                return ERR_MEMORY;
            continue;
        }
        if (args->count > 1)
            rows_pack_into(l, b->rows->columns, args->at + 1, i, 1, to, words);
        else
            row_set_nulls(l, to);
        TRY(!counts || key_queue_push(all, q, values + i * words) ? OK : ERR_MEMORY);
    }
    return rows_unpack(l, lagged, words, count, b->out, b->result);
}

static void persist_lag(over_column *c, uint32_t key, step *s, archive *a) {
    (void)s;
    size_t count = over_queue(c, key)->count;
    archive_count(a, &count);
    archive_check(a, count <= (uint64_t)c->call->from ? OK : ERR_DATA);
    for (size_t i = 0; i < count && a->status == OK; i++)
        key_queue_persist_row(&c->recent, over_queue(c, key), i, a);
}

typedef struct {
    int64_t rows;
    int64_t time, rank; /* Of the latest row. */
} running_rank;

static status compute_rank(over_column *c, const over_batch *b) {
    over_function function = c->call->function;
    TRY(vector_alloc(b->result, TYPE_INT, b->rows->rows, b->out));
    for (uint32_t i = 0; i < b->rows->rows; i++) {
        running_rank *r = over_state_of(c, b->keys[i]);
        if (!r->rows++ || function == OVER_ROW_NUMBER || r->time != b->rows->time[i])
            r->rank = function == OVER_DENSE_RANK ? r->rank + 1 : r->rows;
        r->time = b->rows->time[i];
        b->result->i64[i] = r->rank;
    }
    return OK;
}

static void persist_rank(over_column *c, uint32_t key, step *s, archive *a) {
    (void)s;
    running_rank *r = over_state_of(c, key);
    archive_i64(a, &r->rows);
    archive_i64(a, &r->time);
    archive_i64(a, &r->rank);
    archive_check(a, r->rank <= r->rows && r->rows < INT64_MAX / 2 ? OK : ERR_DATA);
}

static const over_method *method_for(const over_call *call) {
    static const over_method lag = {
        .has_queue = true, .compute = compute_lag, .persist = persist_lag};
    static const over_method rank = {
        .size = sizeof(running_rank), .compute = compute_rank, .persist = persist_rank};
    if (call->function != OVER_AGGREGATE)
        return call->function == OVER_LAG ? &lag : &rank;
    if (call->from == OVER_UNBOUNDED && !call->to)
        return &over_running;
    return call->unit == IN_RANGE ? &over_time_frame : &over_rows_frame;
}

bool over_needs_instants(const over_params *params) {
    for (const over_call *call = params->calls; call < params->calls + params->call_count; call++)
        if (call->function == OVER_AGGREGATE && call->unit == IN_RANGE && !call->to)
            return true;
    return false;
}

static void clear_part(over_column *c, uint32_t key) {
    const aggregate *function = c->call->aggregate;
    if (c->method->has_queue)
        key_queue_clear(&c->recent, over_queue(c, key));
    if (function && function->release)
        function->release(function, over_state_of(c, key));
    memset(over_state_of(c, key), 0, function ? function->size : c->method->size);
}

static void release_parts(const over_state *st, uint32_t key) {
    for (int i = 0; i < st->column_count; i++)
        clear_part(&st->columns[i], key);
}

/* The rows of a frame in time leave by themselves, before the key can be forgotten. */
static void note_row(over_state *st, uint32_t key, int64_t time) {
    if (st->forget && time >= time_after(*over_last_time(st, key), st->forget))
        for (int i = 0; i < st->column_count; i++)
            if (st->columns[i].method != &over_time_frame)
                clear_part(&st->columns[i], key);
    *over_last_time(st, key) = st->latest = time;
}

typedef struct {
    const over_state *state;
    int64_t oldest; /* Of the rows that still count. */
} sweep;

static bool retire_if_idle(void *context, uint32_t key) {
    const sweep *keys = context;
    if (*over_last_time(keys->state, key) >= keys->oldest)
        return false;
    release_parts(keys->state, key);
    return true;
}

static void sweep_keys(over_state *st) {
    sweep keys = {st,
                  st->forget ? MAX(st->latest, TIME_START + st->forget) - st->forget : TIME_NEVER};
    for (int i = 0; i < st->column_count; i++)
        keys.oldest = MIN(keys.oldest, over_oldest_time(&st->columns[i]));
    keytable_sweep(&st->keys, retire_if_idle, &keys);
}

static status add_columns(step *s, const batch *item, batch *out) {
    const over_params *params = s->params;
    over_state *st = s->state;
    if (st->frees_keys && keytable_sweep_is_due(&st->keys))
        sweep_keys(st);
    uint32_t *keys;
    TRY(keytable_add_rows(&st->keys, item, params->partition, 0, item->rows, s->scratch, &keys));
    for (uint32_t i = 0; st->frees_keys && i < item->rows; i++)
        note_row(st, keys[i], item->time[i]);
    for (int i = 0; i < st->column_count; i++) {
        over_batch b = {s, item, keys, &out->arena, &out->columns[s->input.count + i]};
        TRY(st->columns[i].method->compute(&st->columns[i], &b));
    }
    return OK;
}

/* In slices, so that the keys that one column touches are still in cache for the next. None is so
 * long that a key could have a row in it and then be forgotten. */
static status over_fire(step *s, batch *item, int port) {
    (void)port;
    const int64_t forget = ((const over_params *)s->params)->forget;
    for (uint32_t first = 0, end; first < item->rows; first = end) {
        end = item->rows - first < 2 * s->batch_rows ? item->rows : first + s->batch_rows;
        if (forget)
            end = MIN(end, batch_rows_through(item, time_after(item->time[first], forget - 1)));
        end = over_needs_instants(s->params) ? batch_rows_through(item, item->time[end - 1]) : end;
        batch *rows = batch_slice(item, first, end - first);
        batch *out = rows ? batch_extend(rows, s->output.count) : NULL;
        arena scratch = {.mem = s->batch_mem};
        step own = *s;
        own.scratch = &scratch;
        status result = out ? add_columns(&own, rows, out) : ERR_MEMORY;
        arena_free(&scratch);
        batch_release(rows);
        TRY(step_emit_filled(s, out, result));
    }
    return OK;
}

static status over_open(step *s) {
    const over_params *params = s->params;
    over_state *st = s->state;
    st->columns = ARENA_ARRAY(s->lasting, over_column, params->call_count);
    if (!st->columns)
        return ERR_MEMORY;
    st->frees_keys = true;
    for (const over_call *call = params->calls; call < params->calls + params->call_count; call++)
        st->frees_keys &= method_for(call) == &over_time_frame && call->from != OVER_UNBOUNDED;
    st->forget = params->forget;
    st->latest = TIME_START;
    st->frees_keys |= st->forget > 0;
    size_t offset = st->frees_keys * sizeof(int64_t);
    for (; st->column_count < params->call_count; st->column_count++) {
        const over_call *call = &params->calls[st->column_count];
        over_column *c = &st->columns[st->column_count];
        *c = (over_column){.call = call, .method = method_for(call), .owner = st, .offset = offset};
        column_list kept = {call->function == OVER_LAG ? 1 : call->args.count, call->args.at};
        row_layout args;
        TRY(layout_of_columns(&args, s->input, kept, s->lasting));
        key_queues_init(&c->recent, &args, call->filter >= 0, s->mem);
        c->state_offset = offset + c->method->has_queue * key_queue_size(&c->recent);
        offset = c->state_offset + (call->aggregate ? call->aggregate->size : c->method->size);
    }
    return keytable_init_columns(&st->keys, s->input, params->partition, offset, s->mem,
                                 s->lasting);
}

static void over_release(void *variable) {
    over_state *st = variable;
    for (uint32_t key = 0; key < st->keys.pool.used; key++)
        if (st->keys.pool.live[key])
            release_parts(st, key);
    for (int i = 0; i < st->column_count; i++) {
        over_release_timeline(&st->columns[i]);
        key_queues_free(&st->columns[i].recent);
    }
    keytable_free(&st->keys);
}

static void persist_key(void *context, uint32_t key, archive *a) {
    step *s = context;
    over_state *st = s->state;
    if (a->loading && st->frees_keys)
        *over_last_time(st, key) = TIME_START;
    if (st->forget)
        archive_i64(a, over_last_time(st, key));
    for (int i = 0; i < st->column_count && a->status == OK; i++)
        st->columns[i].method->persist(&st->columns[i], key, s, a);
}

static void over_persist(step *s, void *variable, archive *a) {
    over_state *st = variable;
    if (st->frees_keys)
        sweep_keys(st);
    keytable_persist(&st->keys, a, persist_key, s);
    for (int i = 0; i < st->column_count && a->status == OK; i++)
        if (st->columns[i].method == &over_time_frame)
            over_persist_timeline(&st->columns[i], s, a);
}

const operator_class over_class = {
    .name = "Over",
    .wrapper = WRAP_R2R,
    .state = {sizeof(over_state), over_open, over_release, over_persist, .version = 1},
    .fire = over_fire,
};

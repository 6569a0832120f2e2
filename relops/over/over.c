/* over.c: the over operator, with lag and the running ranks. Its aggregates are in frame.c.
 *
 * Keys are looked up once for a batch, and the input's columns pass through without a copy. */
#include "relops/over/state.h"

void over_free_ring(const over_column *c, ring *r, int head) {
    while (c->args.text_count && r->count)
        over_pop(c, r, head);
    ring_free(r);
}

uint64_t *over_persist_item(const over_column *c, ring *r, int head, size_t index, archive *a) {
    memory *mem = c->owner->keys.pool.mem;
    uint64_t *item = a->loading ? ring_push(r, (size_t)head + (size_t)c->args.words, mem)
                                : over_item(c, r, head, index);
    if (!item) {
        archive_check(a, ERR_MEMORY);
        return NULL;
    }
    row_persist(&c->args, item + head, a);
    if (a->loading)
        archive_check(a, row_own(&c->args, item + head, mem));
    return a->status == OK ? item : NULL;
}

/* A key's part is a ring of its last `from` values. */
static status compute_lag(over_column *c, const over_batch *b) {
    const row_layout *l = &c->args;
    const column_list *args = &c->call->args;
    size_t words = (size_t)l->words;
    uint32_t count = b->rows->rows;
    arena *scratch = b->step->scratch;
    const uint64_t *values = rows_pack(l, b->rows->columns, args->at, 0, count, scratch);
    const uint64_t *defaults =
        args->count > 1 ? rows_pack(l, b->rows->columns, args->at + 1, 0, count, scratch) : values;
    uint64_t *lagged = ARENA_ARRAY(scratch, uint64_t, count * words);
    if (!values || !defaults || !lagged)
        return ERR_MEMORY;
    for (uint32_t i = 0; i < count; i++) {
        ring *recent = over_part(c, b->keys[i]);
        uint64_t *to = lagged + i * words;
        if (!over_push(c, recent, 0, values + i * words))
            return ERR_MEMORY;
        if (recent->count > c->call->from) {
            words_copy(to, over_item(c, recent, 0, 0), l->words);
            TRY(row_keep(l, to, b->out));
            over_pop(c, recent, 0);
        } else if (args->count > 1) {
            words_copy(to, defaults + i * words, l->words);
        } else {
            row_set_nulls(l, to);
        }
    }
    return rows_unpack(l, lagged, words, count, b->out, b->result);
}

static void release_lag(const over_column *c, void *part) {
    over_free_ring(c, part, 0);
}

static void persist_lag(over_column *c, uint32_t key, step *s, archive *a) {
    (void)s;
    ring *recent = over_part(c, key);
    size_t count = recent->count;
    archive_count(a, &count);
    for (size_t i = 0; i < count && a->status == OK; i++)
        over_persist_item(c, recent, 0, i, a);
}

typedef struct {
    int64_t rows;
    int64_t time, rank; /* Of the latest row. */
} running_rank;

static status compute_rank(over_column *c, const over_batch *b) {
    over_function function = c->call->function;
    TRY(vector_alloc(b->result, TYPE_INT, b->rows->rows, b->out));
    for (uint32_t i = 0; i < b->rows->rows; i++) {
        running_rank *r = over_part(c, b->keys[i]);
        if (!r->rows++ || function == OVER_ROW_NUMBER || r->time != b->rows->time[i])
            r->rank = function == OVER_DENSE_RANK ? r->rank + 1 : r->rows;
        r->time = b->rows->time[i];
        b->result->i64[i] = r->rank;
    }
    return OK;
}

static void persist_rank(over_column *c, uint32_t key, step *s, archive *a) {
    (void)s;
    running_rank *r = over_part(c, key);
    archive_i64(a, &r->rows);
    archive_i64(a, &r->time);
    archive_i64(a, &r->rank);
    archive_check(a, r->rank <= r->rows && r->rows < INT64_MAX / 2 ? OK : ERR_DATA);
}

static const over_method *method_for(const over_call *call) {
    static const over_method lag = {.size = sizeof(ring),
                                    .compute = compute_lag,
                                    .release = release_lag,
                                    .persist = persist_lag};
    static const over_method rank = {
        .size = sizeof(running_rank), .compute = compute_rank, .persist = persist_rank};
    if (call->function != OVER_AGGREGATE)
        return call->function == OVER_LAG ? &lag : &rank;
    if (call->from == OVER_UNBOUNDED && !call->to)
        return &over_running;
    return call->by_time ? &over_time_frame : &over_rows_frame;
}

bool over_needs_instants(const over_params *params) {
    for (const over_call *call = params->calls; call < params->calls + params->call_count; call++)
        if (call->function == OVER_AGGREGATE && call->by_time && !call->to)
            return true;
    return false;
}

static void release_parts(const over_state *st, uint32_t key) {
    for (const over_column *c = st->columns; c < st->columns + st->column_count; c++)
        if (c->method->release)
            c->method->release(c, over_part(c, key));
}

void over_free_key(over_state *st, uint32_t key) {
    release_parts(st, key);
    keytable_remove(&st->keys, key);
}

static status add_columns(step *s, const batch *item, batch *out) {
    const over_params *params = s->params;
    over_state *st = s->state;
    uint32_t *keys;
    TRY(keytable_add_rows(&st->keys, item, params->partition, 0, item->rows, s->scratch, &keys));
    /* The batch holds its keys until every column is done. */
    for (uint32_t i = 0; st->frees_keys && i < item->rows; i++)
        ++*over_holds(st, keys[i]);
    for (int i = 0; i < st->column_count; i++) {
        over_batch b = {s, item, keys, &out->arena, &out->columns[s->input.count + i]};
        TRY(st->columns[i].method->compute(&st->columns[i], &b));
    }
    for (uint32_t i = 0; st->frees_keys && i < item->rows; i++)
        over_let_go(st, keys[i]);
    return OK;
}

static status over_fire(step *s, batch *item, int port) {
    (void)port;
    if (!item->rows)
        return OK;
    batch *out = batch_extend(item, s->output.count);
    return step_emit_filled(s, out, out ? add_columns(s, item, out) : ERR_MEMORY);
}

static status over_open(step *s) {
    const over_params *params = s->params;
    over_state *st = s->state;
    st->columns = ARENA_ARRAY(s->lasting, over_column, params->call_count);
    if (!st->columns)
        return ERR_MEMORY;
    size_t offset = sizeof(uint64_t);
    st->frees_keys = true;
    for (; st->column_count < params->call_count; st->column_count++) {
        const over_call *call = &params->calls[st->column_count];
        over_column *c = &st->columns[st->column_count];
        *c = (over_column){.call = call, .method = method_for(call), .owner = st, .offset = offset};
        column_list kept = {call->function == OVER_LAG ? 1 : call->args.count, call->args.at};
        TRY(layout_of_columns(&c->args, s->input, kept, s->lasting));
        offset += c->method->size + (call->function == OVER_AGGREGATE ? call->aggregate->size : 0);
        st->frees_keys &= c->method == &over_time_frame && call->from != OVER_UNBOUNDED;
    }
    return keytable_init_columns(&st->keys, s->input, params->partition, offset, s->mem,
                                 s->lasting);
}

static void over_release(void *variable) {
    over_state *st = variable;
    for (uint32_t key = 0; key < st->keys.pool.used; key++)
        if (st->keys.pool.live[key])
            release_parts(st, key);
    for (int i = 0; i < st->column_count; i++)
        if (st->columns[i].method->release_shared)
            st->columns[i].method->release_shared(&st->columns[i]);
    keytable_free(&st->keys);
}

static void persist_key(void *context, uint32_t key, archive *a) {
    step *s = context;
    over_state *st = s->state;
    for (int i = 0; i < st->column_count && a->status == OK; i++)
        st->columns[i].method->persist(&st->columns[i], key, s, a);
}

static void over_persist(step *s, void *variable, archive *a) {
    over_state *st = variable;
    keytable_persist(&st->keys, a, persist_key, s);
    for (int i = 0; i < st->column_count && a->status == OK; i++)
        if (st->columns[i].method->persist_shared)
            st->columns[i].method->persist_shared(&st->columns[i], s, a);
}

const operator_class over_class = {
    .name = "Over",
    .wrapper = WRAP_R2R,
    .state = {sizeof(over_state), over_open, over_release, over_persist},
    .fire = over_fire,
};

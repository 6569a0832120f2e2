/* join.c: each change meets the other side's rows that have its key, and is then stored.
 *
 * A side is not stored when nothing can come to meet it: once the other has ended, and for the
 * left side of a lookup. There the right side's changes come first within an instant, so left
 * rows need keeping only when a pause has left their instant open. */
#include "brooklet/writer.h"
#include "core/rows/missing_row.h"
#include "relops/join/store.h"

enum { PICKS_PADDING = 8, PREFETCH_AHEAD = 8, CACHED_KEYS = 1 << 14 };

typedef struct {
    join_store store;
    row_layout pair, output;
    uint64_t *padding[2]; /* NULLs for each side. */
    int64_t kept_time;    /* A lookup's instant whose left rows are stored, or TIME_NEVER. */
} join_state;

/* One row of either input. */
typedef struct {
    int side;
    uint32_t key; /* NO_ROW if it can match nothing. */
    const uint64_t *row;
    int64_t time;
    int weight;
} change;

/* A boolean column, packed. */
static const uint64_t packed_marks[2][2] = {{0, false}, {0, true}};

/* Writes `row` of `side` beside `other`, `copies` times. */
ALWAYS_INLINE status put_beside(const join_state *st, writer *w, int side, const uint64_t *row,
                                const uint64_t *other, int64_t time, int weight, int64_t copies) {
    int left_words = join_layout(&st->store, 0)->words;
    for (; copies; copies--)
        TRY(writer_put_pair(w, side ? other : row, left_words, side ? row : other, time, weight));
    return OK;
}

/* A stored row has gained its first match or lost its last. */
static status put_flip(const join_state *st, writer *w, const change *c, uint32_t id) {
    int side = !c->side;
    const uint64_t *row = join_row_at(&st->store, side, c->key, id).row;
    int64_t copies = join_row_at(&st->store, side, c->key, id).copies;
    if (!st->store.params->marks)
        return put_beside(st, w, side, row, st->padding[c->side], c->time, -c->weight, copies);
    TRY(put_beside(st, w, side, row, packed_marks[c->weight > 0], c->time, 1, copies));
    return put_beside(st, w, side, row, packed_marks[c->weight < 0], c->time, -1, copies);
}

ALWAYS_INLINE status match(const join_state *st, writer *w, const change *c, uint32_t id,
                           int64_t *matches) {
    const join_params *params = st->store.params;
    int other = !c->side;
    stored_row met = join_row_at(&st->store, other, c->key, id);
    *matches += met.copies;
    if (!params->marks)
        TRY(put_beside(st, w, c->side, c->row, met.row, c->time, c->weight, met.copies));
    if (!params->sides[other].preserved)
        return OK;
    bool had_match = *met.matches;
    *met.matches += c->weight;
    return had_match && *met.matches ? OK : put_flip(st, w, c, id);
}

/* The stored rows that a change may match: its key's, and of those only the ones within bounds. */
ALWAYS_INLINE uint32_t first_candidate(const join_store *store, const change *c,
                                       sorted_cursor *at) {
    uint32_t id = join_first_row(store, !c->side, c->key);
    if (id == NO_ROW || !store->params->bound_count)
        return id;
    at->rows = join_store_sorted(store, !c->side, c->key);
    at->unless = NULL;
    return sorted_first(at, c->row);
}

ALWAYS_INLINE uint32_t next_candidate(const join_store *store, const change *c, sorted_cursor *at,
                                      uint32_t id) {
    return store->params->bound_count ? sorted_next(at)
                                      : join_next_row(store, !c->side, c->key, id);
}

/* Tests the condition on all the pairs at once, as one small batch. */
static status match_where(const join_state *st, writer *w, const change *c, arena *scratch,
                          int64_t *matches) {
    uint32_t *ids = NULL;
    int count = 0;
    sorted_cursor at;
    for (uint32_t id = first_candidate(&st->store, c, &at); id != NO_ROW;
         id = next_candidate(&st->store, c, &at, id))
        TRY(APPEND(scratch, ids, count, id));
    if (!ids)
        return OK;
    size_t words = (size_t)st->pair.words;
    int left_words = join_layout(&st->store, 0)->words;
    uint64_t *pairs = ARENA_ARRAY(scratch, uint64_t, (size_t)count * words);
    vector *columns = ARENA_ARRAY(scratch, vector, st->pair.count);
    uint32_t *picks = ARENA_ARRAY(scratch, uint32_t, count + PICKS_PADDING);
    if (!pairs || !columns || !picks)
        return ERR_MEMORY;
    for (size_t i = 0; i < (size_t)count; i++) {
        const uint64_t *met = join_row_at(&st->store, !c->side, c->key, ids[i]).row;
        words_copy(pairs + i * words, c->side ? met : c->row, left_words);
        words_copy(pairs + i * words + left_words, c->side ? c->row : met, (int)words - left_words);
    }
    TRY(rows_unpack(&st->pair, pairs, words, (size_t)count, scratch, columns));
    expr_input in = {columns, (uint32_t)count, scratch, w->step->err};
    uint32_t passed;
    TRY(expr_select(st->store.params->condition, &in, picks, &passed));
    for (uint32_t i = 0; i < passed; i++)
        TRY(match(st, w, c, ids[picks[i]], matches));
    return OK;
}

ALWAYS_INLINE status meet(const join_state *st, writer *w, const change *c, int64_t *matches) {
    sorted_cursor at;
    uint32_t id = first_candidate(&st->store, c, &at);
    if (id != NO_ROW && st->store.params->condition) {
        arena scratch = {.mem = w->step->batch_mem};
        status result = match_where(st, w, c, &scratch, matches);
        arena_free(&scratch);
        return result;
    }
    for (; id != NO_ROW; id = next_candidate(&st->store, c, &at, id))
        TRY(match(st, w, c, id, matches));
    return OK;
}

/* When only existence matters, all of a key's right rows count as one match. */
static status count_right_row(join_state *st, writer *w, const change *c) {
    int64_t *count = join_right_count(&st->store, c->key);
    int64_t before = *count;
    int64_t matches = 0;
    if ((*count += c->weight) < 0)
        return fail_missing_row(w->step->err);
    return before && *count ? OK : meet(st, w, c, &matches);
}

ALWAYS_INLINE status store_change(join_state *st, step *s, const change *c, int64_t matches) {
    if (c->weight > 0)
        return join_store_add(&st->store, c->side, c->key, c->row, matches);
    return join_store_remove(&st->store, c->side, c->key, c->row) ? OK : fail_missing_row(s->err);
}

/* Under one bound, only the loosest right row matters. A change flips just the left rows that it
 * admits and no other does: those between the old threshold and the new. */
static status move_threshold(join_state *st, writer *w, const change *c) {
    if (c->weight < 0)
        TRY(store_change(st, w->step, c, 0));
    sorted_cursor at = {join_store_sorted(&st->store, 0, c->key),
                        .unless = sorted_loosest(join_store_sorted(&st->store, 1, c->key))};
    for (uint32_t id = sorted_first(&at, c->row); id != NO_ROW; id = sorted_next(&at))
        TRY(put_flip(st, w, c, id));
    return c->weight > 0 ? store_change(st, w->step, c, 0) : OK;
}

static bool has_any_match(const join_store *store, const change *c) {
    sorted_cursor at;
    return store->params->bound_count ? first_candidate(store, c, &at) != NO_ROW
                                      : *join_right_count(store, c->key) > 0;
}

ALWAYS_INLINE status apply(join_state *st, writer *w, const change *c, bool stored) {
    const join_params *params = st->store.params;
    bool one_will_do = params->marks && !params->condition && params->bound_count < 2;
    int64_t matches = 0;
    if (c->key != NO_ROW && one_will_do && c->side)
        return params->bound_count ? move_threshold(st, w, c) : count_right_row(st, w, c);
    if (c->key != NO_ROW && one_will_do)
        matches = has_any_match(&st->store, c);
    else if (c->key != NO_ROW)
        TRY(meet(st, w, c, &matches));
    if (params->sides[c->side].preserved && (params->marks || !matches)) {
        const uint64_t *other = params->marks ? packed_marks[matches > 0] : st->padding[!c->side];
        TRY(put_beside(st, w, c->side, c->row, other, c->time, c->weight, 1));
    }
    if (c->key == NO_ROW)
        return OK;
    return stored ? store_change(st, w->step, c, matches) : OK;
}

/* One input's rows of one call. */
typedef struct {
    const batch *item;
    const uint64_t *rows;
    uint32_t *keys;
    bool adds_keys;
    bool is_near_pause; /* In a lookup, during one or just after it. */
} input_rows;

static void drop_nulls(const vector *column, uint32_t count, uint32_t *keys) {
    for (uint32_t i = 0; column->valid && i < count; i++)
        keys[i] = column->valid[i] ? keys[i] : NO_ROW;
}

void join_drop_nulls(const join_params *params, int side, const vector *columns, uint32_t count,
                     uint32_t *keys) {
    for (int k = 0; k < params->sides[side].keys.count; k++)
        if (!params->null_matches[k])
            drop_nulls(&columns[params->sides[side].keys.at[k]], count, keys);
    for (int b = 0; b < params->bound_count; b++)
        drop_nulls(&columns[params->bounds[b].columns[side]], count, keys);
}

/* In a large store, a queue of several rows is one more cache miss beyond its key. */
static void prefetch_queues(const join_store *store, int side, const input_rows *in) {
    for (uint32_t i = 0; store->keys.pool.count > CACHED_KEYS && i < in->item->rows; i++) {
        key_queue *q = in->keys[i] == NO_ROW ? NULL : join_queue(store, side, in->keys[i]);
        if (q)
            key_queue_prefetch(&store->sides[side].queues, q);
    }
}

static status prepare_input(join_store *store, int side, input_rows *in, arena *scratch) {
    const batch *item = in->item;
    column_list keys = store->params->sides[side].keys;
    in->rows = rows_pack(join_layout(store, side), item->columns, store->sides[side].stored.at, 0,
                         item->rows, scratch);
    if (!in->rows)
        return ERR_MEMORY;
    TRY(in->adds_keys
            ? keytable_add_rows(&store->keys, item, keys, 0, item->rows, scratch, &in->keys)
            : keytable_find_rows(&store->keys, item, keys, scratch, &in->keys));
    join_drop_nulls(store->params, side, item->columns, item->rows, in->keys);
    prefetch_queues(store, 0, in);
    prefetch_queues(store, 1, in);
    return OK;
}

/* Applies row `i` of `side`. A lookup stores only the left rows of an instant that is left open. */
ALWAYS_INLINE status apply_row(step *s, writer *w, const input_rows *in, int side, uint32_t i) {
    join_state *st = s->state;
    size_t words = (size_t)join_layout(&st->store, side)->words;
    change c = {side, in->keys[i], in->rows + i * words, in->item->time[i],
                batch_weight(in->item, i)};
    keytable_prefetch(&st->store.keys, in->keys[MIN(i + PREFETCH_AHEAD, in->item->rows - 1)]);
    w->ordinal = batch_ordinal(in->item, i);
    if (UNLIKELY(in->is_near_pause) && c.time != st->kept_time) {
        join_store_forget_left(&st->store);
        st->kept_time = s->progress.paused && c.time == s->progress.frontier ? c.time : TIME_NEVER;
    }
    return apply(st, w, &c, side || !in->is_near_pause ? in->adds_keys : c.time == st->kept_time);
}

/* The merge without the left rows that have no key to meet, which may be most. */
static status skip_keyless(merged_rows *rows, const uint32_t *keys, arena *scratch) {
    uint32_t *order = ARENA_ARRAY(scratch, uint32_t, rows->count);
    if (!order)
        return ERR_MEMORY;
    uint32_t count = 0;
    for (uint32_t i = 0, rights = merged_count(rows, 1), all = rows->count; i < all; i++) {
        uint32_t row = order[count] = rows->order[i];
        count += (row < rights) | (keys[MAX(row, rights) - rights] != NO_ROW);
    }
    rows->order = order;
    rows->count = count;
    return OK;
}

static status join_merged(step *s, const merged_rows *all) {
    const join_params *params = s->params;
    join_state *st = s->state;
    merged_rows rows = *all;
    bool near_pause = params->lookup && (s->progress.paused || st->kept_time != TIME_NEVER);
    input_rows in[2] = {
        {rows.inputs[0], .adds_keys = near_pause || !(params->lookup || rows.spent[1]), near_pause},
        {rows.inputs[1], .adds_keys = params->marks || !rows.spent[0], near_pause}};
    /* A side that only looks keys up must see those that the other adds. */
    for (int turn = 0, side = in[1].adds_keys; turn < 2; turn++, side = !side)
        if (in[side].item)
            TRY(prepare_input(&st->store, side, &in[side], s->scratch));
    if (in[0].item && !in[0].adds_keys && !params->sides[0].preserved)
        TRY(skip_keyless(&rows, in[0].keys, s->scratch));
    writer w = writer_for(s, &st->output);
    for (uint32_t i = 0, rights = merged_count(&rows, 1); i < rows.count; i++) {
        uint32_t row = rows.order[i];
        TRY(row < rights ? apply_row(s, &w, &in[1], 1, row)
                         : apply_row(s, &w, &in[0], 0, row - rights));
    }
    if (keytable_sweep_is_due(&st->store.keys))
        join_store_sweep(&st->store);
    return writer_flush(&w);
}

/* The columns that a stored row leaves out are not read, so only its own words count. */
static status make_output(join_state *st, arena *lasting) {
    const join_params *params = st->store.params;
    row_layout sides[2];
    for (int side = 0; side < 2; side++) {
        sides[side] = st->store.sides[side].by_column;
        sides[side].words = join_layout(&st->store, side)->words;
    }
    TRY(layout_concat(&st->pair, &sides[0], &sides[1], lasting));
    if (params->marks)
        TRY(layout_make(&sides[1], (schema){1, (value_type[]){TYPE_BOOL}}, lasting));
    row_layout written;
    TRY(layout_concat(&written, &sides[0], &sides[1], lasting));
    return layout_select(&st->output, &written, params->output, lasting);
}

static status join_open(step *s) {
    join_state *st = s->state;
    st->kept_time = TIME_NEVER;
    TRY(join_store_open(&st->store, s));
    for (int side = 0; side < 2; side++) {
        const row_layout *layout = join_layout(&st->store, side);
        st->padding[side] = ARENA_ARRAY(s->lasting, uint64_t, layout->words);
        if (!st->padding[side])
            return ERR_MEMORY;
        row_set_nulls(layout, st->padding[side]);
    }
    return make_output(st, s->lasting);
}

static void join_release(void *variable) {
    join_state *st = variable;
    join_store_release(&st->store);
}

static void join_persist(step *s, void *variable, archive *a) {
    join_state *st = variable;
    archive_i64(a, &st->kept_time);
    join_store_persist(&st->store, s, a);
}

const operator_class hash_join_class = {
    .name = "HashJoin",
    .wrapper = WRAP_R2R,
    .state = {sizeof(join_state), join_open, join_release, .persist = join_persist},
    .merged = join_merged,
};

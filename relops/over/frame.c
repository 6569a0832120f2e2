/* frame.c: aggregates over frames, as one aggregate script for each batch.
 *
 * Invariant: a key's aggregate holds exactly the rows of its latest frame that pass the filter.
 * A frame in rows has a queue for each key. Frames in time share one ring, so rows leave, and
 * their keys with them, whichever key moves the clock. A bounded frame's aggregate is not saved,
 * but rebuilt from its rows. */
#include "core/rows/interleave.h"
#include "core/rows/key_groups.h"
#include "relops/over/state.h"

/* The words before the arguments, in an item of the timeline. */
enum { TIMED_TIME, TIMED_KEY, TIMED_HEAD };

typedef struct {
    const over_column *column;
    arena *scratch;
    uint32_t *slot, *row;
    uint8_t *action;
    uint64_t *args; /* Packed copies, for rows that are no longer in a batch. */
    uint32_t count, arg_rows;
} script;

static status script_start(script *s, const over_column *c, size_t entries, size_t arg_rows,
                           arena *scratch) {
    *s = (script){
        .column = c,
        .scratch = scratch,
        .slot = ARENA_ARRAY(scratch, uint32_t, entries),
        .row = ARENA_ARRAY(scratch, uint32_t, entries),
        .action = ARENA_ARRAY(scratch, uint8_t, entries),
        .args = ARENA_ARRAY(scratch, uint64_t, arg_rows * (size_t)c->recent.layout.words),
    };
    return s->slot && s->row && s->action && s->args && entries <= UINT32_MAX ? OK : ERR_MEMORY;
}

ALWAYS_INLINE void script_put(script *s, aggregate_action action, uint32_t key, uint32_t row) {
    s->slot[s->count] = key;
    s->row[s->count] = row;
    s->action[s->count++] = (uint8_t)action;
}

ALWAYS_INLINE status script_put_args(script *s, aggregate_action action, uint32_t key,
                                     const uint64_t *args) {
    const row_layout *l = &s->column->recent.layout;
    uint64_t *copy = s->args + (size_t)s->arg_rows * (size_t)l->words;
    words_copy(copy, args, l->words);
    script_put(s, action, key, s->arg_rows++);
    return row_keep(l, copy, s->scratch);
}

/* Runs the script on `args`, or if that is NULL, on the copies. `b` is NULL if none is lowered. */
static status script_run(script s, const vector *args, step *step, const over_batch *b) {
    const over_column *c = s.column;
    if (!args) {
        vector *copies = ARENA_ARRAY(s.scratch, vector, c->recent.layout.count);
        if (!copies)
            return ERR_MEMORY;
        TRY(rows_unpack(&c->recent.layout, s.args, (size_t)c->recent.layout.words, s.arg_rows,
                        s.scratch, copies));
        args = copies;
    }
    aggregate_run run = {
        .script = {s.count, s.slot, s.action, s.row, b ? b->rows->rows : 0},
        .states = over_state_of(c, 0),
        .stride = c->owner->keys.pool.stride * sizeof(uint64_t),
        .args = args,
        .arg_rows = s.arg_rows,
        .mem = step->mem,
        .out = b ? b->out : s.scratch,
        .err = step->err,
    };
    TRY(c->call->aggregate->run(c->call->aggregate, &run));
    if (b)
        *b->result = run.result;
    return OK;
}

static bool is_bounded(const over_column *c) {
    return c->call->from != OVER_UNBOUNDED;
}

ALWAYS_INLINE bool passes(const over_column *c, const batch *rows, uint32_t row) {
    if (c->call->filter < 0)
        return true;
    const vector *filter = &rows->columns[c->call->filter];
    return !vector_is_null(filter, row) && filter->i64[row];
}

static const uint64_t *pack_args(const over_column *c, const over_batch *b) {
    return rows_pack(&c->recent.layout, b->rows->columns, c->call->args.at, 0, b->rows->rows,
                     b->step->scratch);
}

static void persist_unbounded(over_column *c, uint32_t key, step *s, archive *a) {
    const aggregate *function = c->call->aggregate;
    if (!is_bounded(c))
        function->persist(function, over_state_of(c, key), s->mem, a);
}

/* From the first row to the current one: no row is kept. */
static status compute_running(over_column *c, const over_batch *b) {
    const batch *rows = b->rows;
    vector *args = ARENA_ARRAY(b->step->scratch, vector, c->recent.layout.count);
    if (!args)
        return ERR_MEMORY;
    for (int i = 0; i < c->recent.layout.count; i++)
        args[i] = rows->columns[c->call->args.at[i]];
    script s;
    TRY(script_start(&s, c, 2 * (size_t)rows->rows, 0, b->step->scratch));
    s.arg_rows = rows->rows;
    for (uint32_t i = 0, lowered = 0; i < rows->rows; i++) {
        if (passes(c, rows, i))
            script_put(&s, ACTION_ADD, b->keys[i], i);
        if (c->call->unit == IN_RANGE && i + 1 < rows->rows && rows->time[i + 1] == rows->time[i])
            continue;
        for (; lowered <= i; lowered++)
            script_put(&s, ACTION_LOWER, b->keys[lowered], 0);
    }
    return script_run(s, args, b->step, b);
}

const over_method over_running = {.compute = compute_running, .persist = persist_unbounded};

/* ---- Frames in rows ---- */

/* Under a filter, a row is followed by whether it passes. */
ALWAYS_INLINE status put_row(script *s, aggregate_action action, uint32_t key, key_queue *recent,
                             uint32_t index) {
    const over_column *c = s->column;
    const uint64_t *item = key_queue_at(&c->recent, recent, index);
    return c->call->filter < 0 || item[c->recent.layout.words]
               ? script_put_args(s, action, key, item)
               : OK;
}

/* A key's queue has its frame, if that is bounded, and then the `to` rows yet to enter. */
static status compute_rows_frame(over_column *c, const over_batch *b) {
    const int64_t from = c->call->from;
    const int64_t to = c->call->to;
    const size_t count = b->rows->rows;
    const uint64_t *args = pack_args(c, b);
    if (!args)
        return ERR_MEMORY;
    script s;
    TRY(script_start(&s, c, 3 * count, 2 * count, b->step->scratch));
    for (uint32_t i = 0; i < count; i++, args += c->recent.layout.words) {
        uint32_t key = b->keys[i];
        key_queue *recent = over_queue(c, key);
        bool is_full = recent->count > from;
        over_prefetch(c, b, i);
        if (is_full)
            TRY(put_row(&s, ACTION_REMOVE, key, recent, 0));
        uint64_t *item = is_full ? key_queue_rotate(&c->recent, recent, args)
                                 : key_queue_push(&c->recent, recent, args);
        if (!item)
            return ERR_MEMORY;
        if (c->call->filter >= 0)
            item[c->recent.layout.words] = passes(c, b->rows, i);
        if (recent->count > to) {
            TRY(put_row(&s, ACTION_ADD, key, recent, recent->count - 1 - (uint32_t)to));
            if (from == OVER_UNBOUNDED)
                key_queue_pop(&c->recent, recent);
        }
        script_put(&s, ACTION_LOWER, key, 0);
    }
    return script_run(s, NULL, b->step, b);
}

static status rebuild_rows_frame(const over_column *c, uint32_t key, step *step, arena *scratch) {
    key_queue *recent = over_queue(c, key);
    script s;
    TRY(script_start(&s, c, recent->count, recent->count, scratch));
    for (int64_t i = 0; i < recent->count - c->call->to; i++)
        TRY(put_row(&s, ACTION_ADD, key, recent, (uint32_t)i));
    return script_run(s, NULL, step, NULL);
}

static void persist_rows_frame(over_column *c, uint32_t key, step *s, archive *a) {
    key_queue *recent = over_queue(c, key);
    size_t count = recent->count;
    archive_count(a, &count);
    size_t most = is_bounded(c) ? (size_t)c->call->from + 1 : (size_t)c->call->to;
    archive_check(a, count <= most ? OK : ERR_DATA);
    uint64_t *item;
    for (size_t i = 0; i < count && (item = key_queue_persist_row(&c->recent, recent, i, a)); i++) {
        bool passed = a->loading || c->call->filter < 0 || item[c->recent.layout.words];
        archive_bool(a, &passed);
        if (c->call->filter >= 0)
            item[c->recent.layout.words] = passed;
    }
    persist_unbounded(c, key, s, a);
    if (a->loading && a->status == OK && is_bounded(c)) {
        arena scratch = {.mem = s->mem};
        archive_check(a, rebuild_rows_frame(c, key, s, &scratch));
        arena_free(&scratch);
    }
}

const over_method over_rows_frame = {
    .has_queue = true, .compute = compute_rows_frame, .persist = persist_rows_frame};

/* ---- Frames in time ---- */

ALWAYS_INLINE size_t timed_words(const over_column *c) {
    return TIMED_HEAD + (size_t)c->recent.layout.words;
}

ALWAYS_INLINE uint64_t *timed_item(const over_column *c, size_t index) {
    return ring_at(&c->timeline, timed_words(c), index);
}

int64_t over_oldest_time(const over_column *c) {
    return c->timeline.count ? (int64_t)timed_item(c, 0)[TIMED_TIME] : TIME_NEVER;
}

static status extend_timeline(over_column *c, const over_batch *b) {
    const uint64_t *args = pack_args(c, b);
    if (!args)
        return ERR_MEMORY;
    for (uint32_t i = 0; i < b->rows->rows; i++, args += c->recent.layout.words) {
        if (!passes(c, b->rows, i))
            continue;
        uint64_t *item = ring_push(&c->timeline, timed_words(c), b->step->mem);
        if (!item)
            return ERR_MEMORY;
        item[TIMED_TIME] = (uint64_t)b->rows->time[i];
        item[TIMED_KEY] = b->keys[i];
        words_copy(item + TIMED_HEAD, args, c->recent.layout.words);
        TRY(row_own(&c->recent.layout, item + TIMED_HEAD, &c->recent.slabs));
    }
    return OK;
}

static void shorten_timeline(over_column *c, uint32_t count) {
    for (uint32_t i = 0; c->recent.layout.text_count && i < count; i++)
        row_disown(&c->recent.layout, timed_item(c, i) + TIMED_HEAD, &c->recent.slabs);
    ring_drop(&c->timeline, count);
}

void over_release_timeline(over_column *c) {
    shorten_timeline(c, c->timeline.count);
    ring_free(&c->timeline);
}

/* How many of the items from `first` on are at least `age` old at `now`. */
static uint32_t count_older(const over_column *c, uint32_t first, int64_t now, uint64_t age) {
    uint32_t low = first;
    for (uint32_t high = c->timeline.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if ((uint64_t)now - timed_item(c, middle)[TIMED_TIME] >= age)
            low = middle + 1;
        else
            high = middle;
    }
    return low - first;
}

/* Lists `count` items from `first` on as the next rows of the script, with when each is `age` old.
 */
static status list_moves(script *s, uint32_t first, uint32_t count, uint64_t age, int64_t *times,
                         uint32_t *keys) {
    const over_column *c = s->column;
    for (uint32_t index = first; index < first + count; index++) {
        const uint64_t *item = timed_item(c, index);
        uint64_t *copy = s->args + (size_t)s->arg_rows * (size_t)c->recent.layout.words;
        keytable_prefetch(&c->owner->keys, (uint32_t)item[TIMED_KEY]);
        times[s->arg_rows] = (int64_t)(item[TIMED_TIME] + age);
        keys[s->arg_rows++] = (uint32_t)item[TIMED_KEY];
        words_copy(copy, item + TIMED_HEAD, c->recent.layout.words);
        TRY(row_keep(&c->recent.layout, copy, s->scratch));
    }
    return OK;
}

/* The script is three lists merged by time: the rows that leave, those that enter, and the batch's
 * own, which are lowered. They are numbered in that order. */
static status write_time_script(script *s, const over_batch *b, uint32_t leaving,
                                uint32_t entering) {
    const over_column *c = s->column;
    const uint32_t moves = leaving + entering;
    const uint32_t count = s->count = moves + b->rows->rows;
    int64_t *times = ARENA_ARRAY(s->scratch, int64_t, 2 * (size_t)moves);
    uint32_t *keys = ARENA_ARRAY(s->scratch, uint32_t, 2 * (size_t)count);
    if (!times || !keys)
        return ERR_MEMORY;
    TRY(list_moves(s, 0, leaving, (uint64_t)c->call->from + 1, times, keys));
    TRY(list_moves(s, c->entered, entering, (uint64_t)c->call->to, times, keys));
    memcpy(keys + moves, b->keys, b->rows->rows * sizeof *keys);
    uint32_t *numbers = keys + count;
    interleave((time_list){times, leaving}, (time_list){times + leaving, entering}, numbers);
    for (uint32_t i = 0; i < moves; i++)
        times[moves + i] = times[numbers[i]];
    for (uint32_t i = moves; i < count; i++)
        numbers[i] = i;
    interleave((time_list){times + moves, moves}, (time_list){b->rows->time, b->rows->rows},
               s->row);
    static const uint8_t actions[] = {ACTION_REMOVE, ACTION_ADD, ACTION_LOWER};
    const script out = *s;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t number = numbers[out.row[i]];
        out.slot[i] = keys[number];
        out.row[i] = number & -(uint32_t)(number < moves);
        out.action[i] = actions[(number >= leaving) + (number >= moves)];
    }
    return OK;
}

static status compute_time_frame(over_column *c, const over_batch *b) {
    const int64_t now = b->rows->time[b->rows->rows - 1];
    TRY(extend_timeline(c, b));
    uint32_t entering = count_older(c, c->entered, now, (uint64_t)c->call->to);
    uint32_t leaving = is_bounded(c) ? count_older(c, 0, now, (uint64_t)c->call->from + 1) : 0;
    size_t moves = (size_t)entering + leaving;
    script s;
    TRY(script_start(&s, c, moves + b->rows->rows, moves, b->step->scratch));
    TRY(write_time_script(&s, b, leaving, entering));
    TRY(script_run(s, NULL, b->step, b));
    uint32_t done = is_bounded(c) ? leaving : entering;
    c->entered += entering - done;
    shorten_timeline(c, done);
    return OK;
}

static void persist_timed_item(over_column *c, size_t index, memory *mem, archive *a) {
    keytable *keys = &c->owner->keys;
    uint64_t *item =
        a->loading ? ring_push(&c->timeline, timed_words(c), mem) : timed_item(c, index);
    if (!item) {
        archive_check(a, ERR_MEMORY);
        return;
    }
    uint32_t key = a->loading ? 0 : (uint32_t)item[TIMED_KEY];
    int64_t *time = (int64_t *)&item[TIMED_TIME];
    key_list_record(a, &keys->pool.layout, a->loading ? NULL : keytable_key(keys, key));
    key_list_order(a, time);
    row_persist(&c->recent.layout, item + TIMED_HEAD, a);
    if (a->loading)
        archive_check(a, row_own(&c->recent.layout, item + TIMED_HEAD, &c->recent.slabs));
    archive_i64(a, time);
    if (!keytable_persist_key(keys, &key, a) || !a->loading)
        return;
    item[TIMED_KEY] = key;
    if (c->owner->frees_keys)
        *over_last_time(c->owner, key) = MAX(*over_last_time(c->owner, key), *time);
}

/* The rows of a bounded frame enter their aggregates again when the next row comes. */
void over_persist_timeline(over_column *c, step *s, archive *a) {
    size_t count = key_list_begin(a, c->timeline.count, COUNT_UNSIGNED);
    if (a->loading && !a->version)
        archive_count(a, &(size_t){0}); /* How many had entered. */
    for (size_t i = 0; i < count && a->status == OK; i++)
        persist_timed_item(c, i, s->mem, a);
    key_list_end(a);
}

const over_method over_time_frame = {.compute = compute_time_frame, .persist = persist_unbounded};

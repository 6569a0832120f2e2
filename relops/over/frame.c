/* frame.c: aggregates over frames, as one aggregate script for each batch.
 *
 * Invariant: a key's aggregate holds exactly the rows of its latest frame that pass the filter.
 * A frame in rows has a ring for each key. Frames in time share one ring, so rows leave, and
 * their keys with them, whichever key moves the clock. A bounded frame's aggregate is not saved,
 * but rebuilt from its rows. */
#include "relops/over/state.h"

/* The words before an item's arguments. */
enum { ROW_PASSES, ROW_HEAD };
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
        .args = ARENA_ARRAY(scratch, uint64_t, arg_rows * (size_t)c->args.words),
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
    const row_layout *l = &s->column->args;
    uint64_t *copy = s->args + (size_t)s->arg_rows * (size_t)l->words;
    words_copy(copy, args, l->words);
    script_put(s, action, key, s->arg_rows++);
    return row_keep(l, copy, s->scratch);
}

/* Runs the script on `args`, or if that is NULL, on the copies. `b` is NULL if none is lowered. */
static status script_run(script s, const vector *args, step *step, const over_batch *b) {
    const over_column *c = s.column;
    if (!args) {
        vector *copies = ARENA_ARRAY(s.scratch, vector, c->args.count);
        if (!copies)
            return ERR_MEMORY;
        TRY(rows_unpack(&c->args, s.args, (size_t)c->args.words, s.arg_rows, s.scratch, copies));
        args = copies;
    }
    aggregate_run run = {
        .script = {s.count, s.slot, s.action, s.row, b ? b->rows->rows : 0},
        .states = (char *)over_part(c, 0) + c->method->size,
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
    return rows_pack(&c->args, b->rows->columns, c->call->args.at, 0, b->rows->rows,
                     b->step->scratch);
}

static void release_aggregate(const over_column *c, void *part) {
    const aggregate *function = c->call->aggregate;
    if (function->release)
        function->release(function, (char *)part + c->method->size);
}

static void persist_unbounded(over_column *c, uint32_t key, step *s, archive *a) {
    const aggregate *function = c->call->aggregate;
    if (!is_bounded(c))
        function->persist(function, (char *)over_part(c, key) + c->method->size, s->mem, a);
}

/* From the first row to the current one: no row is kept. */
static status compute_running(over_column *c, const over_batch *b) {
    const batch *rows = b->rows;
    vector *args = ARENA_ARRAY(b->step->scratch, vector, c->args.count);
    if (!args)
        return ERR_MEMORY;
    for (int i = 0; i < c->args.count; i++)
        args[i] = rows->columns[c->call->args.at[i]];
    script s;
    TRY(script_start(&s, c, 2 * (size_t)rows->rows, 0, b->step->scratch));
    s.arg_rows = rows->rows;
    for (uint32_t i = 0, lowered = 0; i < rows->rows; i++) {
        if (passes(c, rows, i))
            script_put(&s, ACTION_ADD, b->keys[i], i);
        if (c->call->by_time && i + 1 < rows->rows && rows->time[i + 1] == rows->time[i])
            continue;
        for (; lowered <= i; lowered++)
            script_put(&s, ACTION_LOWER, b->keys[lowered], 0);
    }
    return script_run(s, args, b->step, b);
}

const over_method over_running = {
    .compute = compute_running,
    .persist = persist_unbounded,
    .release = release_aggregate,
};

ALWAYS_INLINE status put_row(script *s, aggregate_action action, uint32_t key, const ring *recent,
                             size_t index) {
    const uint64_t *item = over_item(s->column, recent, ROW_HEAD, index);
    return item[ROW_PASSES] ? script_put_args(s, action, key, item + ROW_HEAD) : OK;
}

/* A key's ring has its frame, if that is bounded, and then the `to` rows yet to enter. */
static status compute_rows_frame(over_column *c, const over_batch *b) {
    const int64_t from = c->call->from;
    const int64_t to = c->call->to;
    const size_t count = b->rows->rows;
    const uint64_t *args = pack_args(c, b);
    if (!args)
        return ERR_MEMORY;
    script s;
    TRY(script_start(&s, c, 3 * count, 2 * count, b->step->scratch));
    for (uint32_t i = 0; i < count; i++, args += c->args.words) {
        uint32_t key = b->keys[i];
        ring *recent = over_part(c, key);
        if (recent->count > from) {
            TRY(put_row(&s, ACTION_REMOVE, key, recent, 0));
            over_pop(c, recent, ROW_HEAD);
        }
        uint64_t *item = over_push(c, recent, ROW_HEAD, args);
        if (!item)
            return ERR_MEMORY;
        item[ROW_PASSES] = passes(c, b->rows, i);
        if (recent->count > to) {
            TRY(put_row(&s, ACTION_ADD, key, recent, recent->count - 1 - (size_t)to));
            if (from == OVER_UNBOUNDED)
                over_pop(c, recent, ROW_HEAD);
        }
        script_put(&s, ACTION_LOWER, key, 0);
    }
    return script_run(s, NULL, b->step, b);
}

static status rebuild_rows_frame(const over_column *c, uint32_t key, step *step, arena *scratch) {
    const ring *recent = over_part(c, key);
    script s;
    TRY(script_start(&s, c, recent->count, recent->count, scratch));
    for (int64_t i = 0; i < recent->count - c->call->to; i++)
        TRY(put_row(&s, ACTION_ADD, key, recent, (size_t)i));
    return script_run(s, NULL, step, NULL);
}

static void persist_rows_frame(over_column *c, uint32_t key, step *s, archive *a) {
    ring *recent = over_part(c, key);
    size_t count = recent->count;
    archive_count(a, &count);
    size_t most = is_bounded(c) ? (size_t)c->call->from + 1 : (size_t)c->call->to;
    archive_check(a, count <= most ? OK : ERR_DATA);
    for (size_t i = 0; i < count && a->status == OK; i++) {
        uint64_t *item = over_persist_item(c, recent, ROW_HEAD, i, a);
        if (!item)
            return;
        bool passed = !a->loading && item[ROW_PASSES];
        archive_bool(a, &passed);
        item[ROW_PASSES] = passed;
    }
    persist_unbounded(c, key, s, a);
    if (a->loading && a->status == OK && is_bounded(c)) {
        arena scratch = {.mem = s->mem};
        archive_check(a, rebuild_rows_frame(c, key, s, &scratch));
        arena_free(&scratch);
    }
}

static void release_rows_frame(const over_column *c, void *part) {
    over_free_ring(c, part, ROW_HEAD);
    release_aggregate(c, part);
}

const over_method over_rows_frame = {
    .size = sizeof(ring),
    .compute = compute_rows_frame,
    .persist = persist_rows_frame,
    .release = release_rows_frame,
};

ALWAYS_INLINE uint64_t *timed_item(const over_column *c, size_t index) {
    return over_item(c, &c->timeline, TIMED_HEAD, index);
}

/* The first of the items from `index` to `end` that is less than `age` old at `now`. */
ALWAYS_INLINE uint32_t skip_older(const over_column *c, uint32_t index, uint32_t end, int64_t now,
                                  uint64_t age) {
    for (; index < end; index++) {
        int64_t time = (int64_t)timed_item(c, index)[TIMED_TIME];
        if (time > now || (uint64_t)now - (uint64_t)time < age)
            break;
    }
    return index;
}

ALWAYS_INLINE status put_timed(script *s, aggregate_action action, uint32_t index, uint32_t end) {
    for (; index < end; index++) {
        const uint64_t *item = timed_item(s->column, index);
        TRY(script_put_args(s, action, (uint32_t)item[TIMED_KEY], item + TIMED_HEAD));
    }
    return OK;
}

static status extend_timeline(over_column *c, const over_batch *b) {
    const uint64_t *args = pack_args(c, b);
    if (!args)
        return ERR_MEMORY;
    for (uint32_t i = 0; i < b->rows->rows; i++, args += c->args.words) {
        if (!passes(c, b->rows, i))
            continue;
        uint64_t *item = over_push(c, &c->timeline, TIMED_HEAD, args);
        if (!item)
            return ERR_MEMORY;
        item[TIMED_TIME] = (uint64_t)b->rows->time[i];
        item[TIMED_KEY] = b->keys[i];
        ++*over_holds(c->owner, b->keys[i]);
    }
    return OK;
}

static void shorten_timeline(over_column *c, uint32_t count) {
    c->entered -= count;
    for (; count; count--) {
        over_let_go(c->owner, (uint32_t)timed_item(c, 0)[TIMED_KEY]);
        over_pop(c, &c->timeline, TIMED_HEAD);
    }
}

static status compute_time_frame(over_column *c, const over_batch *b) {
    const uint64_t enter_at = (uint64_t)c->call->to;
    const uint64_t leave_at = (uint64_t)c->call->from + 1;
    const int64_t *times = b->rows->time;
    const uint32_t count = b->rows->rows;
    TRY(extend_timeline(c, b));
    uint32_t all_entered = skip_older(c, c->entered, c->timeline.count, times[count - 1], enter_at);
    uint32_t all_left =
        is_bounded(c) ? skip_older(c, 0, all_entered, times[count - 1], leave_at) : 0;
    size_t moves = (size_t)(all_entered - c->entered) + all_left;
    script s;
    TRY(script_start(&s, c, moves + count, moves, b->step->scratch));
    for (uint32_t i = 0, left = 0; i < count; i++) {
        uint32_t now_entered = skip_older(c, c->entered, all_entered, times[i], enter_at);
        uint32_t now_left = skip_older(c, left, MIN(all_left, now_entered), times[i], leave_at);
        TRY(put_timed(&s, ACTION_ADD, c->entered, now_entered));
        TRY(put_timed(&s, ACTION_REMOVE, left, now_left));
        script_put(&s, ACTION_LOWER, b->keys[i], 0);
        c->entered = now_entered;
        left = now_left;
    }
    TRY(script_run(s, NULL, b->step, b));
    shorten_timeline(c, is_bounded(c) ? all_left : all_entered);
    return OK;
}

static status rebuild_time_frames(const over_column *c, step *step, arena *scratch) {
    script s;
    TRY(script_start(&s, c, c->entered, c->entered, scratch));
    TRY(put_timed(&s, ACTION_ADD, 0, c->entered));
    return script_run(s, NULL, step, NULL);
}

static void persist_timed_item(over_column *c, size_t index, archive *a) {
    uint64_t *item = over_persist_item(c, &c->timeline, TIMED_HEAD, index, a);
    if (!item)
        return;
    uint32_t key = a->loading ? 0 : (uint32_t)item[TIMED_KEY];
    archive_i64(a, (int64_t *)&item[TIMED_TIME]);
    if (keytable_persist_key(&c->owner->keys, &key, a) && a->loading) {
        item[TIMED_KEY] = key;
        ++*over_holds(c->owner, key);
    }
}

static void persist_timeline(over_column *c, step *s, archive *a) {
    size_t count = c->timeline.count;
    size_t entered = c->entered;
    archive_count(a, &count);
    archive_count(a, &entered);
    archive_check(a, entered <= count ? OK : ERR_DATA);
    for (size_t i = 0; i < count && a->status == OK; i++)
        persist_timed_item(c, i, a);
    if (a->loading && a->status == OK && entered) {
        arena scratch = {.mem = s->mem};
        c->entered = (uint32_t)entered;
        archive_check(a, rebuild_time_frames(c, s, &scratch));
        arena_free(&scratch);
    }
}

static void release_timeline(over_column *c) {
    over_free_ring(c, &c->timeline, TIMED_HEAD);
}

const over_method over_time_frame = {
    .compute = compute_time_frame,
    .persist = persist_unbounded,
    .release = release_aggregate,
    .release_shared = release_timeline,
    .persist_shared = persist_timeline,
};

/* asof.c: as-of joins of streams. An instant's right rows come before its left ones.
 *
 * Looking back, a key has its last right row, and if `strict`, before that the last of an earlier
 * instant. Looking forward, it has the first right row of the last instant that had one, and the
 * left rows that wait. Each row is followed by its time. */
#include "relops/over/asof.h"

#include "brooklet/writer.h"
#include "core/rows/idle_keys.h"
#include "core/rows/key_queue.h"

enum { LEFT, RIGHT };

typedef struct {
    const asof_params *params;
    idle_keys keys;
    key_queues sides[2];
    size_t offsets[2]; /* Of the queues in a payload. */
    row_layout pair;
    uint64_t *no_match;
} asof_state;

/* The rows of one step, by their numbers in the merge. */
typedef struct {
    const uint64_t *rows[2];
    uint32_t *keys[2];
} asof_step;

ALWAYS_INLINE key_queue *queue_of(const asof_state *st, int side, uint32_t key) {
    return (key_queue *)((char *)keytable_payload(&st->keys.table, key) + st->offsets[side]);
}

ALWAYS_INLINE int64_t time_of(const key_queues *all, key_queue *q, uint32_t index) {
    return (int64_t)key_queue_at(all, q, index)[all->layout.words];
}

/* Adds a row to its key's queue, in place of the first if `replaces`. */
ALWAYS_INLINE status keep(asof_state *st, int side, uint32_t key, const uint64_t *row, int64_t time,
                          bool replaces) {
    key_queues *all = &st->sides[side];
    key_queue *q = queue_of(st, side, key);
    uint64_t *item = replaces ? key_queue_rotate(all, q, row) : key_queue_push(all, q, row);
    if (!item)
        return ERR_MEMORY;
    item[all->layout.words] = (uint64_t)time;
    idle_keys_touch(&st->keys, key, time);
    return OK;
}

ALWAYS_INLINE status give(const asof_state *st, writer *w, const uint64_t *left,
                          const uint64_t *right, int64_t time) {
    return writer_put_pair(w, left, st->sides[LEFT].layout.words, right, time, 1);
}

/* The key starts anew, and its left rows have no match. */
static status give_up(asof_state *st, writer *w, uint32_t key, int64_t time) {
    key_queue *q = queue_of(st, LEFT, key);
    for (uint32_t i = 0; st->params->kind.outer && i < q->count; i++)
        TRY(give(st, w, key_queue_at(&st->sides[LEFT], q, i), st->no_match, time));
    for (int side = 0; side < 2; side++)
        key_queue_clear(&st->sides[side], queue_of(st, side, key));
    idle_keys_drop(&st->keys, key);
    return OK;
}

ALWAYS_INLINE status forget_idle(asof_state *st, writer *w, int64_t now) {
    for (int64_t due; UNLIKELY((due = idle_keys_due(&st->keys)) <= now);)
        TRY(give_up(st, w, idle_keys_first(&st->keys), due));
    return OK;
}

/* ---- Backward: the left columns pass through without a copy ---- */

ALWAYS_INLINE status keep_last(asof_state *st, uint32_t key, const uint64_t *row, int64_t time) {
    key_queues *all = &st->sides[RIGHT];
    key_queue *q = queue_of(st, RIGHT, key);
    if (!st->params->kind.strict)
        return keep(st, RIGHT, key, row, time, q->count);
    if (q->count && time_of(all, q, q->count - 1) == time)
        key_queue_remove(all, q, q->count - 1);
    return keep(st, RIGHT, key, row, time, q->count == 2);
}

ALWAYS_INLINE const uint64_t *find_last(const asof_state *st, uint32_t key, int64_t time) {
    const key_queues *all = &st->sides[RIGHT];
    key_queue *q = key == NO_ROW ? NULL : queue_of(st, RIGHT, key);
    uint32_t count = q ? q->count : 0;
    if (count && st->params->kind.strict)
        count -= time_of(all, q, count - 1) == time;
    return count ? key_queue_at(all, q, count - 1) : NULL;
}

/* Gives each left row its match, or NULL. */
static status match_in_turn(step *s, const merged_rows *rows, const asof_step *in,
                            const uint64_t **matches) {
    asof_state *st = s->state;
    const row_layout *l = &st->sides[RIGHT].layout;
    const size_t words = (size_t)l->words;
    const uint32_t rights = merged_count(rows, RIGHT);
    uint64_t *copy = ARENA_ARRAY(s->scratch, uint64_t, merged_count(rows, LEFT) * words);
    if (!copy)
        return ERR_MEMORY;
    for (const uint32_t *next = rows->order; next < rows->order + rows->count; next++) {
        const int side = *next < rights;
        const uint32_t i = side ? *next : *next - rights;
        const int64_t time = rows->inputs[side]->time[i];
        TRY(forget_idle(st, NULL, time));
        if (side == RIGHT) {
            TRY(keep_last(st, in->keys[RIGHT][i], in->rows[RIGHT] + i * words, time));
        } else if ((matches[i] = find_last(st, in->keys[LEFT][i], time))) {
            words_copy(copy, matches[i], l->words);
            TRY(row_keep(l, copy, s->scratch));
            matches[i] = copy;
            copy += words;
        }
    }
    return OK;
}

/* Within a step: the key's last right row so far, from 1; or 0 if it has had none in this step. */
ALWAYS_INLINE uint32_t *newest_of(const keytable *keys, uint32_t key) {
    return (uint32_t *)((key_age *)keytable_payload(keys, key) + 1);
}

/* The same where times do not matter. The sides come mixed at random, so it has no branch on them.
 * It keeps no right row, since a match may be one that that would replace. */
static status match_newest(step *s, const merged_rows *rows, const asof_step *in,
                           const uint64_t **matches) {
    const asof_state *st = s->state;
    const keytable table = st->keys.table;
    const size_t words = (size_t)st->sides[RIGHT].layout.words;
    const uint32_t rights = merged_count(rows, RIGHT), lefts = merged_count(rows, LEFT);
    uint32_t *seen = ARENA_ARRAY(s->scratch, uint32_t, rights + lefts), none = 0;
    if (!seen)
        return ERR_MEMORY;
    for (int side = 0; side < 2; side++) /* Each starts as its row's key. */
        if (rows->inputs[side])
            memcpy(seen + (side ? 0 : rights), in->keys[side],
                   (side ? rights : lefts) * sizeof *seen);
    for (const uint32_t *next = rows->order, *end = next + rows->count; next < end; next++) {
        const uint32_t i = *next, own = (i + 1) & -(uint32_t)(i < rights);
        uint32_t *newest = LIKELY(seen[i] != NO_ROW) ? newest_of(&table, seen[i]) : &none;
        seen[i] = *newest = MAX(*newest, own);
    }
    for (uint32_t i = 0; i < lefts; i++)
        matches[i] = seen[rights + i] ? in->rows[RIGHT] + (seen[rights + i] - 1) * words
                                      : find_last(st, in->keys[LEFT][i], 0);
    return OK;
}

static status keep_newest(asof_state *st, const batch *right, const asof_step *in) {
    const size_t words = (size_t)st->sides[RIGHT].layout.words;
    const keytable table = st->keys.table;
    for (uint32_t i = right ? right->rows : 0; i--;) {
        uint32_t key = in->keys[RIGHT][i], *newest = newest_of(&table, key);
        if (*newest)
            TRY(keep_last(st, key, in->rows[RIGHT] + i * words, right->time[i]));
        *newest = 0;
    }
    return OK;
}

static status emit_matches(step *s, batch *left, const uint64_t **matches) {
    const asof_state *st = s->state;
    const row_layout *l = &st->sides[RIGHT].layout;
    const size_t words = (size_t)l->words;
    uint64_t *rows = ARENA_ARRAY(s->scratch, uint64_t, left->rows * words);
    uint32_t *picks = ARENA_ARRAY(s->scratch, uint32_t, left->rows), count = 0;
    if (!rows || !picks)
        return ERR_MEMORY;
    for (uint32_t i = 0; i < left->rows; i++) {
        words_copy(rows + count * words, matches[i] ? matches[i] : st->no_match, l->words);
        picks[count] = i;
        count += matches[i] || st->params->kind.outer;
    }
    if (!count)
        return OK;
    left = count == left->rows ? batch_retain(left) : batch_gather(left, picks, count);
    batch *out = left ? batch_extend(left, s->output.count) : NULL;
    batch_release(left);
    for (uint32_t i = 0; i < count; i++)
        picks[i] = i;
    return step_emit_filled(
        s, out,
        out ? rows_gather(l, rows, words, picks, count, &out->arena, out->columns + s->input.count)
            : ERR_MEMORY);
}

static status look_back(step *s, const merged_rows *rows, const asof_step *in) {
    asof_state *st = s->state;
    const bool minds_times = st->params->kind.strict || st->params->forget;
    const uint64_t **matches = ARENA_ARRAY(s->scratch, const uint64_t *, merged_count(rows, LEFT));
    TRY(matches ? (minds_times ? match_in_turn : match_newest)(s, rows, in, matches) : ERR_MEMORY);
    TRY(rows->inputs[LEFT] ? emit_matches(s, rows->inputs[LEFT], matches) : OK);
    return minds_times ? OK : keep_newest(st, rows->inputs[RIGHT], in);
}

/* ---- Forward ---- */

static status meet_forward(asof_state *st, writer *w, int side, uint32_t key, const uint64_t *row,
                           int64_t time) {
    const asof_kind kind = st->params->kind;
    key_queues *lefts = &st->sides[LEFT], *rights = &st->sides[RIGHT];
    key_queue *waiting = queue_of(st, LEFT, key), *first = queue_of(st, RIGHT, key);
    const bool is_current =
        first->count && (kind.direction == ASOF_PAIRS || time_of(rights, first, 0) == time);
    bool met = side == LEFT && is_current;
    if (met)
        TRY(give(st, w, row, key_queue_at(rights, first, 0), time));
    for (; side == RIGHT && waiting->count && time_of(lefts, waiting, 0) <= time - kind.strict;
         key_queue_pop(lefts, waiting), met = true)
        TRY(give(st, w, key_queue_at(lefts, waiting, 0), row, time));
    if (met && kind.direction == ASOF_PAIRS)
        return give_up(st, w, key, time);
    if (side == LEFT ? met : is_current || kind.strict)
        return OK;
    return keep(st, side, key, row, time, side == RIGHT && first->count);
}

static status look_forward(step *s, const merged_rows *rows, const asof_step *in) {
    asof_state *st = s->state;
    const uint32_t rights = merged_count(rows, RIGHT);
    writer w = writer_for(s, &st->pair);
    for (const uint32_t *next = rows->order; next < rows->order + rows->count; next++) {
        const int side = *next < rights;
        const size_t i = side ? *next : *next - rights;
        const int64_t time = rows->inputs[side]->time[i];
        TRY(forget_idle(st, &w, time));
        TRY(meet_forward(st, &w, side, in->keys[side][i],
                         in->rows[side] + i * (size_t)st->sides[side].layout.words, time));
    }
    return writer_flush(&w);
}

/* ---- The operator ---- */

static status asof_merged(step *s, const merged_rows *rows) {
    asof_state *st = s->state;
    const asof_params *params = st->params;
    const bool backward = params->kind.direction == ASOF_BACKWARD;
    batch *left = rows->inputs[LEFT], *right = rows->inputs[RIGHT];
    asof_step in = {0};
    if (right) {
        in.rows[RIGHT] = rows_pack(&st->sides[RIGHT].layout, right->columns, params->carried.at, 0,
                                   right->rows, s->scratch);
        TRY(in.rows[RIGHT] ? OK : ERR_MEMORY);
    }
    idle_keys_sweep_if_due(&st->keys);
    keytable *table = &st->keys.table;
    if (right)
        TRY(keytable_add_rows(table, right, params->keys[RIGHT], 0, right->rows, s->scratch,
                              &in.keys[RIGHT]));
    if (left && backward)
        TRY(keytable_find_rows(table, left, params->keys[LEFT], s->scratch, &in.keys[LEFT]));
    if (backward)
        return look_back(s, rows, &in);
    if (left) {
        in.rows[LEFT] =
            rows_pack(&st->sides[LEFT].layout, left->columns, NULL, 0, left->rows, s->scratch);
        TRY(in.rows[LEFT] ? keytable_add_rows(table, left, params->keys[LEFT], 0, left->rows,
                                              s->scratch, &in.keys[LEFT])
                          : ERR_MEMORY);
    }
    return look_forward(s, rows, &in);
}

static status asof_close(step *s, int64_t time) {
    asof_state *st = s->state;
    const int64_t stop = s->progress.stop;
    writer w = writer_for(s, &st->pair);
    TRY(forget_idle(st, &w, MIN(time, stop)));
    while (time >= stop && idle_keys_first(&st->keys) != NO_ROW)
        TRY(give_up(st, &w, idle_keys_first(&st->keys), stop));
    return writer_flush(&w);
}

static status asof_open(step *s) {
    asof_state *st = s->state;
    const asof_params *params = st->params = s->params;
    row_layout layouts[2];
    TRY(layout_make(&layouts[LEFT], s->input, s->lasting));
    TRY(layout_of_columns(&layouts[RIGHT], params->right, params->carried, s->lasting));
    TRY(layout_concat(&st->pair, &layouts[LEFT], &layouts[RIGHT], s->lasting));
    if (!(st->no_match = ARENA_ARRAY(s->lasting, uint64_t, layouts[RIGHT].words)))
        return ERR_MEMORY;
    row_set_nulls(&layouts[RIGHT], st->no_match);
    size_t size = sizeof(key_age) + sizeof(uint64_t); /* That is for newest_of. */
    for (int side = RIGHT; side >= LEFT; side--) {
        bool is_kept = side == RIGHT || params->kind.direction != ASOF_BACKWARD;
        key_queues_init(&st->sides[side], is_kept ? &layouts[side] : &(row_layout){0}, 1, s->mem);
        st->offsets[side] = size;
        size += key_queue_size(&st->sides[side]);
    }
    st->keys.forget = params->forget;
    return keytable_init_columns(&st->keys.table, s->input, params->keys[LEFT], size, s->mem,
                                 s->lasting);
}

static void asof_release(void *variable) {
    asof_state *st = variable;
    for (int side = 0; side < 2; side++) {
        for (uint32_t key = 0; key < st->keys.table.pool.used; key++)
            if (st->keys.table.pool.live[key])
                key_queue_clear(&st->sides[side], queue_of(st, side, key));
        key_queues_free(&st->sides[side]);
    }
    keytable_free(&st->keys.table);
}

static void persist_key(void *context, uint32_t key, archive *a) {
    asof_state *st = context;
    for (int side = st->params->kind.direction == ASOF_BACKWARD; side < 2; side++)
        key_queue_persist_rows(&st->sides[side], queue_of(st, side, key), a);
}

static void asof_persist(step *s, void *variable, archive *a) {
    (void)s;
    asof_state *st = variable;
    idle_keys_persist(&st->keys, a, persist_key, st);
}

const operator_class asof_class = {
    .name = "AsOf",
    .wrapper = WRAP_R2R,
    .state = {sizeof(asof_state), asof_open, asof_release, .persist = asof_persist},
    .merged = asof_merged,
    .close = asof_close,
};

/* ---- Delay ---- */

static int64_t delayed(int64_t time, int64_t delay) {
    return time == TIME_START || time >= TIME_LAST ? time : time_after(time, delay);
}

static const int64_t *delay_all(const int64_t *times, uint32_t count, int64_t delay, arena *a) {
    int64_t *later = ARENA_ARRAY(a, int64_t, count);
    for (uint32_t i = 0; later && i < count; i++)
        later[i] = delayed(times[i], delay);
    return later;
}

static status delay_fire(step *s, batch *item, int port) {
    (void)port;
    const int64_t delay = *(const int64_t *)s->params;
    batch *out = batch_slice(item, 0, item->rows);
    if (!out)
        return ERR_MEMORY;
    out->time = (int64_t *)delay_all(item->time, item->rows, delay, &out->arena);
    out->ticks = delay_all(item->ticks, item->tick_count, delay, &out->arena);
    out->tick_count = item->tick_count;
    out->progress = item->progress;
    out->progress.frontier = delayed(item->progress.frontier, delay);
    out->progress.stop = delayed(item->progress.stop, delay);
    out->progress.first_tick = delayed(item->progress.first_tick, delay);
    return step_emit_filled(s, out, out->time && out->ticks ? OK : ERR_MEMORY);
}

const operator_class delay_class = {.name = "Delay", .fire = delay_fire};

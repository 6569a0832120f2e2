/* merge.c: every copy has taken the same step on its own keys, so one bundle from each, merged by
 * time and ordinal, is what the one operator would have emitted in that step. */
#include "brooklet/fission/bundle.h"
#include "brooklet/fission/fission.h"

typedef __int128 rank;

/* Sorted runs, laid end to end. */
typedef struct {
    rank *ranks;
    uint32_t *ends;
    int count;
} run_list;

static rank rank_of(int64_t time, int64_t ordinal) {
    return (rank)time * ((rank)1 << 64) + ordinal;
}

static rank rank_at(const batch *b, uint32_t row) {
    return rank_of(b->time[row], b->ordinal[row]);
}

static void merge_two(const rank *ranks, const uint32_t *a, const uint32_t *b, const uint32_t *end,
                      uint32_t *to) {
    const uint32_t *a_end = b;
    while (a < a_end && b < end) {
        bool second = ranks[*b] < ranks[*a];
        *to++ = second ? *b : *a;
        a += !second;
        b += second;
    }
    memcpy(to, a < a_end ? a : b, (size_t)((a_end - a) + (end - b)) * sizeof *to);
}

/* The places of all the ranks, in order; NULL on failure. */
static uint32_t *merge_runs(run_list runs, arena *scratch) {
    uint32_t total = runs.ends[runs.count - 1];
    uint32_t *from = ARENA_ARRAY(scratch, uint32_t, total);
    uint32_t *to = ARENA_ARRAY(scratch, uint32_t, total);
    if (!from || !to)
        return NULL;
    for (uint32_t i = 0; i < total; i++)
        from[i] = i;
    for (; runs.count > 1; runs.count = (runs.count + 1) / 2) {
        for (uint32_t run = 0, start = 0; run < (uint32_t)runs.count; run += 2) {
            uint32_t end = runs.ends[MIN(run + 1, (uint32_t)runs.count - 1)];
            merge_two(runs.ranks, from + start, from + runs.ends[run], from + end, to + start);
            start = runs.ends[run / 2] = end;
        }
        uint32_t *merged = to;
        to = from;
        from = merged;
    }
    return from;
}

/* What one copy emitted in the step, less the rows that have been merged. */
typedef struct {
    ring *batches;
    uint32_t used; /* Of the first. */
} cursor;

static batch *current(cursor *c) {
    for (; c->batches->count && c->used == batch_queue_at(c->batches, 0)->rows; c->used = 0)
        batch_release(batch_queue_take(c->batches));
    return c->batches->count ? batch_queue_at(c->batches, 0) : NULL;
}

/* Takes from each copy's current batch the rows that no later batch can come before. */
static status take_rows(cursor *copies, int count, arena *scratch, batch **parts, run_list *runs) {
    rank limit = rank_of(TIME_NEVER, 0);
    size_t most = 0;
    for (cursor *c = copies; c < copies + count; c++) {
        const batch *b = current(c);
        most += b ? b->rows - c->used : 0;
        if (b && c->batches->count > 1)
            limit = MIN(limit, rank_at(b, b->rows - 1));
    }
    *runs = (run_list){ARENA_ARRAY(scratch, rank, most), ARENA_ARRAY(scratch, uint32_t, count), 0};
    if (!runs->ranks || !runs->ends)
        return ERR_MEMORY;
    uint32_t total = 0;
    for (cursor *c = copies; c < copies + count; c++) {
        batch *b = current(c);
        uint32_t first = c->used, row = first;
        for (; b && row < b->rows && rank_at(b, row) <= limit; row++)
            runs->ranks[total++] = rank_at(b, row);
        if (row == first)
            continue;
        c->used = row;
        runs->ends[runs->count] = total;
        parts[runs->count] = batch_slice(b, first, row - first);
        TRY(batch_release_with(scratch, parts[runs->count++]));
    }
    return OK;
}

static status merge_some(step *s, cursor *copies, int count, arena *scratch, batch **out) {
    batch **parts = ARENA_ARRAY(scratch, batch *, count);
    run_list runs;
    TRY(parts ? take_rows(copies, count, scratch, parts, &runs) : ERR_MEMORY);
    if (runs.count < 2) {
        *out = runs.count ? batch_retain(parts[0]) : batch_alloc(s->batch_mem, s->output, 0);
    } else {
        batch *all = batch_concat(s->batch_mem, parts, (size_t)runs.count);
        const uint32_t *order = merge_runs(runs, scratch);
        *out = all && order ? batch_gather(all, order, all->rows) : NULL;
        batch_release(all);
    }
    return *out ? OK : ERR_MEMORY;
}

/* Either every copy passes on the input's ticks, or each has ticks of its own. */
static status merge_ticks(batch **ticking, int count, arena *scratch, batch *out) {
    if (!count || (count > 1 && ticking[0]->ticks == ticking[1]->ticks)) {
        out->ticks = count ? ticking[0]->ticks : NULL;
        out->tick_count = count ? ticking[0]->tick_count : 0;
        return count ? batch_borrow(out, ticking[0]) : OK;
    }
    run_list runs = {.ends = ARENA_ARRAY(scratch, uint32_t, count), .count = count};
    for (int i = 0; runs.ends && i < count; i++)
        runs.ends[i] = out->tick_count += ticking[i]->tick_count;
    rank *next = runs.ranks = ARENA_ARRAY(scratch, rank, out->tick_count);
    int64_t *ticks = ARENA_ARRAY(&out->arena, int64_t, out->tick_count);
    if (!runs.ends || !runs.ranks || !ticks)
        return ERR_MEMORY;
    for (int i = 0; i < count; i++)
        for (uint32_t tick = 0; tick < ticking[i]->tick_count; tick++)
            *next++ = ticking[i]->ticks[tick];
    const uint32_t *order = merge_runs(runs, scratch);
    for (uint32_t i = 0; order && i < out->tick_count; i++)
        ticks[i] = (int64_t)runs.ranks[order[i]];
    out->ticks = ticks;
    return order ? OK : ERR_MEMORY;
}

/* What the copies' batches say beside their rows. */
typedef struct {
    progress progress;
    size_t rows;
    batch **ticking;
    int ticking_count;
} summary;

static status summarise(const cursor *copies, int count, arena *scratch, summary *all) {
    int64_t first_tick = TIME_NEVER;
    for (const cursor *c = copies; c < copies + count; c++) {
        for (uint32_t i = 0; i < c->batches->count; i++) {
            batch *b = batch_queue_at(c->batches, i);
            all->progress = b->progress;
            all->progress.first_tick = first_tick = MIN(first_tick, b->progress.first_tick);
            all->rows += b->rows;
            if (b->tick_count) {
                TRY(batch_release_with(scratch, batch_retain(b)));
                TRY(APPEND(scratch, all->ticking, all->ticking_count, b));
            }
        }
    }
    return OK;
}

static status merge_step(step *s, cursor *copies, int count) {
    summary all = {0};
    TRY(summarise(copies, count, s->scratch, &all));
    do {
        arena scratch = {.mem = s->batch_mem};
        batch *out = NULL;
        status result = merge_some(s, copies, count, &scratch, &out);
        if (result == OK) {
            result = merge_ticks(all.ticking, all.ticking_count, &scratch, out);
            all.ticking_count = 0;
            all.rows -= out->rows;
            out->ordinal = NULL;
            out->progress = all.progress;
            if (all.rows)
                progress_only_to(&out->progress, out->time[out->rows - 1]);
        }
        arena_free(&scratch);
        TRY(step_emit_filled(s, out, result));
    } while (all.rows);
    return OK;
}

/* One step of all the copies that have keys. */
typedef struct {
    int count;
    cursor copies[];
} joint_step;

static const payload_kind joint_step_payload = {"a bundle from each copy"};

static status merge_rows_fire(step *s, batch *item, int port) {
    (void)port;
    joint_step *all = item->payload_data;
    return item->payload_kind == &joint_step_payload ? merge_step(s, all->copies, all->count)
                                                     : step_emit(s, 0, batch_retain(item));
}

const operator_class merge_rows_class = {.name = "MergeRows", .fire = merge_rows_fire};

static status take_bundles(step *s, int count, batch *out) {
    bundle_queues *q = s->state;
    size_t size = sizeof(joint_step) + (size_t)count * sizeof(cursor);
    joint_step *all = batch_set_payload(out, &joint_step_payload, arena_zalloc(&out->arena, size));
    for (; all && all->count < count; all->count++) {
        batch *next = batch_queue_take(&q->inputs[all->count]);
        TRY(batch_release_with(&out->arena, next));
        bundle *b = batch_payload(next, &bundle_payload);
        TRY(bundle_outcome(b, s));
        all->copies[all->count].batches = &b->results;
    }
    return all ? OK : ERR_MEMORY;
}

static status merge_fire(step *s, batch *item, int port) {
    bundle_queues *q = s->state;
    if (item->payload_kind != &bundle_payload)
        return step_emit(s, 0, batch_retain(item));
    int count = ((bundle *)item->payload_data)->copies;
    if (count == 1)
        return bundle_emit(item->payload_data, s);
    TRY(batch_queue_push(&q->inputs[port], batch_retain(item), s->mem));
    for (int i = 0; i < count; i++)
        if (!q->inputs[i].count)
            return OK;
    batch *all = batch_new(s->batch_mem, 0);
    status result = all ? take_bundles(s, count, all) : ERR_MEMORY;
    if (q->count >= MANY_COPIES)
        return step_emit_filled(s, all, result);
    if (result == OK)
        result = merge_rows_fire(s, all, 0);
    batch_release(all);
    return result;
}

const operator_class merge_class = {
    .name = "Merge",
    .state = {sizeof(bundle_queues), bundle_queues_open, .release = bundle_queues_release},
    .fire = merge_fire,
};

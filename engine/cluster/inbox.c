#include "engine/cluster/inbox.h"

#include "io/source/scan_plan.h"
#include "io/time/silence.h"

enum { RELEASED_ROWS = 1 << 15, PASSED_ROWS = 4096 };

inbox inbox_new(const scan_spec *scan, executor *to, int queue, memory *mem) {
    return (inbox){scan, to, queue, TIME_START, TIME_START, {scan->types, .mem = mem}};
}

void inbox_release(inbox *in) {
    reorder_release(&in->waiting);
}

void inbox_persist(inbox *in, archive *a) {
    archive_i64(a, &in->frontier);
    archive_i64(a, &in->latest);
    reorder_persist(&in->waiting, a);
}

/* A window's clock stops by the last row of its stream, whichever group has that. So the latest
 * time is a tick in every group, when the frontier comes to it. */
static status add_ticks(const inbox *in, batch *b) {
    batch_tick_rows(b);
    int64_t last = b->rows ? b->time[b->rows - 1] : TIME_START;
    if (in->latest <= last || in->latest < in->frontier || in->latest > b->progress.frontier)
        return OK;
    int64_t *ticks = ARENA_ARRAY(&b->arena, int64_t, b->rows + 1);
    if (!ticks)
        return ERR_MEMORY;
    memcpy(ticks, b->time, b->rows * sizeof *ticks);
    ticks[b->tick_count++] = in->latest;
    b->ticks = ticks;
    return OK;
}

static status pass_part(inbox *in, batch *rows, uint32_t first, uint32_t count, progress reached) {
    batch *part = batch_slice(rows, first, count);
    if (!part)
        return ERR_MEMORY;
    part->progress = reached;
    status ticked = in->scan->timing == TIMING_FIXED ? OK : add_ticks(in, part);
    in->frontier = reached.frontier;
    if (ticked != OK) {
        batch_release(part);
        return ticked;
    }
    TRY(executor_push(in->to, in->queue, part));
    return executor_drain(in->to);
}

static status pass(inbox *in, batch *rows, progress reached) {
    uint32_t first = 0;
    for (; rows->rows - first > 2 * PASSED_ROWS; first += PASSED_ROWS)
        TRY(pass_part(in, rows, first, PASSED_ROWS, progress_at(rows->time[first + PASSED_ROWS])));
    return pass_part(in, rows, first, rows->rows - first, reached);
}

status inbox_take_in_order(inbox *in, const parcel_label *label, batch *rows) {
    int64_t time = in->frontier;
    for (uint32_t i = 0; i < rows->rows; time = rows->time[i++])
        if (rows->time[i] < time)
            return ERR_DATA;
    if (label->progress.frontier < time || in->frontier == TIME_NEVER)
        return ERR_DATA;
    in->latest = MAX(in->latest, label->latest);
    return pass(in, rows, label->progress);
}

/* Rows with no time of their own count as they come: from `first` on, and `step` apart. */
static status take_as_they_come(inbox *in, batch *rows, int64_t first, int64_t step) {
    first = MAX(first, in->frontier);
    for (uint32_t i = 0; i < rows->rows; i++)
        in->latest = rows->time[i] = first + i * step;
    return rows->rows ? pass(in, rows, progress_at(in->latest + 1)) : OK;
}

static int64_t on_clock(const inbox *in, int64_t micros) {
    return plan_time_of(&(scan_plan){.scale = in->scan->scale}, micros);
}

status inbox_take_from_sender(inbox *in, const parcel_label *label, batch *rows, int sender,
                              late_rows *late) {
    if (in->frontier == TIME_NEVER)
        return ERR_DATA;
    if (in->scan->timing == TIMING_NONE)
        return take_as_they_come(in, rows, in->scan->base, 1);
    if (in->scan->timing == TIMING_ARRIVAL)
        return take_as_they_come(in, rows, on_clock(in, wall_clock()), 0);
    for (int64_t *time = rows->time; time < rows->time + rows->rows; time++) {
        if (*time >= in->frontier)
            continue;
        late->count++;
        late->worst = MAX(late->worst, in->frontier - *time);
        *time = in->frontier;
    }
    in->latest = MAX(in->latest, label->latest);
    return reorder_add(&in->waiting, rows, sender);
}

static status release(inbox *in, progress reached) {
    merge_point limit = {reached.frontier - 1, INT64_MAX};
    for (int64_t next = TIME_START; next != TIME_NEVER;) {
        batch *due;
        TRY(reorder_take(&in->waiting, limit, RELEASED_ROWS, in->waiting.mem, &due));
        next = reorder_earliest(&in->waiting, limit);
        status passed = pass(in, due, next == TIME_NEVER ? reached : progress_at(next));
        batch_release(due);
        TRY(passed);
    }
    return OK;
}

status inbox_advance(inbox *in, int64_t micros) {
    int64_t time = on_clock(in, micros);
    return time > in->frontier ? release(in, progress_at(time)) : OK;
}

status inbox_end(inbox *in) {
    if (in->frontier == TIME_NEVER)
        return OK;
    bool has_clock = in->scan->timing == TIMING_COLUMN || in->scan->timing == TIMING_ARRIVAL;
    return release(in, progress_ended(has_clock ? MAX(in->latest, in->frontier) : in->latest));
}

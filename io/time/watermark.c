#include "io/time/watermark.h"

int64_t watermark_distance(const watermark *w, int64_t time) {
    int64_t units = time > w->clock ? time - w->clock : w->clock - time, nanos;
    bool overflows =
        __builtin_mul_overflow(units, NANOS_PER_SECOND / w->plan->scale.per_second, &nanos);
    return overflows ? INT64_MAX : nanos;
}

status watermark_pass_midnights(const watermark *w, batch *b) {
    int64_t hour = 3600 * w->plan->scale.per_second, day = 24 * hour, latest = w->latest;
    if (!(b->time = arena_copy(&b->arena, b->time, b->rows * sizeof *b->time)))
        return ERR_MEMORY;
    for (int64_t *time = b->time; time < b->time + b->rows; time++) {
        if (time > b->time)
            latest = MAX(latest, time[-1]);
        if (latest == TIME_START || *time >= 2 * day)
            continue;
        *time += floor_div(latest, day) * day;
        if (latest - *time > 12 * hour)
            *time += day;
        else if (*time - latest > 23 * hour && latest >= day)
            *time -= day; /* A late row from just before midnight. */
    }
    return OK;
}

/* No later row can share the time of one of these, so none waits. */
static status time_rows(watermark *w, batch *b, const chunk *c) {
    const scan_plan *plan = w->plan;
    if (plan->timing == TIMING_ROW) {
        TRY(count_times(b, (w->rows + 1) * plan->scale.per_number, plan->scale.per_number));
    } else if (plan->timing == TIMING_ARRIVAL) {
        int64_t now = MAX(plan_time_of(plan, c->arrival), w->frontier);
        TRY(count_times(b, now, 0));
        w->clock = c->arrival ? now : w->clock;
    } else if (b->rows && b->time[0] < w->frontier) {
        TRY(count_times(b, w->frontier, 1));
    }
    if (b->rows)
        w->clock = w->latest = b->time[b->rows - 1];
    if (w->clock != TIME_START)
        w->frontier = w->clock + 1;
    return OK;
}

/* An input with no rows yet counts from the first time in any other, or else gives TIME_NEVER. */
static int64_t start_of_silence(const watermark *w) {
    if (w->latest != TIME_START)
        return w->latest;
    int64_t first = TIME_NEVER;
    for (const source *other = w->plan->source->report.to->sources; other; other = other->next)
        first = MIN(first, other->silence.first_time);
    return first == TIME_NEVER ? first : plan_time_of(w->plan, first);
}

static void heed_signals(watermark *w, const batch *rows, const chunk *c, int64_t old_frontier) {
    const scan_plan *plan = w->plan;
    if (rows->rows && plan->source->silence.first_time == TIME_NEVER)
        plan->source->silence.first_time = floor_div(rows->time[0], plan_time_of(plan, 1));
    int64_t from = c->silence ? start_of_silence(w) : TIME_NEVER;
    if (from != TIME_NEVER)
        watermark_move(w, MIN(from + plan_time_of(plan, c->silence), TIME_RANGE - 1), 0);
    if (c->promise != TIME_START) {
        watermark_move(w, plan_time_of(plan, c->promise), 0);
        w->frontier = MAX(w->frontier, plan_time_of(plan, c->promise));
    }
    w->paused = (c->pause && w->frontier != TIME_START) ||
                (w->paused && !rows->rows && w->frontier == old_frontier);
}

status watermark_pass(watermark *w, batch *rows, const chunk *c, int64_t old_frontier,
                      progress *reached) {
    if (w->plan->timing == TIMING_COLUMN)
        heed_signals(w, rows, c, old_frontier);
    else if (w->plan->timing != TIMING_FIXED)
        TRY(time_rows(w, rows, c));
    w->rows += rows->rows;
    *reached = c->ends_input ? progress_ended(w->clock) : progress_at(w->frontier);
    reached->paused = w->paused && !c->ends_input;
    return OK;
}

void watermark_persist(watermark *w, archive *a) {
    int64_t *numbers[] = {&w->rows, &w->latest, &w->clock, &w->clock_line, &w->frontier};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        archive_i64(a, numbers[i]);
    archive_bool(a, &w->paused);
    if (a->loading && !a->version)
        return;
    archive_i64(a, &w->hold.time);
    archive_i64(a, &w->hold.rank);
}

/* slide.c: [range T slide L] in its general form, which keeps rows.
 *
 * Invariant: the queue holds the rows that are in the window, then those waiting to enter. */
#include "windows/slide.h"

#include "brooklet/writer.h"
#include "windows/row_queue.h"

int64_t boundary_after(const window_params *params, int64_t time) {
    if (!cadence_is_plain(&params->every))
        return cadence_around(&params->every, time).end;
    int64_t into = time % params->slide;
    return time_after(time, into < 0 ? -into : params->slide - into);
}

/* Whether the range is counted on the calendar, as the slide is. */
static bool follows_calendar(const window_params *params) {
    const cadence *c = &params->every;
    return params->months || (c->zone && cadence_counts_days(c) &&
                              params->size % (SECONDS_PER_DAY * c->per_second) == 0);
}

/* A local time, moved by the range: later if `sign` is 1, and earlier if it is -1. */
static int64_t move_by_range(const window_params *params, int64_t local, int sign) {
    int64_t offset = params->every.months ? params->every.offset : 0;
    if (!params->months)
        return time_clamped((__int128)local + sign * params->size);
    local = time_clamped((__int128)local - offset);
    return time_after(add_months(local, sign * params->months, params->every.per_second), offset);
}

static pane calendar_pane(const window_params *params, int64_t time, int64_t enters) {
    zone_clock clock = zone_clock_for(params->every.zone, params->every.per_second);
    cadence every = params->every;
    every.zone = NULL;
    int64_t local = zone_reached(&clock, time), leaves = move_by_range(params, local, 1), start;
    do { /* More than once only at the end of a month that is too short. */
        leaves = cadence_around(&every, leaves).end;
        start = move_by_range(params, leaves, -1);
    } while (start <= local && leaves < TIME_LAST - 1);
    int64_t end = start > local ? MIN(enters, zone_reaching(&clock, start)) : enters;
    return (pane){end, enters, zone_reaching(&clock, leaves)};
}

pane pane_at(const window_params *params, int64_t time) {
    int64_t enters = boundary_after(params, time);
    if (params->size == params->slide) /* Each row is in one window, however long that is. */
        return (pane){enters, enters, boundary_after(params, enters)};
    if (follows_calendar(params))
        return calendar_pane(params, time, enters);
    int64_t later = time_after(time, params->size), leaves = boundary_after(params, later);
    return (pane){leaves > later ? MIN(enters, time_after(time, leaves - later)) : enters, enters,
                  leaves};
}

static void stamp(const slide_clock *clock, const window_params *params, progress *p) {
    if (!clock->started)
        return;
    p->first_tick = clock->first_boundary;
    p->beats[0] = (beat){clock->first_boundary, cadence_key(&params->every)};
    p->stop = MAX(p->stop, clock->last_holding);
}

void slide_clock_observe(slide_clock *clock, const window_params *params, const batch *item,
                         step *s) {
    if (item->tick_count && !clock->started)
        *clock = (slide_clock){true, boundary_after(params, item->ticks[0]), TIME_START};
    for (uint32_t i = item->tick_count; i--;) {
        pane p = pane_at(params, item->ticks[i]);
        if (p.leaves > p.enters) {
            clock->last_holding = MAX(p.enters, cadence_around(&params->every, p.leaves - 1).start);
            break;
        }
    }
    stamp(clock, params, &s->progress);
}

int64_t slide_clock_close(const slide_clock *clock, const window_params *params, int64_t time,
                          step *s) {
    stamp(clock, params, &s->progress);
    return progress_is_end(&s->progress) ? MAX(time, s->progress.stop) : time;
}

void slide_clock_persist(slide_clock *clock, archive *a) {
    archive_bool(a, &clock->started);
    archive_i64(a, &clock->first_boundary);
    archive_i64(a, &clock->last_holding);
}

typedef struct {
    slide_clock clock;
    row_queue queue; /* With their own times. */
    size_t entered;
} slide_state;

/* The pane of the row at `index`; past the last row, one that never comes. */
static pane pane_of_row(const step *s, size_t index) {
    const slide_state *st = s->state;
    if (index >= st->queue.rows.count)
        return (pane){TIME_NEVER, TIME_NEVER, TIME_NEVER};
    return pane_at(s->params, row_queue_time(&st->queue, index));
}

static status pass_boundaries(step *s, writer *w, int64_t through) {
    const window_params *params = s->params;
    slide_state *st = s->state;
    for (;;) {
        pane oldest = pane_of_row(s, 0);
        pane waiting = pane_of_row(s, st->entered);
        if (st->entered && oldest.leaves <= MIN(through, waiting.enters)) {
            uint32_t left = 0;
            for (; left < st->entered && row_queue_time(&st->queue, left) < oldest.end; left++)
                if (!params->snapshots)
                    TRY(writer_put(w, row_queue_row(&st->queue, left), oldest.leaves, -1));
            row_queue_drop(&st->queue, left);
            st->entered -= left;
        } else if (waiting.enters <= through) {
            for (; row_queue_time(&st->queue, st->entered) < waiting.end; st->entered++)
                TRY(writer_put(w, row_queue_row(&st->queue, st->entered), waiting.enters, 1));
        } else {
            return OK;
        }
    }
}

static status slide_fire(step *s, batch *item, int port) {
    (void)port;
    slide_state *st = s->state;
    slide_clock_observe(&st->clock, s->params, item, s);
    for (uint32_t first = 0, end; first < item->rows; first = end) {
        pane p = pane_at(s->params, item->time[first]);
        end = MAX(batch_rows_through(item, p.end - 1), first + 1);
        if (p.leaves > p.enters)
            TRY(row_queue_push_all(&st->queue, item, first, end, 0));
    }
    return OK;
}

static status slide_close(step *s, int64_t time) {
    slide_state *st = s->state;
    writer w = writer_for(s, &st->queue.layout);
    TRY(pass_boundaries(s, &w, slide_clock_close(&st->clock, s->params, time, s)));
    return writer_flush(&w);
}

static status slide_open(step *s) {
    slide_state *st = s->state;
    return row_queue_open(&st->queue, s->input, s->mem, s->lasting);
}

static void slide_release(void *variable) {
    slide_state *st = variable;
    row_queue_free(&st->queue);
}

static void slide_persist(step *s, void *variable, archive *a) {
    (void)s;
    slide_state *st = variable;
    slide_clock_persist(&st->clock, a);
    row_queue_persist(&st->queue, a);
    int64_t entered = (int64_t)st->entered;
    archive_i64(a, &entered);
    if (archive_check(a, (uint64_t)entered <= st->queue.rows.count ? OK : ERR_DATA))
        st->entered = (size_t)entered;
}

const operator_class range_slide_class = {
    .name = "RangeSlide",
    .wrapper = WRAP_S2R,
    .state = {sizeof(slide_state), slide_open, slide_release, .persist = slide_persist},
    .fire = slide_fire,
    .close = slide_close,
};

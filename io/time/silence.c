/* silence.c: what the passing of time means to a live input: pauses, heartbeats, arrival times. */
#include <time.h>

#include "io/source/state.h"

enum {
    /* A clock that runs by itself is read often just after a row, and later less often. */
    FAST_TICK = 10000,
    SLOW_TICK = 100000,
    FAST_FOR = 2000000,
    /* How often a followed file is looked at, with and without the kernel's notifications. */
    WATCHED_LOOK = 500000,
    UNWATCHED_LOOK = 50000,
    /* How long an open quote may hold back what look like rows. */
    QUOTE_MICROS = 300000
};

static int64_t read_micros(clockid_t clock) {
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return now.tv_sec * MICROS_PER_SECOND + now.tv_nsec / 1000;
}

int64_t source_clock(void) {
    return read_micros(CLOCK_MONOTONIC);
}

/* Ticks fall on round times of the wall clock, where the boundaries of windows are. */
static void read_wall_clock(source *s, chunk *c, int64_t now) {
    int64_t wall = read_micros(CLOCK_REALTIME);
    int64_t tick = now - s->heard < FAST_FOR ? FAST_TICK : SLOW_TICK;
    s->next_tick = now + tick - wall % tick;
    c->arrival = s->arrival = MAX(wall, s->arrival + 1);
}

void source_stamp(source *s, chunk *c) {
    if (!s->info.live && !s->by_arrival)
        return;
    int64_t now = source_clock();
    s->next_look = now + (s->decoder.raw.notify >= 0 ? WATCHED_LOOK : UNWATCHED_LOOK);
    if (!c || !(c->length || c->rows || c->ends_file))
        return;
    if (c->length || c->rows) {
        s->heard = now;
        s->pause_due = s->pause_due ? now + PAUSE_MICROS : 0;
    }
    if (s->by_arrival)
        read_wall_clock(s, c, now);
}

void source_push_pause(source *s) {
    s->pause_due = 0;
}

void source_set_awaited(source *s) {
    s->awaited = true;
}

static int64_t pause_time(const source *s) {
    return s->by_column ? s->pause_due : TIME_NEVER;
}

static bool has_heartbeat(const source *s) {
    return s->by_column && s->options.heartbeat >= 0;
}

static int64_t tick_time(const source *s) {
    if (s->by_arrival)
        return s->next_tick;
    return has_heartbeat(s) ? MAX(time_after(s->heard, s->options.heartbeat), s->next_tick)
                            : TIME_NEVER;
}

/* Then it is the other that results wait for. */
static bool is_ahead_of_another(const source *s) {
    for (const source *other = s->report.to->sources; other; other = other->next)
        if (other->awaited && other->info.live && source_reached(other) < source_reached(s))
            return true;
    return false;
}

static int64_t notice_time(const source *s) {
    bool earns_one = s->awaited && s->by_column && !has_heartbeat(s) && !s->pushed && !s->noticed;
    return earns_one && !is_ahead_of_another(s) ? s->heard + NOTICE_MICROS : TIME_NEVER;
}

/* Only the end of input proves that a quote never closes, and a live one may have no end. */
static void watch_quote(source *s, int64_t now) {
    const sequence *q = s->pushed ? NULL : s->sequences;
    while (q && !sequence_holds_rows(q))
        q = q->next;
    if (!q) {
        s->quote_due = TIME_NEVER;
    } else if (s->quote_due == TIME_NEVER || s->quote_line != q->serial) {
        s->quote_due = now + QUOTE_MICROS;
        s->quote_line = q->serial;
    }
    /* A flood is read as a file is: it will soon close the quote, or reach a record's limit. */
    if (q && q->open_record.length > LARGEST_CHUNK)
        s->quote_due = s->heard + QUOTE_MICROS;
}

/* When source_idle next has a chunk to give. */
static int64_t signal_time(const source *s) {
    return MIN(MIN(pause_time(s), tick_time(s)), s->quote_due);
}

status source_idle(source *s, batch **item, failure *err) {
    (void)err;
    *item = NULL;
    if (!s->info.live || s->ended || s->queued.count)
        return OK;
    int64_t now = source_clock();
    if (now >= notice_time(s)) {
        s->noticed = true;
        report_say(&s->report, REPORT_NOTICE,
                   "input \"%s\" has been silent for 5 seconds, and results wait for its next row; "
                   "with --heartbeat, time would pass without one",
                   s->options.name);
    }
    watch_quote(s, now);
    if (now < signal_time(s))
        return OK;
    chunk *c;
    if (!(*item = chunk_new(s, &c)))
        return ERR_MEMORY;
    read_wall_clock(s, c, now);
    if (has_heartbeat(s))
        c->silence = MAX(now - s->heard - s->options.heartbeat, 0);
    c->pause = now >= pause_time(s) || c->silence;
    if (c->pause)
        s->pause_due = TIME_NEVER;
    c->drops_quote = now >= s->quote_due;
    if (c->drops_quote) {
        /* The rows that it frees open an instant, and may have another such quote among them. */
        s->pause_due = now + PAUSE_MICROS;
        s->quote_due = now + QUOTE_MICROS;
    }
    return OK;
}

int source_fd(const source *s) {
    return s->pushed || s->ended ? -1 : raw_poll_fd(&s->decoder.raw);
}

int64_t source_deadline(const source *s) {
    if (!s->info.live || s->ended)
        return TIME_NEVER;
    int64_t look = s->decoder.raw.follow ? s->next_look : TIME_NEVER;
    return MIN(signal_time(s), MIN(notice_time(s), look));
}

int64_t source_reached(const source *s) {
    int64_t least = s->ended || s->sequences ? TIME_NEVER : TIME_START;
    for (const sequence *q = s->sequences; q && !s->ended; q = q->next) {
        const scan_plan *r = q->plan;
        bool as_it_is = q->frontier == TIME_START || r->timing == TIMING_NONE;
        least = MIN(least, as_it_is ? q->frontier : floor_div(q->frontier, plan_time_of(r, 1)));
    }
    return least;
}

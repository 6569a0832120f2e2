#include "io/time/silence.h"

#include <time.h>

#include "io/source/class.h"

enum {
    /* A clock that runs by itself is read often just after a row, and later less often. */
    FAST_INTERVAL = 10000,
    SLOW_INTERVAL = 100000,
    FAST_FOR = 2000000,
    /* How long an unfinished record may hold back what look like rows. */
    RECORD_MICROS = 300000
};

static int64_t read_micros(clockid_t clock) {
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return now.tv_sec * MICROS_PER_SECOND + now.tv_nsec / 1000;
}

int64_t source_clock(void) {
    return read_micros(CLOCK_MONOTONIC);
}

int64_t wall_clock(void) {
    return read_micros(CLOCK_REALTIME);
}

/* Readings fall on round times of the wall clock, where the boundaries of windows are. */
static void read_wall_clock(source *s, chunk *c, int64_t now) {
    int64_t wall = wall_clock();
    int64_t interval = now - s->silence.heard < FAST_FOR ? FAST_INTERVAL : SLOW_INTERVAL;
    s->silence.next_reading = now + interval - wall % interval;
    c->arrival = s->silence.arrival = MAX(wall, s->silence.arrival + 1);
}

void silence_note(source *s, chunk *c) {
    if (!s->info.live && !source_is_timed(s, TIMING_ARRIVAL))
        return;
    int64_t now = source_clock();
    s->silence.next_look = now + source_wakeup_of(s).interval;
    if (!c || !(c->length || c->ends_file))
        return;
    if (c->length) {
        s->silence.heard = now;
        s->silence.pause_due = s->silence.pause_due ? now + PAUSE_MICROS : 0;
    }
    if (source_is_timed(s, TIMING_ARRIVAL))
        read_wall_clock(s, c, now);
}

void source_push_pause(source *s) {
    s->silence.pause_due = 0;
}

void source_set_awaited(source *s) {
    s->silence.awaited = true;
}

static int64_t pause_time(const source *s) {
    return source_is_timed(s, TIMING_COLUMN) ? s->silence.pause_due : TIME_NEVER;
}

static bool has_heartbeat(const source *s) {
    return source_is_timed(s, TIMING_COLUMN) && s->options.heartbeat >= 0;
}

bool source_is_silent(const source *s) {
    return s->info.live && has_heartbeat(s) &&
           source_clock() - s->silence.heard > s->options.heartbeat;
}

void source_set_neighbour(source *s, int64_t reached) {
    s->silence.neighbour = MAX(s->silence.neighbour, reached);
}

static int64_t reading_time(const source *s) {
    if (source_is_timed(s, TIMING_ARRIVAL))
        return s->silence.next_reading;
    return has_heartbeat(s)
               ? MAX(time_after(s->silence.heard, s->options.heartbeat), s->silence.next_reading)
               : TIME_NEVER;
}

/* Then it is the other that results wait for. */
static bool is_ahead_of_another(const source *s) {
    for (const source *other = s->report.to->sources; other; other = other->next)
        if (other->silence.awaited && other->info.live && source_reached(other) < source_reached(s))
            return true;
    return false;
}

static int64_t notice_time(const source *s) {
    bool earns_one = s->silence.awaited && source_is_timed(s, TIMING_COLUMN) && !has_heartbeat(s) &&
                     !s->class->is_pushed && !s->silence.noticed;
    return earns_one && !is_ahead_of_another(s) ? s->silence.heard + NOTICE_MICROS : TIME_NEVER;
}

/* Only the end of input proves that a quote never closes, and a live one may have no end. */
static void watch_record(source *s, int64_t now) {
    const scan_plan *plan = s->class->is_pushed ? NULL : s->plans;
    while (plan && !plan->progress->withheld)
        plan = plan->next;
    if (!plan) {
        s->silence.record_due = TIME_NEVER;
    } else if (s->silence.record_due == TIME_NEVER ||
               s->silence.record_line != plan->progress->serial) {
        s->silence.record_due = now + RECORD_MICROS;
        s->silence.record_line = plan->progress->serial;
    }
    /* A flood is read as a file is: it will soon close the quote, or reach a record's limit. */
    if (plan && plan->progress->withheld > LARGEST_CHUNK)
        s->silence.record_due = s->silence.heard + RECORD_MICROS;
}

/* When source_idle next has a chunk to give. */
static int64_t signal_time(const source *s) {
    return MIN(MIN(pause_time(s), reading_time(s)), s->silence.record_due);
}

status source_idle(source *s, batch **item, failure *err) {
    (void)err;
    *item = NULL;
    if (!s->info.live || s->ended || s->queued.count)
        return OK;
    int64_t now = source_clock();
    if (now >= notice_time(s)) {
        s->silence.noticed = true;
        report_say(&s->report, REPORT_NOTICE,
                   "input \"%s\" has been silent for 5 seconds, and results wait for its next row; "
                   "with --heartbeat, time would pass without one",
                   s->options.name);
    }
    watch_record(s, now);
    if (now < signal_time(s))
        return OK;
    chunk *c;
    if (source_new_chunk(s, 0, item, &c) != OK) {
        batch_release(*item);
        *item = NULL;
        return ERR_MEMORY;
    }
    read_wall_clock(s, c, now);
    if (has_heartbeat(s))
        c->silence = MAX(now - s->silence.heard - s->options.heartbeat, 0);
    if (c->silence && s->silence.neighbour > TIME_START + s->options.heartbeat)
        c->promise = s->silence.neighbour - s->options.heartbeat;
    c->pause = now >= pause_time(s) || c->silence;
    if (c->pause)
        s->silence.pause_due = TIME_NEVER;
    c->drops_record = now >= s->silence.record_due;
    if (c->drops_record) {
        /* The rows that it frees open an instant, and may have another such quote among them. */
        s->silence.pause_due = now + PAUSE_MICROS;
        s->silence.record_due = now + RECORD_MICROS;
    }
    return OK;
}

int source_fd(const source *s) {
    return s->ended ? -1 : source_wakeup_of(s).fd;
}

int64_t source_deadline(const source *s) {
    int64_t interval = s->ended ? 0 : source_wakeup_of(s).interval;
    if (!s->info.live || s->ended) /* A finished input may still be slow to come. */
        return interval ? source_clock() + interval : TIME_NEVER;
    int64_t look = interval ? s->silence.next_look : TIME_NEVER;
    return MIN(signal_time(s), MIN(notice_time(s), look));
}

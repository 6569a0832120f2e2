#include "io/kafka/topic.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>

enum {
    /* A request cannot be interrupted, so it gets more time only if it has needed it. */
    FIRST_REQUEST_MILLIS = 250,
    LONGEST_REQUEST_MILLIS = 2000,
    RETRY_MILLIS = 50,
    WAITING_MILLIS = 500,
    AWAY_MICROS = 3000000,
    /* A chunk of each partition waits in the Sequences, so chunks share this much. */
    WAITING_BYTES = 8 << 20,
    LEAST_CHUNK = 16 << 10
};

/* ---- Failures and waiting ---- */

static status heed(const topic *t, kafka_outcome outcome, failure *err) {
    const char *label = t->source->report.label;
    if (outcome == KAFKA_FAILED)
        return fail(err, ERR_IO, "cannot read %.150s: %s", label, kafka_link_trouble(&t->link));
    if (outcome != KAFKA_NO_TOPIC)
        return OK;
    return with_hint(err, fail(err, ERR_IO, "cannot read %s: there is no such topic", label),
                     "A broker also says that of a topic that you have no right to read.");
}

status topic_fail_anew(const topic *t, const char *sign, failure *err) {
    fail(err, ERR_DATA, "%.300s has been made anew or cut short: %s", t->source->report.label,
         sign);
    return with_hint(err, ERR_DATA, "To read it from its beginning, run again with no old state.");
}

static void say_if_away(topic *t, bool is_away) {
    const report *r = &t->source->report;
    if (is_away && !t->is_away)
        report_say(r, REPORT_NOTICE, "waiting for a broker of %s: %s", r->label,
                   kafka_link_trouble(&t->link));
    if (!is_away && t->is_away)
        report_say(r, REPORT_NOTICE, "%s is back", r->label);
    t->is_away = is_away;
}

static int64_t micros_waited(const topic *t) {
    return t->waiting_since ? source_clock() - t->waiting_since : 0;
}

status topic_note_waiting(topic *t, bool is_waiting, failure *err) {
    t->waiting_since = !is_waiting ? 0 : t->waiting_since ? t->waiting_since : source_clock();
    if (micros_waited(t) > AWAY_MICROS)
        say_if_away(t, true);
    if (!is_waiting || topic_is_followed(t) ||
        micros_waited(t) / 1000 < t->link.module->patience(t->link.client))
        return OK;
    return with_hint(err, heed(t, KAFKA_FAILED, err),
                     "No broker answered in time. With --follow, one is waited for.");
}

static status sleep_on(const topic *t, int fd, int millis, failure *err) {
    const source_options *o = &t->source->options;
    struct pollfd fds[] = {{.fd = o->interrupt_fd, .events = POLLIN}, {.fd = fd, .events = POLLIN}};
    if (poll(fds, COUNT_OF(fds), millis) < 0 && errno != EINTR)
        return fail(err, ERR_IO, "cannot wait for %s: %m", t->source->report.label);
    return fds[0].revents || (o->interrupt && atomic_load(o->interrupt)) ? ERR_STOPPED : OK;
}

status topic_sleep(topic *t, failure *err) {
    bool has_timer = t->waiting_since || !t->source->silence.noticed;
    return sleep_on(t, t->link.module->wake_fd(t->link.client), has_timer ? WAITING_MILLIS : -1,
                    err);
}

/* ---- Partitions ---- */

static status add_partition(topic *t, int64_t first, int64_t end) {
    arena *a = &t->source->arena;
    partition *p = ARENA_NEW(a, partition);
    if (!p)
        return ERR_MEMORY;
    *p = (partition){t->count, first, .last = -1, .reached = TIME_START, first, end, first};
    return APPEND(a, t->partitions, t->count, p);
}

/* Adds the partitions, if the brokers answer in time. */
static status try_connect(topic *t, int millis, arena *scratch, failure *err) {
    const kafka_module *m = t->link.module;
    int count = 0;
    kafka_outcome outcome = m->count_partitions(t->link.client, millis, &count);
    int64_t *first = ARENA_ARRAY(scratch, int64_t, 2 * count), *end = first + count;
    if (!first)
        return ERR_MEMORY;
    if (outcome == KAFKA_OK)
        outcome = m->find_offsets(t->link.client, KAFKA_BEGINNING, millis, count, first);
    if (outcome == KAFKA_OK)
        outcome = m->find_offsets(t->link.client, KAFKA_END, millis, count, end);
    for (int i = 0; outcome == KAFKA_OK && i < count; i++)
        TRY(add_partition(t, first[i], end[i]));
    return heed(t, outcome, err);
}

status topic_connect(topic *t, failure *err) {
    for (int millis = FIRST_REQUEST_MILLIS;; millis = MIN(2 * millis, LONGEST_REQUEST_MILLIS)) {
        arena scratch = {.mem = t->source->mem};
        TRY(topic_note_waiting(t, true, err));
        status outcome = try_connect(t, millis, &scratch, err);
        arena_free(&scratch);
        if (outcome != OK || t->count)
            return outcome == OK ? topic_note_waiting(t, false, err) : outcome;
        TRY(sleep_on(t, -1, RETRY_MILLIS, err));
    }
}

status topic_check(topic *t, failure *err) {
    int count = 0;
    kafka_outcome heard = t->link.module->check(t->link.client, &count);
    TRY(heed(t, heard, err));
    say_if_away(t, heard == KAFKA_AGAIN || micros_waited(t) > AWAY_MICROS);
    while (topic_is_followed(t) && t->count < count) {
        TRY(add_partition(t, 0, 0));
        TRY(partition_start(t, t->partitions[t->count - 1], 0, err));
    }
    return OK;
}

void partition_drop_held(partition *p) {
    for (size_t i = 0; i < p->held.count; i++)
        messages_free(partition_run(p, i));
    ring_free(&p->held);
}

static void finish(topic *t, partition *p) {
    t->link.module->stop(t->link.client, p->number);
    p->is_started = false;
    p->is_caught_up = true;
}

static bool has_no_more(const topic *t, const partition *p) {
    return !topic_is_followed(t) && !p->doubt && (p->fetched >= p->end || p->is_caught_up);
}

status partition_start(topic *t, partition *p, int64_t offset, failure *err) {
    partition_drop_held(p);
    p->next = p->fetched = offset;
    p->is_caught_up = !p->doubt && offset == p->end;
    if (has_no_more(t, p)) {
        finish(t, p);
        return OK;
    }
    p->is_started = true;
    offset = p->doubt == DOUBT_MARK ? p->last : offset;
    return heed(t, t->link.module->start(t->link.client, p->number, offset), err);
}

/* ---- Fetching ---- */

static status fail_changed(const topic *t, const partition *p, int64_t offset, failure *err) {
    char sign[100];
    snprintf(sign, sizeof sign, "partition %d no longer has what it had at offset %" PRId64,
             p->number, offset);
    return topic_fail_anew(t, sign, err);
}

static void report_gone(const topic *t, const partition *p, int64_t first) {
    const report *r = &t->source->report;
    r->to->lost_rows = true;
    report_say(r, REPORT_WARNING,
               "%s, partition %d: offsets %" PRId64 " to %" PRId64
               " were deleted before they were read",
               r->label, p->number, p->fetched, first - 1);
}

/* By a partition's first event. A last message that is not there has been compacted away. */
static status settle_doubt(topic *t, partition *p, const kafka_event *e, failure *err) {
    bool is_last = e->kind == KAFKA_MESSAGE && e->offset == p->last;
    if (p->doubt == DOUBT_RANGE && e->offset < p->refused)
        return fail_changed(t, p, p->refused - 1, err);
    if (is_last && event_mark(e) != p->mark)
        return fail_changed(t, p, p->last, err);
    if (p->doubt == DOUBT_RANGE && e->offset > p->fetched) {
        report_gone(t, p, e->offset);
        p->fetched = e->offset;
    }
    p->doubt = DOUBT_NONE;
    return OK;
}

static status doubt_range(topic *t, partition *p, failure *err) {
    if (p->doubt != DOUBT_RANGE)
        p->refused = p->doubt == DOUBT_MARK ? p->last : p->fetched;
    p->doubt = DOUBT_RANGE;
    p->is_caught_up = false;
    return heed(t, t->link.module->start(t->link.client, p->number, KAFKA_BEGINNING), err);
}

static size_t chunk_bytes(const topic *t) {
    return MIN(MAX(WAITING_BYTES / (size_t)t->count, LEAST_CHUNK), LARGEST_CHUNK);
}

static status hold(topic *t, partition *p, const kafka_event *e, size_t bytes) {
    memory *mem = t->source->mem;
    message_run *run = p->held.count ? partition_run(p, p->held.count - 1) : NULL;
    if (!run || !messages_has_room(run, e->offset, bytes)) {
        message_run **room =
            (run = messages_new(p->number, mem)) ? ring_push(&p->held, 1, mem) : NULL;
        if (!room) {
            mem_free(run);
            return ERR_MEMORY;
        }
        *room = run;
    }
    return messages_add(run, e);
}

/* Offsets have gaps, so the end may show itself only by a later message, or by there being none. */
static status take_event(topic *t, partition *p, const kafka_event *e, size_t bytes, failure *err) {
    if (e->kind == KAFKA_FAULT)
        return heed(t, KAFKA_FAILED, err);
    if (p->doubt)
        TRY(settle_doubt(t, p, e, err));
    p->is_caught_up = e->kind == KAFKA_CAUGHT_UP;
    if (p->is_caught_up || (!topic_is_followed(t) && e->offset >= p->end)) {
        p->fetched = MAX(p->fetched, e->offset);
    } else if (e->offset >= p->fetched) {
        TRY(e->length ? hold(t, p, e, bytes) : OK); /* A tombstone is no row. */
        p->fetched = e->offset + 1;
    }
    return OK;
}

status partition_fetch(topic *t, partition *p, failure *err) {
    kafka_event events[KAFKA_MOST_TAKEN];
    size_t bytes = chunk_bytes(t), most = MAX(p->held.count, 1);
    for (int count = 1; count && p->is_started && p->held.count <= most;) {
        count = t->link.module->take(t->link.client, p->number, events);
        t->waiting_since = count && !topic_is_followed(t) ? 0 : t->waiting_since;
        for (int i = 0; i < count && !has_no_more(t, p); i++) {
            if (events[i].kind == KAFKA_OUT_OF_RANGE)
                return doubt_range(t, p, err);
            TRY(take_event(t, p, &events[i], bytes, err));
        }
        if (has_no_more(t, p))
            finish(t, p);
    }
    p->next = p->held.count ? p->next : p->fetched;
    return OK;
}

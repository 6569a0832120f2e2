/* scheduler.c: feeding a run, and sleeping when there is nothing to feed it.
 *
 * The input that is furthest behind is read first, and one that is ahead of it waits, so memory
 * follows the windows and not the inputs. A live input waits only briefly: its writer may be the
 * one that owes rows to the other. An idle run has no timers but those of its sources. */
#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "engine/run/run.h"

enum { BEAT_MICROS = 100000, GRACE_MICROS = 10000 };

static bool is_reading(const run_query *q) {
    return !q->done && !sink_ended(q->sink);
}

/* From when `q` lets `in` be read, by source_clock: 0 for now, or TIME_NEVER. */
static int64_t turn_in_query(const run_query *q, const run_input *in) {
    int64_t turn = 0;
    bool reads_it = false;
    for (int i = 0; i < q->input_count; i++) {
        const run_input *other = q->inputs[i];
        reads_it |= other == in;
        /* The position of a shared input may be another query's. */
        if (other == in || other->reader_count > 1 || in->location.pushed ||
            source_ended(other->source) ||
            source_reached(other->source) >= source_reached(in->source))
            continue;
        int64_t after =
            source_describe(in->source)->live ? other->last_chunk + GRACE_MICROS : TIME_NEVER;
        turn = MAX(turn, after);
    }
    return reads_it ? turn : TIME_NEVER;
}

static int64_t turn_of(const run *r, const run_input *in) {
    int64_t turn = TIME_NEVER;
    if (in->queue < 0 || source_ended(in->source))
        return turn;
    for (int i = 0; i < r->query_count && turn > 0; i++) {
        int64_t allowed = is_reading(r->queries[i]) ? turn_in_query(r->queries[i], in) : TIME_NEVER;
        turn = MIN(turn, allowed);
    }
    return turn;
}

static run_input *furthest_behind(const run *r, int64_t now) {
    run_input *best = NULL;
    for (int i = 0; i < r->input_count; i++) {
        run_input *in = r->inputs[i];
        if (!in->dry && turn_of(r, in) <= now &&
            (!best || source_reached(in->source) < source_reached(best->source)))
            best = in;
    }
    return best;
}

static int count_open_inputs(run_input *const *inputs, int count) {
    int open = 0;
    for (int i = 0; i < count; i++)
        open += inputs[i]->queue >= 0 && !source_ended(inputs[i]->source);
    return open;
}

static status push(run *r, const run_input *in, batch *chunk) {
    r->undrained = r->unflushed = r->unreported = r->unsaved = true;
    r->chunks++;
    TRY(executor_push(r->executor, in->queue, chunk));
    return executor_run(r->executor);
}

/* The last checkpoint comes before the end closes the windows, so that the same command can go
 * on from there when its file has grown. */
static status checkpoint_before_end(run *r, const run_input *in) {
    if (!source_at_end(in->source))
        return OK;
    if (count_open_inputs(r->inputs, r->input_count) > 1)
        return run_keep_fallback(r, in);
    TRY(run_checkpoint(r));
    r->next_checkpoint = TIME_NEVER;
    return OK;
}

static status feed(run *r, int64_t now, bool *fed) {
    for (int i = 0; i < r->input_count; i++)
        r->inputs[i]->dry = false;
    for (run_input *in; (in = furthest_behind(r, now));) {
        batch *chunk = NULL;
        /* Which input ends last must not depend on the threads, so positions are made exact. */
        if (r->state && r->undrained && source_at_end(in->source))
            return OK;
        if (r->state)
            TRY(checkpoint_before_end(r, in));
        TRY(source_next(in->source, &chunk, &r->db->err));
        if (chunk) {
            *fed = true;
            in->last_chunk = now;
            return push(r, in, chunk);
        }
        in->dry = true;
    }
    return OK;
}

static status drain(run *r) {
    r->undrained = false;
    return executor_drain(r->executor);
}

/* A part of a drain, so that progress can be shown while threads work off their chunks. */
static status gather(run *r) {
    TRY(executor_gather(r->executor));
    r->undrained = executor_in_flight(r->executor) > 0;
    r->unreported = true;
    return OK;
}

static void mark_awaited_inputs(const run *r) {
    for (int i = 0; i < r->query_count; i++) {
        const run_query *q = r->queries[i];
        if (q->timed_window || count_open_inputs(q->inputs, q->input_count) > 1)
            for (int n = 0; n < q->input_count; n++)
                source_set_awaited(q->inputs[n]->source);
    }
}

/* Gives the pauses and heartbeats that are due, each to a drained program, then flushes. */
static status rest(run *r) {
    TRY(drain(r));
    mark_awaited_inputs(r);
    for (int i = 0; i < r->input_count; i++) {
        batch *chunk = NULL;
        if (r->inputs[i]->dry)
            TRY(source_idle(r->inputs[i]->source, &chunk, &r->db->err));
        if (chunk) {
            TRY(push(r, r->inputs[i], chunk));
            TRY(drain(r));
        }
    }
    if (!r->unflushed)
        return OK;
    r->unflushed = false;
    run_update_counters(r);
    for (int i = 0; i < r->query_count; i++) {
        if (!r->queries[i]->done)
            TRY(sink_flush(r->queries[i]->sink, &r->db->err));
        TRY(result_idle(&r->queries[i]->result));
    }
    return OK;
}

static void report_progress(run *r) {
    r->unreported = false;
    run_update_counters(r);
    if (r->db->progress)
        r->db->progress(r->db->progress_context);
}

/* Finishes the queries that have ended. Those that print do so in the script's order: the first
 * that is not done is the only one whose result is open. */
static status finish_queries(run *r, bool inputs_ended) {
    bool may_print = !r->deferred;
    for (int i = 0; i < r->query_count; i++) {
        run_query *q = r->queries[i];
        if (q->done || (q->prints && !may_print))
            continue;
        if (q->prints && !q->result.open) {
            TRY(result_begin(&q->result));
            TRY(sink_release(q->sink, &r->db->err));
        }
        if (!inputs_ended && !sink_ended(q->sink)) {
            may_print &= !q->prints;
            continue;
        }
        TRY(sink_finish(q->sink, &r->db->err));
        q->done = true;
        r->done_count++;
        run_update_counters(r);
        TRY(result_end(&q->result));
    }
    return OK;
}

static status finish_what_has_ended(run *r) {
    bool all_ended = true;
    for (int i = 0; i < r->query_count; i++)
        all_ended &= !is_reading(r->queries[i]);
    bool inputs_ended = !r->undrained && count_open_inputs(r->inputs, r->input_count) == 0;
    /* A finished sink cannot be saved, so under checkpoints all finish together. */
    return !r->state || all_ended || inputs_ended ? finish_queries(r, inputs_ended) : OK;
}

bool run_is_done(const run *r) {
    return r->done_count == r->query_count;
}

status run_turn(run *r, bool *busy) {
    int64_t now = source_clock();
    bool fed = false;
    TRY(feed(r, now, &fed));
    *busy = fed || r->undrained;
    bool on_beat = now >= r->next_beat;
    if (!fed && r->undrained) {
        /* Positions are exact only once it is drained, so the inputs are asked again. */
        TRY(gather(r));
    } else if (!fed || (on_beat && r->live)) {
        TRY(rest(r));
    }
    if (r->unreported && (on_beat || !*busy))
        report_progress(r);
    if (on_beat)
        r->next_beat = now + BEAT_MICROS;
    TRY(finish_what_has_ended(r));
    bool is_due = r->state && r->unsaved && now >= r->next_checkpoint;
    return is_due && !run_is_done(r) ? run_checkpoint(r) : OK;
}

void run_stop_inputs(run *r) {
    for (int i = 0; i < r->input_count; i++)
        if (r->inputs[i]->queue >= 0 && !source_ended(r->inputs[i]->source))
            source_stop(r->inputs[i]->source);
    r->stopping = true;
}

/* Lists the descriptors that an idle run waits on, and lowers `*deadline` to its earliest. */
static size_t list_waits(const run *r, struct pollfd *fds, int64_t *deadline) {
    size_t count = 0;
    for (int i = 0; i < r->input_count; i++) {
        const run_input *in = r->inputs[i];
        int64_t due = in->dry ? source_deadline(in->source) : turn_of(r, in);
        *deadline = MIN(*deadline, due);
        if (in->dry)
            fds[count++] = (struct pollfd){.fd = source_fd(in->source), .events = POLLIN};
    }
    if (r->state && r->unsaved)
        *deadline = MIN(*deadline, r->next_checkpoint);
    return count;
}

static int timeout_until(int64_t deadline) {
    if (deadline == TIME_NEVER)
        return -1;
    int64_t now = source_clock();
    return deadline <= now ? 0 : (int)MIN((deadline - now + 999) / 1000, INT_MAX);
}

static bool is_printing(const run *r) {
    for (int i = 0; i < r->query_count; i++)
        if (r->queries[i]->prints && !r->queries[i]->done)
            return true;
    return false;
}

status runs_wait(cql *db, run *const *runs, size_t count, int fd, int64_t deadline, bool *woken) {
    enum { HOST, WAKE, OUTPUT, INPUTS };
    size_t room = INPUTS;
    bool watches_output = false;
    for (size_t i = 0; i < count; i++) {
        room += runs[i]->input_count;
        watches_output |= db->settings.watch_stdout && is_printing(runs[i]);
    }
    struct pollfd *fds = mem_alloc(&db->mem, room * sizeof *fds);
    if (!fds)
        return ERR_MEMORY;
    fds[HOST] = (struct pollfd){.fd = fd, .events = POLLIN};
    fds[WAKE] = (struct pollfd){.fd = db->wake_fd, .events = POLLIN};
    fds[OUTPUT] = (struct pollfd){.fd = watches_output ? STDOUT_FILENO : -1};
    size_t used = INPUTS;
    for (size_t i = 0; i < count; i++)
        used += list_waits(runs[i], fds + used, &deadline);
    int cause = poll(fds, used, timeout_until(deadline)) < 0 ? errno : 0;
    *woken = cause || fds[HOST].revents || fds[WAKE].revents;
    if (fds[WAKE].revents)
        handle_clear_wake(db);
    if (fds[OUTPUT].revents)
        cql_interrupt(db, CQL_ABANDON);
    mem_free(fds);
    if (cause && cause != EINTR)
        return fail(&db->err, ERR_IO, "cannot wait for input: %s", strerror(cause));
    if (cause && db->progress)
        db->progress(db->progress_context);
    return OK;
}

status run_to_end(run *r) {
    cql *db = r->db;
    while (!run_is_done(r)) {
        if (db->abandoned)
            return ERR_STOPPED;
        if (db->interrupted && r->state && r->next_checkpoint != TIME_NEVER)
            return run_checkpoint(r);
        if (db->interrupted && !r->stopping)
            run_stop_inputs(r);
        bool busy = false;
        bool woken = false;
        TRY(run_turn(r, &busy));
        if (!busy && !run_is_done(r))
            TRY(runs_wait(db, &r, 1, -1, TIME_NEVER, &woken));
    }
    return OK;
}

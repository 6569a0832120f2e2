/* scheduler.c: feeding a run.
 *
 * The input that is furthest behind is read first, and one that is ahead of it waits, so memory
 * follows the windows and not the inputs. A live input waits only briefly: its writer may be the
 * one that owes rows to the other. An idle run has no timers but those of its sources. */
#include "engine/run/scheduler.h"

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
            source_ended(other->source) || other->held || source_is_silent(other->source) ||
            source_reached(other->source) >= source_reached(in->source))
            continue;
        int64_t after =
            source_describe(in->source)->live ? other->last_chunk + GRACE_MICROS : TIME_NEVER;
        turn = MAX(turn, after);
    }
    return reads_it ? turn : TIME_NEVER;
}

static bool is_waiting(const run_input *in) {
    return in->after && !source_ended(in->after->source) && !in->after->held;
}

static int64_t turn_of(const scheduler *s, const run_input *in) {
    int64_t turn = TIME_NEVER;
    if (in->queue < 0 || source_ended(in->source) || in->held || is_waiting(in))
        return turn;
    for (int i = 0; i < s->plan->query_count && turn > 0; i++) {
        int64_t allowed =
            is_reading(s->plan->queries[i]) ? turn_in_query(s->plan->queries[i], in) : TIME_NEVER;
        turn = MIN(turn, allowed);
    }
    return turn;
}

static run_input *furthest_behind(const scheduler *s, int64_t now) {
    run_input *best = NULL;
    for (int i = 0; i < s->plan->input_count; i++) {
        run_input *in = s->plan->inputs[i];
        if (!in->dry && turn_of(s, in) <= now &&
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

static status push(scheduler *s, const run_input *in, batch *chunk) {
    s->undrained = s->unflushed = s->unreported = s->checkpointer->unsaved = true;
    s->unticked = true;
    s->chunks++;
    TRY(executor_push(s->plan->executor, in->queue, chunk));
    return executor_run(s->plan->executor);
}

/* The last checkpoint comes before the end closes the windows, so that the same command can go
 * on from there when its file has grown. */
static status checkpoint_before_end(scheduler *s, const run_input *in) {
    if (!source_at_end(in->source))
        return OK;
    if (count_open_inputs(s->plan->inputs, s->plan->input_count) > 1)
        return checkpointer_keep_fallback(s->checkpointer, in);
    TRY(checkpointer_take(s->checkpointer));
    s->checkpointer->next_due = TIME_NEVER;
    return OK;
}

/* A query's inputs tell one another how far they have come, which a silent one goes by. */
static void compare_inputs(const scheduler *s) {
    for (int i = 0; i < s->plan->query_count; i++) {
        const run_query *q = s->plan->queries[i];
        for (int n = 0; n < q->input_count; n++) {
            int64_t reached = source_reached(q->inputs[n]->source);
            for (int other = 0; other < q->input_count && reached != TIME_NEVER; other++)
                if (other != n)
                    source_set_neighbour(q->inputs[other]->source, reached);
        }
    }
}

static bool is_kept_open(const scheduler *s, const run_input *in) {
    return s->plan->settings.keep_open && s->checkpointer->file && !s->plan->live &&
           source_at_end(in->source) && !source_is_fixed(in->source);
}

static bool is_busy(const scheduler *s) {
    return s->plan->pacing && s->plan->pacing->is_busy;
}

static status feed(scheduler *s, int64_t now, bool *fed) {
    for (int i = 0; i < s->plan->input_count; i++)
        s->plan->inputs[i]->dry = false;
    for (run_input *in; (in = furthest_behind(s, now));) {
        batch *chunk = NULL;
        /* Which input ends last must not depend on the threads, so positions are made exact. */
        if ((s->checkpointer->file || s->plan->live) && s->undrained && source_at_end(in->source))
            return OK;
        /* And the last checkpoint must come after all that the input so far leads to. */
        if (s->checkpointer->file && is_busy(s) && !s->stopping && source_at_end(in->source))
            return OK;
        if ((in->held = is_kept_open(s, in)))
            continue;
        if (s->plan->live && source_at_end(in->source))
            compare_inputs(s);
        if (s->checkpointer->file)
            TRY(checkpoint_before_end(s, in));
        TRY(source_next(in->source, &chunk, s->plan->err));
        if (chunk) {
            *fed = true;
            in->last_chunk = now;
            return push(s, in, chunk);
        }
        in->dry = true;
    }
    return OK;
}

void scheduler_update_counters(scheduler *s) {
    run_plan_count(s->plan, s->chunks, &s->counters);
    s->plan->db->met_bad_rows |=
        s->counters.late || s->counters.rejected || s->plan->reporter.lost_rows;
    if (s->plan->kind != RUN_STANDING)
        s->plan->db->counters = s->counters;
}

static status drain(scheduler *s) {
    s->undrained = false;
    return executor_drain(s->plan->executor);
}

/* A part of a drain, so that progress can be shown while threads work off their chunks. */
static status gather(scheduler *s) {
    TRY(executor_gather(s->plan->executor));
    s->undrained = executor_in_flight(s->plan->executor) > 0;
    s->unreported = true;
    return OK;
}

/* A busy program reads only the input that it is waiting for. */
static bool takes_input(const scheduler *s) {
    return !is_busy(s) || s->plan->pacing->wants_input || s->stopping;
}

static bool is_tick_due(const scheduler *s, bool fed, bool on_beat) {
    const pacing *p = s->plan->pacing;
    return p && (p->is_busy || s->unticked || s->stopping) && (!fed || p->is_eager || on_beat);
}

static status tick(scheduler *s) {
    pacing *p = s->plan->pacing;
    TRY(drain(s));
    p->input_has_ended = !count_open_inputs(s->plan->inputs, s->plan->input_count);
    p->must_end = s->stopping && p->input_has_ended;
    s->unticked = false;
    s->unflushed = s->unreported = s->checkpointer->unsaved = true;
    batch *item = batch_new(&s->plan->db->mem, 0);
    TRY(item ? executor_push(s->plan->executor, p->queue, item) : ERR_MEMORY);
    return drain(s);
}

static void mark_awaited_inputs(const scheduler *s) {
    for (int i = 0; i < s->plan->query_count; i++) {
        const run_query *q = s->plan->queries[i];
        if (q->timed_window || count_open_inputs(q->inputs, q->input_count) > 1)
            for (int n = 0; n < q->input_count; n++)
                source_set_awaited(q->inputs[n]->source);
    }
}

static int64_t next_flush(const scheduler *s) {
    int64_t due = TIME_NEVER;
    for (int i = 0; i < s->plan->query_count; i++)
        if (!s->plan->queries[i]->done)
            due = MIN(due, sink_due(s->plan->queries[i]->sink));
    return due;
}

/* Gives the pauses and heartbeats that are due, each to a drained program, then flushes. */
static status rest(scheduler *s) {
    TRY(drain(s));
    mark_awaited_inputs(s);
    compare_inputs(s);
    for (int i = 0; i < s->plan->input_count; i++) {
        batch *chunk = NULL;
        if (s->plan->inputs[i]->dry)
            TRY(source_idle(s->plan->inputs[i]->source, &chunk, s->plan->err));
        if (chunk) {
            TRY(push(s, s->plan->inputs[i], chunk));
            TRY(drain(s));
        }
    }
    if (!s->unflushed && source_clock() < next_flush(s))
        return OK;
    s->unflushed = false;
    scheduler_update_counters(s);
    for (int i = 0; i < s->plan->query_count; i++) {
        if (!s->plan->queries[i]->done)
            TRY(sink_flush(s->plan->queries[i]->sink, s->plan->err));
        TRY(result_idle(&s->plan->queries[i]->result));
    }
    return OK;
}

static void report_progress(scheduler *s) {
    s->unreported = false;
    scheduler_update_counters(s);
    if (s->plan->db->progress)
        s->plan->db->progress(s->plan->db->progress_context);
}

/* Finishes the queries that have ended. Those that print do so in the script's order: the first
 * that is not done is the only one whose result is open. */
static status finish_queries(scheduler *s, bool inputs_ended) {
    bool may_print = !s->plan->deferred;
    for (int i = 0; i < s->plan->query_count; i++) {
        run_query *q = s->plan->queries[i];
        if (q->done || (q->prints && !may_print))
            continue;
        if (q->prints && !q->result.open) {
            TRY(result_begin(&q->result));
            TRY(sink_release(q->sink, s->plan->err));
        }
        if (!inputs_ended && !sink_ended(q->sink)) {
            may_print &= !q->prints;
            continue;
        }
        TRY(sink_finish(q->sink, s->plan->err));
        q->done = true;
        s->done_count++;
        scheduler_update_counters(s);
        TRY(result_end(&q->result));
    }
    return OK;
}

static status finish_what_has_ended(scheduler *s) {
    bool all_ended = true;
    for (int i = 0; i < s->plan->query_count; i++)
        all_ended &= !is_reading(s->plan->queries[i]);
    bool inputs_ended = !s->plan->pacing && !s->plan->worker && !s->undrained &&
                        count_open_inputs(s->plan->inputs, s->plan->input_count) == 0;
    /* A finished sink cannot be saved, so under checkpoints all finish together. */
    return !s->checkpointer->file || all_ended || inputs_ended ? finish_queries(s, inputs_ended)
                                                               : OK;
}

bool scheduler_is_held(const scheduler *s) {
    int held = 0;
    for (int i = 0; i < s->plan->input_count; i++)
        held += s->plan->inputs[i]->held;
    return held && held == count_open_inputs(s->plan->inputs, s->plan->input_count);
}

/* Results that waited for their turn to print must not wait for a run that ends. */
status scheduler_suspend(scheduler *s) {
    for (int i = 0; i < s->plan->query_count && scheduler_is_held(s); i++) {
        run_query *q = s->plan->queries[i];
        if (!q->prints)
            continue;
        TRY(q->result.open ? OK : result_begin(&q->result));
        TRY(sink_release(q->sink, s->plan->err));
        TRY(sink_flush(q->sink, s->plan->err));
        TRY(result_end(&q->result));
    }
    /* A command that fails at its end must not leave a checkpoint past its last rows. */
    TRY(checkpointer_settle(s->checkpointer));
    for (int i = 0; i < s->plan->query_count; i++)
        TRY(sink_suspend(s->plan->queries[i]->sink, s->plan->err));
    return checkpointer_take(s->checkpointer);
}

bool scheduler_is_done(const scheduler *s) {
    return s->done_count == s->plan->query_count;
}

status scheduler_turn(scheduler *s, bool *busy) {
    int64_t now = source_clock();
    bool fed = false;
    bool on_beat = now >= s->next_beat;
    TRY(takes_input(s) ? feed(s, now, &fed) : OK);
    if (is_tick_due(s, fed, on_beat)) {
        TRY(tick(s));
        fed = true;
    }
    *busy = fed || s->undrained;
    if (!fed && s->undrained) {
        /* Positions are exact only once it is drained, so the inputs are asked again. */
        TRY(gather(s));
    } else if (!fed || (on_beat && (s->plan->live || s->plan->pacing))) {
        TRY(rest(s));
    }
    if (s->unreported && (on_beat || !*busy))
        report_progress(s);
    if (on_beat)
        s->next_beat = now + BEAT_MICROS;
    TRY(finish_what_has_ended(s));
    bool is_due =
        s->checkpointer->file && s->checkpointer->unsaved && now >= s->checkpointer->next_due;
    return is_due && !scheduler_is_done(s) ? checkpointer_take(s->checkpointer) : OK;
}

void scheduler_stop_inputs(scheduler *s) {
    for (int i = 0; i < s->plan->input_count; i++)
        if (s->plan->inputs[i]->queue >= 0 && !source_ended(s->plan->inputs[i]->source))
            source_stop(s->plan->inputs[i]->source);
    s->stopping = true;
}

size_t scheduler_list_waits(const scheduler *s, struct pollfd *fds, int64_t *deadline) {
    size_t count = 0;
    *deadline = MIN(*deadline, next_flush(s));
    for (int i = 0; i < s->plan->input_count; i++) {
        const run_input *in = s->plan->inputs[i];
        int64_t due = in->dry ? source_deadline(in->source) : turn_of(s, in);
        *deadline = MIN(*deadline, due);
        if (in->dry)
            fds[count++] = (struct pollfd){.fd = source_fd(in->source), .events = POLLIN};
    }
    if (s->checkpointer->file && s->checkpointer->unsaved)
        *deadline = MIN(*deadline, s->checkpointer->next_due);
    return count;
}

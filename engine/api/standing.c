#include "engine/api/standing.h"

#include <stdio.h>

#include "core/secrets.h"
#include "engine/cluster/part.h"
#include "engine/cluster/worker.h"

status standing_open(cql *db, script *from, span text, run **out) {
    TRY(run_open(db, from, RUN_STANDING, out));
    run *r = *out;
    r->number = db->last_number + 1;
    r->text = secrets_left_out(text.source + text.offset, text.length, &r->plan.arena);
    if (!r->text)
        return ERR_MEMORY;
    if (db->restored_next == db->restored.count)
        return OK;
    const snapshot_part *saved = &db->restored.parts[db->restored_next];
    return checkpointer_resume(&r->checkpointer, saved->bytes, saved->size);
}

static void forget_restored(cql *db) {
    arena_free(&db->restore_arena);
    db->restored = (snapshot){0};
    db->restored_next = 0;
}

/* The query stays listed while it ends, for its callback's sake. */
static void retire(cql *db, size_t index) {
    run *r = db->standing[index];
    run_end_results(r);
    db->standing_count--;
    memmove(db->standing + index, db->standing + index + 1,
            (db->standing_count - index) * sizeof *db->standing);
    run_close(r);
}

/* Retires the query at `*index` if it failed or is done, else steps past it. The first error
 * stays in `*first`. */
static void review(cql *db, size_t *index, status outcome, status *first) {
    if (outcome != OK || scheduler_is_done(&db->standing[*index]->scheduler))
        retire(db, *index);
    else
        ++*index;
    if (*first == OK)
        *first = outcome;
}

static status catch_up(run *r) {
    for (bool busy = true; busy && !scheduler_is_done(&r->scheduler) && !r->plan.db->interrupted;)
        TRY(scheduler_turn(&r->scheduler, &busy));
    return OK;
}

static void pause_pushed_inputs(run *r) {
    for (int i = 0; i < r->plan.input_count; i++)
        if (r->plan.inputs[i]->open_ended && !source_ended(r->plan.inputs[i]->source))
            source_push_pause(r->plan.inputs[i]->source);
}

status standing_add(cql *db, run *r) {
    status outcome = RESERVE(&db->mem, db->standing, db->standing_capacity, db->standing_count + 1);
    if (outcome != OK) {
        run_close(r);
        return outcome;
    }
    size_t index = db->standing_count++;
    db->standing[index] = r;
    db->last_number = r->number;
    bool resumed = checkpointer_is_resumed(&r->checkpointer);
    outcome = run_start(r);
    if (outcome == OK && resumed && ++db->restored_next == db->restored.count)
        forget_restored(db);
    if (outcome == OK && !resumed)
        pause_pushed_inputs(r);
    /* A reader waits, so that what it saves first can serve every part as the plan. */
    if (outcome == OK)
        outcome = r->plan.role ? sink_flush(r->plan.queries[0]->sink, &db->err) : catch_up(r);
    review(db, &index, outcome, &outcome);
    return outcome;
}

run *standing_part(const cql *db) {
    return db->standing_count && db->standing[0]->plan.role ? db->standing[0] : NULL;
}

void standing_retire_part(cql *db) {
    retire(db, 0);
}

static run_input *input_of(const run *r, const object *stream) {
    for (int i = 0; i < r->plan.input_count; i++)
        if (r->plan.inputs[i]->open_ended && r->plan.inputs[i]->location.declared == stream &&
            !source_ended(r->plan.inputs[i]->source))
            return r->plan.inputs[i];
    return NULL;
}

status standing_apply(cql *db, const object *stream, source_action *action, void *context,
                      bool *taken) {
    status first = OK;
    for (size_t i = 0; i < db->standing_count;) {
        run *r = db->standing[i];
        run_input *in = input_of(r, stream);
        status outcome = in ? action(in->source, context, &db->err) : OK;
        if (in && outcome == OK)
            outcome = catch_up(r);
        if (in && taken)
            *taken = true;
        review(db, &i, outcome, &first);
    }
    return first;
}

status standing_conclude(cql *db, int last, status outcome) {
    for (size_t i = 0; i < db->standing_count;) {
        run *r = db->standing[i];
        if (r->number <= last) {
            i++;
            continue;
        }
        for (int n = 0; n < r->plan.input_count; n++)
            if (r->plan.inputs[n]->open_ended)
                source_stop(r->plan.inputs[n]->source);
        r->plan.deferred = false;
        if (outcome == OK)
            outcome = run_to_end(r);
        retire(db, i);
    }
    return outcome;
}

void standing_abandon_all(cql *db) {
    while (db->standing_count) {
        run *r = db->standing[0];
        for (int i = 0; i < r->plan.query_count; i++)
            r->plan.queries[i]->result.to.callback = NULL;
        retire(db, 0);
    }
    mem_free(db->standing);
}

static run *numbered(const cql *db, int number) {
    for (size_t i = 0; i < db->standing_count; i++)
        if (db->standing[i]->number == number)
            return db->standing[i];
    return NULL;
}

const char *cql_query(const cql *db, int index, int *number) {
    if (index < 0 || (size_t)index >= db->standing_count)
        return NULL;
    if (number)
        *number = db->standing[index]->number;
    return db->standing[index]->text;
}

const cql_counters *cql_count(const cql *db, int number) {
    const run *r = numbered(db, number);
    return r ? &r->scheduler.counters : &db->counters;
}

static status stop_queries(cql *db, int number) {
    status first = OK;
    for (size_t i = 0; i < db->standing_count;) {
        run *r = db->standing[i];
        status outcome = OK;
        if (!number || r->number == number) {
            scheduler_stop_inputs(&r->scheduler);
            outcome = r->plan.worker ? worker_end(r->plan.worker) : OK;
            outcome = outcome == OK ? run_to_end(r) : outcome;
        }
        review(db, &i, outcome, &first);
    }
    return first;
}

cql_status cql_stop(cql *db, int number) {
    status outcome = number && !numbered(db, number)
                         ? fail(&db->err, ERR_USAGE, "there is no standing query %d", number)
                         : stop_queries(db, number);
    return handle_run_result(db, outcome, NULL);
}

static status take_turns(cql *db, bool *any_busy) {
    status first = OK;
    for (size_t i = 0; i < db->standing_count;) {
        bool busy = false;
        review(db, &i, scheduler_turn(&db->standing[i]->scheduler, &busy), &first);
        *any_busy |= busy;
    }
    return first;
}

static status pump(cql *db, int fd, int milliseconds) {
    int64_t deadline =
        milliseconds < 0 ? TIME_NEVER : source_clock() + milliseconds * INT64_C(1000);
    size_t count = db->standing_count;
    for (bool woken = false; !woken && !db->interrupted;) {
        bool busy = false;
        TRY(take_turns(db, &busy));
        if (milliseconds == CQL_UNTIL_IDLE ? !busy : db->standing_count < count)
            return OK;
        TRY(runs_wait(db, db->standing, db->standing_count, fd, busy ? 0 : deadline, &woken));
        woken |= source_clock() >= deadline;
    }
    return db->interrupted && !db->abandoned ? stop_queries(db, 0) : OK;
}

cql_status cql_pump(cql *db, int fd, int milliseconds) {
    return handle_run_result(db, pump(db, fd, milliseconds), NULL);
}

static status settle(run *r) {
    if (!r->plan.role)
        return checkpointer_settle(&r->checkpointer);
    return r->scheduler.chunks ? part_deliver(r, &(int64_t){0}) : OK;
}

/* The bytes are a snapshot whose parts are the queries' own snapshots. */
static status save_queries(cql *db, buffer *out) {
    if (standing_part(db) && run_plan_is_remote(&standing_part(db)->plan))
        return fail(&db->err, ERR_USAGE, "a sender has no state, and a worker's is saved by group");
    snapshot_begin(out);
    for (size_t i = 0; i < db->standing_count; i++) {
        char key[32];
        snprintf(key, sizeof key, "query %zu", i + 1);
        size_t start = snapshot_begin_part(out, (snapshot_part){.key = key});
        status outcome = settle(db->standing[i]);
        if (outcome != OK) {
            retire(db, i);
            return outcome;
        }
        TRY(checkpointer_save(&db->standing[i]->checkpointer, out));
        snapshot_end_part(out, start);
    }
    return snapshot_end(out, 0);
}

cql_status cql_save(cql *db, const void **bytes, size_t *size) {
    buffer_free(&db->saved);
    status outcome = db->restored.count
                         ? fail(&db->err, ERR_USAGE, "not all restored queries are registered yet")
                         : save_queries(db, &db->saved);
    if (outcome != OK)
        buffer_free(&db->saved);
    *bytes = db->saved.data;
    *size = db->saved.length;
    return handle_result(db, outcome, NULL);
}

static status restore_queries(cql *db, const void *bytes, size_t size) {
    if (db->standing_count)
        return fail(&db->err, ERR_USAGE, "state can be restored only while no query is standing");
    forget_restored(db);
    const char *copy = arena_copy(&db->restore_arena, bytes, size);
    if (!copy)
        return ERR_MEMORY;
    return snapshot_read(copy, size, "the restored state", &db->restore_arena, &db->restored,
                         &db->err);
}

cql_status cql_restore(cql *db, const void *bytes, size_t size) {
    return handle_result(db, restore_queries(db, bytes, size), NULL);
}

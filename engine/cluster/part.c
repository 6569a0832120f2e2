#include "engine/cluster/part.h"

#include "engine/cluster/dealer.h"
#include "engine/cluster/worker.h"

static status refuse_statement(cql *db, const ast_statement *statement) {
    fail_at(&db->err, ERR_QUERY, statement->at,
            "a cluster runs one query, as the last statement, and no copy or explain");
    return with_hint(&db->err, ERR_QUERY, "Run each query as a job of its own.");
}

status part_check_script(cql *db, const script *in) {
    if (db->standing_count || db->settings.state || db->settings.explain)
        return fail(&db->err, ERR_USAGE,
                    "a part of a query needs a handle with no standing query, state or explain");
    bool has_query = false;
    for (int i = 0; i < in->count; i++) {
        const ast_statement *s = in->statements[i];
        if (s->kind == STATEMENT_COPY || s->kind == STATEMENT_EXPLAIN ||
            (has_query && s->kind != STATEMENT_NOTHING))
            return refuse_statement(db, s);
        has_query |= s->kind == STATEMENT_QUERY;
    }
    return has_query ? OK : fail(&db->err, ERR_QUERY, "there is no query to run");
}

/* The cluster has the threads, and the reader the file of rejected lines. */
void part_assign(run_plan *p, cql_role role) {
    p->role = role;
    p->settings.threads = run_plan_is_remote(p) ? 1 : p->settings.threads;
    p->settings.rejects = run_plan_is_remote(p) ? NULL : p->settings.rejects;
}

static status list_inputs(run_plan *p, bool is_timed) {
    cql_split *listed = ARENA_ARRAY(&p->arena, cql_split, p->split.input_count);
    if (!listed)
        return ERR_MEMORY;
    for (int i = 0; i < p->split.input_count; i++) {
        const split_input *in = &p->split.inputs[i];
        const source_info *info = source_describe(in->source);
        timing how = in->scan.timing;
        listed[i] =
            (cql_split){info->name, in->key_words, run_plan_input(p, in->source)->open_ended,
                        how == TIMING_COLUMN ? info->columns[in->scan.time_column].name : NULL,
                        is_timed && (how == TIMING_ROW || how == TIMING_ARRIVAL)};
        if (p->role != CQL_READER && listed[i].is_pushed && how == TIMING_ROW)
            return with_hint(p->err,
                             fail(p->err, ERR_QUERY,
                                  "\"%s\" has no time column to put its senders' rows in order",
                                  info->name),
                             "Declare one, or name it with the option time.");
    }
    p->listed_inputs = listed;
    return OK;
}

/* A group's state is of no use to a plan that would send it other rows. */
static status note_key(run *r) {
    buffer words = {.mem = &r->plan.db->mem};
    for (int i = 0; i < r->plan.split.input_count; i++) {
        const char *key = r->plan.split.inputs[i].key_words;
        buffer_printf(&words, "%s\n", key ? key : "");
    }
    status outcome = buffer_status(&words);
    if (outcome == OK)
        outcome = checkpointer_note(&r->checkpointer, "split key", words.data, words.length);
    buffer_free(&words);
    return outcome;
}

/* Every role has the sink, and so tells the result's shape and header. Only a worker's gets rows.
 */
status part_plan(run *r, run_query *q) {
    run_plan *p = &r->plan;
    plan *whole = q->plan;
    q->plan = NULL;
    TRY(plan_find_split(whole, &p->split, p->err));
    TRY(list_inputs(p, q->shape->timed));
    TRY(note_key(r));
    TRY(program_input(&p->program, "results", &q->queue));
    p->program.queues[q->queue].types = q->shape->types;
    return p->role == CQL_WORKER ? worker_open(p, whole, q->queue) : dealer_open(p, &q->result);
}

status part_deliver(run *r, int64_t *reached) {
    run_plan *p = &r->plan;
    *reached = INT64_MIN;
    TRY(checkpointer_settle(&r->checkpointer));
    TRY(p->worker ? worker_deliver(p->worker, reached) : dealer_deliver(p->dealer));
    scheduler_update_counters(&r->scheduler);
    return sink_flush(p->queries[0]->sink, p->err);
}

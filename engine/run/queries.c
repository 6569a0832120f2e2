#include "engine/run/queries.h"

#include "core/paths.h"
#include "engine/run/inputs.h"

/* With fewer threads, merging partial aggregates costs more than it saves. */
enum { PRE_AGGREGATE_THREADS = 4 };

static status find_for_planner(void *context, const char *name, bool is_path, span at,
                               catalog_entry *out, failure *err) {
    (void)err; /* It is the handle's. */
    run_query *q = context;
    return run_find(q->run, q, name, is_path, at, out);
}

static status check_output(void *context, const char *path, span at) {
    return run_plan_check_output(&((run_query *)context)->run->plan, path, NULL, at);
}

static void give_notice(void *context, const char *text) {
    cql *db = ((run_query *)context)->run->plan.db;
    if (db->notice)
        db->notice(db->notice_context, text);
}

/* A standing query must outlive an interrupt. */
static machine_options options_for_code(run_plan *p) {
    return (machine_options){p->settings.native, &p->db->interrupted,
                             p->kind == RUN_STANDING ? NULL : &p->db->abandoned};
}

status run_plan_options(run *r, run_query *q, const plan_options **out) {
    const catalog *c = &r->plan.db->catalog;
    q->run = r;
    plan_options options = {
        .find = find_for_planner,
        .check_output = check_output,
        .notice = give_notice,
        .context = q,
        .machine = options_for_code(&r->plan),
        .defs = {c->defs, c->def_count, &sql_functions, options_for_code(&r->plan),
                 .boxes_all = !r->plan.settings.types},
        .emit = r->plan.settings.emit,
        .use = q->use,
        .forget = r->plan.settings.forget,
        .zone = r->plan.settings.zone,
        .first_started = r->plan.first_started,
        .incremental = r->plan.settings.incremental,
        .began_in_format1 = r->plan.began_in_format1,
        /* A part has the plan that one machine would, so its files may never come to be followed.
         */
        .may_resume =
            r->plan.kind == RUN_CHECKPOINTED || (r->plan.kind == RUN_STANDING && !r->plan.role),
        .pre_aggregate =
            r->plan.settings.fission && r->plan.settings.threads >= PRE_AGGREGATE_THREADS,
    };
    *out = arena_copy(&r->plan.arena, &options, sizeof options);
    return *out ? OK : ERR_MEMORY;
}

/* A resumed run keeps the plan that it had over finished files, even if they are now followed.
 * Not every such plan gives results before its inputs end. */
status run_set_shape(run *r, run_query *q, const result_shape *planned) {
    int followed = 0;
    for (int i = 0; i < q->input_count; i++)
        followed += source_is_newly_followed(q->inputs[i]->source);
    q->shape = planned;
    if (!followed)
        return OK;
    if (r->plan.role || (planned->kind == RESULT_FINAL && r->plan.settings.emit == EMIT_AUTO) ||
        (q->plan && !planned->timed && followed > 1))
        return with_hint(
            r->plan.err,
            fail(r->plan.err, ERR_DATA,
                 "%s was saved without --follow, by a query that needs its input to end",
                 r->checkpointer.saved_name),
            "Leave out --follow, or remove the state to start again.");
    result_shape live = *planned;
    live.live = true;
    q->shape = arena_copy(&r->plan.arena, &live, sizeof live);
    return q->shape ? OK : ERR_MEMORY;
}

status run_plan_query(run *r, const ast_query *query, result_use use, run_query **out) {
    const plan_options *options = NULL;
    if (!(*out = ARENA_NEW(&r->plan.arena, run_query)))
        return ERR_MEMORY;
    (*out)->use = use;
    TRY(run_plan_options(r, *out, &options));
    TRY(plan_query(query, options, &r->plan.arena, &(*out)->plan, r->plan.err));
    return run_set_shape(r, *out, plan_result((*out)->plan));
}

static void find_queues(run *r, run_query *q) {
    const translation *t = &r->plan.translation;
    for (int i = 0; i < q->input_count; i++)
        for (int s = 0; s < t->source_count; s++)
            if (t->sources[s].source == q->inputs[i]->source)
                q->inputs[i]->queue = t->sources[s].queue;
}

status run_print_to(run *r, run_query *q, listener to, span at, sink_options *options) {
    for (int i = 0; i < r->plan.query_count; i++) {
        const run_query *earlier = r->plan.queries[i];
        options->deferred |= earlier->prints;
        if (earlier->prints && earlier->shape->live && q->shape->live &&
            r->plan.settings.emit != EMIT_FINAL)
            return with_hint(
                r->plan.err,
                fail_at(r->plan.err, ERR_QUERY, at, "only one query over live input can print"),
                "Send the others to files with copy (...) to 'PATH', or "
                "use --emit final.");
    }
    q->prints = true;
    options->deferred |= r->plan.deferred;
    options->context = &q->result;
    if (!options->format)
        options->take = result_take;
    else
        options->write = result_write;
    return result_init(&q->result, q->shape, r->number, to, &r->plan.arena);
}

/* An input that was only looked at while planning holds nothing up. */
static void count_readers(run_query *q) {
    int kept = 0;
    for (int i = 0; i < q->input_count; i++) {
        if (q->inputs[i]->queue >= 0) {
            q->inputs[i]->reader_count++;
            q->inputs[kept++] = q->inputs[i];
        }
    }
    q->input_count = kept;
}

static status attach_sink(run *r, run_query *q, span at) {
    if (q->path) {
        TRY(run_plan_check_output(&r->plan, q->path, sink_table(q->sink), at));
        if (!path_is_topic(q->path) && run_plan_writes(&r->plan, q->path, sink_table(q->sink)))
            return fail_at(r->plan.err, ERR_QUERY, at, "two queries of one run write to %s",
                           q->path);
    }
    const char *key = arena_printf(&r->plan.arena, "output %d", r->plan.query_count + 1);
    TRY(key ? sink_attach(q->sink, &r->plan.program, q->queue, key) : ERR_MEMORY);
    count_readers(q);
    r->plan.live |= q->shape->live;
    return APPEND(&r->plan.arena, r->plan.queries, r->plan.query_count, q);
}

/* A host that takes rows for a terminal shows what the changes add up to. */
static void explain_changes(run *r, const run_query *q, const sink_options *options) {
    bool piped = false;
    for (int i = 0; i < q->input_count; i++)
        piped |= source_describe(q->inputs[i]->source)->live && !q->inputs[i]->followed &&
                 !q->inputs[i]->location.pushed;
    bool listed = options->path || (q->prints && (options->write || r->plan.settings.watch_stdout));
    if (q->shape->kind == RESULT_CHANGES && q->plan && q->use == USE_ROWS && !q->shape->windowed &&
        r->plan.settings.emit == EMIT_AUTO && piped && listed)
        handle_notice(r->plan.db, "the input is a pipe, so each change of the result is printed; "
                                  "--emit final prints only its value at the end");
}

status run_add(run *r, run_query *q, const sink_options *options, span at) {
    if (q->plan)
        TRY(plan_translate(q->plan, &r->plan.translation, &q->queue, r->plan.err));
    find_queues(r, q);
    sink_options chosen = *options;
    const settings *s = &r->plan.settings;
    chosen.background = s->threads > 1 && r->plan.kind != RUN_STANDING && !options->program &&
                        (options->path || s->write_behind);
    chosen.portable = !s->simd;
    chosen.direct = r->plan.kind == RUN_CHECKPOINTED;
    chosen.interrupted = &r->plan.db->interrupted;
    chosen.abandoned = &r->plan.db->abandoned;
    chosen.reporter = &r->plan.reporter;
    kafka_options common = settings_for_input(s, INPUT_STREAM).kafka;
    chosen.kafka.file = chosen.kafka.file ? chosen.kafka.file : common.file;
    chosen.kafka.lines = common.lines;
    q->path = options->program ? NULL : options->path;
    status outcome = sink_open(q->shape, &chosen, &r->plan.db->mem, &q->sink, r->plan.err);
    if (outcome == OK)
        outcome = attach_sink(r, q, at);
    if (outcome != OK)
        sink_close(q->sink);
    else
        explain_changes(r, q, options);
    return outcome;
}

/* A result that is never begun drops its bytes. */
status run_add_unseen(run *r, run_query *q) {
    return run_add(r, q, &(sink_options){.write = result_write, .context = &q->result}, (span){0});
}

/* run.c: building, starting and closing a run. */
#include "engine/run/run.h"

#include <errno.h>
#include <fcntl.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/paths.h"

/* With fewer threads, merging partial aggregates costs more than it saves. */
enum { PRE_AGGREGATE_THREADS = 4 };

static void relay_report(void *context, report_level level, const char *text) {
    handle_notice(context, "%s%s", level == REPORT_WARNING ? "warning: " : "", text);
}

status run_open(cql *db, script *from, run_kind kind, run **out) {
    run *r = *out = mem_zalloc(&db->mem, sizeof *r);
    if (!r)
        return ERR_MEMORY;
    r->db = db;
    r->arena.mem = r->saved_bytes.mem = r->fallback.snapshot.mem = &db->mem;
    r->script = from;
    r->kind = kind;
    r->settings = db->settings;
    r->program.arena = &r->arena;
    r->translation.program = &r->program;
    r->reporter = (source_reporter){.say = relay_report, .context = db};
    r->started_at = source_clock();
    TRY(script_keep(from, &r->arena));
    return kind == RUN_CHECKPOINTED ? run_open_state(r) : OK;
}

status run_new_query(run *r, run_query **out) {
    *out = ARENA_NEW(&r->arena, run_query);
    return *out ? OK : ERR_MEMORY;
}

typedef struct {
    run *run;
    run_query *query;
} planning;

static status find_for_planner(void *context, const char *name, bool is_path, span at,
                               catalog_entry *out, failure *err) {
    (void)err; /* It is the handle's. */
    const planning *p = context;
    run_input *input = NULL;
    return run_find(p->run, p->query, name, is_path, at, out, &input);
}

status run_plan_options(run *r, run_query *q, const plan_options **out) {
    const catalog *c = &r->db->catalog;
    planning context = {r, q};
    plan_options options = {
        .find = find_for_planner,
        .context = arena_copy(&r->arena, &context, sizeof context),
        .defs = {arena_copy(&r->arena, c->defs, c->def_count * sizeof *c->defs), (int)c->def_count},
        .emit = r->settings.emit,
        .incremental = r->settings.incremental,
        .pre_aggregate = r->settings.fission && r->settings.threads >= PRE_AGGREGATE_THREADS,
    };
    *out = arena_copy(&r->arena, &options, sizeof options);
    return options.context && options.defs.defs && *out ? OK : ERR_MEMORY;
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
    if ((planned->kind == RESULT_FINAL && r->settings.emit == EMIT_AUTO) ||
        (q->plan && !planned->timed && followed > 1)) {
        fail(&r->db->err, ERR_DATA,
             "%s was saved without --follow, by a query that needs its input to end",
             r->saved_name);
        failure_hint(&r->db->err, "Leave out --follow, or remove the state to start again.");
        return ERR_DATA;
    }
    result_shape live = *planned;
    live.live = true;
    q->shape = arena_copy(&r->arena, &live, sizeof live);
    return q->shape ? OK : ERR_MEMORY;
}

status run_plan(run *r, const ast_query *query, run_query **out) {
    const plan_options *options = NULL;
    TRY(run_new_query(r, out));
    TRY(run_plan_options(r, *out, &options));
    TRY(plan_query(query, options, &r->arena, &(*out)->plan, &r->db->err));
    return run_set_shape(r, *out, plan_result((*out)->plan));
}

void run_find_queues(run *r, run_query *q) {
    const translation *t = &r->translation;
    for (int i = 0; i < q->input_count; i++)
        for (int s = 0; s < t->source_count; s++)
            if (t->sources[s].source == q->inputs[i]->source)
                q->inputs[i]->queue = t->sources[s].queue;
}

status run_translate(run *r, run_query *q, int *queue) {
    TRY(plan_translate(q->plan, &r->translation, queue, &r->db->err));
    run_find_queues(r, q);
    return OK;
}

status run_print_to(run *r, run_query *q, listener to, span at, sink_options *options) {
    for (int i = 0; i < r->query_count; i++) {
        const run_query *earlier = r->queries[i];
        options->deferred |= earlier->prints;
        if (earlier->prints && earlier->shape->live && q->shape->live &&
            r->settings.emit != EMIT_FINAL) {
            fail_at(&r->db->err, ERR_QUERY, at, "only one query over live input can print");
            failure_hint(&r->db->err, "Send the others to files with copy (...) to 'PATH', or "
                                      "use --emit final.");
            return ERR_QUERY;
        }
    }
    q->prints = true;
    options->deferred |= r->deferred;
    options->context = &q->result;
    if (!options->format)
        options->take = result_take;
    else
        options->write = result_write;
    return result_init(&q->result, q->shape, r->number, to, &r->arena);
}

bool run_writes(const run *r, const char *path, const char *table) {
    for (int i = 0; i < r->query_count; i++) {
        const run_query *q = r->queries[i];
        const char *written = sink_table(q->sink);
        if (q->path && paths_collide(q->path, path) &&
            (!written || !table || strcasecmp(written, table) == 0))
            return true;
    }
    return false;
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

static status attach_sink(run *r, run_query *q, int queue, span at) {
    if (q->path) {
        TRY(run_check_target(r, q->path, sink_table(q->sink), at));
        if (run_writes(r, q->path, sink_table(q->sink)))
            return fail_at(&r->db->err, ERR_QUERY, at, "two queries of one run write to %s",
                           q->path);
    }
    const char *key = arena_printf(&r->arena, "output %d", r->query_count + 1);
    TRY(key ? sink_attach(q->sink, &r->program, queue, key) : ERR_MEMORY);
    count_readers(q);
    r->live |= q->shape->live;
    return APPEND(&r->arena, r->queries, r->query_count, q);
}

status run_add(run *r, run_query *q, int queue, const sink_options *options, span at) {
    sink_options chosen = *options;
    chosen.direct = r->kind == RUN_CHECKPOINTED;
    q->path = options->path;
    status outcome = sink_open(q->shape, &chosen, &r->db->mem, &q->sink, &r->db->err);
    if (outcome == OK)
        outcome = attach_sink(r, q, queue, at);
    if (outcome != OK)
        sink_close(q->sink);
    return outcome;
}

static status rewrite(run *r) {
    const settings *s = &r->settings;
    rewrite_options rewrites = {s->share, s->reorder, s->fusion, s->fission, s->threads};
    return program_finish(&r->program, &rewrites);
}

static status open_executor(run *r) {
    const settings *s = &r->settings;
    executor_options options = {
        .threads = s->threads,
        .batch_rows = s->batch_rows,
        .random = s->schedule.random,
        .seed = (uint64_t)s->schedule.seed,
        .resumed = run_is_resumed(r),
        .timing = r->profiled,
        /* An interrupted executor is spoilt, and a standing query must outlive an interrupt. */
        .interrupt = r->kind == RUN_STANDING ? NULL : &r->db->abandoned,
    };
    return executor_open(&r->program, &options, &r->db->mem, &r->db->err, &r->executor);
}

/* The files of --rejects and --state are outputs like those of `copy`. */
static status check_side_file(run *r, const char *option, const char *path) {
    if (!path)
        return OK;
    TRY(run_check_target(r, path, NULL, (span){0}));
    if (run_writes(r, path, NULL))
        return fail(&r->db->err, ERR_QUERY, "%s and copy both write to %s", option, path);
    return OK;
}

static status check_side_files(run *r) {
    const char *rejects = r->settings.rejects;
    const char *state = r->settings.state;
    TRY(check_side_file(r, "--rejects", rejects));
    TRY(check_side_file(r, "--state", state));
    if (rejects && state && paths_collide(rejects, state))
        return fail(&r->db->err, ERR_USAGE, "--rejects and --state both write to %s", state);
    return OK;
}

/* The file is emptied once for a handle, or cut back to its length at the checkpoint. The run
 * has a descriptor of its own, since it may outlive the option. */
static status open_rejects(run *r) {
    cql *db = r->db;
    const char *path = r->settings.rejects;
    if (!path)
        return OK;
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    r->reporter.keep_rejects = fd >= 0;
    r->reporter.rejects_fd = fd;
    struct stat info;
    if (fd < 0 || fstat(fd, &info) != 0 ||
        (!db->rejects_begun && S_ISREG(info.st_mode) && info.st_size > r->saved_rejects &&
         ftruncate(fd, r->saved_rejects) != 0))
        return fail(&db->err, ERR_IO, "cannot write %s: %s", path, strerror(errno));
    db->rejects_begun = true;
    return OK;
}

static status start_outputs(run *r) {
    for (int i = 0; i < r->query_count && !r->deferred; i++) {
        run_query *q = r->queries[i];
        if (q->prints) {
            TRY(result_begin(&q->result));
            break;
        }
    }
    for (int i = 0; i < r->query_count; i++)
        TRY(sink_start(r->queries[i]->sink, &r->db->err));
    return open_rejects(r);
}

status run_start(run *r) {
    TRY(check_side_files(r));
    TRY(rewrite(r));
    TRY(open_executor(r));
    if (run_is_resumed(r))
        TRY(run_load(r));
    if (r->state)
        TRY(state_file_claim(r->state, &r->db->err));
    run_update_counters(r);
    TRY(start_outputs(r));
    r->has_run = r->undrained = r->unflushed = true;
    return r->state && (!run_is_resumed(r) || r->fell_back) ? run_checkpoint(r) : OK;
}

static status discard(void *context, const char *bytes, size_t size, failure *err) {
    (void)context;
    (void)bytes;
    (void)size;
    (void)err;
    return OK;
}

status run_add_unseen(run *r, run_query *q, int queue) {
    return run_add(r, q, queue, &(sink_options){.write = discard}, (span){0});
}

status run_explain(run *r, ast_explain how, buffer *text) {
    if (how == EXPLAIN_ANALYZE) {
        r->profiled = true;
        TRY(run_start(r));
        TRY(run_to_end(r));
        TRY(executor_drain(r->executor));
        executor_print_profile(r->executor, text);
        return OK;
    }
    TRY(rewrite(r));
    (how == EXPLAIN_DOT ? program_print_dot : program_print)(&r->program, text);
    return OK;
}

void run_end_results(run *r) {
    for (int i = 0; i < r->query_count; i++)
        r->rows_written += sink_rows(r->queries[i]->sink);
    if (r->executor) {
        executor_close(r->executor);
        r->executor = NULL;
        run_update_counters(r);
    }
    for (int i = 0; i < r->query_count; i++) {
        sink_close(r->queries[i]->sink);
        (void)result_end(&r->queries[i]->result);
    }
    r->query_count = r->done_count = 0;
}

/* The results end before the sources give their closing warnings. */
void run_close(run *r) {
    if (!r)
        return;
    run_end_results(r);
    for (int i = 0; i < r->input_count; i++)
        source_close(r->inputs[i]->source);
    if (r->has_run && r->settings.stats)
        run_report_stats(r);
    state_file_close(r->state);
    if (r->reporter.keep_rejects)
        close(r->reporter.rejects_fd);
    buffer_free(&r->saved_bytes);
    buffer_free(&r->fallback.snapshot);
    arena_free(&r->arena);
    mem_free(r);
}

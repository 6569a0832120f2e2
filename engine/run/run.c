#include "engine/run/run.h"

#include "io/time/silence.h"
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/paths.h"

static void relay_report(void *context, report_level level, const char *text) {
    handle_notice(context, "%s%s", level == REPORT_WARNING ? "warning: " : "", text);
}

status run_open(cql *db, script *from, run_kind kind, run **out) {
    run *r = *out = mem_zalloc(&db->mem, sizeof *r);
    if (!r)
        return ERR_MEMORY;
    run_plan *p = &r->plan;
    *p = (run_plan){.db = db,
                    .err = &db->err,
                    .arena.mem = &db->mem,
                    .script = from,
                    .kind = kind,
                    .first_started = wall_clock(),
                    .settings = db->settings,
                    .program.arena = &p->arena,
                    .translation.program = &p->program,
                    .reporter = {.say = relay_report, .context = db}};
    r->scheduler = (scheduler){.plan = p, .checkpointer = &r->checkpointer};
    r->stats.opened_at = source_clock();
    TRY(script_keep(from, &p->arena));
    return checkpointer_open(&r->checkpointer, p);
}

static status rewrite(run *r) {
    const settings *s = &r->plan.settings;
    rewrite_options rewrites = {s->share, s->reorder, s->fusion, s->fission, s->threads};
    return program_finish(&r->plan.program, &rewrites);
}

static status open_executor(run *r, bool profiled) {
    executor_options options = run_plan_executor_options(&r->plan);
    options.resumed = checkpointer_is_resumed(&r->checkpointer);
    options.timing = profiled;
    return executor_open(&r->plan.program, &options, &r->plan.db->mem, r->plan.err,
                         &r->plan.executor);
}

/* The files of --rejects and --state are outputs like those of `copy`. */
static status check_side_file(run *r, const char *option, const char *path) {
    if (!path)
        return OK;
    TRY(run_plan_check_output(&r->plan, path, NULL, (span){0}));
    if (run_plan_writes(&r->plan, path, NULL))
        return fail(r->plan.err, ERR_QUERY, "%s and copy both write to %s", option, path);
    return OK;
}

static status check_side_files(run *r) {
    const char *rejects = r->plan.settings.rejects;
    const char *state = r->plan.settings.state;
    TRY(check_side_file(r, "--rejects", rejects));
    TRY(check_side_file(r, "--state", state));
    if (rejects && state && paths_collide(rejects, state))
        return fail(r->plan.err, ERR_USAGE, "--rejects and --state both write to %s", state);
    return OK;
}

/* The file is emptied once for a handle, or cut back to its length at the checkpoint. The run
 * has a descriptor of its own, since it may outlive the option. */
static status open_rejects(run *r) {
    cql *db = r->plan.db;
    const char *path = r->plan.settings.rejects;
    if (!path)
        return OK;
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    r->plan.reporter.keep_rejects = fd >= 0;
    r->plan.reporter.rejects_fd = fd;
    struct stat info;
    if (fd < 0 || fstat(fd, &info) != 0 ||
        (!db->rejects_begun && S_ISREG(info.st_mode) &&
         info.st_size > r->checkpointer.rejects_size &&
         ftruncate(fd, r->checkpointer.rejects_size) != 0))
        return fail(&db->err, ERR_IO, "cannot write %s: %s", path, strerror(errno));
    db->rejects_begun = true;
    return OK;
}

static status start_outputs(run *r) {
    for (int i = 0; i < r->plan.query_count && !r->plan.deferred; i++) {
        run_query *q = r->plan.queries[i];
        if (q->prints) {
            TRY(result_begin(&q->result));
            break;
        }
    }
    for (int i = 0; i < r->plan.query_count; i++)
        TRY(sink_start(r->plan.queries[i]->sink, r->plan.err));
    return open_rejects(r);
}

/* Streams whose times are not looked at are read one after another. */
static status check_kept_query(const run_plan *p, const run_query *q) {
    int streams = 0;
    for (int i = 0; i < q->input_count; i++)
        streams += !source_is_fixed(q->inputs[i]->source);
    if (streams > 1 && q->plan && !q->shape->timed)
        return with_hint(
            p->err,
            fail(p->err, ERR_QUERY,
                 "under --keep-open no input ends, and this query reads one after another"),
            "Select _time too, or give them windows, so that they are merged by time.");
    if (q->shape->kind == RESULT_FINAL)
        handle_notice(p->db, "under --keep-open, input does not end, so a final result is not "
                             "given; --emit changes gives what each run adds");
    return OK;
}

static status check_job_options(const run_plan *p) {
    if (p->settings.keep_open && !p->settings.state)
        return with_hint(p->err, fail(p->err, ERR_USAGE, "--keep-open needs --state"),
                         "The open windows are kept in that file until the next run.");
    bool is_kept = p->settings.keep_open && p->kind == RUN_CHECKPOINTED && !p->live;
    for (int i = 0; is_kept && i < p->query_count; i++)
        TRY(check_kept_query(p, p->queries[i]));
    return OK;
}

static status start(run *r, bool profiled) {
    TRY(check_job_options(&r->plan));
    TRY(check_side_files(r));
    TRY(rewrite(r));
    TRY(open_executor(r, profiled));
    checkpointer *c = &r->checkpointer;
    bool resumed = checkpointer_is_resumed(c);
    if (resumed && !run_plan_is_remote(&r->plan))
        TRY(checkpointer_load_program(c));
    if (c->file)
        TRY(state_file_claim(c->file, r->plan.err));
    scheduler_update_counters(&r->scheduler);
    if (r->plan.db->progress) /* A command may hold up the very first rows. */
        r->plan.db->progress(r->plan.db->progress_context);
    TRY(start_outputs(r));
    r->stats.due = r->plan.settings.stats;
    r->scheduler.undrained = r->scheduler.unflushed = true;
    return c->file && (!resumed || c->fell_back || c->is_edited) ? checkpointer_take(c) : OK;
}

status run_start(run *r) {
    return start(r, false);
}

static int timeout_until(int64_t deadline) {
    if (deadline == TIME_NEVER)
        return -1;
    int64_t now = source_clock();
    return deadline <= now ? 0 : (int)MIN((deadline - now + 999) / 1000, INT_MAX);
}

static bool is_printing(const run *r) {
    for (int i = 0; i < r->plan.query_count; i++)
        if (r->plan.queries[i]->prints && !r->plan.queries[i]->done)
            return true;
    return false;
}

status runs_wait(cql *db, run *const *runs, size_t count, int fd, int64_t deadline, bool *woken) {
    enum { HOST, WAKE, OUTPUT, INPUTS };
    size_t room = INPUTS;
    bool watches_output = false;
    for (size_t i = 0; i < count; i++) {
        room += runs[i]->plan.input_count;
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
        used += scheduler_list_waits(&runs[i]->scheduler, fds + used, &deadline);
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

status run_until(run *r, const bool *pauses, int64_t deadline) {
    cql *db = r->plan.db;
    r->is_paused = false;
    while (!scheduler_is_done(&r->scheduler)) {
        if (db->abandoned)
            return ERR_STOPPED;
        if (db->interrupted && r->checkpointer.file && r->checkpointer.next_due != TIME_NEVER)
            return scheduler_suspend(&r->scheduler);
        if (db->interrupted && !r->scheduler.stopping)
            scheduler_stop_inputs(&r->scheduler);
        bool busy = false;
        bool woken = false;
        TRY(scheduler_turn(&r->scheduler, &busy));
        if (!busy && scheduler_is_held(&r->scheduler) && !scheduler_is_done(&r->scheduler))
            return scheduler_suspend(&r->scheduler);
        bool is_due = deadline != TIME_NEVER && source_clock() >= deadline;
        if ((r->is_paused = (*pauses || is_due) && !scheduler_is_done(&r->scheduler)))
            return OK;
        if (!busy && !scheduler_is_done(&r->scheduler))
            TRY(runs_wait(db, &r, 1, -1, deadline, &woken));
    }
    return OK;
}

status run_to_end(run *r) {
    return run_until(r, &(bool){false}, TIME_NEVER);
}

status run_explain(run *r, ast_explain how, buffer *text) {
    if (how == EXPLAIN_ANALYZE) {
        TRY(start(r, true));
        TRY(run_to_end(r));
        TRY(executor_drain(r->plan.executor));
        executor_print_profile(r->plan.executor, text);
        return OK;
    }
    TRY(rewrite(r));
    (how == EXPLAIN_DOT ? program_print_dot : program_print)(&r->plan.program, text);
    return OK;
}

void run_end_results(run *r) {
    for (int i = 0; i < r->plan.query_count; i++)
        r->stats.rows_written += sink_rows(r->plan.queries[i]->sink);
    if (r->plan.executor) {
        if (!r->keeps_memory || executor_in_flight(r->plan.executor))
            executor_close(r->plan.executor);
        r->plan.executor = NULL;
        scheduler_update_counters(&r->scheduler);
    }
    for (int i = 0; i < r->plan.query_count; i++) {
        sink_close(r->plan.queries[i]->sink);
        (void)result_end(&r->plan.queries[i]->result);
    }
    r->plan.query_count = r->scheduler.done_count = 0;
}

static void report_stats(const run *r) {
    double seconds = (double)(source_clock() - r->stats.opened_at) / 1e6;
    const source_reporter *read = &r->plan.reporter;
    handle_notice(r->plan.db,
                  "read %lld rows (%.1f MB), %lld late and %lld rejected; wrote %lld rows; "
                  "%.3f s, %.0f rows a second; peak memory %.1f MB",
                  (long long)read->rows, (double)read->bytes / 1e6, (long long)read->late,
                  (long long)read->rejected, (long long)r->stats.rows_written, seconds,
                  seconds > 0 ? (double)read->rows / seconds : 0,
                  (double)r->plan.db->mem.peak / 1e6);
    if (r->checkpointer.file)
        handle_notice(r->plan.db, "%lld checkpoints took %.3f s", (long long)r->checkpointer.taken,
                      (double)r->checkpointer.micros_spent / 1e6);
}

/* The results end before the sources give their closing warnings. */
void run_close(run *r) {
    if (!r)
        return;
    run_end_results(r);
    for (int i = 0; i < r->plan.input_count; i++)
        source_close(r->plan.inputs[i]->source);
    if (r->stats.due)
        report_stats(r);
    checkpointer_close(&r->checkpointer);
    if (r->plan.reporter.keep_rejects)
        close(r->plan.reporter.rejects_fd);
    arena_free(&r->plan.arena);
    mem_free(r);
}

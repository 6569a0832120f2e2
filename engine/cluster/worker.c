#include "engine/cluster/worker.h"

#include <inttypes.h>

#include "checkpoint/variables.h"
#include "core/rows/key_groups.h"
#include "core/time/calendar.h"
#include "engine/cluster/inbox.h"
#include "io/time/silence.h"

_Static_assert((int)CQL_KEY_GROUPS == KEY_GROUPS, "cql.h tells how many key groups there are");

enum { MERGED_ROWS = 1 << 17, WRITTEN_ROWS = 4096, INBOXES_VERSION = 1 };

typedef struct {
    executor *executor; /* NULL unless the group is open and the query uses it. */
    inbox *inboxes;     /* One for each input. */
    int64_t reached;    /* The frontier of its results. */
    bool is_open;
} key_group;

struct worker {
    run_plan *plan;
    const result_shape *shape;
    program program;
    int *queues;  /* The program's, for each input. */
    bool *strict; /* Likewise. */
    int results;
    key_group groups[KEY_GROUPS];
    key_group *firing;
    int running_count;
    reorder held; /* Results. */
};

static int input_count(const worker *w) {
    return w->plan->split.input_count;
}

static bool comes_from_senders(const worker *w, int input) {
    return w->plan->listed_inputs[input].is_pushed;
}

static status advance(worker *w, int input, int64_t time) {
    for (w->firing = w->groups; w->firing < w->groups + KEY_GROUPS; w->firing++)
        if (w->firing->executor)
            TRY(inbox_advance(&w->firing->inboxes[input], time));
    return OK;
}

/* ---- Results ---- */

/* The sink is to see the end only once every group has ended. */
static status write_rows(worker *w, batch *rows) {
    for (uint32_t first = 0; first < rows->rows; first += WRITTEN_ROWS) {
        batch *part = batch_slice(rows, first, MIN(rows->rows - first, WRITTEN_ROWS));
        TRY(part ? executor_push(w->plan->executor, w->results, part) : ERR_MEMORY);
        TRY(executor_drain(w->plan->executor));
    }
    return OK;
}

static status gather(step *s, batch *item, int port) {
    (void)port;
    worker *w = (worker *)s->params;
    w->firing->reached = item->progress.frontier;
    if (w->running_count == 1 || !w->shape->timed)
        return write_rows(w, item);
    return reorder_add(&w->held, item, w->firing - w->groups);
}

static const operator_class gather_results_class = {
    .name = "Gather", .state.size = 1, .fire = gather};

status worker_deliver(worker *w, int64_t *reached) {
    for (int i = 0; i < input_count(w); i++)
        if (comes_from_senders(w, i) && w->plan->split.inputs[i].scan.timing == TIMING_ARRIVAL)
            TRY(advance(w, i, wall_clock()));
    while (w->held.count) {
        batch *rows;
        merge_point all = {TIME_LAST, INT64_MAX};
        TRY(reorder_take(&w->held, all, MERGED_ROWS, &w->plan->db->mem, &rows));
        status written = write_rows(w, rows);
        batch_release(rows);
        TRY(written);
    }
    int64_t least = TIME_NEVER;
    for (const key_group *g = w->groups; g < w->groups + KEY_GROUPS; g++)
        least = g->executor ? MIN(least, g->reached) : least;
    *reached = least == TIME_NEVER ? INT64_MAX
               : least == TIME_START || !w->shape->timed
                   ? INT64_MIN
                   : floor_div(least, w->shape->scale.per_second / MICROS_PER_SECOND);
    return OK;
}

/* ---- Groups ---- */

static status find_group(worker *w, int64_t group, bool is_open, key_group **out) {
    if (group < 0 || group >= KEY_GROUPS)
        return fail(w->plan->err, ERR_USAGE, "there is no key group %" PRId64, group);
    *out = w->firing = &w->groups[group];
    return (*out)->is_open == is_open ? OK
                                      : fail(w->plan->err, ERR_USAGE, "key group %" PRId64 " is %s",
                                             group, is_open ? "not open" : "open already");
}

static void persist_inboxes(const worker *w, key_group *g, archive *a) {
    for (int i = 0; g->executor && i < input_count(w); i++)
        inbox_persist(&g->inboxes[i], a);
}

status worker_save_group(worker *w, int group, buffer *out) {
    key_group *g = NULL;
    TRY(find_group(w, group, true, &g));
    snapshot_begin(out);
    size_t start = snapshot_begin_part(
        out, (snapshot_part){.key = "inboxes", .version = INBOXES_VERSION, .group = group + 1});
    archive a = archive_for_saving(out);
    persist_inboxes(w, g, &a);
    snapshot_end_part(out, start);
    TRY(a.status);
    TRY(g->executor ? variables_save(g->executor, out) : OK);
    return snapshot_end(out, 0);
}

static status load_group(worker *w, key_group *g, const snapshot *saved) {
    failure *err = w->plan->err;
    const snapshot_part *part = snapshot_find(saved, "inboxes");
    if (!part || part->group != g - w->groups + 1)
        return snapshot_fail_different(saved, "key group", err);
    archive a;
    TRY(snapshot_open_part(saved, part, INBOXES_VERSION, &a, err));
    persist_inboxes(w, g, &a);
    TRY(snapshot_close_part(saved, &a, err));
    return g->executor ? variables_load(g->executor, saved, err) : OK;
}

static status start_group(worker *w, key_group *g, bool is_resumed) {
    run_plan *p = w->plan;
    executor_options options = run_plan_executor_options(p);
    options.resumed = is_resumed;
    if (!(g->inboxes = arena_zalloc(&p->arena, (size_t)input_count(w) * sizeof *g->inboxes)))
        return ERR_MEMORY;
    TRY(executor_open(&w->program, &options, &p->db->mem, p->err, &g->executor));
    w->running_count++;
    g->reached = TIME_START;
    for (int i = 0; i < input_count(w); i++)
        g->inboxes[i] = inbox_new(&p->split.inputs[i].scan, g->executor, w->queues[i], &p->db->mem);
    return OK;
}

status worker_open_group(worker *w, int group, const void *bytes, size_t size) {
    key_group *g = NULL;
    TRY(find_group(w, group, false, &g));
    g->is_open = true;
    if (!w->plan->split.obstacle || !group)
        TRY(start_group(w, g, bytes != NULL));
    if (!bytes)
        return g->executor ? executor_drain(g->executor) : OK;
    arena scratch = {.mem = &w->plan->db->mem};
    snapshot saved;
    status outcome =
        snapshot_read(bytes, size, "the state of a key group", &scratch, &saved, w->plan->err);
    if (outcome == OK)
        outcome = load_group(w, g, &saved);
    arena_free(&scratch);
    return outcome;
}

/* ---- Input ---- */

static status report_late_rows(worker *w, int input, late_rows late) {
    const split_input *in = &w->plan->split.inputs[input];
    const char *name = source_describe(in->source)->name;
    int64_t finer = NANOS_PER_SECOND / in->scan.scale.per_second;
    char delay[TIME_TEXT_MAX + 1];
    *format_duration(delay, MIN(late.worst, INT64_MAX / finer) * finer) = '\0';
    if (w->strict[input])
        return fail(w->plan->err, ERR_DATA, "%s: a row is late: %s behind the clock", name, delay);
    if (!w->plan->reporter.late)
        handle_notice(w->plan->db,
                      "warning: %s: a row is late: %s behind the clock; it counts at a later time",
                      name, delay);
    w->plan->reporter.late += late.count;
    return OK;
}

static status take_rows(worker *w, const parcel_label *label, batch *rows, int sender) {
    inbox *in = &w->firing->inboxes[label->input];
    late_rows late = {0};
    w->plan->reporter.rows += rows->rows;
    if (!comes_from_senders(w, (int)label->input))
        return inbox_take_in_order(in, label, rows);
    TRY(inbox_take_from_sender(in, label, rows, sender, &late));
    return late.count ? report_late_rows(w, (int)label->input, late) : OK;
}

static status receive(worker *w, int sender, archive *a) {
    parcel_label label = {0};
    key_group *g = NULL;
    parcel_persist_label(&label, a);
    TRY(a->status);
    TRY(find_group(w, label.group, true, &g));
    if (!g->executor || label.input < 0 || label.input >= input_count(w))
        return ERR_DATA;
    batch *rows;
    TRY(parcel_read_rows(a, g->inboxes[label.input].scan->types, &w->plan->db->mem, &rows));
    status outcome = take_rows(w, &label, rows, sender);
    batch_release(rows);
    return outcome;
}

status worker_receive(worker *w, int sender, const void *bytes, size_t size) {
    archive a = archive_for_loading(bytes, size);
    status outcome = receive(w, sender, &a);
    if (outcome == ERR_DATA && !*w->plan->err->message)
        return fail(w->plan->err, outcome, "a parcel is damaged, out of turn or another query's");
    return outcome;
}

status worker_advance(worker *w, const source *input, int64_t time) {
    for (int i = 0; i < input_count(w); i++) {
        const split_input *in = &w->plan->split.inputs[i];
        if (in->source == input && in->scan.timing == TIMING_COLUMN)
            TRY(advance(w, i, time));
    }
    return OK;
}

/* Every group is sent the end of an input, so it is said once, by the worker of group 0. */
static void mention_unread_rows(const worker *w) {
    for (int i = 0; w->groups->executor && i < input_count(w); i++)
        if (!comes_from_senders(w, i) && w->groups->inboxes[i].frontier != TIME_NEVER)
            handle_notice(w->plan->db,
                          "warning: the query was stopped before the end of %s; any rows that its "
                          "reader was holding for --lateness do not count",
                          w->plan->listed_inputs[i].name);
}

status worker_end(worker *w) {
    mention_unread_rows(w);
    for (w->firing = w->groups; w->firing < w->groups + KEY_GROUPS; w->firing++)
        for (int i = 0; w->firing->executor && i < input_count(w); i++)
            TRY(inbox_end(&w->firing->inboxes[i]));
    TRY(worker_deliver(w, &(int64_t){0}));
    if (w->plan->reporter.late > 1)
        handle_notice(w->plan->db,
                      "warning: %" PRId64 " rows were late, and counted at later times",
                      w->plan->reporter.late);
    batch *end = batch_alloc(&w->plan->db->mem, w->shape->types, 0);
    if (!end)
        return ERR_MEMORY;
    end->progress = progress_ended(TIME_START);
    TRY(executor_push(w->plan->executor, w->results, end));
    return executor_drain(w->plan->executor);
}

/* ---- Opening ---- */

static void close_worker(void *context) {
    worker *w = context;
    for (key_group *g = w->groups; g < w->groups + KEY_GROUPS; g++) {
        if (!g->executor)
            continue;
        executor_close(g->executor);
        for (int i = 0; i < input_count(w); i++)
            inbox_release(&g->inboxes[i]);
    }
    reorder_release(&w->held);
}

static status make_program(worker *w, plan *query) {
    const settings *s = &w->plan->settings;
    int queue;
    TRY(plan_translate_unscanned(query, &w->program, w->queues, &queue));
    TRY(program_sink(&w->program, &(stage){&gather_results_class, .params = w}, queue));
    return program_finish(&w->program,
                          &(rewrite_options){s->share, s->reorder, s->fusion, .threads = 1});
}

status worker_open(run_plan *p, plan *query, int results) {
    worker *w = p->worker = ARENA_NEW(&p->arena, worker);
    if (!w)
        return ERR_MEMORY;
    *w = (worker){p,
                  plan_result(query),
                  .program.arena = &p->arena,
                  .queues = ARENA_ARRAY(&p->arena, int, p->split.input_count),
                  .strict = ARENA_ARRAY(&p->arena, bool, p->split.input_count),
                  .results = results,
                  .held = {plan_result(query)->types, .mem = &p->db->mem}};
    if (!w->queues || !w->strict)
        return ERR_MEMORY;
    for (int i = 0; i < input_count(w); i++) {
        source_options options;
        const run_input *in = run_plan_input(p, p->split.inputs[i].source);
        TRY(location_options(p->db, &in->location, &options));
        w->strict[i] = options.strict;
    }
    TRY(make_program(w, query));
    return arena_defer(&p->arena, close_worker, w);
}

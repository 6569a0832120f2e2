#include "engine/run/plan.h"

#include <strings.h>

#include "core/paths.h"
#include "core/time/calendar.h"

run_input *run_plan_input(const run_plan *p, const source *s) {
    run_input **in = p->inputs;
    while ((*in)->source != s)
        in++;
    return *in;
}

executor_options run_plan_executor_options(const run_plan *p) {
    const settings *s = &p->settings;
    return (executor_options){
        .threads = s->threads,
        .batch_rows = s->batch_rows,
        .random = s->schedule.random,
        .seed = (uint64_t)s->schedule.seed,
        .may_pause = p->live,
        /* An interrupted executor is spoilt, and a standing query must outlive an interrupt. */
        .interrupt = p->kind == RUN_STANDING ? NULL : &p->db->abandoned,
        .finishing = &p->db->interrupted,
    };
}

bool run_plan_writes(const run_plan *p, const char *path, const char *table) {
    for (int i = 0; i < p->query_count; i++) {
        const run_query *q = p->queries[i];
        const char *written = sink_table(q->sink);
        if (q->path && path_is_read_by(q->path, path) &&
            (!written || !table || strcasecmp(written, table) == 0))
            return true;
    }
    return false;
}

static status fail_read_and_written(const run_plan *p, const char *path, span at) {
    return with_hint(
        p->err,
        fail_at(p->err, ERR_QUERY, at, "cannot write to %s, because this run reads it", path),
        "Write to another file, and rename it afterwards.");
}

status run_plan_check_input(const run_plan *p, const char *path, const char *table, span at) {
    return run_plan_writes(p, path, table) ? fail_read_and_written(p, path, at) : OK;
}

status run_plan_check_output(const run_plan *p, const char *path, const char *table, span at) {
    for (int i = 0; i < p->input_count; i++) {
        const run_input *in = p->inputs[i];
        bool other_table = table && in->table && strcasecmp(table, in->table) != 0;
        if (in->location.path && !other_table && path_is_read_by(path, in->location.path))
            return fail_read_and_written(p, path, at);
    }
    return OK;
}

static void print_clock(const run_plan *p, cql_counters *c) {
    int64_t latest = TIME_START;
    for (int i = 0; i < p->input_count; i++) {
        int64_t reached = p->inputs[i]->started ? source_reached(p->inputs[i]->source) : TIME_NEVER;
        if (reached < TIME_LAST)
            latest = MAX(latest, reached);
    }
    const result_shape *shape = p->queries[0]->shape;
    char text[TIME_TEXT_MAX];
    if (!shape->timed || latest == TIME_START ||
        __builtin_mul_overflow(latest, shape->scale.per_second / MICROS_PER_SECOND, &latest))
        return;
    size_t length = (size_t)(format_clock_time(text, latest, &shape->scale, shape->zone) - text);
    length = MIN(length, sizeof c->clock - 1);
    memcpy(c->clock, text, length);
    c->clock[length] = '\0';
}

void run_plan_count(const run_plan *p, int64_t chunks, cql_counters *c) {
    c->rows = p->reporter.rows;
    c->late = p->reporter.late;
    c->rejected = p->reporter.rejected;
    c->bytes = p->reporter.bytes;
    /* What threads have yet to work through does not count as read. */
    if (p->executor && chunks)
        c->bytes -= c->bytes / chunks * MIN(executor_in_flight(p->executor), chunks);
    c->total_bytes = 0;
    for (int i = 0; i < p->input_count && !p->live; i++)
        if (p->inputs[i]->queue >= 0)
            c->total_bytes += source_size(p->inputs[i]->source);
    print_clock(p, c);
}

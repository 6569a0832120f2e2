/* counters.c: what a run tells the host of how far it has come. */
#include "core/time/calendar.h"
#include "engine/run/run.h"

static void print_clock(run *r) {
    int64_t latest = TIME_START;
    for (int i = 0; i < r->input_count; i++) {
        int64_t reached = r->inputs[i]->started ? source_reached(r->inputs[i]->source) : TIME_NEVER;
        if (reached < TIME_LAST)
            latest = MAX(latest, reached);
    }
    const result_shape *shape = r->queries[0]->shape;
    char text[TIME_TEXT_MAX];
    if (!shape->timed || latest == TIME_START ||
        __builtin_mul_overflow(latest, shape->scale.per_second / MICROS_PER_SECOND, &latest))
        return;
    size_t length = (size_t)(format_clock_time(text, latest, &shape->scale) - text);
    length = MIN(length, sizeof r->counters.clock - 1);
    memcpy(r->counters.clock, text, length);
    r->counters.clock[length] = '\0';
}

void run_update_counters(run *r) {
    cql_counters *c = &r->counters;
    c->rows = r->reporter.rows;
    c->late = r->reporter.late;
    c->rejected = r->reporter.rejected;
    c->bytes = r->reporter.bytes;
    /* What threads have yet to work through does not count as read. */
    if (r->executor && r->chunks)
        c->bytes -= c->bytes / r->chunks * MIN(executor_in_flight(r->executor), r->chunks);
    c->total_bytes = 0;
    for (int i = 0; i < r->input_count && !r->live; i++)
        if (r->inputs[i]->queue >= 0)
            c->total_bytes += source_size(r->inputs[i]->source);
    print_clock(r);
    r->db->met_bad_rows |= c->late || c->rejected;
    if (r->kind != RUN_STANDING)
        r->db->counters = *c;
}

void run_report_stats(const run *r) {
    double seconds = (double)(source_clock() - r->started_at) / 1e6;
    const source_reporter *read = &r->reporter;
    handle_notice(r->db,
                  "read %lld rows (%.1f MB), %lld late and %lld rejected; wrote %lld rows; "
                  "%.3f s, %.0f rows a second; peak memory %.1f MB",
                  (long long)read->rows, (double)read->bytes / 1e6, (long long)read->late,
                  (long long)read->rejected, (long long)r->rows_written, seconds,
                  seconds > 0 ? (double)read->rows / seconds : 0, (double)r->db->mem.peak / 1e6);
    if (r->state)
        handle_notice(r->db, "%lld checkpoints took %.3f s", (long long)r->checkpoints,
                      (double)r->checkpoint_micros / 1e6);
}

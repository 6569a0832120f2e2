/* run.h: queries that share one Brooklet program, and so one pass over their inputs.
 *
 *     run_open; add the queries (queries.h); run_start; run_to_end, or scheduler_turn for as long
 *     as a standing query stands; run_close
 *
 * No file changes before run_start. After an error only run_close may be called, except that a
 * failed run_plan_query leaves the run as it was. */
#pragma once

#include "engine/run/scheduler.h"

struct run {
    run_plan plan;
    scheduler scheduler;
    checkpointer checkpointer;
    int number;       /* Of a standing query, */
    const char *text; /* and its text. */
    bool is_paused;
    bool keeps_memory; /* The host is about to exit, so the operators' state is not freed. */
    struct {
        bool due; /* The run has started, and the "stats" option is on. */
        int64_t opened_at, rows_written;
    } stats;
};

/* Close `*out` even after a failure. */
status run_open(cql *db, script *from, run_kind kind, run **out);
status run_start(run *r);
status run_to_end(run *r);
/* The same, but it returns early, with `is_paused`, once a result's listener has set the flag,
 * or source_clock has reached the deadline. */
status run_until(run *r, const bool *pauses, int64_t deadline);
/* In place of those two: prints the program, or runs it for its profile. */
status run_explain(run *r, ast_explain how, buffer *text);
/* Closes the executor and the sinks, and gives CQL_END for a result that is still open. */
void run_end_results(run *r);
/* Does that too, if need be. NULL is harmless. */
void run_close(run *r);

/* Sleeps until one of the idle `runs` may have work, or until `deadline`, an interrupt, a signal
 * or input on `fd` (-1 for none). `*woken` tells whether it was one of the last three. */
status runs_wait(cql *db, run *const *runs, size_t count, int fd, int64_t deadline, bool *woken);

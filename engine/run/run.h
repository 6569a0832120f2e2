/* run.h: queries that share one Brooklet program, and so one pass over their inputs.
 *
 *     run_open, run_add for each query, run_start, run_to_end (or run_turn, for as long as a
 *     standing query stands), run_close
 *
 * No file changes before run_start. After an error only run_close may be called, except that a
 * failed run_plan leaves the run as it was. */
#pragma once

#include <poll.h>

#include "brooklet/executor.h"
#include "checkpoint/fallback.h"
#include "checkpoint/state_file.h"
#include "engine/run/location.h"
#include "engine/run/result.h"

typedef struct {
    const char *name;
    location location;
    int64_t version;   /* Of a pushed object, when its rows were taken. */
    const char *table; /* The SQLite table that was asked for, if any. */
    source *source;
    bool started, followed;
    bool open_ended; /* A pushed stream to which more may come. */
    int queue;       /* -1 if the program does not read it. */
    int reader_count;
    /* These change as the run goes. */
    bool dry;           /* It had nothing to give when it was last asked. */
    int64_t last_chunk; /* By source_clock. */
} run_input;

typedef struct {
    const result_shape *shape;
    plan *plan;
    run_input **inputs;
    int input_count;
    bool timed_window;
    sink *sink;
    const char *path; /* What `copy` writes. */
    bool prints, done;
    cql_result result;
} run_query;

/* Something that saved state depends on, such as a view's text. */
typedef struct {
    const char *key, *text;
} run_fact;

typedef enum {
    RUN_PLAIN,
    RUN_CHECKPOINTED, /* It has the handle's state file. */
    RUN_STANDING,
    RUN_DESCRIBED /* It is only planned, and must not wait for input. */
} run_kind;

struct run {
    cql *db;
    arena arena;
    script *script;
    run_kind kind;
    settings settings; /* As they were at run_open. Their strings last until run_start. */
    int number;        /* Of a standing query, */
    const char *text;  /* and its text. */
    bool takes_pushes; /* More rows may come to its streams that have no source. */
    bool deferred;     /* Its result is kept back, since an earlier run's is still open. */

    program program;
    translation translation;
    executor *executor;
    run_input **inputs;
    run_query **queries;
    int input_count, query_count;
    bool profiled;
    bool live; /* Some query's input is. */

    source_reporter reporter;
    cql_counters counters;
    int64_t started_at, next_beat;
    bool has_run;
    bool undrained;  /* The executor has had a chunk since it was drained, */
    bool unflushed;  /* since the sinks were flushed, */
    bool unreported; /* since the host heard of progress, */
    bool unsaved;    /* and since the last checkpoint. */
    bool stopping;   /* The inputs were told to end. */
    int64_t chunks;  /* Given to the executor. */
    int done_count;
    int64_t rows_written; /* Counted when the sinks close. */

    run_fact *facts;
    int fact_count;
    buffer saved_bytes;
    snapshot saved; /* What the run goes on from; it has no parts in a fresh run. */
    const char *saved_name;
    int64_t saved_rejects; /* The length of the file of rejected rows. */
    state_file *state;
    fallback fallback;
    bool fell_back;
    int64_t next_checkpoint, checkpoints, checkpoint_micros;
};

/* ---- run.c ---- */

/* Close `*out` even after a failure. */
status run_open(cql *db, script *from, run_kind kind, run **out);
/* Plans a query, which opens its inputs and waits for their first rows. */
status run_plan(run *r, const ast_query *query, run_query **out);
/* A query that has a shape and no plan; the caller builds its operators. */
status run_new_query(run *r, run_query **out);
/* Gives `q`, whose inputs are known, the shape that was planned for it. */
status run_set_shape(run *r, run_query *q, const result_shape *planned);
/* Options whose `find` opens inputs for `q`. */
status run_plan_options(run *r, run_query *q, const plan_options **out);
/* Learns the queues of those inputs, once the operators that read them are in the program. */
void run_find_queues(run *r, run_query *q);
/* Adds the plan's operators to the program, and gives the queue of its result. */
status run_translate(run *r, run_query *q, int *queue);
/* Fills in `options` so that the result goes to the host. */
status run_print_to(run *r, run_query *q, listener to, span at, sink_options *options);
/* Sends the rows of `queue` to a sink, and makes `q` part of the run. */
status run_add(run *r, run_query *q, int queue, const sink_options *options, span at);
/* The same, for a result that is formatted and thrown away. */
status run_add_unseen(run *r, run_query *q, int queue);
/* Whether a `copy` of the run writes that file, or that table of it. */
bool run_writes(const run *r, const char *path, const char *table);
status run_start(run *r);
/* In place of run_start: prints the program, or runs it for its profile. */
status run_explain(run *r, ast_explain how, buffer *text);
/* Closes the executor and the sinks, and gives CQL_END for a result that is still open. */
void run_end_results(run *r);
/* Does that too, if need be. NULL is harmless. */
void run_close(run *r);

/* ---- inputs.c ---- */

/* Resolves a name for `q`: see plan_options.find. `*input` is NULL if the name is a query's. */
status run_find(run *r, run_query *q, const char *name, bool is_path, span at, catalog_entry *entry,
                run_input **input);
/* Fails if writing there would change one of the run's inputs. */
status run_check_target(run *r, const char *path, const char *table, span at);

/* ---- scheduler.c ---- */

/* Does one piece of work, without waiting. `*busy` is false if there was none, and then all
 * results so far have been delivered. */
status run_turn(run *r, bool *busy);
bool run_is_done(const run *r);
/* Ends the inputs where they stand. */
void run_stop_inputs(run *r);
status run_to_end(run *r);

/* Sleeps until one of the idle `runs` may have work, or until `deadline`, an interrupt, a signal
 * or input on `fd` (-1 for none). `*woken` tells whether it was one of the last three. */
status runs_wait(cql *db, run *const *runs, size_t count, int fd, int64_t deadline, bool *woken);

/* ---- counters.c ---- */

void run_update_counters(run *r);
/* Gives the notice of the "stats" option. */
void run_report_stats(const run *r);

/* ---- checkpointer.c ---- */

/* Opens the state file, and takes its checkpoint if it has one. */
status run_open_state(run *r);
status run_checkpoint(run *r);
/* Call it just before an input ends while others go on: see fallback.h. */
status run_keep_fallback(run *r, const run_input *ending);

/* ---- saved_state.c ---- */

/* Makes the run go on from a snapshot, which is copied. Call it before run_plan. */
status run_resume(run *r, const char *bytes, size_t size);
/* The same, from the snapshot in `saved_bytes`. */
status run_take_saved_bytes(run *r);
/* Fills in `fallback`, if the snapshot has one. */
status run_load_fallback(run *r);
/* Records a fact; if the run is resumed, fails unless the saved one is the same. */
status run_note_fact(run *r, const char *key, const char *text, size_t length);
/* Notes the first two facts: `text`, and the options. It then reuses `text`. */
status run_note_statements(run *r, buffer *text);
status run_load_input(run *r, run_input *input);
/* Loads the variables and the sinks, once the executor is open. */
status run_load(run *r);
/* Takes all that was pushed or read through the program. */
status run_settle(run *r);
/* Syncs the outputs of a settled run, and appends a snapshot to `out`. */
status run_save(run *r, buffer *out);

static inline bool run_is_resumed(const run *r) {
    return r->saved.count > 0;
}

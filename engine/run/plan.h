/* plan.h: what a run executes: its inputs, its queries, and the one program that joins them. */
#pragma once

#include "brooklet/executor.h"
#include "engine/run/location.h"
#include "engine/run/result.h"
#include "planner/pacing.h"

typedef struct dealer dealer;
typedef struct worker worker;

typedef struct run_input {
    const char *name;
    location location;
    int64_t version;   /* Of a pushed object, when its rows were taken. */
    const char *table; /* The SQLite table that was asked for, if any. */
    source *source;
    bool started, followed, is_raw_lines;
    bool had_ended;  /* Before an edit. It is opened afresh, in case a new part needs its rows. */
    bool open_ended; /* A pushed stream to which more may come. */
    int queue;       /* -1 if the program does not read it. */
    int reader_count;
    const struct run_input *after; /* If set, it is not read until that has ended. */
    /* These change as the run goes. */
    bool dry;           /* It had nothing to give when it was last asked. */
    bool held;          /* Under `keep_open`, it has come to its end, which is never given. */
    int64_t last_chunk; /* By source_clock. */
} run_input;

typedef struct {
    const result_shape *shape;
    run *run;
    plan *plan; /* NULL for an output of a Brooklet program, */
    int queue;  /* whose result is in this queue already. */
    run_input **inputs;
    int input_count;
    bool timed_window;
    result_use use;
    sink *sink;
    const char *path; /* What `copy` writes. */
    bool prints, done;
    cql_result result;
} run_query;

typedef enum {
    RUN_PLAIN,
    RUN_CHECKPOINTED, /* It has the handle's state file. */
    RUN_STANDING,
    RUN_DESCRIBED /* It is only planned, and must not wait for input. */
} run_kind;

typedef struct {
    /* Set when the run opens. */
    cql *db;
    failure *err; /* The handle's. */
    arena arena;
    script *script;
    run_kind kind;
    cql_role role;         /* 0 unless it is one part of a divided query. */
    settings settings;     /* As they were then. Their strings last until the run starts. */
    bool takes_pushes;     /* More rows may come to its streams that have no source. */
    bool deferred;         /* Its result is kept back, since an earlier run's is still open. */
    bool is_explained;     /* It is planned and never run, so it should leave a pipe as it is. */
    bool began_in_format1; /* See plan_options. */
    int64_t first_started; /* The same. */

    /* These grow with each query. */
    program program;
    translation translation;
    run_input **inputs;
    run_query **queries;
    int input_count, query_count;
    bool live;      /* Some query's input is. */
    pacing *pacing; /* NULL unless the program takes ticks. */

    /* For a part: see engine/cluster/. It has a dealer or a worker. */
    plan_split split;
    const cql_split *listed_inputs;
    dealer *dealer;
    worker *worker;

    executor *executor; /* From the start until the results end. */
    source_reporter reporter;
} run_plan;

/* Whether another machine reads its files. */
static inline bool run_plan_is_remote(const run_plan *p) {
    return p->role == CQL_SENDER || p->role == CQL_WORKER;
}

/* Whether a later run may have to read its inputs again from some point. */
static inline bool run_plan_rewinds(const run_plan *p) {
    return p->kind == RUN_CHECKPOINTED || p->role == CQL_READER;
}

/* `s` is one of the run's. */
run_input *run_plan_input(const run_plan *p, const source *s);
executor_options run_plan_executor_options(const run_plan *p);

/* Whether a `copy` of the run writes that file, or that table of it. */
bool run_plan_writes(const run_plan *p, const char *path, const char *table);
/* Each fails if the run would both read and write there. */
status run_plan_check_input(const run_plan *p, const char *path, const char *table, span at);
status run_plan_check_output(const run_plan *p, const char *path, const char *table, span at);
/* How far the run has come, once its executor has been given `chunks`. */
void run_plan_count(const run_plan *p, int64_t chunks, cql_counters *c);

/* running.h: the run-time state of a program, shared by the executor's files. */
#pragma once

#include "brooklet/executor.h"
#include "brooklet/fission/fission.h"
#include "brooklet/pool.h"
#include "brooklet/wrappers.h"
#include "core/clock.h"

/* Fewer rows are quicker to process than to hand to another thread. */
enum { WORTH_SENDING = 64 };

typedef struct {
    memory account;
    atomic_int_fast64_t rows_in, rows_out, nanoseconds;
} stage_costs;

typedef struct stage_run {
    const stage *decl;
    void *state;
    wrapper_state *wrapper; /* NULL if the wrapper keeps nothing. */
    void **reads, **writes;
    stage_costs *costs; /* Copies share theirs. */
    arena lasting;
    int64_t frontiers[2]; /* Of its inputs, when batches are verified. */
} stage_run;

/* Readings, in nanoseconds, of the time, of an operator's share of it, and of the calling thread's
 * time to spare, and the part of that in which it could not even help. */
typedef struct {
    int64_t clock, busy, spare, idle;
} activity;

/* The copies that one fission made. Their steps may run on any thread. */
typedef struct {
    struct operator_run *first;
    int count;
    bool by_key;
    int owners;     /* How many own keys, once those are spread; else 0. */
    bool is_away;   /* The first has all the keys, and yet its steps are handed out. */
    bool is_back;   /* It was away, and stays on the calling thread from now on. */
    ring in_flight; /* A bundle for each step that has been handed out, oldest first. */
    activity watched;
    int times_behind;
} copies_run;

typedef struct operator_run {
    const operator_decl *decl;
    stage_run *stages;
    copies_run *copies; /* Those that it is one of, or NULL. */
} operator_run;

typedef struct {
    ring items; /* See batch_queue_push. */
    operator_run *reader;
    int port;
    bool listed; /* It is in `ready`. */
} queue_run;

struct executor {
    const program *program;
    executor_options options;
    memory *mem;
    failure *err;
    arena arena; /* Everything below. */
    operator_run *operators;
    queue_run *queues;
    void **shared;           /* The shared variables, */
    memory *shared_accounts; /* and what each holds. */
    copies_run *fissions;
    int fission_count;
    int *ready; /* Every queue that has items, and perhaps some that no longer have. */
    int ready_count;
    uint64_t random;
    pool pool;
    int64_t spare_nanoseconds; /* For which the calling thread has waited, or helped the others. */
    /* Under `timing`: the process's CPU time at the start, and the CPU time of the copies since. */
    int64_t cpu_before;
    atomic_int_fast64_t parallel_nanoseconds;
};

/* running.c */
/* The fields of a step that are the same for every call of `run`'s function. */
step running_step(const executor *x, stage_run *run, arena *scratch, failure *err);
/* Saves or loads the function's own variable, without its wrapper's. */
void running_persist(const executor *x, stage_run *run, archive *a);
/* Makes that variable as it was when it was opened. */
status running_empty(const executor *x, stage_run *run);

/* profile.c: words a failure to get memory. */
status running_explain(const executor *x, status result);

/* spread.c */
/* For when the first copy has just taken `item`, and has no other waiting. */
status spread_if_worthwhile(executor *x, copies_run *c, batch *item);
/* For when a copy that is away is about to be given an item. */
void spread_recall_if_crowded(executor *x, copies_run *c);
/* The thread that takes the steps of copy `index`, of copies by key. */
int spread_thread(const executor *x, const copies_run *c, int index);
/* Saves the copies' variables as one, or loads that one. */
void spread_persist(executor *x, const copies_run *c, archive *a);

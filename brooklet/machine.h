/* machine.h: the run-time state of a program, shared by the executor's files. */
#pragma once

#include "brooklet/executor.h"
#include "brooklet/pool.h"
#include "brooklet/wrappers.h"

typedef struct stage_run {
    const stage *decl;
    void *state;
    wrapper_state *wrapper; /* NULL if the wrapper keeps nothing. */
    void **reads, **writes;
    memory account;
    arena lasting;
    atomic_int_fast64_t rows_in, rows_out, nanoseconds;
} stage_run;

/* One item's way through a copy made by fission. */
typedef struct {
    job job; /* First, so that the job leads to the rest. */
    executor *x;
    const struct operator_run *copy;
    batch *item;
    ring results; /* The bundle: pointers, each a reference. */
    status status;
    failure err;
} errand;

/* A Split, its copies and its Join. Items are dealt and gathered in one order, so the queues
 * between them are one ring of errands. The copies are alike, so any free thread takes the next. */
typedef struct {
    errand *errands;
    int first, count, capacity;
    const struct operator_run *copy;
    int output;
} fission;

typedef struct operator_run {
    const operator_decl *decl;
    stage_run *stages; /* NULL for a Split, a Join, and all copies but the first. */
    fission *fission;  /* For a Split. */
} operator_run;

typedef struct {
    ring items; /* Pointers, each a reference. */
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
    void **shared; /* The shared variables. */
    fission *fissions;
    int fission_count;
    int *ready; /* Every queue that has items, and perhaps some that no longer have. */
    int ready_count;
    uint64_t random;
    pool pool;
};

/* The fields of a step that are the same for every call of `run`'s function. */
step machine_step(const executor *x, stage_run *run, arena *scratch, failure *err);
/* Words a failure to get memory. */
status machine_explain(const executor *x, status result);

/* executor.h: runs a finished program.
 *
 * Operators fire on the caller's thread, inside these calls. Only the copies made by fission run
 * elsewhere. After an error, only executor_close may be called. */
#pragma once

#include "brooklet/program.h"

typedef struct executor executor;

typedef struct {
    int threads;         /* Counting the caller's. Workers start only when there is work. */
    uint32_t batch_rows; /* 0 for the default. */
    bool random;         /* Fire ready queues in an order drawn from `seed`. */
    uint64_t seed;
    bool resumed;   /* Its variables will be loaded, so the start queues have had their items. */
    bool may_pause; /* Some input is live. */
    bool verify;    /* Check each batch. A build with CQL_DEBUG always does, as does `random`. */
    bool timing;    /* Measure each function, for executor_print_profile. */
    atomic_bool *interrupt;       /* May be NULL. Once true, calls give ERR_STOPPED. */
    const atomic_bool *finishing; /* May be NULL. A cycle that outlasts this sets the other. */
} executor_options;

/* `p`, `mem` and `err` must outlive the executor: every later call reports through `err`. */
status executor_open(const program *p, const executor_options *options, memory *mem, failure *err,
                     executor **out);
void executor_close(executor *x);

/* Appends to an input queue, taking over the reference even on failure. Fires nothing. */
status executor_push(executor *x, int queue, batch *item);
/* Fires until every queue is empty, or waits only for other threads. Then, if enough items are
 * in flight to keep all threads busy, works or waits until there is room for another. */
status executor_run(executor *x);
/* The most items that the copies of any one fission have in hand; 0 once the program is drained. */
int executor_in_flight(const executor *x);
/* Waits for one of those, then does as executor_run. */
status executor_gather(executor *x);
/* Fires until every queue is empty. */
status executor_drain(executor *x);

/* A variable of a running program. */
typedef struct {
    const char *key, *format1_key; /* See `stage`. */
    const char *class;
    int version;
    /* The rest is the executor's. */
    executor *x;
    const struct operator_run *op;
    struct stage_run *run; /* NULL for a shared variable. */
    int shared;
} variable_ref;

/* Calls `visit` for each variable of a drained program. It calls variable_persist to save it or,
 * before any push, to load it. */
status executor_visit_variables(executor *x, status (*visit)(void *context, variable_ref *v),
                                void *context);
void variable_persist(variable_ref *v, archive *a);
/* Loads it from its part of a snapshot of format 1. */
void variable_load_format1(variable_ref *v, archive *a);
/* Call its class's `reached`, if it has one, or else give TIME_NEVER; and its `restate`. */
int64_t variable_reached(const variable_ref *v);
status variable_restate(variable_ref *v, int64_t frontier);

/* One line for each function: rows in and out, time, and the peak size of its state. Then the
 * share of the CPU time that no copy took. */
void executor_print_profile(const executor *x, buffer *out);

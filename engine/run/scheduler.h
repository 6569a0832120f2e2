/* scheduler.h: which input is read next, and when results are flushed, finished and saved. */
#pragma once

#include <poll.h>

#include "engine/run/checkpointer.h"

/* Start from zeros, with the first two set. */
typedef struct {
    run_plan *plan;
    checkpointer *checkpointer;
    cql_counters counters;
    int64_t chunks;    /* Given to the executor. */
    int64_t next_beat; /* When progress is next reported, and live results flushed. */
    bool undrained;    /* The executor has had a chunk since it was drained, */
    bool unflushed;    /* since the sinks were flushed, */
    bool unreported;   /* and since the host heard of progress. */
    bool unticked;     /* It has had one since its last tick. */
    bool stopping;     /* The inputs were told to end. */
    int done_count;    /* Of the queries. */
} scheduler;

/* Does one unit of work, without waiting. `*busy` is false if there was none, and then all
 * results so far have been delivered. */
status scheduler_turn(scheduler *s, bool *busy);
bool scheduler_is_done(const scheduler *s);
/* Whether `keep_open` has left it nothing more to read. */
bool scheduler_is_held(const scheduler *s);
/* Takes the last checkpoint of a run that is to stop with its windows open. */
status scheduler_suspend(scheduler *s);
/* Ends the inputs where they stand. */
void scheduler_stop_inputs(scheduler *s);
void scheduler_update_counters(scheduler *s);
/* Lists the descriptors that an idle run waits on, at most one for each input, and lowers
 * `*deadline` to its earliest. Returns how many there are. */
size_t scheduler_list_waits(const scheduler *s, struct pollfd *fds, int64_t *deadline);

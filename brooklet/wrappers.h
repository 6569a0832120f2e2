/* wrappers.h: the three CQL wrappers, which own time so that operator functions need not.
 *
 * Each gives the function its rows, tells it which instants are complete, and stamps what it
 * emits with progress and ticks.
 *
 *   S2R  turns a stream's ticks into a window's, and closes the window at the stream's end.
 *   R2R  WAITs until every input has passed a time; rows are then READY, and merged by time.
 *   R2S  holds back what comes before the first tick, and drops what comes after the stop. */
#pragma once

#include "brooklet/program.h"
#include "core/rows/ring.h"

typedef struct {
    ring batches;  /* Pointers, each a reference. */
    uint32_t used; /* Rows of the first that have been handed over. */
    ring ticks;
    progress progress;
} waiting_input;

/* R2S has one input, and uses the two places for these rows. */
enum { BEFORE_FIRST_TICK, OPEN_INSTANT };

/* Start with wrapper_open. */
typedef struct {
    waiting_input inputs[2];
    int64_t paused_at;    /* The time of the last pause that was passed on. */
    size_t waiting_bytes; /* An estimate. */
} wrapper_state;

/* One step of one stage. */
typedef struct call {
    step step; /* First, so that step_emit can find the rest. */
    const stage *stage;
    wrapper_state *wrapper;
    /* Takes what the stage emits, and the reference to it. */
    status (*forward)(struct call *c, int port, batch *item);
    /* The last batch waits for the end of the step, to carry the step's whole progress. */
    batch *last;
    batch *ticks; /* Has ticks that must go out with the first batch. */
} call;

/* The payload of rows that a Wait has merged: a merged_rows. */
extern const payload_kind merged_payload;

status call_fire(call *c, batch *item, int port);

bool wrapper_has_state(const stage *s);
void wrapper_open(wrapper_state *w);
void wrapper_release(wrapper_state *w);
/* `types` has the schema of each input. */
void wrapper_persist(wrapper_state *w, const stage *s, const schema *types, memory *mem,
                     archive *a);

/* operator.h: the contract between the executor and an operator's function.
 *
 * A function never blocks, and keeps state only in its variables. One that has no variables may
 * be called on several threads at once. Items are borrowed for the call: retain what must stay. */
#pragma once

#include "core/archive.h"
#include "core/failure.h"

typedef struct step step;

/* A variable starts as `size` zero bytes. */
typedef struct {
    size_t size;
    /* All optional. `release` must also cope with a variable whose `open` failed or never ran. */
    status (*open)(step *s);
    void (*release)(void *variable);
    /* Saves the variable, or loads it just after `open`. `s` is NULL for a shared variable. */
    void (*persist)(step *s, void *variable, archive *a);
    /* How many times the saved bytes have changed since the first release. `persist` loads every
     * earlier version too, which it finds in the archive. */
    int version;
} variable_class;

typedef enum {
    WRAP_NONE, /* `fire` gets every item, and emits complete batches with step_emit. */
    WRAP_S2R,  /* The three CQL wrappers own progress, ticks and waiting: see wrappers.h. */
    WRAP_R2R,
    WRAP_R2S
} wrapper_kind;

/* Rows of two inputs that are READY, merged by time; within an instant, input 1 comes first. */
typedef struct {
    batch *inputs[2]; /* NULL for an input that has no rows here. */
    /* The rows in turn, where those of input 1 are numbered from 0, and then those of input 0. */
    const uint32_t *order;
    uint32_t count;
    bool spent[2];     /* That input has ended, and all its rows were in earlier calls. */
    progress progress; /* Of the step in which they became READY. */
} merged_rows;

static inline uint32_t merged_count(const merged_rows *rows, int side) {
    return rows->inputs[side] ? rows->inputs[side]->rows : 0;
}

/* The input that row `i` of the merge comes from. */
static inline int merged_side(const merged_rows *rows, uint32_t i) {
    return rows->order[i] < merged_count(rows, 1);
}

static inline int64_t merged_last_time(const merged_rows *rows) {
    const batch *last = rows->inputs[merged_side(rows, rows->count - 1)];
    return last->time[last->rows - 1];
}

typedef struct {
    const char *name; /* As `explain brooklet` prints it. */
    wrapper_kind wrapper;
    variable_class state; /* The operator's own variable; size 0 for none. */
    /* One step. Under a wrapper it is called only for items that have rows, or for S2R, ticks;
     * it emits rows in time order, and need emit nothing. */
    status (*fire)(step *s, batch *item, int port);
    /* Optional, under a wrapper. `merged` replaces `fire` for an operator of two inputs. */
    status (*merged)(step *s, const merged_rows *rows);
    /* R2S: ticks, in order and perhaps repeated. Each is given before its instant is complete. */
    status (*tick)(step *s, const int64_t *ticks, uint32_t count);
    /* Every instant up to and including `time` is complete: emit what is due by then. It ends
     * every step, so `time` may repeat; after a pause, more rows may come at that time. */
    status (*close)(step *s, int64_t time);
    /* For a filter that can move: its parameters with column c read from column from[c]. */
    const void *(*remap)(const void *params, const int *from, arena *a);
    /* For a run whose statements were edited. An input's operator tells its frontier. Another may
     * be asked to give its whole relation again from then on, to readers that have seen none of it.
     */
    int64_t (*reached)(const void *state);
    status (*restate)(step *s, int64_t frontier);
} operator_class;

struct step {
    const void *params;
    void *state;
    void **reads, **writes; /* The shared variables, in the order declared. */
    schema input, output;   /* Of the first input queue and the first output queue. */
    arena *lasting;         /* In `open`: freed after `release`. For layouts and the like. */
    memory *mem;            /* The operator's own account, for state. */
    memory *batch_mem;      /* For batches. */
    arena *scratch;         /* Freed after the call. */
    failure *err;
    uint32_t batch_rows; /* How many rows an output batch should have at most. */
    /* Under a wrapper: how far the input will have come when this step ends. */
    progress progress;
    /* It is one of the copies that share an operator's keys. What it emits must have ordinals, and
     * `close` must bring it to where a row at `latest`, which another copy may have got, would. */
    bool is_copy;
    int64_t latest;
};

/* Appends `item` to output queue `port`, and takes over the reference even on failure. A NULL
 * item gives ERR_MEMORY. The queue's reader may run before this returns. An operator that
 * carries a CQL stream emits at least one batch for each item, to pass its progress on. */
status step_emit(step *s, int port, batch *item);

/* Emits `item` on the first port if filling it in went well, and else releases it. */
static inline status step_emit_filled(step *s, batch *item, status filled) {
    if (filled == OK)
        return step_emit(s, 0, item);
    batch_release(item);
    return filled;
}

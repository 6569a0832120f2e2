/* ahead.h: the variable of the operator whose rows wait for their frames, and its output.
 *
 * Invariant: a partition's queue has the rows that wait, after those that some frame still needs.
 * Each call's aggregate holds, once the scripts have run, the rows from `left` up to `entered`. */
#pragma once

#include "core/rows/idle_keys.h"
#include "core/rows/key_queue.h"
#include "core/rows/ring.h"
#include "relops/over/over.h"

/* Places in the queue. For lag and lead, `found` counts the values between them and the row. */
typedef struct {
    uint32_t left, entered, found;
} frame_cursor;

/* A key's payload. Its queue follows the cursors, and has each row's position after the row: its
 * time, or if the input is sorted, a number that it shares with its peers. */
typedef struct {
    key_age age;
    uint32_t next; /* The first row that waits. */
    uint32_t slot; /* Of its aggregates, from 1; 0 until it needs them. */
    frame_cursor cursors[];
} ahead_partition;

/* What one call has to do for the batch that is being filled. */
typedef struct {
    row_layout args; /* Within a whole row. */
    size_t offset;   /* Of its aggregate in a slot. */
    uint32_t *slot, *row;
    uint8_t *action;
    uint64_t *rows;
    uint32_t count, row_count;
} frame_script;

typedef struct {
    const over_params *params;
    idle_keys keys;
    key_queues queues;
    size_t queue_offset;
    /* Apart from the keys, so that a partition can start anew before the scripts have run. */
    row_pool slots;
    ring spent;      /* The slots that are free once they have. */
    ring timers;     /* For each row of a stream: when its frames in time close, and its key. */
    int64_t horizon; /* How long after its time that is; -1 if no frame is in time. */
    int64_t closed;
    int64_t common_lead; /* If all calls are leads by this many rows, and no key is forgotten; else
                            -1. */
    sort_key *run_keys;  /* The partition's columns. */
    int weight;          /* Of the sorted run that is open. */

    /* Within a step. */
    step *step;
    frame_script *scripts;
    batch *out; /* NULL if nothing is scripted. */
    uint64_t *out_rows;
    arena script_arena;
} ahead_state;

ALWAYS_INLINE ahead_partition *ahead_partition_of(const ahead_state *st, uint32_t key) {
    return keytable_payload(&st->keys.table, key);
}

ALWAYS_INLINE key_queue *ahead_queue(const ahead_state *st, ahead_partition *part) {
    return (key_queue *)((char *)part + st->queue_offset);
}

ALWAYS_INLINE uint64_t *ahead_row(const ahead_state *st, ahead_partition *part, uint32_t index) {
    return key_queue_at(&st->queues, ahead_queue(st, part), index);
}

ALWAYS_INLINE int64_t ahead_position(const ahead_state *st, const uint64_t *row) {
    return (int64_t)row[st->queues.layout.words];
}

/* settle.c */
/* Gives, at `time`, the rows whose frames are complete, when the instants through `closed` are. If
 * that is TIME_NEVER, the partition has ended, and is left as new. */
status ahead_settle(ahead_state *st, uint32_t key, int64_t closed, int64_t time);
typedef struct {
    const uint32_t *keys;
    const uint64_t *rows;
    const int64_t *times;
} rotation;

/* As adding and settling up to `*count` rows, each of whose queues has `common_lead` rows. Sets
 * `*count` to how many it took. */
status ahead_rotate(ahead_state *st, rotation in, uint32_t *count);
/* Runs the scripts, and emits the rows that have been given. */
status ahead_flush(ahead_state *st);
status ahead_take_slot(ahead_state *st, ahead_partition *part);
void ahead_free_slot(ahead_state *st, uint32_t slot);

/* state.h: what the over operator keeps, shared by the files that make it up.
 *
 * Each call is computed for a whole batch by one `over_method`, which has a part of every key's
 * payload to itself. */
#pragma once

#include "core/rows/key_queue.h"
#include "core/rows/keytable.h"
#include "core/rows/ring.h"
#include "relops/over/over.h"

typedef struct over_state over_state;
typedef struct over_method over_method;

typedef struct {
    const over_call *call;
    const over_method *method;
    over_state *owner;
    key_queues recent; /* Its layout is that of the arguments. */
    size_t offset;     /* Of its part of a key's payload: a queue if it has one, then the rest. */
    size_t state_offset;
    /* For a frame in time: the rows of all keys, oldest first, and how many of them have
     * entered their aggregates. */
    ring timeline;
    uint32_t entered;
} over_column;

/* A key's payload starts with the time of its last row, if `frees_keys`. */
struct over_state {
    keytable keys;
    over_column *columns;
    int column_count;
    /* Keys are forgotten; or every frame is a bounded time, so one whose rows have left is new. */
    bool frees_keys;
    int64_t forget, latest;
};

/* One batch on its way through a column. */
typedef struct {
    step *step;
    const batch *rows;
    const uint32_t *keys; /* For each row. */
    arena *out;
    vector *result;
} over_batch;

struct over_method {
    bool has_queue;
    size_t size; /* Of its state, unless that is an aggregate's. */
    status (*compute)(over_column *c, const over_batch *b);
    void (*persist)(over_column *c, uint32_t key, step *s, archive *a);
};

extern const over_method over_running, over_rows_frame, over_time_frame;

static inline key_queue *over_queue(const over_column *c, uint32_t key) {
    return (key_queue *)((char *)keytable_payload(&c->owner->keys, key) + c->offset);
}

static inline void *over_state_of(const over_column *c, uint32_t key) {
    return (char *)keytable_payload(&c->owner->keys, key) + c->state_offset;
}

static inline int64_t *over_last_time(const over_state *st, uint32_t key) {
    return keytable_payload(&st->keys, key);
}

/* In a loop over the rows of `b`, whose keys' queues are each turned over. */
ALWAYS_INLINE void over_prefetch(const over_column *c, const over_batch *b, uint32_t row) {
    enum { AHEAD = 8 };
    if (row + AHEAD < b->rows->rows)
        key_queue_prefetch(&c->recent, over_queue(c, b->keys[row + AHEAD]));
}

/* frame.c */
/* Of the first row in the timeline; TIME_NEVER if there is none. */
int64_t over_oldest_time(const over_column *c);
void over_persist_timeline(over_column *c, step *s, archive *a);
void over_release_timeline(over_column *c);

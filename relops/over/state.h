/* state.h: what the over operator keeps, shared by the files that make it up.
 *
 * Each call is computed for a whole batch by one `over_method`, which has a part of every key's
 * payload to itself. */
#pragma once

#include "core/rows/keytable.h"
#include "core/rows/ring.h"
#include "relops/over/over.h"

typedef struct over_state over_state;
typedef struct over_method over_method;

typedef struct {
    const over_call *call;
    const over_method *method;
    over_state *owner;
    row_layout args;
    size_t offset; /* Of its part of a key's payload. */
    /* For a frame in time: the rows of all keys, oldest first, and how many of them have
     * entered their aggregates. */
    ring timeline;
    uint32_t entered;
} over_column;

/* A key's payload starts with a count of the rows that hold it. */
struct over_state {
    keytable keys;
    over_column *columns;
    int column_count;
    bool frees_keys; /* Every frame is a bounded time, so a key that no row holds is as new. */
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
    size_t size; /* Of its part of a key's payload, which an aggregate's state follows. */
    status (*compute)(over_column *c, const over_batch *b);
    void (*persist)(over_column *c, uint32_t key, step *s, archive *a);
    /* The rest are optional. The last two are for what the keys share. */
    void (*release)(const over_column *c, void *part);
    void (*release_shared)(over_column *c);
    void (*persist_shared)(over_column *c, step *s, archive *a);
};

extern const over_method over_running, over_rows_frame, over_time_frame;

static inline void *over_part(const over_column *c, uint32_t key) {
    return (char *)keytable_payload(&c->owner->keys, key) + c->offset;
}

static inline uint64_t *over_holds(const over_state *st, uint32_t key) {
    return keytable_payload(&st->keys, key);
}

void over_free_key(over_state *st, uint32_t key);

static inline void over_let_go(over_state *st, uint32_t key) {
    if (!--*over_holds(st, key) && st->frees_keys)
        over_free_key(st, key);
}

/* The rest is for rings whose items are `head` words and then the column's arguments, owned. */

/* The new item, with its head left to fill in; NULL on failure. */
ALWAYS_INLINE uint64_t *over_push(const over_column *c, ring *r, int head, const uint64_t *args) {
    memory *mem = c->owner->keys.pool.mem;
    uint64_t *item = ring_push(r, (size_t)head + (size_t)c->args.words, mem);
    if (!item)
        return NULL;
    words_copy(item + head, args, c->args.words);
    return row_own(&c->args, item + head, mem) == OK ? item : NULL;
}

ALWAYS_INLINE uint64_t *over_item(const over_column *c, const ring *r, int head, size_t index) {
    return ring_at(r, (size_t)head + (size_t)c->args.words, index);
}

ALWAYS_INLINE void over_pop(const over_column *c, ring *r, int head) {
    if (c->args.text_count)
        row_disown(&c->args, over_item(c, r, head, 0) + head);
    ring_pop(r);
}

void over_free_ring(const over_column *c, ring *r, int head);
/* Saves the arguments of item `index`, or loads some as a new item. NULL after any error. */
uint64_t *over_persist_item(const over_column *c, ring *r, int head, size_t index, archive *a);

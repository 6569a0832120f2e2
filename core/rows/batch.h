/* batch.h: what travels in queues: changes that span many instants, stored by column.
 *
 * Rows are in time order, and a deletion never comes before its insertion. A batch is immutable
 * once it is emitted, and counts its references from any thread. An empty one is a heartbeat. */
#pragma once

#include <assert.h>

#include "core/time/clock.h"

/* Tags a payload. Each kind is one constant, declared beside its type and known by its address. */
typedef struct {
    const char *name;
} payload_kind;

typedef struct batch {
    uint32_t rows;
    int column_count;
    vector *columns;
    int64_t *time;
    int8_t *weight; /* +1 or -1 for each row; NULL when all are +1. */
    /* Only between an Exchange and its Merge: the place in the Exchange's input of the row that
     * gave rise to each. It orders the rows of an instant. */
    int64_t *ordinal;
    /* Times that count as ticks, in order, perhaps repeated. A stream's are its rows' times,
     * taken before any filter. They may run ahead of the rows, never behind the frontier. */
    const int64_t *ticks;
    uint32_t tick_count;
    progress progress;
    /* Whatever else two operators agree on: raw input, formatted output, partial aggregates.
     * It lives in `arena`, or is freed by an arena_defer. Both are NULL if there is none. */
    const payload_kind *payload_kind;
    void *payload_data;
    arena arena; /* Everything above that the batch does not borrow. */
    atomic_int references;
} batch;

/* No rows, zeroed columns, one reference, and progress_at(TIME_START). NULL on failure. */
batch *batch_new(memory *mem, int column_count);
/* A batch with room for `rows` rows of `types` and their times, uninitialised. */
batch *batch_alloc(memory *mem, schema types, uint32_t rows);
batch *batch_retain(batch *b);
void batch_release(batch *b);
/* Hands a reference over to `a`, even on failure. A NULL batch gives ERR_MEMORY. */
status batch_release_with(arena *a, batch *b);
/* Keeps `lender` alive as long as `b`, which may then point into it. */
status batch_borrow(batch *b, batch *lender);

/* The next four borrow from `b`, and carry no ticks, progress or payload of its. */
/* The same times and weights, with zeroed columns to fill in. */
batch *batch_derive(batch *b, int column_count);
/* The same rows, with zeroed columns after theirs. */
batch *batch_extend(batch *b, int column_count);
batch *batch_slice(batch *b, uint32_t first, uint32_t rows);
batch *batch_gather(batch *b, const uint32_t *picks, uint32_t rows);
/* The rows of `count` (at least one) batches, copied with their text; it borrows nothing. */
batch *batch_concat(memory *mem, batch *const *parts, size_t count);

/* How many leading rows have a time of at most `time`. */
uint32_t batch_rows_through(const batch *b, int64_t time);

/* Returns `data`, which is NULL if its allocation failed. */
static inline void *batch_set_payload(batch *b, const payload_kind *kind, void *data) {
    b->payload_kind = data ? kind : NULL;
    return b->payload_data = data;
}

/* NULL if it has none. A payload of another kind is a bug. */
static inline void *batch_payload(const batch *b, const payload_kind *kind) {
    assert(!b->payload_kind || b->payload_kind == kind);
    return b->payload_data;
}

static inline int batch_weight(const batch *b, size_t row) {
    return b->weight ? b->weight[row] : 1;
}

static inline int64_t batch_ordinal(const batch *b, size_t row) {
    return b->ordinal ? b->ordinal[row] : 0;
}

/* Marks `b` as part of a stream: its rows' times are its ticks. */
static inline void batch_tick_rows(batch *b) {
    b->ticks = b->time;
    b->tick_count = b->rows;
}

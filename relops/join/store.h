/* store.h: the rows that a join keeps.
 *
 * Both sides share one table of keys, so one probe finds where a row belongs and what it meets.
 * Each key has each side's rows, oldest first. Rows that leave in that order are *queued* at their
 * key, and numbered by their place there. Others are listed, and numbered by a table of their own.
 */
#pragma once

#include "core/rows/key_queue.h"
#include "core/rows/keytable.h"
#include "relops/join/sorted.h"

/* Then, for each side, a key_queue or a row_list. */
typedef struct {
    int64_t right_count; /* Stands for the right rows when only their existence matters. */
    tree sorted[];       /* For each side, if the join has bounds. */
} join_key;

typedef struct {
    row_links links;
    int64_t copies;       /* Equal rows share an entry only on a side that has an index. */
    int64_t matches;      /* Kept up to date only where the output depends on it. */
    sorted_row *sorted[]; /* One, if the join has bounds. */
} listed_row;

typedef struct {
    bool is_queued;
    size_t offset;     /* Of its queue or list, in a key's payload. */
    key_queues queues; /* On a side that is preserved, a row is followed by its matches. */
    keytable listed;   /* Only the pool is used for a side that is `in_order`. */
} join_side;

typedef struct {
    const join_params *params;
    keytable keys;
    join_side sides[2];
} join_store;

/* A row in the store. */
typedef struct {
    const uint64_t *row;
    int64_t copies;
    int64_t *matches; /* Only on a side that is preserved. */
} stored_row;

status join_store_open(join_store *st, step *s);
void join_store_release(join_store *st);
void join_store_persist(join_store *st, step *s, archive *a);

ALWAYS_INLINE const row_layout *join_layout(const join_store *st, int side) {
    return &st->sides[side].queues.layout;
}

ALWAYS_INLINE join_key *join_key_at(const join_store *st, uint32_t key) {
    return keytable_payload(&st->keys, key);
}

ALWAYS_INLINE void *join_rows_of(const join_store *st, int side, uint32_t key) {
    return (char *)join_key_at(st, key) + st->sides[side].offset;
}

ALWAYS_INLINE uint32_t join_first_row(const join_store *st, int side, uint32_t key) {
    if (!st->sides[side].is_queued)
        return row_list_first(join_rows_of(st, side, key));
    return ((key_queue *)join_rows_of(st, side, key))->count ? 0 : NO_ROW;
}

ALWAYS_INLINE uint32_t join_next_row(const join_store *st, int side, uint32_t key, uint32_t id) {
    if (!st->sides[side].is_queued)
        return row_list_next(&st->sides[side].listed.pool, id);
    return id + 1 < ((key_queue *)join_rows_of(st, side, key))->count ? id + 1 : NO_ROW;
}

ALWAYS_INLINE stored_row join_row_at(const join_store *st, int side, uint32_t key, uint32_t id) {
    const join_side *rows = &st->sides[side];
    if (!rows->is_queued) {
        listed_row *listed = keytable_payload(&rows->listed, id);
        return (stored_row){keytable_key(&rows->listed, id), listed->copies, &listed->matches};
    }
    uint64_t *item = key_queue_at(&rows->queues, join_rows_of(st, side, key), id);
    return (stored_row){item, 1, (int64_t *)item + rows->queues.layout.words};
}

static inline sorted_side join_store_sorted(const join_store *st, int side, uint32_t key) {
    return (sorted_side){st->params,
                         side,
                         {&st->sides[0].listed.pool, &st->sides[1].listed.pool},
                         &join_key_at(st, key)->sorted[side]};
}

/* The general forms of the two calls below. */
status join_store_list(join_store *st, int side, uint32_t key, const uint64_t *row,
                       int64_t matches);
bool join_store_take_out(join_store *st, int side, uint32_t key, const uint64_t *row);

ALWAYS_INLINE status join_store_add(join_store *st, int side, uint32_t key, const uint64_t *row,
                                    int64_t matches) {
    key_queues *queues = &st->sides[side].queues;
    if (!st->sides[side].is_queued)
        return join_store_list(st, side, key, row, matches);
    uint64_t *item = key_queue_push(queues, join_rows_of(st, side, key), row);
    if (item && st->params->sides[side].preserved)
        item[queues->layout.words] = (uint64_t)matches;
    return item ? OK : ERR_MEMORY;
}

/* Removes the oldest row that equals `row`; false if there is none. */
ALWAYS_INLINE bool join_store_remove(join_store *st, int side, uint32_t key, const uint64_t *row) {
    key_queues *queues = &st->sides[side].queues;
    key_queue *q = join_rows_of(st, side, key);
    if (!st->sides[side].is_queued || !q->count ||
        !row_equal(&queues->layout, row, key_queue_at(queues, q, 0)))
        return join_store_take_out(st, side, key, row);
    key_queue_pop(queues, q);
    return true;
}

/* Removes every left row, of a side that is listed. */
status join_store_forget_left(join_store *st, arena *scratch);
/* Removes the keys that have no rows. It changes their numbers, so none may be held. */
void join_store_sweep(join_store *st);

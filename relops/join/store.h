/* store.h: the rows that a join keeps.
 *
 * Both sides share one table of keys, so one probe finds where a row belongs and what it meets.
 * Each key has each side's rows, oldest first. Rows that leave in that order are *queued* at their
 * key, and numbered by their place there. Others are listed, and numbered by a table of their own;
 * so are those of a queue that could not be searched (sorted.h), until the last has left. */
#pragma once

#include "core/rows/key_queue.h"
#include "core/rows/keytable.h"
#include "relops/join/sorted.h"

/* A key's payload has, for a mark join, a count that stands for the right rows when only their
 * existence matters. Then each side has one of these, or a key_queue, which may give way to one. */
typedef struct {
    row_list list;
    tree sorted; /* Only if the join has bounds. */
} listed_rows;

/* As a queue's count. The listed_rows are then where its items were. */
#define QUEUE_GAVE_WAY UINT32_MAX

typedef struct {
    row_links links;
    uint32_t key;
    int64_t copies;       /* Equal rows share an entry only on a side that has an index. */
    int64_t matches;      /* Kept up to date only where the output depends on it. */
    sorted_row *sorted[]; /* One, if the join has bounds. */
} listed_row;

typedef struct {
    bool has_queue;
    size_t offset; /* In a key's payload. */
    /* A queued row leaves out the key's columns, unless they are read. */
    column_list stored;
    row_layout by_column; /* Finds the others too, if the row is followed by its key. */
    key_queues queues;    /* On a side that is preserved, a row is followed by its matches. */
    keytable listed;      /* Only the pool is used for a side that is `in_order`. */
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

ALWAYS_INLINE int64_t *join_right_count(const join_store *st, uint32_t key) {
    return keytable_payload(&st->keys, key);
}

ALWAYS_INLINE void *join_rows_of(const join_store *st, int side, uint32_t key) {
    return (char *)keytable_payload(&st->keys, key) + st->sides[side].offset;
}

/* NULL if the rows are listed. */
ALWAYS_INLINE key_queue *join_queue(const join_store *st, int side, uint32_t key) {
    key_queue *q = join_rows_of(st, side, key);
    return st->sides[side].has_queue && q->count != QUEUE_GAVE_WAY ? q : NULL;
}

ALWAYS_INLINE listed_rows *join_listed(const join_store *st, int side, uint32_t key) {
    char *rows = join_rows_of(st, side, key);
    return (listed_rows *)(rows + st->sides[side].has_queue * offsetof(key_queue, only));
}

ALWAYS_INLINE uint32_t join_first_row(const join_store *st, int side, uint32_t key) {
    const key_queue *q = join_queue(st, side, key);
    return !q ? row_list_first(&join_listed(st, side, key)->list) : q->count ? 0 : NO_ROW;
}

ALWAYS_INLINE uint32_t join_next_row(const join_store *st, int side, uint32_t key, uint32_t id) {
    const key_queue *q = join_queue(st, side, key);
    return !q                  ? row_list_next(&st->sides[side].listed.pool, id)
           : id + 1 < q->count ? id + 1
                               : NO_ROW;
}

ALWAYS_INLINE stored_row join_row_at(const join_store *st, int side, uint32_t key, uint32_t id) {
    const join_side *rows = &st->sides[side];
    key_queue *q = join_queue(st, side, key);
    if (!q) {
        listed_row *listed = keytable_payload(&rows->listed, id);
        return (stored_row){keytable_key(&rows->listed, id), listed->copies, &listed->matches};
    }
    uint64_t *item = key_queue_at(&rows->queues, q, id);
    return (stored_row){item, 1, (int64_t *)item + rows->queues.layout.words};
}

static inline sorted_side join_store_sorted(const join_store *st, int side, uint32_t key) {
    return (sorted_side){st->params,
                         side,
                         {&st->sides[0].by_column, &st->sides[1].by_column},
                         &st->sides[side].queues,
                         join_queue(st, side, key),
                         &join_listed(st, side, key)->sorted};
}

/* The general forms of the two calls below. */
status join_store_list(join_store *st, int side, uint32_t key, const uint64_t *row,
                       int64_t matches);
bool join_store_take_out(join_store *st, int side, uint32_t key, const uint64_t *row);

ALWAYS_INLINE status join_store_add(join_store *st, int side, uint32_t key, const uint64_t *row,
                                    int64_t matches) {
    key_queues *queues = &st->sides[side].queues;
    key_queue *q = join_queue(st, side, key);
    if (!q || (st->params->bound_count && q->count >= FEW_ROWS &&
               !sorted_queue_takes(join_store_sorted(st, side, key), row)))
        return join_store_list(st, side, key, row, matches);
    uint64_t *item = key_queue_push(queues, q, row);
    if (item && st->params->sides[side].preserved)
        item[queues->layout.words] = (uint64_t)matches;
    return item ? OK : ERR_MEMORY;
}

/* Removes the oldest row that equals `row`; false if there is none. */
ALWAYS_INLINE bool join_store_remove(join_store *st, int side, uint32_t key, const uint64_t *row) {
    key_queues *queues = &st->sides[side].queues;
    key_queue *q = join_queue(st, side, key);
    if (!q || !q->count || !row_equal(&queues->layout, row, key_queue_at(queues, q, 0)))
        return join_store_take_out(st, side, key, row);
    key_queue_pop(queues, q);
    return true;
}

/* Removes every left row of a lookup. */
void join_store_forget_left(join_store *st);
/* Removes the keys that have no rows. It changes their numbers, so none may be held. */
void join_store_sweep(join_store *st);

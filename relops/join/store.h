/* store.h: the rows that a join keeps.
 *
 * Both sides share one table of keys, so one probe finds where a row belongs and what it meets.
 * Each key lists each side's rows, oldest first. */
#pragma once

#include "core/rows/keytable.h"
#include "core/rows/ring.h"
#include "relops/join/sorted.h"

typedef struct {
    row_list rows[2];
    int64_t right_count; /* Stands for the right rows when only their existence matters. */
    tree sorted[];       /* For each side, if the join has bounds. */
} join_key;

typedef struct {
    row_links links;
    int64_t copies;       /* Equal rows share an entry only on a side that has an index. */
    int64_t matches;      /* Kept up to date only where the output depends on it. */
    sorted_row *sorted[]; /* One, if the join has bounds. */
} join_row;

typedef struct {
    const join_params *params;
    keytable keys;
    keytable rows[2]; /* Only the pool is used for a side that is `in_order`. */
    ring emptied;     /* Keys that may have to be removed. */
} join_store;

status join_store_open(join_store *st, step *s);
void join_store_release(join_store *st);
void join_store_persist(join_store *st, step *s, archive *a);

ALWAYS_INLINE join_key *join_key_at(const join_store *st, uint32_t key) {
    return keytable_payload(&st->keys, key);
}

ALWAYS_INLINE join_row *join_row_at(const join_store *st, int side, uint32_t id) {
    return keytable_payload(&st->rows[side], id);
}

static inline sorted_side join_store_sorted(const join_store *st, int side, uint32_t key) {
    return (sorted_side){st->params,
                         side,
                         {&st->rows[0].pool, &st->rows[1].pool},
                         &join_key_at(st, key)->sorted[side]};
}

ALWAYS_INLINE status join_store_add(join_store *st, int side, uint32_t key, const uint64_t *row,
                                    int64_t matches) {
    keytable *rows = &st->rows[side];
    uint32_t id;
    if (st->params->sides[side].in_order) {
        TRY(row_pool_add(&rows->pool, row, &id));
    } else {
        TRY(keytable_add(rows, row, &id));
        if (join_row_at(st, side, id)->copies) {
            join_row_at(st, side, id)->copies++;
            return OK;
        }
    }
    *join_row_at(st, side, id) = (join_row){.copies = 1, .matches = matches};
    row_list_append(&join_key_at(st, key)->rows[side], &rows->pool, id);
    if (!st->params->bound_count)
        return OK;
    return sorted_add(join_store_sorted(st, side, key), id, join_row_at(st, side, id)->sorted);
}

/* The stored row that equals `row`, or NO_ROW. */
ALWAYS_INLINE uint32_t join_store_find(const join_store *st, int side, uint32_t key,
                                       const uint64_t *row) {
    if (!st->params->sides[side].in_order)
        return keytable_find(&st->rows[side], row);
    const row_pool *pool = &st->rows[side].pool;
    uint32_t id = row_list_first(&join_key_at(st, key)->rows[side]);
    while (id != NO_ROW && !row_equal(&pool->layout, row, row_pool_row(pool, id)))
        id = row_list_next(pool, id);
    return id;
}

ALWAYS_INLINE bool join_key_is_empty(const join_key *k) {
    return !k->rows[0].first && !k->rows[1].first && !k->right_count;
}

/* Notes the key for join_store_sweep, if it has no rows. */
ALWAYS_INLINE status join_store_note(join_store *st, uint32_t key) {
    return join_key_is_empty(join_key_at(st, key))
               ? ring_push_word(&st->emptied, key, st->keys.pool.mem)
               : OK;
}

/* Removes one copy. */
ALWAYS_INLINE status join_store_remove(join_store *st, int side, uint32_t key, uint32_t id) {
    if (--join_row_at(st, side, id)->copies)
        return OK;
    if (st->params->bound_count)
        sorted_remove(&join_key_at(st, key)->sorted[side], *join_row_at(st, side, id)->sorted);
    row_list_unlink(&join_key_at(st, key)->rows[side], &st->rows[side].pool, id);
    if (st->params->sides[side].in_order)
        row_pool_remove(&st->rows[side].pool, id);
    else
        keytable_remove(&st->rows[side], id);
    return join_store_note(st, key);
}

/* Removes every left row. */
status join_store_forget_left(join_store *st, arena *scratch);
/* Removes the keys that have no rows. It changes their numbers, so none may be held. */
void join_store_sweep(join_store *st);

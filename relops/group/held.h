/* held.h: a range or rows window inside an aggregate.
 *
 * It keeps a row as its group's number and its arguments, so a row that leaves is not hashed again,
 * and no batch of changes is ever made. The arguments are numbers, which own nothing. */
#pragma once

#include "relops/group/grouping.h"

typedef struct {
    row_layout layout;
    column_list columns; /* The input's columns that some call reads. */
    /* Unless each group has its own: rows, each followed by its group and when it leaves. */
    ring rows;
    int64_t arrivals; /* The clock of a window that counts rows. */
} held_rows;

/* What an operator with such a window keeps for each group. */
typedef struct {
    int64_t members;
    ring rows; /* Only for a window that is partitioned by the keys. */
} held_group;

status held_open(held_rows *h, const group_params *params, schema input, arena *lasting);
void held_release(held_rows *h, const grouping *g);
/* Saves or loads the groups too. */
void held_persist(held_rows *h, grouping *g, archive *a);

ALWAYS_INLINE size_t held_stride(const held_rows *h) {
    return (size_t)h->layout.words + 2;
}

/* Makes a batch in `scratch` whose columns, where the calls read them, are the packed `rows`. */
status held_arguments(const held_rows *h, schema input, const uint64_t *rows, uint32_t count,
                      arena *scratch, batch *out);

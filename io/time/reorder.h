/* reorder.h: rows that wait for `lateness`, and leave by time; ties leave by
 * rank (see lane.h), and then as they came.
 *
 * They wait as sorted runs, in that order of ties, and move a column at a time: rows that come in
 * order are copied twice, and only the others are sorted. Small runs are merged as they come, so
 * that a trickle of rows makes few runs. */
#pragma once

#include "core/archive.h"
#include "io/source/lane.h"

typedef struct {
    batch *rows;
    uint32_t first; /* Those before have left. */
    int64_t rank;
    int64_t time; /* Of row `first`. */
} sorted_run;

/* Start from {types, mem}. */
typedef struct {
    schema types;
    memory *mem;
    sorted_run *runs; /* None is empty. */
    size_t count, capacity;
} reorder;

/* All zeros is harmless. */
void reorder_release(reorder *r);
/* Copies the rows, whatever their order. */
status reorder_add(reorder *r, batch *b, int64_t rank);
/* The time of the first row that is to leave, up to `limit`; TIME_NEVER if there is none. */
int64_t reorder_earliest(const reorder *r, merge_point limit);
/* Removes the earliest rows, up to `limit` and about `most`, to a new batch in `mem`. */
status reorder_take(reorder *r, merge_point limit, size_t most, memory *mem, batch **out);
void reorder_persist(reorder *r, archive *a);

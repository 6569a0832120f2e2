/* reorder.h: rows that wait for `lateness`, and leave by time; ties leave as they came.
 *
 * They wait as sorted runs, in order of arrival, and move a column at a time: rows that come in
 * order are copied twice, and only the others are sorted. Small runs are merged as they come, so
 * that a trickle of rows makes few runs. */
#pragma once

#include "core/archive.h"

typedef struct {
    batch *rows;
    uint32_t first; /* Those before have left. */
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
status reorder_add(reorder *r, batch *b);
/* The time of the first row that is to leave; TIME_NEVER if there is none. */
int64_t reorder_earliest(const reorder *r);
/* Removes the earliest rows, up to `time` and about `most`, to a new batch in `mem`. */
status reorder_take(reorder *r, int64_t time, size_t most, memory *mem, batch **out);
void reorder_persist(reorder *r, archive *a);

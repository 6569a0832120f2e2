/* reorder.h: rows that are held for `lateness`, and leave by time; ties leave as they came.
 *
 * Rows that come in order queue in a ring, at O(1) each. Only the others go in a heap. */
#pragma once

#include "core/rows/ring.h"
#include "core/rows/rows.h"

typedef struct {
    row_layout layout;
    memory *mem;
    size_t words; /* Of an entry. */
    ring in_order;
    uint64_t *heap;
    size_t heap_count, heap_capacity; /* In entries, and in words. */
    uint64_t serial;
} reorder;

status reorder_open(reorder *r, schema types, arena *lasting, memory *mem);
/* All zeros is harmless. */
void reorder_release(reorder *r);
/* Copies the rows, whatever their order. */
status reorder_add(reorder *r, const batch *b, arena *scratch);
bool reorder_has_through(const reorder *r, int64_t time);
/* Removes the earliest rows, up to `most` and up to `time`, to a batch in `mem`; NULL on failure.
 */
batch *reorder_take(reorder *r, int64_t time, uint32_t most, memory *mem);
void reorder_persist(reorder *r, archive *a, arena *scratch);

/* netting.h: cancels an instant's insertions against its equal deletions. */
#pragma once

#include "brooklet/operator.h"
#include "core/rows/rows.h"

/* Works on one batch of whole instants, in a step's scratch space. */
typedef struct {
    const batch *item;
    const row_layout *layout;
    const uint64_t *rows; /* The batch, packed. */
    int8_t *net;          /* Each row's weight, or 0 once it is cancelled. */
} netting;

status netting_start(netting *n, const batch *item, const row_layout *layout, arena *scratch);
/* Nets the instant that is rows [first, end). */
status netting_cancel(const netting *n, uint32_t first, uint32_t end);

static inline const uint64_t *netting_row(const netting *n, uint32_t row) {
    return n->rows + (size_t)row * (size_t)n->layout->words;
}

/* Where the instant that starts at row `first` ends. */
static inline uint32_t instant_end(const batch *item, uint32_t first) {
    uint32_t end = first + 1;
    while (end < item->rows && item->time[end] == item->time[first])
        end++;
    return end;
}

/* Emits the rows of `item` that `picks` lists, in batches of the usual size. */
status emit_picks(step *s, batch *item, const uint32_t *picks, uint32_t count, bool weighted);

/* writer.h: gathers the packed rows that one step produces, and emits them as batches.
 *
 * A writer lives for one call of a function: start it with writer_for, and end with writer_flush.
 * It copies long text, so a row may be freed as soon as it is written. */
#pragma once

#include "brooklet/operator.h"
#include "core/rows/rows.h"

typedef struct {
    step *step;
    const row_layout *layout;
    uint64_t *rows;
    int64_t *time, *ordinals;
    int64_t ordinal; /* For the rows that are written next: see `batch`. */
    int8_t *weight;
    uint32_t count, capacity;
    arena *text; /* Becomes the batch's. */
} writer;

static inline writer writer_for(step *s, const row_layout *layout) {
    return (writer){.step = s, .layout = layout};
}

status writer_flush(writer *w);
status writer_make_room(writer *w);

/* Writes the row made of `head_words` words of `head`, and then of `tail`. */
ALWAYS_INLINE status writer_put_pair(writer *w, const uint64_t *head, int head_words,
                                     const uint64_t *tail, int64_t time, int weight) {
    if (UNLIKELY(w->count == w->capacity))
        TRY(writer_make_room(w));
    const row_layout *l = w->layout;
    uint32_t at = w->count++;
    uint64_t *row = w->rows + (size_t)at * (size_t)l->words;
    words_copy(row, head, head_words);
    words_copy(row + head_words, tail, l->words - head_words);
    w->time[at] = time;
    w->ordinals[at] = w->ordinal;
    w->weight[at] = (int8_t)weight;
    return row_keep(l, row, w->text);
}

ALWAYS_INLINE status writer_put(writer *w, const uint64_t *row, int64_t time, int weight) {
    return writer_put_pair(w, row, 0, row, time, weight);
}

/* The row that was just written. */
ALWAYS_INLINE const uint64_t *writer_last(const writer *w) {
    return w->rows + (size_t)(w->count - 1) * (size_t)w->layout->words;
}

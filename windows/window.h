/* window.h: the windows, which turn a stream into a relation.
 *
 * Each emits a row when it enters and again, with weight -1, when it leaves, and stores only the
 * rows that are still to do one or the other. None looks at a column, except to partition. */
#pragma once

#include "brooklet/operator.h"
#include "core/rows/rows.h"
#include "core/time/cadence.h"

typedef struct {
    int64_t size;  /* The range, the rows, or the session's gap. */
    int64_t slide; /* 0 for none. */
    int64_t unit;  /* How long a closed session is held. */
    column_list partition;
    int64_t forget; /* For rows: a partition's leave after this long with no row; 0 for never. */
    bool snapshots; /* Rows that leave need not be emitted: see relops/stream/streams.h. */
    cadence every;  /* Of a range: the boundaries, if it slides, and the zone. */
    int64_t months; /* The range, if it is so many; `size` is then their mean length. */
} window_params;

/* Passes rows on as they are, so it also serves for a table. */
extern const operator_class unbounded_class;
extern const operator_class range_class;
extern const operator_class rows_class;
/* Its ticks are beats, so its stage must not have WRAP_TICKS. */
extern const operator_class range_slide_class;
/* The stages of these two need WRAP_OWN_TICKS. */
extern const operator_class rows_slide_class;
extern const operator_class session_class;

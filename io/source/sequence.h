/* sequence.h: the Sequence operator, which makes one stream of a reader's pieces. */
#pragma once

#include "brooklet/operator.h"
#include "io/source/scan_plan.h"
#include "io/time/reorder.h"

extern const operator_class sequence_class;

/* Its variable. The source looks at those of its readers, on the same thread. */
typedef struct sequence {
    const scan_plan *plan;
    struct sequence *next;

    int64_t line, serial; /* How many lines have been passed, in this file and in all. */
    buffer open_record;   /* Its quote was still open at the end of the last chunk. */
    int64_t rows;

    int64_t latest;     /* The greatest time of a row; TIME_START before the first. */
    int64_t clock;      /* The same, or later by a heartbeat, a promise or the wall clock. */
    int64_t clock_line; /* The line that moved it last, if one did; else 0. */
    int64_t frontier;   /* No later row counts as earlier. */
    bool paused;
    reorder held;
} sequence;

/* Whether a quote is open, and the last line within it would be a row if it were not. */
bool sequence_holds_rows(const sequence *q);

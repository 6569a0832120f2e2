/* scan.h: a chunk to a piece. It keeps nothing, so any thread may do it. */
#pragma once

#include "io/source/scanned.h"

extern const operator_class scan_class;

typedef struct {
    const char *text; /* Whole lines, followed by ARENA_PADDING bytes; a record starts here. */
    size_t length;
    bool final;       /* Nothing follows, so a quote that is open never closes. */
    bool drops_quote; /* The same, for the first record alone. */
    bool general;     /* Take no fast path. */
} scan_input;

/* Adds the records of the text to the draft. */
status scan_text(scan_builder *d, scan_input in, arena *scratch);

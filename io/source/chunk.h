/* chunk.h: what a source puts in its input queue: the payload of a batch with no rows.
 *
 * Text is cut at line ends, on the guess that no quoted field spans the cut. */
#pragma once

#include "core/rows/batch.h"

typedef struct {
    /* Whole lines, followed by ARENA_PADDING zeros. If `text` is NULL they are still in the file,
     * at `offset`, and the thread that scans them reads them. */
    const char *text;
    size_t length;
    int64_t offset;
    batch *rows; /* Pushed rows, in place of text. */

    int64_t position;     /* How many bytes or pushed rows the source has given before. */
    int64_t lines_before; /* A header and its titles, which are left out of the text. */
    int64_t arrival;      /* The wall clock in microseconds, if a reader needs it; else 0. */

    /* What follows the text. */
    int64_t silence; /* By how many microseconds the input's silence has passed its heartbeat. */
    int64_t promise; /* No later row is earlier, in microseconds; TIME_START for no promise. */
    bool pause;
    bool drops_quote; /* A quote that is open has held back the rows after it for long enough. */
    bool too_long;    /* A line that is past the limit. */
    bool ends_file, ends_input;
} chunk;

extern const payload_kind chunk_payload;

/* chunk.h: what a source puts in its input queue: the payload of a batch with no rows.
 *
 * Text is cut at line ends, on the guess that no record spans the cut. */
#pragma once

#include "core/rows/batch.h"
#include "io/bytes/raw_input.h"
#include "io/source/lane.h"

enum { CHUNK_ROWS = 4096, LARGEST_CHUNK = 256 << 10 };

typedef struct {
    size_t length; /* In bytes of text, or in rows. Unless it is 0, one of the next three is set. */
    const char *text; /* Complete lines, followed by ARENA_PADDING zeros. */
    const raw_input
        *file;  /* The lines are at `offset`, and the thread that scans them reads them. */
    void *rows; /* Typed rows, in the form that the source's class likes. */
    int64_t offset;
    const lane_tag *lane; /* NULL unless it is a member's. */

    int64_t position;     /* How many bytes or rows the source has given before. */
    int64_t lines_before; /* A header and its titles, which are left out of the text. */
    int64_t arrival;      /* The wall clock in microseconds, if a query needs it; else 0. */

    /* What follows the text. */
    int64_t silence; /* By how many microseconds the input's silence has passed its heartbeat. */
    int64_t promise; /* No later row is earlier, in microseconds; TIME_START for no promise. */
    bool pause;
    bool drops_record; /* An unfinished record has held back the rows after it for long enough. */
    bool too_long;     /* A line that is past the limit. */
    bool ends_file, ends_input;
} chunk;

extern const payload_kind chunk_payload;

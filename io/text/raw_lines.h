/* raw_lines.h: inputs as their lines and nothing more: no header, fields, types or times.
 *
 * Each source must have been opened with `raw_lines`, and they are to be fed one after another. */
#pragma once

#include "io/source.h"

/* Adds the operator that passes on the chunks in `queues`, one for each of `count` sources. The
 * last item that it leaves in `*queue` has progress_is_end. */
status raw_lines_add(source *const *sources, const int *queues, int count, program *p, int *queue);

typedef struct {
    const char *text; /* Lines that each end in LF, and then ARENA_PADDING bytes. */
    size_t length;
    int input;        /* Which source they are of, */
    int64_t position; /* and where in all that it has given. */
    const char *label;
} raw_lines;

/* On any thread, for an item of that queue. The text lasts as long as the item and `a`. */
status raw_lines_read(const batch *item, arena *a, raw_lines *out, failure *err);
/* On the program's own thread: adds to the count of rows that the source's run has read. */
void raw_lines_count(source *s, int64_t lines);

/* line_numbers.h: on which line each row is. A row of a typed source counts as one line.
 *
 * A chunk's lines count from 0, since the thread that scans it does not know where it starts. */
#pragma once

#include "core/arena.h"

/* From `row` on, each row is on the line after the last. */
typedef struct {
    uint32_t row, line;
} line_jump;

/* Of one chunk. Start from zeros. */
typedef struct {
    uint32_t count;
    line_jump *jumps;
    int jump_count;
} chunk_lines;

/* Notes that the next `count` lines hold the rows from `row` on: one each, unless there is one. */
static inline status lines_add_rows(chunk_lines *lines, uint32_t row, uint32_t count, arena *a) {
    line_jump last = lines->jump_count ? lines->jumps[lines->jump_count - 1] : (line_jump){0, 0};
    line_jump here = {row, lines->count};
    lines->count += count;
    if (here.line - here.row == last.line - last.row)
        return OK;
    return APPEND(a, lines->jumps, lines->jump_count, here);
}

static inline uint32_t line_of_row(const chunk_lines *lines, uint32_t row) {
    int low = 0;
    for (int high = lines->jump_count; low < high;) {
        int middle = low + (high - low) / 2;
        if (lines->jumps[middle].row <= row)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? lines->jumps[low - 1].line + (row - lines->jumps[low - 1].row) : row;
}

/* Added to the numbers of a file's lines once some have been passed over without being counted. */
#define UNCOUNTED_LINES (INT64_C(1) << 60)

/* A place in the input: the start of a chunk, or a line. */
typedef struct {
    int64_t line;     /* In its file, from 1; for a chunk, how many come before. */
    int64_t serial;   /* Among the lines of all files, from 0. */
    const char *file; /* If the input has several. */
} place;

static inline place place_of_line(place start, uint32_t line) {
    return (place){start.line + line + 1, start.serial + line, start.file};
}

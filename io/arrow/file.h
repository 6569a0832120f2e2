/* file.h: what the parts of the source class for Parquet and Arrow IPC share. */
#pragma once

#include "io/arrow/source.h"
#include "io/arrow/worker.h"

/* Rows of a file, by their numbers from 0. */
typedef struct {
    int64_t first, end;
} row_range;

typedef struct {
    row_range *at;
    int count;
} row_ranges;

/* A request for all of the source's file, for its caller to narrow. */
arrow_request file_request(const source *s);
/* groups.c. The stretches of the file that the statistics of its row groups do not put outside the
 * range of `clock`, in the source's arena. Leaves `*out` alone if there are no row groups. */
status find_rows_in_range(source *s, const scan_plan *clock, row_ranges *out, failure *err);

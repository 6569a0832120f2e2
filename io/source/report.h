/* report.h: what a source says about bad and late rows. Each is counted once, however many
 * queries meet it. */
#pragma once

#include "io/feed.h"
#include "io/schema/field.h"
#include "io/source/line_numbers.h"

typedef struct {
    place at;
    int64_t nanos;      /* How far it was behind the clock, */
    int64_t clock_line; /* which this line had moved; 0 for a heartbeat or a promise. */
} lateness;

/* Start from zeros, with the first four set. */
typedef struct {
    source_reporter *to;
    const char *label;
    const source_options *options;
    buffer seen; /* What has been said of each line from `first_seen` on. */
    int64_t first_seen;
    int64_t settled; /* Every query has passed the lines before this serial. */
    bool live;
    bool counts_offsets; /* Its files are partitions, and its first line is offset 0. */
    int64_t rejected, unlisted, late;
    lateness worst;
    char worst_file[256];
    bool warned_of_gap;
} report;

void report_say(const report *r, report_level level, const char *format, ...) PRINTF_LIKE(3);
/* These two fail under `strict`. */
status report_reject(report *r, place at, const char *why, record_field text, failure *err);
status report_late(report *r, lateness row, failure *err);
/* Warns that the file which had this path is gone, perhaps with rows that were never read. */
void report_lost_file(const report *r, const char *path);
/* Ends the run at a row. */
status report_fault(const report *r, place at, const char *why, failure *err);
/* Warns, once, of a row that moves the clock on by a great many windows. */
void report_long_gap(report *r, place at, int64_t nanos);
status report_long_line(const report *r, place at, failure *err);
/* Gives the closing warnings. */
void report_close(report *r);

/* scanned.h: the rows of one chunk, as Scan builds them and Sequence takes them. */
#pragma once

#include "io/bytes/utf8.h"
#include "io/source/chunk.h"
#include "io/source/line_numbers.h"
#include "io/source/scan_plan.h"

typedef struct {
    uint32_t row; /* How many good rows come before it. */
    uint32_t line;
    record_field text; /* The record, as it was; empty for a pushed row. */
    const char *why;
    const char *remedy; /* Set if the fault ends the run. */
} reject;

/* The input's own times, if it has a zone; else zeros. See io/time/repeats.h. */
typedef struct {
    const int64_t *times;
    int64_t per_second, greatest;
    int32_t *seconds; /* NULL, or for each row: how much later its local time comes again, or 0. */
} repeated_times;

/* The payload of a plan's batch. Its times are set unless rows are timed by number or arrival. */
typedef struct {
    const chunk *chunk;
    const scan_plan *plan; /* By which it was scanned: its member's, if it has one. */
    chunk_lines lines;
    reject *rejects;
    int reject_count;
    bool ordered;         /* Times never go back, or forward by more than the plan's long gap. */
    const int64_t *clock; /* Each row's own time, if the plan reads it. */
    repeated_times repeated;
    /* What was scanned, then a record that is still open where the text ends. The text is kept
     * only if there is such a record, or the plan asks for it. */
    const char *text;
    size_t length, open_length;
} scanned_chunk;

/* Gives the rows of `b` the times first, first + step, and so on. */
status count_times(batch *b, int64_t first, int64_t step);

/* A scanned chunk in the making. */
typedef struct {
    const scan_plan *plan;
    batch *batch;
    scanned_chunk *scanned;
    vector *vectors; /* One for each conversion. */
    uint32_t rows, capacity;
    bool borrows; /* A value or a reject points into the text. */
    bool has_bad_value;
    code_page code_page;
} scan_builder;

/* The caller releases `d->batch`, even after a failure. */
status builder_open(scan_builder *d, const scan_plan *r, const chunk *c, memory *mem);
/* Makes room for `rows` in all. */
status builder_reserve(scan_builder *d, size_t rows);
/* Stores a value of conversion `t`, and makes its text valid UTF-8. */
status builder_set(scan_builder *d, int t, uint32_t row, value *x);
/* Copies a row that is not yet accepted to an earlier place. */
void builder_move(scan_builder *d, uint32_t to, uint32_t from);
/* Accepts the next `rows` rows, which take `lines` lines: one each, unless there is one row. */
status builder_accept(scan_builder *d, uint32_t rows, uint32_t lines);
/* Notes a bad record; its `row` and `line` are filled in. A NULL `why` gives ERR_MEMORY. */
status builder_reject(scan_builder *d, reject bad, uint32_t lines);
/* The same, for a record whose `field` failed conversion `t`. */
status builder_reject_value(scan_builder *d, const conversion *t, fault cause, record_field field,
                            record_field text, uint32_t lines);
/* Accepts or rejects, with no text, a row that has a value for each slot. There must be room. */
status builder_add_values(scan_builder *d, const value *cells);
/* For builder_finish: replaces the local times in the columns, and in `*clock` unless that is NULL.
 */
status builder_resolve_times(scan_builder *d, int64_t **clock);
/* Gives the batch its columns, weights and times. */
status builder_finish(scan_builder *d, int64_t position);

extern const payload_kind scanned_payload;

/* source.h: an input, as the planner and the engine see it.
 *
 * A source yields chunks of raw input for one Brooklet input queue. Each query attaches two
 * operators to that queue: a `Scan` operator with no variables, which fission spreads over threads,
 * and a `Sequence` operator that puts the results in order and alone knows lines, rows and
 * lateness. */
#pragma once

#include "brooklet/program.h"
#include "io/carried.h"

typedef struct source source;

typedef struct {
    const char *name;
    bool declared;
    /* The declared type; else what the first rows are: TYPE_INT only when they hold plain digits
     * past 2^53, TYPE_REAL for other numbers, TYPE_TIME, TYPE_TEXT, or TYPE_NULL for no values.
     * Inputs that have types of their own may also give TYPE_BOOL. */
    value_type type;
    bool hidden;     /* Not part of `*`: `_time`, `_op`, a time column that was not declared. */
    uint8_t carries; /* Its carried_kinds; 0 if it is declared. */
} source_column;

typedef enum {
    TIMING_NONE,  /* Time is not looked at. Rows get rising times that mean nothing. */
    TIMING_FIXED, /* A fixed table: every row has TIME_START, and there are no ticks. */
    TIMING_COLUMN,
    TIMING_ROW,
    TIMING_ARRIVAL
} timing;

typedef struct {
    const char *name; /* As a query calls it. */
    const source_column *columns;
    int column_count;
    bool live;
    bool changing;  /* It has `_time` and `_op`, so its rows have weights. */
    bool is_unseen; /* It has had no row, so even its format is a guess. */
    int64_t size;   /* In bytes when it was first planned, if it is finished; else 0. */
} source_info;

const source_info *source_describe(const source *s);
/* For a name that is no column. It may still be a key of JSON Lines that the first rows lack; if
 * so it is added as a hidden column, after the others. */
status source_seek_column(source *s, const char *name, bool *added, failure *err);
/* For a column whose type matters to the query. If the first rows have no values for it, looks
 * for later ones, and puts their type in source_info. */
status source_type_column(source *s, int column, bool is_sorted, failure *err);

typedef struct {
    /* TIMING_COLUMN; TIMING_ROW or TIMING_ARRIVAL if the user asked for it; else TIMING_NONE. */
    timing timing;
    int column;       /* For TIMING_COLUMN. */
    time_scale scale; /* At the resolution that this input needs; per_second is 1e6 or 1e9. */
    bool is_unsorted; /* The first rows are out of time order, and no lateness is allowed for. */
} source_time;

/* Finds the time column. With `needs_durations` it falls back on the only column of timestamps,
 * and fails if there are several. A column that cannot be read as time fails only in Scan. */
status source_find_time(source *s, bool needs_durations, source_time *out, failure *err);

typedef struct {
    int count;
    /* Positions in source_info, in the output's order. Past the last they start again, for text
     * that is CARRIES_MARKED. */
    const int *columns;
    schema types; /* What each is converted to. */
    timing timing;
    int time_column;
    time_scale scale; /* At the statement's resolution. */
    int64_t base;     /* TIMING_NONE: times lie from here to base + 2^48. */
    int64_t slide;    /* The shortest of the query's slide windows; 0 if it has none. */
    const char *state_key, *format1_key; /* Of its variable: see `stage`. */
} scan_spec;

/* Adds the operators that read the chunks in `*queue`, and leaves its stream of rows in `*queue`:
 * in time order, with ticks and progress, and last of all progress_ended. Equal specs give equal
 * share keys. `spec` is copied, but for its keys. */
status source_add_scan(source *s, const scan_spec *spec, program *p, int *queue, failure *err);

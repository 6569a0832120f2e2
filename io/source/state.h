/* state.h: a source, as the files of this folder share it. */
#pragma once

#include "core/rows/ring.h"
#include "io/bytes/decoder.h"
#include "io/source/chunk.h"
#include "io/source/report.h"
#include "io/source/sequence.h"

enum { PAUSE_MICROS = 100000, NOTICE_MICROS = 5000000, LARGEST_CHUNK = 256 << 10 };

struct source {
    /* Set by source_open. */
    source_options options;
    memory *mem;
    arena arena;
    bool pushed;
    record_columns table_columns; /* If the input is a database. */
    report report;
    source *next; /* Of the same run. */

    /* Set by source_start, and by the planner. */
    bool started, resumed;
    arena schema_arena;
    input_schema schema;
    source_info info;
    int64_t size; /* Of a file, when it was opened. */
    bool planned_live, newly_followed;
    scan_plan *plans;
    int distinct_readers;
    bool by_column, by_arrival; /* How some reader is timed. */
    sequence *sequences;        /* The variables of those that run. */

    /* Reading. */
    decoder decoder;
    flow flow;   /* FLOW_FILE_END or FLOW_END, once that is what follows `text`. */
    buffer text; /* Read, and from `given` on not yet in a chunk. */
    size_t given;
    size_t searched;                /* No line ends between `given` and here. */
    ring queued;                    /* Chunks that are ready, each a reference. */
    bool at_top;                    /* A new file begins, whose header has yet to be looked at. */
    int64_t position, lines_before; /* Of the next chunk. */
    int64_t rows;                   /* The most that a reader has seen. */
    bool stopped, ended;

    /* Silence. Times are source_clock's, but for `arrival`. */
    int64_t heard;      /* When the last rows came. */
    int64_t next_tick;  /* Of the heartbeat or the arrival clock. */
    int64_t next_look;  /* At a followed file. */
    int64_t pause_due;  /* TIME_NEVER if no instant is open. */
    int64_t quote_due;  /* When an open quote is given up; TIME_NEVER if none holds rows back. */
    int64_t quote_line; /* That quote's, by serial number. */
    int64_t arrival;    /* The last reading of the wall clock that was given. */
    int64_t first_time; /* Of a row, in microseconds; TIME_NEVER before there is one. */
    bool awaited, noticed;
};

/* An empty chunk at the source's position; NULL on failure. */
batch *chunk_new(source *s, chunk **out);
/* Notes what source_next gives, perhaps NULL, and adds its time of arrival. */
void source_stamp(source *s, chunk *c);
/* Appends a chunk to `queued`, taking over the reference. NULL gives ERR_MEMORY. */
status source_queue(source *s, batch *item);
/* Leaves in `*item` a chunk of the next whole lines of `text`, if there are any. */
status source_cut_lines(source *s, batch **item);
/* Removes from `text` what is already in chunks. */
void source_drop_given(source *s);
/* Copies a chunk's text and its padding. Safe on any thread. */
status source_read_chunk(const source *s, const chunk *c, char *to, failure *err);
/* Settles what source_describe gives, once the layout's fields are known. */
status source_name_columns(source *s, failure *err);
/* Finds out how the times are written, if live input has started with no row. */
status source_type_time(source *s, failure *err);
status refuse_long_line(const source *s, int64_t line, failure *err);

/* Where in the input's text the next chunk starts. */
static inline int64_t source_offset(const source *s) {
    return s->decoder.position - (int64_t)(s->text.length - s->given);
}

static inline void source_count_rows(source *s, int64_t rows) {
    s->report.to->rows += MAX(rows - s->rows, 0);
    s->rows = MAX(rows, s->rows);
}

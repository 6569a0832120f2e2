/* class.h: a kind of source as a table of functions, and what all sources have.
 *
 * A class names an input's fields, cuts it into chunks, and turns a chunk into rows. Columns, row
 * and line numbers, rejects, time, lateness and silence are done above it, once. Only `scan` runs
 * on other threads, and only `describe` and `search` may wait. */
#pragma once

#include "core/rows/ring.h"
#include "io/schema/inference.h"
#include "io/source/report.h"
#include "io/source/scanned.h"
#include "io/time/silence.h"

/* A search of later rows for a field of which the first rows say nothing. */
typedef struct {
    inference inference; /* It is to be shown rows until it has counted one. */
    bool is_new;         /* It is not known to be a field: a key that the first rows lack. */
    bool waits;          /* For a first row, however long that takes. */
    int64_t reach;       /* How many bytes are worth searching. */
    bool found;
    bool may_yet_come; /* The input has not ended. */
} field_search;

typedef struct {
    int fd;           /* What to poll for reading; -1 for nothing. */
    int64_t interval; /* How often to look in any case, in microseconds; 0 for never. */
} source_wakeup;

typedef struct source_class {
    size_t size;    /* Of `state`, which starts as zeros. */
    bool is_pushed; /* The host says when input comes, so silence means nothing. */
    /* Its files are read only once they are whole, and finding a place in one is costly. They are
     * narrowed anew each time that they are opened. */
    bool is_sealed;
    /* Optional. Whether an input is of this class, when no option names its format. */
    bool (*recognises)(const source_options *o);
    /* Sets `info.live` and `size`. `close` follows, even after a failure. */
    status (*open)(source *s, failure *err);
    void (*close)(source *s);
    /* Fills in the schema's fields, and their types by source_conclude. It consumes no row. */
    status (*describe)(source *s, failure *err);
    /* Optional. It consumes no row either. */
    status (*search)(source *s, field_search *k, failure *err);
    /* Optional, before the first cut. Passes over the rows that it had when it was opened. */
    status (*skip_to_end)(source *s, failure *err);
    /* Likewise, over some that are outside the range of a plan that reads only the clock. */
    status (*narrow)(source *s, const scan_plan *clock, failure *err);

    /* Leaves the next chunk in `*item`, if there is one yet. After a failure the caller frees it.
     */
    status (*cut)(source *s, batch **item, failure *err);
    /* Whether the next chunk is the one that ends the input. */
    bool (*at_end)(const source *s);
    /* Optional, for live input: how to learn that there is more to cut. */
    source_wakeup (*wakeup)(const source *s);

    /* Adds the chunk's rows and rejects to the builder. */
    status (*scan)(scan_builder *b, const chunk *c, arena *scratch, failure *err);
    /* Optional. For the file of rejects: sets `text[row]` to each accepted row as it was given. */
    status (*list_records)(const scan_plan *plan, const scanned_chunk *scanned, uint32_t rows,
                           arena *scratch, record_field *text);

    /* Saves the position of the next chunk, or loads it and turns to it. */
    status (*persist)(source *s, archive *a, failure *err);
} source_class;

struct source {
    /* Set by source_open. */
    const source_class *class;
    void *state; /* The class's. */
    source_options options;
    memory *mem;
    arena arena;
    int64_t size; /* Of a file, when it was opened. */
    report report;
    source *next;               /* Of the same run. */
    source *whole;              /* What it is a member of, if it is one. */
    struct worker_link *worker; /* See io/arrow/worker.h; a member uses its whole's. */

    /* Set by source_start or by loading, and by the planner. */
    bool started, resumed;
    bool lacks_end; /* It could not start, as a sealed file that is not yet whole cannot. */
    input_schema schema;
    source_info info;
    bool planned_live, newly_followed;
    scan_plan *plans;

    /* Reading. */
    ring queued;                    /* Chunks that are ready, each a reference. */
    int64_t position, lines_before; /* Of the next chunk. */
    int64_t rows;                   /* The most that a query has seen. */
    size_t chunk_limit;             /* In bytes; 0 for the usual. */
    bool is_quiet;                  /* It is known to have paused. */
    bool narrowed, stopped, ended;
    silence silence;
};

/* Calls `narrow`, if every plan has a range. `member` and `fields` are as for plan_clock_alone. */
status source_narrow(source *s, source *member, const int *fields, failure *err);
/* Makes a chunk of the next `length` bytes or rows, and moves the source's position past them. */
status source_new_chunk(source *s, size_t length, batch **item, chunk **out);
/* Appends a chunk to `queued`, taking over the reference, unless `made` is a failure. */
status source_queue(source *s, batch *item, status made);
/* Writes what was inferred into the schema, with a notice of what is only assumed. */
void source_conclude(source *s, const inference *v);
/* Settles what source_describe gives, once the schema's fields are known. */
status source_name_columns(source *s, failure *err);
/* Finds out how the times are written, if live input has started with no row. */
status source_type_time(source *s, failure *err);
/* Gives notice of what a plan that is about to be added assumes about times. */
void source_mention_guesses(source *s, const scan_plan *plan);

static inline source_wakeup source_wakeup_of(const source *s) {
    return s->class->wakeup ? s->class->wakeup(s) : (source_wakeup){.fd = -1};
}

/* Whether some query has times of this kind. */
static inline bool source_is_timed(const source *s, timing how) {
    for (const scan_plan *plan = s->plans; plan; plan = plan->next)
        if (plan->timing == how)
            return true;
    return false;
}

/* feed.h: opening a source, and feeding its chunks to a program.
 *
 * A source serves one run of one program, and is used on that program's thread:
 *
 *     source_open, source_start, [source_persist to load], plan, open the executor
 *     until every source_ended:
 *         source_next on the source whose source_reached is least, and push the chunk
 *         if no source had one: drain the executor, push what source_idle gives for each source,
 *         drain again, then poll each source_fd until the earliest source_deadline
 *     close the executor, then source_close
 *
 * Only source_start waits. */
#pragma once

#include "core/time/civil.h"
#include "io/kafka/options.h"
#include "io/source.h"

#define LATENESS_UNBOUNDED INT64_MAX

typedef struct {
    const char *name;
    value_type type;
} declared_column;

/* Start from source_defaults(). source_open copies all that this points to, but `interrupt`, and
 * `kafka`, which it has no more use for. */
typedef struct {
    const char *name; /* As a query calls it. */
    /* Where the bytes are: a path, else a descriptor, which is left open. With neither, the host
     * pushes the input, and its columns must be declared or named. */
    const char *path;
    size_t folder_length; /* So much of the path is not what the user wrote, and is never shown. */
    int fd;
    struct arrow_feed *arrow; /* Instead of either. It is borrowed, and must outlive the source. */
    const declared_column *declared;
    int declared_count;
    /* Pushed input that will be complete before it is read, so not live: a table's rows. */
    bool finished;

    /* The user's options, checked. Text is as the user wrote it; NULL means "find out". */
    const char *columns, *time, *input_format, *time_format, *pattern, *table;
    const char *since, *until;
    const time_zone *zone; /* Of times that are written without one. */
    const char *log_format;
    bool multiline, skip_unmatched;
    const char *encoding, *nulls; /* The spellings of NULL are a line each. */
    char delimiter, decimal;
    int64_t lateness, heartbeat, max_gap; /* In microseconds; -1 for none. */
    bool follow, strict, from_end;
    kafka_options kafka;

    bool raw_lines;      /* Its lines are wanted as they are: see io/text/raw_lines.h. */
    bool parallel;       /* The run may use more than one thread. */
    bool share;          /* Its queries convert it once. */
    bool portable;       /* Use no vector instructions. */
    uint32_t batch_rows; /* Cut the rows into batches of this many; 0 for one batch a chunk. */
    bool resumable;      /* The run is checkpointed, so what cannot be rewound is refused. */
    bool kept_open;      /* And its files are not taken to end. */
    bool is_remote;      /* Another machine reads it, so it is only described: see remote.c. */
    bool is_unordered;   /* Its rows are passed on as they come, for others to put in order. */
    bool is_member; /* One of many files: it may lack columns, and is not followed to another file.
                     */
    /* Words of the query that may be column names. They tell a header from a row of data. */
    const char *const *mentioned;
    int mentioned_count;
    /* source_start gives ERR_STOPPED once the flag is true or the descriptor is readable. */
    const atomic_bool *interrupt;
    int interrupt_fd;
} source_options;

static inline source_options source_defaults(void) {
    return (source_options){
        .fd = -1, .lateness = -1, .heartbeat = -1, .max_gap = -1, .interrupt_fd = -1};
}

/* Whether `name` is a value for `input_format`. */
bool input_format_exists(const char *name);

typedef enum { REPORT_NOTICE, REPORT_WARNING } report_level;

/* Where the sources of a run say what they met. Start from zeros; it must outlive them. */
typedef struct source_reporter {
    /* `text` is one line, without a newline or a program name. May be NULL. */
    void (*say)(void *context, report_level level, const char *text);
    void *context;
    bool keep_rejects; /* Write rejected lines, as they were, to `rejects_fd`. */
    int rejects_fd;
    int64_t rows, rejected, late, bytes;
    bool lost_rows;  /* A file that was being read could not be found again. */
    int64_t now;     /* The wall clock from which durations count back, once one has needed it. */
    source *sources; /* Those that are open, in a list of their own making. */
} source_reporter;

/* Never waits, even for a FIFO. Open all inputs before starting one, if one process may be
 * writing to several. */
status source_open(const source_options *options, source_reporter *reporter, memory *mem,
                   source **out, failure *err);
/* Reads the header and the first rows; then source.h may be used. A second call does nothing. */
status source_start(source *s, failure *err);
/* Gives the closing warnings about late and rejected rows, if any. NULL is harmless. */
void source_close(source *s);

/* Leaves in `*item` the next chunk for the source's input queue, or NULL if there is none yet. */
status source_next(source *s, batch **item, failure *err);
/* Whether source_next has given its last chunk, the one that ends the queries' streams. */
bool source_ended(const source *s);
/* Whether its next chunk is the last, which holds at most a line that has no line end. */
bool source_at_end(const source *s);
/* Ends the input where it stands, as on a signal: source_next gives the complete lines that were
 * already read, then the last chunk. For pushed input, this is its ordinary end. */
void source_stop(source *s);

/* The bytes of a file when it was opened. */
int64_t source_size(const source *s);
/* Whether it is read only as a fixed table. */
bool source_is_fixed(const source *s);

/* How far the slowest query has come, in microseconds. It is TIME_START before the first row and
 * for fixed tables, and TIME_NEVER after the end. Untimed ones go by their `base`. */
int64_t source_reached(const source *s);

/* Leaves in `*item` a pause, a heartbeat or a reading of the arrival clock if one is due, else
 * NULL. Call it once before each wait, when the executor is drained. */
status source_idle(source *s, batch **item, failure *err);
/* Whether its heartbeat has begun to move its clock. */
bool source_is_silent(const source *s);
/* Says how far an input that is read beside it has come, as source_reached gives that. */
void source_set_neighbour(source *s, int64_t reached);
/* Says that a window or a join depends on this input, so that a long silence earns a notice. */
void source_set_awaited(source *s);
/* What to poll for reading; -1 for nothing. It may change with each source_next. */
int source_fd(const source *s);
/* When source_next and source_idle must be called again, by source_clock; or TIME_NEVER. */
int64_t source_deadline(const source *s);
/* CLOCK_MONOTONIC, in microseconds. */
int64_t source_clock(void);

/* Pushed input. Each call queues chunks for source_next. */
/* Rows of the declared columns, with the declared types. `rows` is retained, and must own its
 * text; its times and weights are ignored. */
status source_push_rows(source *s, batch *rows, failure *err);
/* Delimited text, or lines of the input format, cut anywhere; it is copied. A header is optional.
 */
status source_push_bytes(source *s, const void *bytes, size_t size, failure *err);
/* Promises that no later row is earlier than `time`, in microseconds. */
status source_push_time(source *s, int64_t time, failure *err);
/* Closes a step of the open instant now, as a pause does: source_idle then gives that chunk. */
void source_push_pause(source *s);

enum { SOURCE_STATE_VERSION = 2 }; /* Of the bytes that source_persist saves. */

/* Saves the input's identity, offset, format and column types, when the executor is drained; or
 * loads them, in place of source_start. A file that was rotated since is finished first if it is
 * in the same folder; otherwise a warning reports the gap. */
status source_persist(source *s, archive *a, failure *err);
/* After that, for a plan that may depend on it: whether its first rows were out of order. */
void source_persist_disorder(source *s, archive *a);
/* Whether the bytes that source_persist saved say that it had ended; and makes one that has started
 * so. */
bool source_was_ended(archive a);
void source_pass_over(source *s);
/* A loaded source describes itself as it was first planned. If it was finished then and is
 * followed now, turn it live once all its scans are added; a fixed table stays finished. */
bool source_is_newly_followed(const source *s);
void source_turn_live(source *s);

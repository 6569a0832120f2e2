/* sink.h: where a query's result goes.
 *
 * A sink adds a `Write` operator that alone touches the destination; for text, it follows a
 * `Format` operator with no variables, which fission spreads over threads.
 * sinks/class.h is what a kind of destination implements.
 *
 *     sink_open and sink_attach, which change no file; open the executor, and load its variables
 *     sink_start; the program runs, with any sink_release, sink_flush and sink_sync
 *     sink_finish, unless the run failed or is suspended; close the executor, then sink_close */
#pragma once

#include "brooklet/program.h"
#include "io/kafka/options.h"
#include "io/result.h"

typedef struct sink sink;

/* Whether `copy` knows a format of that name, and whether it is one that can be printed. */
bool output_format_exists(const char *name);
bool output_format_is_text(const char *name);

/* What becomes of a SQLite table. */
typedef enum { MODE_REPLACE, MODE_APPEND, MODE_CURRENT } table_mode;

typedef struct {
    /* Exactly one of `write`, `take` and `path` is set. A callback words its own failure; it
     * returns ERR_STOPPED when its reader has gone. */
    status (*write)(void *context, const char *bytes, size_t size, failure *err);
    /* Gets every batch, heartbeats and the last one too, borrowed for the call. */
    status (*take)(void *context, batch *rows, failure *err);
    void *context;
    const char *path;
    bool program; /* The path is a command. */

    /* What `copy ... with` sets. */
    const char *format; /* NULL: by the path's extension, else CSV. */
    const char *table;  /* The path is a SQLite database, and this table of it is written. */
    table_mode mode;
    bool each;      /* The command is run for each row. */
    char delimiter; /* 0 for the format's own. */
    bool no_header;
    bool gzip;       /* Also implied by a path that ends in .gz. */
    const char *key; /* The column that is a message's key. Only sink_open reads it. */
    kafka_options kafka;

    bool background; /* Much text may be written on a thread of its own, even to `write`. */
    bool portable;   /* Use no vector instructions. */
    bool deferred;   /* Give a callback nothing before sink_release; spill to disk if large. */
    bool separate;   /* Another result came before this one: `write` gets an empty line first. */
    /* Write to a path as rows come, as checkpoints need, and as is done anyway for a live result,
     * a device or a FIFO. Otherwise the old file stays until sink_finish. */
    bool direct;
    /* The run's, for a sink that waits for a command. */
    const atomic_bool *interrupted, *abandoned;
    struct source_reporter *reporter; /* The run's, for notices. */
} sink_options;

/* How a query must be planned for that destination. */
status sink_choose_use(const sink_options *options, result_use *out, failure *err);

/* `shape` and `mem` must outlive the sink; `options` is copied, with its strings. Close `*out`
 * even after a failure. */
status sink_open(const result_shape *shape, const sink_options *options, memory *mem, sink **out,
                 failure *err);
/* Adds the operators that read the result from `queue`. `key` names Write's variable, which
 * holds the sink's position and whatever is deferred. */
status sink_attach(sink *s, program *p, int queue, const char *key);
/* Opens the destination. After a load, it cuts a file back to the saved length, or removes a
 * table's later rows, and fails with nothing changed if there is less than was saved. */
status sink_start(sink *s, failure *err);

/* Hands over what was deferred, and defers no more. */
status sink_release(sink *s, failure *err);
/* Passes on all that is buffered, the header too, unless it is deferred. */
status sink_flush(sink *s, failure *err);
/* When it wants another flush, though no row comes: by source_clock, or TIME_NEVER. */
int64_t sink_due(const sink *s);
/* Flushes, and waits for a command to end. Call it on a drained program, before the checkpoint
 * with which a run is suspended. */
status sink_suspend(sink *s, failure *err);
/* Flushes and makes the output durable. Call it on a drained program, just before saving. */
status sink_sync(sink *s, failure *err);
/* Releases and flushes, then puts a file in place or commits a table. */
status sink_finish(sink *s, failure *err);
/* NULL is harmless. Without sink_finish, a file or table that was to be replaced stays as it was,
 * deferred output is dropped, and other destinations get the rows written so far. */
void sink_close(sink *s);

/* Whether the last batch of the result has come, or the destination wants no more. Either may be
 * before the inputs end. */
bool sink_ended(const sink *s);
/* 0 unless the executor is open. */
int64_t sink_rows(const sink *s);
/* The SQLite table that the sink writes, or NULL. A path that ends in .db, .sqlite or .sqlite3
 * with no `table` option writes the table `result`. */
const char *sink_table(const sink *s);

/* sink.h: where a query's result goes.
 *
 * A sink adds a `Format` operator with no variables, which fission spreads over threads, and a
 * `Write` operator that alone touches the destination. Callbacks run on the caller's thread.
 *
 * Call order: sink_open and sink_attach, which change no file; sink_persist, if resuming;
 * sink_start; the program runs, with any sink_release, sink_flush, sink_sync and sink_persist;
 * sink_finish, unless the run failed or is suspended; sink_close. */
#pragma once

#include "brooklet/program.h"
#include "io/result.h"

typedef struct sink sink;

typedef enum { OUTPUT_AUTO, OUTPUT_CSV, OUTPUT_TSV, OUTPUT_JSONL, OUTPUT_EXCEL } output_format;

/* Reads csv, tsv, jsonl (or json, ndjson) or excel; false if it is none of them. */
bool output_format_from_name(const char *name, output_format *format);

typedef struct {
    /* Exactly one of `write`, `take` and `path` is set. A callback words its own failure; it
     * returns ERR_STOPPED when its reader has gone. */
    status (*write)(void *context, const char *bytes, size_t size, failure *err);
    /* Gets every batch, heartbeats and the last one too, borrowed for the call. */
    status (*take)(void *context, batch *rows, failure *err);
    void *context;
    const char *path;

    /* What `copy ... with` sets: see sink_option. */
    output_format format; /* OUTPUT_AUTO: by the path's extension, else CSV. */
    const char *table;    /* The path is a SQLite database, and this table of it is replaced. */
    char delimiter;       /* 0 for the format's own. */
    bool no_header;
    bool gzip; /* Also implied by a path that ends in .gz. */

    bool deferred;  /* Give a callback nothing before sink_release; spill to disk if large. */
    bool separate;  /* Another result came before this one: `write` gets an empty line first. */
    bool resumable; /* The run has checkpoints. */
    /* Write to a path as rows come, as is done anyway if the result is live or resumable, and to
     * devices and FIFOs. Otherwise the old file stays until sink_finish. */
    bool direct;
} sink_options;

/* Applies one `with` option of `copy`: format, table, delimiter, header or compression. It
 * borrows `text`. An unknown name or a bad value is an ERR_QUERY at `at`. */
status sink_option(sink_options *options, const char *name, const char *text, span at,
                   failure *err);

/* `shape` and `mem` must outlive the sink; `options` is copied, with its strings. */
status sink_open(const result_shape *shape, const sink_options *options, memory *mem, failure *err,
                 sink **out);
/* Adds the operators that read the result from `queue`. `Write` has a variable with no
 * state_key, which the executor need not save: sink_persist does that. The sink must outlive the
 * program's run. */
status sink_attach(sink *s, program *p, int queue);
/* Opens the destination. After a load, it cuts a file back to the saved length, or removes a
 * table's later rows, and fails with nothing changed if there is less than was saved. */
status sink_start(sink *s, failure *err);

/* Hands over what was held back, and holds no more. Harmless on a sink that is not held. */
status sink_release(sink *s, failure *err);
/* Passes on all that is buffered, the header too, unless the sink is held. */
status sink_flush(sink *s, failure *err);
/* Releases and flushes, then puts a file in place or commits a table. Harmless when repeated. */
status sink_finish(sink *s, failure *err);
/* Frees the sink; NULL is harmless. Without sink_finish, a file or table that was to be replaced
 * stays as it was, held output is dropped, and other destinations get the rows written so far. */
void sink_close(sink *s);

/* Whether the last batch of the result has come, which may be before the inputs end. */
bool sink_ended(const sink *s);
int64_t sink_rows(const sink *s);
/* The SQLite table that the sink writes, or NULL. A path that ends in .db, .sqlite or .sqlite3
 * with no `table` option writes the table `result`. */
const char *sink_table(const sink *s);

/* Flushes and makes the output durable. Call it on a drained program, just before saving. */
status sink_sync(sink *s, failure *err);
/* Saves or loads the position: rows, bytes, and whatever is held back. */
void sink_persist(sink *s, archive *a);

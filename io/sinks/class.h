/* class.h: what a kind of destination implements. registry.c lists them.
 *
 * Calls come one at a time, though not all on one thread, in this order: open, cut_back; any number
 * of write, flush and sync; finish or suspend, unless the run failed; close. All but a write
 * are optional. Formatting, headers, buffering, deferring and saving the position are done above,
 * in write.c. */
#pragma once

#include "io/sink.h"
#include "io/sinks/text_format.h"

/* How far an output has come. All zeros is its beginning. */
typedef struct {
    int64_t rows;
    int64_t offset; /* The class's own measure, such as a file's length. */
} sink_position;

typedef struct {
    sink_options options;
    const result_shape *shape;
    arena arena; /* Freed after `close`. */
    void *state; /* Starts as the class's `size` zero bytes. */
    /* The class may set these. */
    int64_t due;    /* See sink_due. Each flush starts with TIME_NEVER. */
    bool satisfied; /* It wants no more rows. */
} destination;

typedef struct {
    size_t size;
    result_use use;
    /* Checks and completes the options. It changes nothing outside: the run may never start. */
    status (*open)(destination *d, failure *err);
    /* Drops what follows `at`, a position that `sync` gave in an earlier run, or the beginning.
     * A destination that cannot go back sets the offset to 0, and gets a header again. */
    status (*cut_back)(destination *d, sink_position *at, failure *err);
    /* A class has one of these: it takes every batch, or whole lines of a text format. */
    status (*write)(destination *d, batch *rows, failure *err);
    status (*write_text)(destination *d, const char *bytes, size_t size, failure *err);
    /* Input has gone quiet: lets others see what was written. */
    status (*flush)(destination *d, failure *err);
    /* Makes what was written durable, and sets the offset. */
    status (*sync)(destination *d, sink_position *at, failure *err);
    /* Saves or loads what the position does not tell. */
    void (*persist)(destination *d, archive *a);
    /* The run is about to take its last checkpoint. */
    status (*suspend)(destination *d, failure *err);
    /* The result is complete. */
    status (*finish)(destination *d, failure *err);
    /* Follows every `open`, even one that failed. */
    void (*close)(destination *d);
} sink_class;

extern const sink_class file_sink, growing_table_sink, current_table_sink, prometheus_sink,
    piped_sink, each_row_sink;
extern const sink_class parquet_sink, arrow_sink;
extern const sink_class kafka_sink;

typedef struct {
    const sink_class *class;
    const text_format *text; /* NULL if the class takes batches. */
} output_kind;

/* Goes by the options, else by the path's extension, which may also turn `gzip` on. */
status output_kind_choose(sink_options *options, output_kind *out, failure *err);

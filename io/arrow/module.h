/* module.h: the table that the parquet module exports. It reads and writes Parquet and Arrow IPC.
 *
 * Apache Arrow's library runs in a process of its own, the *worker*. So it has the C++ runtime that
 * it was built for, meets no other Arrow in the host, and cannot take the host down with a damaged
 * file. Functions give 0 or a value of errno: EINVAL for a damaged file, ENODATA for one that lacks
 * its end, ENOMEM past the limit, and EINTR for a wait that was given up. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "core/arrow.h"

enum { PARQUET_MODULE_VERSION = 1, ALL_COLUMNS = -1 };

typedef struct arrow_worker arrow_worker;
typedef struct arrow_writer arrow_writer;

/* Tables are flat: a struct's fields are columns, named "a.b". None is empty. */
typedef struct {
    int fd; /* Borrowed for the call. What is not a regular file must hold an IPC stream. */
    const int32_t *columns; /* Their positions, rising. */
    int32_t column_count;   /* Or ALL_COLUMNS. */
    int64_t first, end;     /* Which rows. */
    int32_t table_rows;     /* The most in a table, where the file leaves a choice. */
    bool parallel;          /* Decode on several threads, and further ahead. */
    /* Give instead a row for each row group: how many rows it has, and the least and the greatest
     * value of the one column, which are NULL if unknown or if it has a NULL. IPC has no groups. */
    bool bounds;
    /* Once this is readable, the worker is waited for only so long. */
    int interrupt_fd, patience_ms;
} arrow_request;

typedef struct {
    int version;
    /* One worker serves any number of files at once, and holds at most `limit` bytes of them. */
    int (*start)(size_t limit, arrow_worker **out);
    /* After its streams and writers are closed. Tables stay valid. */
    void (*stop)(arrow_worker *worker);

    int (*read)(arrow_worker *worker, const arrow_request *request, struct ArrowArrayStream *out);
    /* It is readable when the stream's get_next will not wait. */
    int (*descriptor)(const struct ArrowArrayStream *stream);
    /* The bytes that a table of such a stream keeps. */
    size_t (*size)(const struct ArrowArray *table);

    /* Starts a file at `fd`. Schemas and tables are borrowed, and are as export.h makes them. Close
     * `*out` even after a failure. */
    int (*create)(arrow_worker *worker, int fd, bool is_parquet, const struct ArrowSchema *schema,
                  arrow_writer **out);
    /* NULL ends the file, and waits until it is written. */
    int (*write)(arrow_writer *writer, const struct ArrowArray *table);
    /* Why the last call failed; may be empty. */
    const char *(*last_error)(const arrow_writer *writer);
    void (*close)(arrow_writer *writer);
} parquet_module;

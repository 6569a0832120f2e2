/* feed.h: an Arrow stream, with the tables that have been taken from it and not yet read. */
#pragma once

#include "core/rows/ring.h"
#include "io/arrow/columns.h"

/* A batch that keeps a `struct ArrowArray` alive has it as its payload. */
extern const payload_kind arrow_table_payload;

typedef size_t table_sizer(const struct ArrowArray *table);

typedef struct arrow_feed {
    struct ArrowArrayStream stream;
    const char *label;
    arena arena;
    arrow_columns columns;
    ring tables;          /* Such batches. None is empty. */
    int64_t first;        /* Of the oldest: how many rows have been read. */
    bool ended;           /* The stream has. */
    bool is_spent;        /* Some row has been read, so it cannot be read whole again. */
    table_sizer *size_of; /* NULL if the tables are the host's, and so not counted. */
    int error;            /* The errno with which the stream failed. */
    int64_t bytes;        /* Of the tables that it has counted. Its user may clear this. */
} arrow_feed;

/* Takes over `stream`, even on failure, and reads its schema. `label` is copied. Close it in any
 * case; closing one of all zeros is harmless. */
status arrow_feed_open(arrow_feed *f, struct ArrowArrayStream *stream, const char *label,
                       memory *mem, failure *err);
/* The same, for the parquet module's: its tables count against `mem`, and its codes are known. */
status arrow_feed_open_counted(arrow_feed *f, struct ArrowArrayStream *stream, table_sizer *size_of,
                               const char *label, memory *mem, failure *err);
void arrow_feed_close(arrow_feed *f);
/* Takes tables from the stream until it holds `rows` rows that are not read, or has ended. */
status arrow_feed_fill(arrow_feed *f, int64_t rows, failure *err);

typedef struct {
    batch *owner; /* Borrowed. NULL at the end. */
    const struct ArrowArray *table;
    int64_t first;
    uint32_t rows;
} arrow_slice;

/* Up to `most` rows. Its owner lasts until the next call. */
status arrow_feed_next(arrow_feed *f, uint32_t most, arrow_slice *out, failure *err);
/* Whether it holds one that is not read. */
bool arrow_feed_has_row(const arrow_feed *f);
/* Whether it is known that no row is left. */
bool arrow_feed_is_over(const arrow_feed *f);

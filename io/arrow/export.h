/* export.h: a result's rows as Arrow tables.
 *
 * What is exported is a copy, from malloc and not from a handle's account, because whoever gets it
 * may keep it for longer than the handle lasts, and release it on any thread. The columns are those
 * that the result prints: int64, double, boolean, utf8, and timestamps in the result's zone. */
#pragma once

#include "core/arrow.h"
#include "core/rows/batch.h"
#include "io/result.h"

/* A NULL `shape` gives a table with no columns. */
status arrow_export_schema(const result_shape *shape, struct ArrowSchema *out);

/* Gathers rows into one table. Start from {.shape = s}. */
typedef struct {
    const result_shape *shape;
    struct ArrowArray table; /* Released while it has no rows. */
    size_t bytes;            /* Roughly, of what it holds. */
    size_t expected;         /* Rows, going by the table before, so that buffers need not move. */
} arrow_builder;

/* Gives ERR_DATA, with no failure, if a column would pass 2 GiB of text. After any failure the
 * builder can only be freed. */
status arrow_builder_add(arrow_builder *b, const batch *rows);
/* Moves out the rows that it has, which must be some. */
void arrow_builder_take(arrow_builder *b, struct ArrowArray *out);
void arrow_builder_free(arrow_builder *b);

static inline int64_t arrow_builder_rows(const arrow_builder *b) {
    return b->table.release ? b->table.length : 0;
}

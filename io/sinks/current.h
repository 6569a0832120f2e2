/* current.h: the relation that a result's changes add up to, for sinks that show only that.
 *
 * It is shown when the program is drained, so never in the middle of an instant: at most ten times
 * a second and for a tenth of the time, and at each checkpoint and the end. */
#pragma once

#include "core/rows/keytable.h"
#include "io/sinks/class.h"

/* The payload of a distinct row. One with no copies stays until it has been shown so. */
typedef struct {
    row_links links;
    int64_t copies, shown;
} current_row;

/* Brings the destination up to date. Unless it `must`, it may leave that for later by setting
 * `d->due`. */
typedef status current_show(destination *d, bool must, failure *err);

/* The first member of such a sink's state. */
typedef struct {
    current_show *show;
    keytable rows;
    row_list changed;  /* The rows whose `copies` and `shown` differ. */
    bool begun;        /* This run has shown it. */
    int64_t next_show; /* By source_clock. */
} current_relation;

/* The first row from `id` on that the relation has, or NO_ROW. */
uint32_t current_from(const current_relation *c, uint32_t id);

static inline value current_value(const current_relation *c, uint32_t id, int column) {
    return row_get(&c->rows.pool.layout, keytable_key(&c->rows, id), column);
}

status current_open(destination *d, current_show *show);
/* These are for the sink's class. */
status current_write(destination *d, batch *rows, failure *err);
status current_flush(destination *d, failure *err);
status current_sync(destination *d, sink_position *at, failure *err);
status current_finish(destination *d, failure *err);
void current_persist(destination *d, archive *a);
void current_close(destination *d);

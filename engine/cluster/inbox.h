/* inbox.h: one input of one key group: parcels go in, and a stream in time order comes out.
 *
 * A reader's parcels are in order, and say how far they have come. Those of senders interleave, so
 * their rows wait for a promise, and leave by time, then by sender, and then as they came. */
#pragma once

#include "brooklet/executor.h"
#include "engine/cluster/parcel.h"
#include "io/time/reorder.h"

typedef struct {
    const scan_spec *scan;
    executor *to;
    int queue;
    int64_t frontier; /* TIME_NEVER once the input has ended. */
    int64_t latest;   /* The greatest time that is known of a row, in any group. */
    reorder waiting;
} inbox;

inbox inbox_new(const scan_spec *scan, executor *to, int queue, memory *mem);
void inbox_release(inbox *in);
void inbox_persist(inbox *in, archive *a);

/* The next two may change `rows`. This gives ERR_DATA, with no message, for rows out of order. */
status inbox_take_in_order(inbox *in, const parcel_label *label, batch *rows);

typedef struct {
    int64_t count, worst; /* By how much, on the statement's clock. */
} late_rows;

/* A row from before the frontier counts at the frontier, and is added to `late`. */
status inbox_take_from_sender(inbox *in, const parcel_label *label, batch *rows, int sender,
                              late_rows *late);
/* No sender has any more rows that are earlier than that. */
status inbox_advance(inbox *in, int64_t micros);
status inbox_end(inbox *in);

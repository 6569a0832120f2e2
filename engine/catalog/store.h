/* store.h: what was inserted or pushed into a table or a stream, in the order it came.
 *
 * Each part is a batch of rows, or of CSV bytes. Small batches of rows at the end are merged, so
 * a table filled a row at a time is read in batches of ordinary size. */
#pragma once

#include "core/rows/batch.h"
#include "io/feed.h"

/* Start from {.mem = account}. */
typedef struct {
    memory *mem;
    batch **parts;
    size_t count, capacity;
    size_t settled; /* Parts before this one are merged no further. */
} row_store;

/* A part that holds a copy of `bytes`; NULL if there is no memory. */
batch *part_of_bytes(memory *mem, const char *bytes, size_t size);
static inline bool part_is_bytes(const batch *part) {
    return part->payload_kind != NULL;
}
status part_push(batch *part, source *to, failure *err);

/* Retains `part`, which must own its text. A failure adds nothing. */
status store_add(row_store *store, batch *part);
/* Gives every part to a pushed source. */
status store_push(row_store *store, source *to, failure *err);
void store_free(row_store *store);

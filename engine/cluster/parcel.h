/* parcel.h: the rows of one input for one key group, as bytes that cross a network.
 *
 * A few varints, and then each column whole, so that both ends only copy. Parcels pass between
 * parts of one release; none is saved. */
#pragma once

#include "core/archive.h"

typedef struct {
    int64_t input, group;
    int64_t latest; /* The time of the input's latest row since the last parcel, in any group. */
    progress progress;
} parcel_label;

/* `rows` may be NULL for none. */
status parcel_write(parcel_label label, const batch *rows, buffer *out);
void parcel_persist_label(parcel_label *label, archive *a);
/* The rows that follow the label, in a batch that borrows nothing. Gives ERR_DATA, with no message,
 * unless the bytes are just that. */
status parcel_read_rows(archive *a, schema types, memory *mem, batch **out);

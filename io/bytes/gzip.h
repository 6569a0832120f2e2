/* gzip.h: the content of gzip data, which may have several members and be padded with zeros. */
#pragma once

#include "io/bytes/raw_input.h"

enum { GZIP_BLOCK = 64 << 10 };

typedef struct gzip_stream gzip_stream;

/* Takes over `first`, the bytes that have been read so far. With `ahead`, a long input is inflated
 * by a thread of its own. NULL on failure. */
gzip_stream *gzip_open(buffer *first, bool ahead);
/* As raw_read. It waits only for bytes that have been read to be inflated. */
status gzip_read(gzip_stream *g, raw_input *from, buffer *out, size_t wanted, flow *state,
                 failure *err);
void gzip_close(gzip_stream *g);

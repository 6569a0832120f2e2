/* unpack.h: the content of zstd, xz or bzip2 data, or of the one file in a zip or a packed tar. */
#pragma once

#include "io/bytes/raw_input.h"

typedef struct unpacker unpacker;

/* NULL unless these first bytes (four or more, or all there are) are such data; else its kind. */
const char *unpack_kind(const buffer *first);
/* Takes over `first`, the bytes that have been read so far. unpack_close follows in any case. */
status unpack_open(buffer *first, const raw_input *from, unpacker **out, failure *err);
/* As raw_read. It waits only for bytes that have been read to be unpacked. */
status unpack_read(unpacker *u, raw_input *from, buffer *out, size_t wanted, flow *state,
                   failure *err);
void unpack_close(unpacker *u);

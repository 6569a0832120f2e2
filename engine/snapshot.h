/* snapshot.h: saved state as a list of named parts, with a version and a checksum.
 *
 *     "cqlstate"  version:4  { key NUL  size:8  bytes }...  crc32:4
 *
 * Numbers are little-endian, and the checksum covers all before it. A reader finds parts by key,
 * so their order, which follows the optimised program's, means nothing. */
#pragma once

#include "core/buffer.h"
#include "core/failure.h"
#include "core/type/value.h"

enum { SNAPSHOT_VERSION = 1 };

void snapshot_begin(buffer *out);
/* The part's bytes are what is appended between these two calls. */
size_t snapshot_begin_part(buffer *out, const char *key);
void snapshot_end_part(buffer *out, size_t start);
/* `first` is the length that `out` had before snapshot_begin. */
status snapshot_end(buffer *out, size_t first);

typedef struct {
    const char *key, *bytes;
    size_t size;
} snapshot_part;

typedef struct {
    snapshot_part *parts;
    int count;
} snapshot;

/* The result borrows from `bytes`. `what` names them in errors. */
status snapshot_read(const char *bytes, size_t size, const char *what, arena *a, snapshot *out,
                     failure *err);
const snapshot_part *snapshot_find(const snapshot *s, const char *key);

status snapshot_fail_damaged(const char *what, failure *err);
status snapshot_fail_newer(const char *what, int64_t version, failure *err);

/* snapshot.h: saved state as a list of named parts, with a version and a checksum.
 *
 *     "cqlstate"  format:4  { key NUL  class NUL  version:2  group:2  size:8  bytes }...  crc32:4
 *
 * Numbers are little-endian, and the checksum covers all before it. Parts are found by key, so
 * their order means nothing. A part of format 1 has only a key, a size and bytes. */
#pragma once

#include "core/archive.h"
#include "core/failure.h"

enum { SNAPSHOT_FORMAT = 2 };

typedef struct {
    const char *key;
    const char *class; /* Of a variable. Other parts give NULL, and get back "". */
    int version;       /* Of the bytes: how many times their form has changed since format 1. */
    int group;         /* The key group that it holds, from 1; 0 if it is not split by key. */
    const char *bytes;
    size_t size;
} snapshot_part;

void snapshot_begin(buffer *out);
/* The part's bytes are what is appended between these two calls. */
size_t snapshot_begin_part(buffer *out, snapshot_part label);
void snapshot_end_part(buffer *out, size_t start);
/* `first` is the length that `out` had before snapshot_begin. */
status snapshot_end(buffer *out, size_t first);

typedef struct {
    const char *name; /* For errors. */
    int version;      /* Its format. */
    snapshot_part *parts;
    int count;
} snapshot;

/* The result borrows `bytes` and `name`. */
status snapshot_read(const char *bytes, size_t size, const char *name, arena *a, snapshot *out,
                     failure *err);
/* The first part with that key, or NULL. */
const snapshot_part *snapshot_find(const snapshot *s, const char *key);

/* Starts to load a part, unless its version is later than `newest`. */
status snapshot_open_part(const snapshot *s, const snapshot_part *part, int newest, archive *a,
                          failure *err);
/* Words the archive's failure, if any. Bytes that are left over are damage. */
status snapshot_close_part(const snapshot *s, const archive *a, failure *err);

status snapshot_fail_damaged(const char *name, failure *err);
status snapshot_fail_newer(const char *name, int64_t format, failure *err);
/* `what` is the thing that differs, such as "statements". */
status snapshot_fail_different(const snapshot *s, const char *what, failure *err);

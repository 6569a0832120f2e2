/* archive.h: the byte format of saved state.
 *
 * One function both saves and loads a structure: each call below writes the value when saving,
 * and overwrites it when loading. The first error sticks, and loads then yield zeros. Numbers are
 * little-endian varints, so nothing depends on the machine or on a layout in memory. */
#pragma once

#include "core/buffer.h"
#include "core/rows/batch.h"

typedef struct archive {
    bool loading;
    int version;             /* When loading: that of the class that saved these bytes. */
    buffer *out;             /* When saving. */
    const char *next, *end;  /* When loading. Loaded text borrows from these bytes. */
    status status;           /* ERR_DATA for damaged bytes; the caller words the failure. */
    struct key_marks *marks; /* Only while state moves between the copies of an operator. */
} archive;

archive archive_for_saving(buffer *out);
archive archive_for_loading(const void *bytes, size_t size);
/* Records `s` unless there is an earlier error; returns whether all is still well. */
bool archive_check(archive *a, status s);

/* When loading: the next `size` bytes, or NULL after any error. */
const char *archive_take_bytes(archive *a, size_t size);

void archive_i64(archive *a, int64_t *x);
void archive_f64(archive *a, double *x);
void archive_bool(archive *a, bool *x);
/* A number of things that follow, each of at least one byte: checked against what is left. */
void archive_count(archive *a, size_t *count);
void archive_text(archive *a, text_ref *t);
void archive_buffer(archive *a, buffer *b);
/* `x->type` is set by the caller, in both directions. */
void archive_value(archive *a, value *x);
void archive_progress(archive *a, progress *p);
/* Rows, times and weights. Loading makes a new batch in `mem`, or NULL on error. */
void archive_batch(archive *a, batch **b, schema types, memory *mem);

/* fallback.h: the state from just before the first of a run's finished files ended.
 *
 * An input's end closes windows and lets joins go ahead, so a file that has ended cannot be read
 * further. While the other files go on, each checkpoint therefore carries this earlier one too, and
 * a run goes on from that instead if an ended file has grown or is now followed. It does so only
 * while every file is still there to be read again. */
#pragma once

#include "core/archive.h"

typedef struct {
    const char *path;
    int64_t size; /* When it was last read. */
    int64_t head_length, head_checksum;
    bool ended;
} file_mark;

/* Start from zeros, with `snapshot.mem` set; free `snapshot`. */
typedef struct {
    buffer snapshot; /* Empty if there is none. */
    file_mark *files;
    int file_count;
} fallback;

/* Adds or updates a file's mark. That of a file which has ended stays as it is. */
status fallback_mark(fallback *f, const char *path, int64_t size, bool ended, arena *a);
void fallback_persist(fallback *f, archive *a, arena *lasting);

/* Whether no file has been moved, shortened or replaced since it was marked. The files of a pattern
 * are found again by their source, and are always taken to have grown. */
bool fallback_is_usable(const fallback *f);
bool fallback_has_grown(const fallback *f);

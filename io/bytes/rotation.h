/* rotation.h: what has become of a file since it was last seen, and which files came after it. */
#pragma once

#include "io/bytes/identity.h"

typedef struct {
    const char *own; /* Where the file now is; NULL if it is gone. */
    /* Those that had its path after it, and have been rotated out too. The oldest is first. */
    const char **later;
    int later_count;
} rotations;

/* Compares by name, with numbers as numbers, and a log after its rotations from the oldest on. */
int paths_in_order(const char *a, const char *b);

/* Looks at `path`, where the file was, and then through that folder. The result lives in `a`. */
status rotations_find(const char *path, const file_identity *id, arena *a, rotations *out);

/* Saves what identifies the current file, or loads that and turns to the file, with those that
 * came after it as its successors. If it is gone, `*found` is false and the next one is current. */
status raw_persist(raw_input *o, archive *a, memory *mem, bool *found, failure *err);
/* The same for a followed file that has just been truncated, if a copy was made first. */
status raw_turn_to_copy(raw_input *o, memory *mem, bool *found, failure *err);

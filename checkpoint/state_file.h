/* state_file.h: the SQLite database that holds a run's last checkpoint.
 *
 * A checkpoint replaces the one before in a single synced transaction, so a crash or a full disk
 * leaves one of the two whole. The file stays locked while it is open. */
#pragma once

#include "core/buffer.h"
#include "core/failure.h"

typedef struct state_file state_file;

/* Appends the checkpoint to `saved`, if there is one. It neither makes nor changes the file.
 * Close `*out` even after a failure. `path` is borrowed. */
status state_file_open(const char *path, buffer *saved, state_file **out, failure *err);
/* Makes and locks the file, unless it was there already. */
status state_file_claim(state_file *f, failure *err);
status state_file_write(state_file *f, const char *bytes, size_t size, failure *err);
/* NULL is harmless. */
void state_file_close(state_file *f);

/* file.h: what others share with the sink that writes files. */
#pragma once

#include "io/sink.h"

/* Writes every byte, through short writes and signals. A failure says "cannot write `name`". */
status write_fully(int fd, const void *bytes, size_t size, const char *name, failure *err);
/* What the `state` of a file_sink writes to, once it is cut back. */
int file_descriptor(const void *state);
/* Puts `text` in place of the file that `options` names, in one step. */
status file_replace(const sink_options *options, const buffer *text, failure *err);

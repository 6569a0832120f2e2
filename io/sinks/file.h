/* file.h: what others share with the sink that writes files. */
#pragma once

#include "core/failure.h"

/* Writes every byte, through short writes and signals. A failure says "cannot write `name`". */
status write_fully(int fd, const void *bytes, size_t size, const char *name, failure *err);

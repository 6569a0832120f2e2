/* paths.h: questions about paths, in which "-" is standard input. Nothing here opens a file. */
#pragma once

#include <string.h>

#include "core/arena.h"

static inline bool path_is_stdin(const char *path) {
    return path && strcmp(path, "-") == 0;
}

#define TOPIC_SCHEME "kafka://"

/* Whether it names a Kafka topic, and so no file. */
static inline bool path_is_topic(const char *path) {
    return path && strncmp(path, TOPIC_SCHEME, strlen(TOPIC_SCHEME)) == 0;
}

/* What follows the last slash. */
const char *path_base(const char *path);
/* The name that a query calls it: "trades" for data/trades.csv.gz. NULL if there is no memory. */
const char *path_stem(const char *path, arena *a);
/* Whether two paths lead to one regular file, or would once it is made. */
bool paths_collide(const char *a, const char *b);
bool path_is_fifo(const char *path);

/* Whether it is a folder, or else has `*`, `?` or `[` and does not exist. NULL does not. */
bool path_names_many(const char *path);
/* How many leading bytes of such a pattern are the folder in which all its files are. */
size_t pattern_root_length(const char *pattern);
/* Whether a path below that folder is one of the pattern's files; or with `is_folder`, may hold
 * one. `rest` is the pattern after its root: empty for every file. No wildcard matches a leading
 * dot. */
bool pattern_matches(const char *rest, const char *path, bool is_folder);
/* Whether reading `input`, a path or a pattern, reads the file `path`, or would once it is made. */
bool path_is_read_by(const char *path, const char *input);

/* raw_input.h: the raw bytes of a file, a pipe or a followed path, without ever waiting.
 *
 * A followed path is a series of files. Each is opened as soon as it appears, however far behind
 * reading is, and the next begins only when the one before has been read to its end. */
#pragma once

#include <sys/stat.h>

#include "core/archive.h"
#include "core/failure.h"

typedef enum {
    FLOW_MORE,     /* Read again at once. */
    FLOW_DRY,      /* There is nothing just now. */
    FLOW_FILE_END, /* This file is over, and raw_advance begins the next. */
    FLOW_END
} flow;

typedef enum { FOLLOW_NOTHING, FOLLOW_PATH, FOLLOW_FILE } raw_following;

enum { RAW_HEAD = 4096, RAW_SUCCESSORS = 64 };

typedef struct {
    const char *path;  /* NULL for the caller's descriptor. */
    const char *label; /* For messages. */
    bool regular, follow;
    bool alone; /* It is followed until it is truncated, and to no other file. */
    int notify; /* An inotify descriptor that wakes a follower, or -1. */

    int fd; /* -1 while a followed file does not exist. */
    int64_t start, offset, size;
    bool truncated;
    /* The file's first bytes, which tell it from one that was written over it. */
    char head[RAW_HEAD];
    size_t head_length;

    bool is_fifo, has_relay;
    int relay[2]; /* A pipe of our own, for a FIFO that is written fast. */

    int successors[RAW_SUCCESSORS];
    int successor_count;
} raw_input;

/* `path` and `label` are borrowed. raw_close is needed even after a failure. */
status raw_open(raw_input *o, const char *path, int fd, const char *label, raw_following follow,
                failure *err);
void raw_close(raw_input *o);
/* Appends at most `wanted` bytes. Bytes come only with FLOW_MORE. */
status raw_read(raw_input *o, buffer *out, size_t wanted, flow *state, failure *err);
void raw_advance(raw_input *o);
/* What to poll for reading; -1 for nothing. */
int raw_poll_fd(const raw_input *o);

/* Reads exactly `size` bytes of a regular file. Safe on any thread. */
status raw_read_at(const raw_input *o, char *to, size_t size, int64_t offset, failure *err);

/* Whether the path, or else the descriptor, is a regular file with these first bytes (up to 64). */
bool file_starts_with(const char *path, int fd, const char *magic, size_t size);

/* write_behind.h: blocks of text that are written, in order, while their owner goes on.
 *
 * Blocks gather until they are worth a hand-over, so a small or slow result starts no thread and
 * is written by the owner when it drains. Every call is the owner's. */
#pragma once

#include "brooklet/pool.h"
#include "core/buffer.h"
#include "core/failure.h"

enum { BEHIND_BLOCKS = 32 };

typedef struct {
    buffer blocks[BEHIND_BLOCKS];
    size_t count, bytes;
} block_list;

/* Start from zeros, with `write` and `context` set. */
typedef struct {
    job job; /* First, so that it leads to the rest. */
    status (*write)(void *context, const char *bytes, size_t size, failure *err);
    void *context;
    block_list gathering;
    pool pool; /* Of one worker; opened at the first hand-over. */
    /* The rest is the job's until it is done. */
    block_list writing;
    status outcome; /* Nothing is written after a failure. */
    failure err;
} write_behind;

/* Takes over the bytes of `block`. A failure may be that of an earlier one. */
status write_behind_add(write_behind *w, buffer *block, failure *err);
/* Returns when all is written; `context` is then the owner's until the next block. */
status write_behind_drain(write_behind *w, failure *err);
/* Drains too. */
void write_behind_close(write_behind *w);

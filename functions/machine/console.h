/* console.h: what a program prints, in order, until an operator passes it on.
 *
 * It is a run of pieces, each a header and its bytes. Writes to one channel make one piece. */
#pragma once

#include <string.h>

#include "core/buffer.h"

/* File number n has the channel FIRST_FILE_CHANNEL + n. */
enum { CHANNEL_OUTPUT, CHANNEL_ERRORS, FIRST_FILE_CHANNEL };

typedef struct {
    size_t channel, length;
} piece_header;

/* Start from {.pieces.mem = account}. */
typedef struct {
    buffer pieces;
    size_t last; /* Where the last header is. */
} console;

typedef struct {
    int channel;
    const char *bytes;
    size_t length;
} console_piece;

status console_write(console *c, int channel, const void *bytes, size_t length);
/* Gives the piece at `*at` (at first 0), and moves on; false after the last. */
bool console_next(const console *c, size_t *at, console_piece *out);

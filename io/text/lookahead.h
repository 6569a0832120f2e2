/* lookahead.h: reading ahead of the first chunk, to learn how an input is written.
 *
 * Nothing is consumed: what has been read stays in the line buffer, or is read again. */
#pragma once

#include "io/text/input.h"

/* Start from {source, source->state, err}. */
typedef struct {
    source *source;
    text_input *in;
    failure *err;
    size_t lines;     /* How many have been read. */
    bool dry;         /* The last read found nothing, though more may come. */
    bool must_rewind; /* Text has been dropped to make room. */
} lookahead;

/* A file is as it is, but the writer of a pipe gets a pause's time to send more. */
int64_t lookahead_deadline(const lookahead *t);
/* Reads until there are enough lines, or the input ends, or it is dry past `deadline`. */
status lookahead_fill(lookahead *t, size_t lines, int64_t deadline);
/* Pads the text, and gives the length of its complete lines. A last line that has no line end is
 * lent one from the padding. */
status lookahead_pad(lookahead *t, size_t *length);
/* Moves from the complete lines that end at `*to` in the text to the next ones; `*from` equals
 * `*to` if there are none. A finished file can be read to its end; other input, as far as it is
 * held. */
status lookahead_further(lookahead *t, int64_t deadline, size_t *from, size_t *to);
/* Makes the first chunk start at this position of the input's text. */
status lookahead_return(lookahead *t, int64_t position);

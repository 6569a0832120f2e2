/* decoder.h: an input as text whose lines end in LF: unpacked, decoded, with no byte-order mark,
 * and with one JSON object a line.
 *
 * Bytes of no known encoding pass as they are. Whether they are UTF-8 or Windows-1252 is settled
 * for each value (utf8.h), since the first byte that tells may come at any point. */
#pragma once

#include "io/bytes/encoding.h"
#include "io/bytes/gzip.h"
#include "io/bytes/spread_json.h"
#include "io/bytes/unpack.h"

typedef enum { CODING_UNKNOWN, CODING_NONE, CODING_APPLIED } coding;

typedef struct {
    raw_input raw;
    bool parallel; /* Decompression may have a thread of its own. */
    const char *given_encoding;
    bool guesses_nothing; /* Of the encoding; and a byte-order mark stays. */
    bool is_not_json;     /* An option names another format. */
    bool has_replaced;    /* Some bytes were no character of the encoding. */
    bool cr_lines;        /* Lines end in CR alone. */

    /* The rest starts afresh with each file. */
    coding packing, encoding;
    gzip_stream *gzip;
    unpacker *unpacker;
    transcoder transcoder;
    json_layout layout;
    json_joiner joiner;
    buffer packed, wide, unjoined; /* What waits for each step. */
    int64_t position;              /* How much text has been given. */
} decoder;

/* Start from zeros, with `raw` opened and the buffers' accounts set. */
void decoder_close(decoder *in);
/* Appends about `wanted` bytes at most. Text comes only with FLOW_MORE, and perhaps none then. */
status decoder_read(decoder *in, buffer *out, size_t wanted, flow *state, failure *err);
/* The same, for bytes that are unpacked and no more. */
status decoder_unpack(decoder *in, buffer *out, size_t wanted, flow *state, failure *err);
/* After FLOW_FILE_END. */
void decoder_advance(decoder *in);
/* Turns to `position` of a regular file's text. What had to be
 * read beyond that place replaces the content of `rest`. */
status decoder_seek(decoder *in, int64_t position, buffer *rest, failure *err);

/* Sets `cr_lines`, and rewrites `text`, if its first line ends in CR alone. */
void decoder_sniff_line_ends(decoder *in, buffer *text);
/* Whether the text is the file's own bytes, so that it can be read at any offset. */
bool decoder_is_verbatim(const decoder *in);
/* Passes over text that is verbatim; `size` may be negative. */
void decoder_skip(decoder *in, int64_t size);

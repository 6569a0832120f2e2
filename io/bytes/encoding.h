/* encoding.h: text in any encoding that iconv knows, as UTF-8. */
#pragma once

#include <iconv.h>

#include "core/buffer.h"

typedef struct {
    iconv_t iconv;
    size_t unit; /* The bytes in the encoding's shortest character. */
} transcoder;

bool encoding_exists(const char *name);
bool transcoder_open(transcoder *t, const char *name);
void transcoder_close(transcoder *t);
/* Moves the characters of `from` to `to`; half of one stays, unless `is_last`. A unit that is no
 * part of a character becomes U+FFFD, and sets `*replaced`. */
status transcode(transcoder *t, buffer *from, bool is_last, buffer *to, bool *replaced);

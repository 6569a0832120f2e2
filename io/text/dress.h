/* dress.h: what is put around a log's lines on their way to a terminal: colour codes, and the
 * "name | " of Docker Compose. */
#pragma once

#include "core/buffer.h"
#include "io/schema/field.h"

enum { ESCAPE = 0x1B };

/* Takes the colour codes out of the text, in a copy if it has any. */
status without_colours(record_field *text, arena *a);
/* Takes a prefix off a line that has no colours, and gives its name; NULL if there is none. */
record_field take_prefix(record_field *line);
/* Does both to complete lines, in a copy. */
status undress_lines(record_field *text, bool has_prefixes, arena *a);
/* Moves the text of a buffer to `a`, and frees the buffer. */
status keep_field(buffer *text, arena *a, record_field *out);

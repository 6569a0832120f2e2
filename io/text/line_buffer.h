/* line_buffer.h: text in memory, cut into chunks at line ends. A chunk takes the buffer's memory,
 * so that text is not copied again. */
#pragma once

#include "io/source/class.h"

enum { CUT_SLACK = 1024 };

typedef struct {
    buffer text; /* From `given` on, it is not yet in a chunk. */
    size_t given;
    size_t searched; /* No line ends between `given` and here. */
    /* A record of several lines may be held back until the next one starts. The owner says when
     * no more will come, or none just now; then it is given at once, or after a pause. */
    bool is_over, is_dry;
    size_t held; /* Its length so far, or 0. */
    int64_t held_since;
} line_buffer;

/* About how many bytes a chunk should have: up to CUT_SLACK more, or one long line. */
size_t text_chunk_size(const source *s);
/* The length of the lines that make the next chunk; 0 if no line is complete. */
size_t lines_next_cut(line_buffer *b, const source *s);
/* Leaves in `*item` a chunk of the next complete lines, if there are any. */
status lines_cut(line_buffer *b, source *s, batch **item);
/* Makes the chunk that ends a file. With `takes_rest`, it holds a last line that has no end. */
status lines_cut_end(line_buffer *b, source *s, bool takes_rest, bool ends_input, batch **item);
void lines_drop_given(line_buffer *b);

static inline size_t lines_left(const line_buffer *b) {
    return b->text.length - b->given;
}

/* input.h: the state of a source of text: a file, a pipe or a followed path. */
#pragma once

#include "io/bytes/decoder.h"
#include "io/text/line_buffer.h"

typedef struct {
    decoder decoder;
    line_buffer lines;
    flow flow;       /* FLOW_FILE_END or FLOW_END, once that is what follows `lines`. */
    bool at_top;     /* A new file begins, whose header has yet to be looked at. */
    int64_t limit;   /* Unless it is 0, no row is wanted from this place in the text on. */
    bool has_warned; /* Of bytes that were replaced. */
} text_input;

/* Where in the file's text the next chunk starts. */
static inline int64_t text_offset(const text_input *in) {
    return in->decoder.position - (int64_t)lines_left(&in->lines);
}

/* Brings the schema's `written` up to date. */
void text_note_writing(source *s);
/* A source_class's `describe` and `search`. */
status text_describe(source *s, failure *err);
status text_search(source *s, field_search *k, failure *err);
/* Searches complete lines, which ARENA_PADDING bytes follow. */
status text_search_lines(field_search *k, const char *text, size_t length, memory *mem,
                         failure *err);
/* Whether a query can be planned before any row has come. */
bool text_needs_no_rows(const source *s);
/* Its `skip_to_end` and `narrow`. */
status text_skip_to_end(source *s, failure *err);
status text_narrow(source *s, const scan_plan *clock, failure *err);

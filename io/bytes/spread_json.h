/* spread_json.h: a JSON array of objects, or objects spread over lines, as one object a line.
 *
 * Spaces between tokens are dropped, and blank lines stand for the lines that were joined, so
 * that messages name the line on which an object starts. Nothing is checked here but the brackets.
 */
#pragma once

#include "core/buffer.h"

typedef enum { JSON_UNDECIDED, JSON_NOT_SPREAD, JSON_SPREAD } json_layout;

/* What the start of a text shows. The first `*remarks` bytes are comments or blank lines. */
json_layout json_layout_of(const buffer *start, size_t *remarks);

/* Start from zeros. */
typedef struct {
    int64_t objects;     /* How many lines have been made. */
    int64_t depth;       /* Within the object in hand. */
    uint64_t in_objects; /* A bit for each bracket that is open, the innermost lowest. */
    int64_t owed;        /* How many more line ends have been read than written. */
    char last;           /* Of the line in hand; 0 if it has not begun. */
    bool in_array, in_string, is_escaped, after_space;
} json_joiner;

/* Moves all of `from` to `to`. */
status json_join(json_joiner *joiner, buffer *from, buffer *to);

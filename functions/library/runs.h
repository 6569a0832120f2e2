/* runs.h: splitting a string into its runs of one class of characters, as the pattern `\S+` does.
 *
 * Each block of 64 bytes becomes a mask of the members, whose edges are the runs. */
#pragma once

#include "functions/library/context.h"

/* Every character past ASCII is a member, or none is. */
typedef struct {
    uint8_t rows[16]; /* Bit h of row l: the ASCII character 16 h + l is a member. */
    bool has_others;
} character_class;

/* Whether the pattern is one class and a plus, and treats all characters past ASCII alike. */
bool pattern_is_runs(const char *pattern, size_t length);
/* Gives an array of strings that borrow from `text`. */
status split_into_runs(machine *m, const character_class *class, const text_ref *text,
                       word *result);

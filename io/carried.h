/* carried.h: what undeclared text was in its input, which decides what it is in JSON output. */
#pragma once

/* A column has one or more of the others, by its first rows; or else CARRIES_MARKED. */
typedef enum {
    CARRIES_UNTYPED = 1, /* Text of a format with no types: it is a number if it is spelt as one. */
    CARRIES_STRINGS = 2,
    CARRIES_BARE = 4, /* JSON's other values: it is whichever it is spelt as, else a string. */
    CARRIES_NUMBER_LISTS = 8, /* Beside CARRIES_BARE: its arrays have numbers, and nothing else. */
    /* Each value follows a byte of its own: a double quote for a string, any other for JSON text.
     */
    CARRIES_MARKED = 16
} carried_kinds;

static inline int carries_only_json(unsigned kinds) {
    return kinds && !(kinds & CARRIES_UNTYPED);
}

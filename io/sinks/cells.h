/* cells.h: values as text, each in a slot of its own, ready to be joined into lines. */
#pragma once

#include "core/base.h"

enum {
    CELL_SHORT = 32, /* Up to this length, a cell is copied with no regard to it. */
    /* In place of a length: the cell holds a text_ref, to be copied or escaped into the line. */
    CELL_VERBATIM = 254,
    CELL_UNESCAPED = 255
};

typedef struct {
    char bytes[62]; /* With room to scribble on. */
    uint8_t length;
    char after; /* What follows it in the line. */
} cell;

/* The cells of one column: that of row `i` is at[i * stride]. */
typedef struct {
    cell *at;
    size_t stride, rows;
} cell_column;

static inline void cell_end(cell *c, const char *end) {
    c->length = (uint8_t)(end - c->bytes);
}

/* As format_real prints them. `portable` forbids vector instructions. */
void cells_of_reals(cell_column to, const double *x, bool portable);

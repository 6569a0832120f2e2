/* grid.h: rows of a result, set in aligned columns.
 *
 * Text is set to the left, and a column that holds only numbers is aligned on the decimal point.
 * A grid has room for every row that it has measured, unless it has been fitted to a width. */
#pragma once

#include "engine/cql.h"
#include "shell/display/screen.h"

/* A row is its cells, each a kind and then printable text with a NUL after it. */
enum { CELL_NULL = '0', CELL_NUMBER = 'n', CELL_TEXT = 't' };

const char *cell_next(const char *cell);
/* Whether the whole of `value` is a decimal number, and if so which. */
bool read_number(cql_value value, double *number);

typedef struct {
    text name;
    int source;             /* The result's column, CQL_TIME_COLUMN, or the operation. */
    int width, measured;    /* As it is set, and as its widest cell. */
    int integral, fraction; /* The widest parts of numbers, before the point and from it on. */
    bool has_text;
    /* With bars, each cell is followed by one. The scale takes in 0 and every number measured. */
    bool has_bars;
    int bar_width;
    double low, high;
} grid_column;

typedef struct {
    grid_column *columns;
    int count;
    int first, end; /* Those that are shown. */
} grid;

/* With `as_printed`, `_time` and `_op` come first if the result shows them. */
void grid_open(grid *g, const cql_result *result, bool as_printed);
void grid_close(grid *g);

/* Adds the result's current row to `rows`. */
void grid_read_row(const grid *g, const cql_result *result, text *rows);
/* Makes room for a row, and returns what follows it. Sets `*moved` if the columns moved. */
const char *grid_measure(grid *g, const char *row, bool *moved);
/* Narrows the widest columns, and then leaves out the last ones, until a line fits `width`. Bars
 * share what is left. */
void grid_fit(grid *g, int width);

/* Two lines: the names, and a rule. */
void grid_draw_header(const grid *g, const screen *s, text *out);
/* One line. Returns what follows the row. */
const char *grid_draw_row(const grid *g, const char *row, const screen *s, text *out);

#include "shell/display/grid.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    OP_COLUMN = CQL_TIME_COLUMN - 1,
    GAP = 2,
    NARROWEST = 8, /* Fitting cuts no column to less, and no bar. */
    WIDEST = 200   /* A wider cell overflows, rather than pad every other row. */
};

const char *cell_next(const char *cell) {
    return cell + strlen(cell) + 1;
}

bool read_number(cql_value value, double *number) {
    char copy[64], *end;
    if (!value.length || value.length >= sizeof copy)
        return false;
    memcpy(copy, value.text, value.length);
    copy[value.length] = '\0';
    if (strspn(copy, "+-.0123456789eE") != value.length)
        return false;
    *number = strtod(copy, &end);
    return !*end;
}

static void add_column(grid *g, const char *name, int source) {
    grid_column *column = &g->columns[g->count++];
    text_add_printable(&column->name, name, strlen(name), false);
    column->source = source;
    column->width = column->measured = text_width(column->name.bytes, column->name.size);
}

void grid_open(grid *g, const cql_result *result, bool as_printed) {
    const cql_shape *shape = cql_result_shape(result);
    *g = (grid){.columns = allocate(shape->columns + 2, sizeof *g->columns)};
    if (as_printed && shape->shows_time)
        add_column(g, "_time", CQL_TIME_COLUMN);
    if (as_printed && shape->shows_op)
        add_column(g, "_op", OP_COLUMN);
    for (int i = 0; i < shape->columns; i++)
        add_column(g, cql_result_column(result, i)->name, i);
    g->end = g->count;
}

void grid_close(grid *g) {
    for (int i = 0; i < g->count; i++)
        text_free(&g->columns[i].name);
    free(g->columns);
}

static char kind_of(const cql_result *result, int source, cql_value printed) {
    if (printed.type == CQL_NULL)
        return CELL_NULL;
    cql_type type = cql_row_value(result, source).type;
    double number;
    if (type == CQL_TEXT && cql_result_column(result, source)->carried)
        return read_number(printed, &number) ? CELL_NUMBER : CELL_TEXT;
    return type == CQL_INTEGER || type == CQL_REAL ? CELL_NUMBER : CELL_TEXT;
}

void grid_read_row(const grid *g, const cql_result *result, text *rows) {
    for (int i = 0; i < g->count; i++) {
        int source = g->columns[i].source;
        if (source == OP_COLUMN) {
            text_add(rows, (char[]){CELL_TEXT, cql_row_op(result) < 0 ? '-' : '+', '\0'}, 3);
            continue;
        }
        cql_value printed = cql_row_text(result, source);
        char kind = kind_of(result, source, printed);
        text_add(rows, &kind, 1);
        if (kind == CELL_NULL)
            text_put(rows, "NULL");
        else if (printed.length)
            text_add_printable(rows, printed.text, printed.length, false);
        text_add(rows, "", 1);
    }
}

static bool raise_to(int *size, int needed) {
    if (needed <= *size)
        return false;
    *size = needed;
    return true;
}

static bool measure_cell(grid_column *column, const char *cell) {
    const char *content = cell + 1;
    int width = text_width(content, strlen(content));
    bool moved = false;
    if (*cell == CELL_TEXT && !column->has_text) {
        column->has_text = true;
        moved = column->integral > 0;
    }
    if (!column->has_text) {
        int integral = (int)strcspn(content, ".");
        raise_to(&column->integral, integral);
        moved = raise_to(&column->fraction, width - integral);
        width = column->integral + column->fraction;
    }
    moved |= raise_to(&column->measured, width < WIDEST ? width : WIDEST);
    column->width = column->measured;
    double number = column->has_bars && *cell == CELL_NUMBER ? strtod(content, NULL) : 0;
    if (isfinite(number)) {
        column->low = LEAST(column->low, number);
        column->high = MOST(column->high, number);
    }
    return moved;
}

const char *grid_measure(grid *g, const char *row, bool *moved) {
    for (int i = 0; i < g->count; i++, row = cell_next(row))
        *moved |= measure_cell(&g->columns[i], row);
    return row;
}

static int bar_room(const grid_column *column) {
    return column->bar_width ? column->bar_width + 1 : 0;
}

/* How wide the shown columns are if none is wider than `limit`. */
static int limit_columns(grid *g, int limit, int bar_width) {
    int total = -GAP;
    for (int i = g->first; i < g->end; i++) {
        grid_column *column = &g->columns[i];
        column->width = LEAST(column->measured, limit);
        column->bar_width = column->has_bars ? bar_width : 0;
        total += column->width + GAP + bar_room(column);
    }
    return total;
}

void grid_fit(grid *g, int width) {
    g->end = LEAST(g->count, g->first + width);
    while (g->end > g->first + 1 && limit_columns(g, NARROWEST, NARROWEST) > width)
        g->end--;
    int limit = width, bar_width = width;
    while (limit_columns(g, limit, limit > width / 2 ? width / 3 : NARROWEST) > width && limit > 1)
        limit--;
    while (limit_columns(g, limit, bar_width) > width && bar_width > 0)
        bar_width--;
}

static bool is_numeric(const grid_column *column) {
    return column->integral + column->fraction > 0 && !column->has_text;
}

/* Adds `content`, `indent` into the column. `*owed` is the space due before the next thing on the
 * line, which is held back so that no line ends in spaces. */
static void place(const grid_column *column, const char *content, int indent, int *owed,
                  text *out) {
    size_t size = strlen(content);
    int width = text_width(content, size);
    if (indent > column->width - 1 || indent < 0)
        indent = 0;
    if (size) {
        text_repeat(out, " ", *owed + indent);
        *owed = 0;
        bool cut = column->width < column->measured || column->width < WIDEST;
        width = indent + text_add_clipped(out, content, size, cut ? column->width - indent : width);
    }
    *owed += (width < column->width ? column->width - width : 0) + GAP;
}

/* A bar grows from zero: to the right by eighths of a column, or to the left by whole ones. */
static void place_bar(const grid_column *column, double number, int *owed, text *out) {
    static const char *const EIGHTHS[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    double span = column->high / 2 - column->low / 2, room = column->bar_width;
    int zero = span > 0 ? (int)lround(-column->low / 2 / span * room) : 0;
    int eighths = span > 0 && isfinite(number) ? (int)ceil(fabs(number) / 2 / span * room * 8) : 0;
    eighths = number < 0 ? LEAST((eighths + 7) / 8, zero) * 8
                         : LEAST(eighths, (column->bar_width - zero) * 8);
    int start = zero - (number < 0 ? eighths / 8 : 0);
    if (eighths) {
        text_repeat(out, " ", *owed - GAP + 1 + start);
        text_repeat(out, "█", eighths / 8);
        text_put(out, EIGHTHS[eighths % 8]);
        *owed = GAP - 1 - start - (eighths + 7) / 8;
    }
    *owed += bar_room(column);
}

void grid_draw_header(const grid *g, const screen *s, text *out) {
    int owed = 0;
    screen_style(s, out, STYLE_BOLD);
    for (int i = g->first; i < g->end; i++) {
        const grid_column *column = &g->columns[i];
        int spare = column->width - text_width(column->name.bytes, column->name.size);
        place(column, column->name.bytes, is_numeric(column) ? spare : 0, &owed, out);
        owed += bar_room(column);
    }
    screen_style(s, out, STYLE_RESET);
    text_put(out, "\n");
    screen_style(s, out, STYLE_DIM);
    for (int i = g->first; i < g->end; i++) {
        text_repeat(out, " ", i > g->first ? GAP : 0);
        text_repeat(out, "─", g->columns[i].width + bar_room(&g->columns[i]));
    }
    screen_style(s, out, STYLE_RESET);
    text_put(out, "\n");
}

static int indent_of(const grid_column *column, const char *content) {
    if (!is_numeric(column))
        return 0;
    int point = column->width - column->fraction;
    return (point > column->integral ? point : column->integral) - (int)strcspn(content, ".");
}

const char *grid_draw_row(const grid *g, const char *row, const screen *s, text *out) {
    int owed = 0;
    for (int i = 0; i < g->count; i++, row = cell_next(row)) {
        if (i < g->first || i >= g->end)
            continue;
        screen_style(s, out, *row == CELL_NULL ? STYLE_DIM : "");
        place(&g->columns[i], row + 1, indent_of(&g->columns[i], row + 1), &owed, out);
        screen_style(s, out, *row == CELL_NULL ? STYLE_RESET : "");
        if (g->columns[i].bar_width)
            place_bar(&g->columns[i], *row == CELL_NUMBER ? strtod(row + 1, NULL) : 0, &owed, out);
    }
    text_put(out, "\n");
    return row;
}

/* chart.c: a result's numeric columns against time.
 *
 * Each numeric column has a panel and a scale of its own, since a price and a volume cannot share
 * one. The other columns name a row's group, and each group is a line in every panel. The first
 * row settles which column is which. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "shell/display/grid.h"
#include "shell/display/plot.h"
#include "shell/display/view.h"

enum { MOST_PANELS = 6, LOWEST_PANEL = 3, ROW_NUMBER = CQL_TIME_COLUMN - 1 };

typedef struct {
    int column;
    series lines[PLOT_LINES];
} panel;

typedef struct {
    double x;
    text label;
} axis_end;

typedef struct {
    view view;
    int x_column; /* Or CQL_TIME_COLUMN, or ROW_NUMBER. */
    panel panels[MOST_PANELS];
    int panel_count, numeric_count;
    int *group_columns;
    int group_column_count;

    int64_t rows;
    axis_end left, right;
    text groups[PLOT_LINES];
    int group_count;
    bool more_groups;
    text scratch;
} chart;

static bool holds_time(const cql_column *column) {
    static const char *const NAMES[] = {"_time",      "ts",   "timestamp", "datetime",
                                        "event_time", "time", "date"};
    for (int i = 0; i < COUNT(NAMES); i++)
        if (strcasecmp(column->name, NAMES[i]) == 0)
            return true;
    return column->type == CQL_TIMESTAMP;
}

static bool is_typed_number(const cql_column *column) {
    return column->type == CQL_INTEGER || column->type == CQL_REAL;
}

/* Carried text has no type. Digits in it are a measure, unless they stand beside an aggregate,
 * where they are more likely a group's key. */
static bool holds_measure(const cql_result *result, int index) {
    const cql_shape *shape = cql_result_shape(result);
    const cql_column *column = cql_result_column(result, index);
    if (!column->carried)
        return is_typed_number(column);
    cql_value value = cql_row_value(result, index);
    double number = 0;
    if (value.type != CQL_NULL && !read_number(value, &number))
        return false;
    for (int i = 0; i < shape->columns && shape->kind != CQL_STREAM; i++)
        if (is_typed_number(cql_result_column(result, i)))
            return number != floor(number);
    return true;
}

static void assign_columns(chart *c) {
    const cql_result *result = c->view.result;
    const cql_shape *shape = cql_result_shape(result);
    c->x_column = shape->timed && shape->kind != CQL_FINAL ? CQL_TIME_COLUMN : ROW_NUMBER;
    for (int i = 0; i < shape->columns; i++) {
        const cql_column *column = cql_result_column(result, i);
        if (holds_time(column)) {
            if (c->x_column == ROW_NUMBER && column->type != CQL_TEXT)
                c->x_column = i;
        } else if (!holds_measure(result, i)) {
            c->group_columns[c->group_column_count++] = i;
        } else if (c->numeric_count++ < MOST_PANELS) {
            c->panels[c->panel_count++].column = i;
        }
    }
}

static bool read_finite(const cql_result *result, int column, double *number) {
    cql_value value = cql_row_value(result, column);
    if (value.type == CQL_NULL || (value.type == CQL_TEXT && !read_number(value, &value.real)))
        return false;
    *number = value.real;
    return isfinite(*number);
}

static void add_printed(const cql_result *result, int column, text *out) {
    cql_value printed = cql_row_text(result, column);
    if (printed.length)
        text_add_printable(out, printed.text, printed.length, false);
    else
        text_put(out, printed.type == CQL_NULL ? "NULL" : "\"\"");
}

/* The line of the current row's group, or -1 if there are too many. */
static int find_group(chart *c) {
    text *name = &c->scratch;
    text_truncate(name, 0);
    for (int i = 0; i < c->group_column_count; i++) {
        text_put(name, i ? " " : "");
        add_printed(c->view.result, c->group_columns[i], name);
    }
    for (int i = 0; i < c->group_count; i++)
        if (strcmp(text_string(&c->groups[i]), text_string(name)) == 0)
            return i;
    if (c->group_count == PLOT_LINES) {
        c->more_groups = true;
        return -1;
    }
    text_put(&c->groups[c->group_count], text_string(name));
    return c->group_count++;
}

static void move_end(chart *c, axis_end *end, double x) {
    end->x = x;
    text_truncate(&end->label, 0);
    if (c->x_column == ROW_NUMBER)
        text_print(&end->label, "row %lld", (long long)c->rows);
    else
        add_printed(c->view.result, c->x_column, &end->label);
}

static void chart_add(view *v) {
    chart *c = (chart *)v;
    if (cql_row_op(v->result) < 0)
        return;
    if (!c->rows++)
        assign_columns(c);
    point p = {.x = (double)c->rows};
    if (c->x_column != ROW_NUMBER && !read_finite(v->result, c->x_column, &p.x))
        return;
    int line = find_group(c);
    if (line < 0)
        return;
    if (p.x < c->left.x)
        move_end(c, &c->left, p.x);
    if (p.x > c->right.x)
        move_end(c, &c->right, p.x);
    for (panel *at = c->panels; at < c->panels + c->panel_count; at++)
        if (read_finite(v->result, at->column, &p.y))
            series_add(&at->lines[line], p);
}

static void add_line(text *out, const char *line, int width) {
    text safe = {0};
    text_add_printable(&safe, line, strlen(line), false);
    text_add_clipped(out, safe.bytes, safe.size, width);
    text_put(out, "\n");
    text_free(&safe);
}

static void draw_time_axis(const chart *c, int width, text *out) {
    text_print(out, "%*s└", PLOT_MARGIN - 1, "");
    text_repeat(out, "─", width - PLOT_MARGIN);
    text_put(out, "\n");
    const text *left = &c->left.label, *right = &c->right.label;
    int spare = width - (int)(left->size + right->size);
    text labels = {0};
    if (spare > PLOT_MARGIN)
        text_print(&labels, "%*s%s%*s", PLOT_MARGIN, "", text_string(left), spare - PLOT_MARGIN,
                   "");
    else
        text_print(&labels, "%s to ", text_string(left));
    text_put(&labels, text_string(right));
    add_line(out, labels.bytes, width);
    text_free(&labels);
}

/* One line, in which the groups share the width. */
static void draw_legend(const chart *c, int width, text *out) {
    const char *more = c->more_groups ? "(and others)" : "";
    int room = width - (int)strlen(more);
    for (int i = 0; i < c->group_count && room > 4; i++) {
        int share = room / (c->group_count - i) - 4;
        text_put(out, i ? "  " : "");
        plot_draw_key(i, c->view.screen, out);
        text_put(out, " ");
        const text *name = &c->groups[i];
        room -= 4 + text_add_clipped(out, text_string(name), name->size, share > 1 ? share : 1);
    }
    text_print(out, "%s%s\n", *more ? "  " : "", more);
}

static void draw_panel(chart *c, panel *at, extent room, int hidden, text *out) {
    const screen *s = c->view.screen;
    text title = {0};
    text_put(&title, cql_result_column(c->view.result, at->column)->name);
    if (hidden)
        text_print(&title, " (no room for %d more)", hidden);
    screen_style(s, out, STYLE_BOLD);
    add_line(out, title.bytes, room.width);
    screen_style(s, out, STYLE_RESET);
    text_free(&title);
    plot p = {at->lines, c->group_count, c->left.x, c->right.x};
    plot_draw(&p, (extent){room.width, room.height - 1}, s, out);
}

static void chart_draw(view *v, extent room, text *out) {
    chart *c = (chart *)v;
    bool legend = c->group_count > 1;
    int height = room.height - 2 - legend;
    int visible = height / LOWEST_PANEL < c->panel_count ? height / LOWEST_PANEL : c->panel_count;
    const char *excuse = !c->rows          ? "no rows to chart"
                         : !c->panel_count ? "no numeric column to chart"
                         : visible < 1 || room.width < 2 * PLOT_MARGIN ? "no room for a chart"
                                                                       : NULL;
    if (excuse) {
        add_line(out, excuse, room.width);
        return;
    }
    for (int i = 0; i < visible; i++)
        draw_panel(c, &c->panels[i], (extent){room.width, height / visible},
                   i == visible - 1 ? c->numeric_count - visible : 0, out);
    draw_time_axis(c, room.width, out);
    if (legend)
        draw_legend(c, room.width, out);
}

static void chart_finish(view *v) {
    extent window = terminal_size(v->screen->fd);
    text lines = {0};
    chart_draw(v, (extent){window.width - 1, window.height - 3}, &lines);
    screen_write(v->screen, &lines);
    text_free(&lines);
}

static void chart_close(view *v) {
    chart *c = (chart *)v;
    for (int line = 0; line < PLOT_LINES; line++) {
        for (int i = 0; i < c->panel_count; i++)
            free(c->panels[i].lines[line].points);
        text_free(&c->groups[line]);
    }
    text_free(&c->left.label);
    text_free(&c->right.label);
    text_free(&c->scratch);
    free(c->group_columns);
}

view *chart_open(const cql_result *result, screen *s) {
    static const view_class class = {
        .add = chart_add, .draw = chart_draw, .finish = chart_finish, .close = chart_close};
    chart *c = allocate(1, sizeof *c);
    c->view = (view){.class = &class, .result = result, .screen = s};
    c->group_columns = allocate(cql_result_shape(result)->columns, sizeof *c->group_columns);
    c->left.x = INFINITY;
    c->right.x = -INFINITY;
    return &c->view;
}

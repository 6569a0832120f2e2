/* chart.c: a result's measures against time, or as bars if it has no time.
 *
 * Each measure has a panel and a scale of its own, since a price and a volume cannot share one.
 * A row's group is named by the query's keys, or else by its text, and is a line in every panel.
 * The first row settles which column is which. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "shell/display/axis.h"
#include "shell/display/grid.h"
#include "shell/display/view.h"

enum { MOST_PANELS = 6, LOWEST_PANEL = 3, ROW_NUMBER = CQL_TIME_COLUMN - 1 };
enum { MOST_STREAMED_BARS = 50 }; /* A longer stream is a line against its rows' numbers. */

typedef struct {
    int column;
    series lines[PLOT_LINES];
} panel;

typedef struct {
    view view;
    int x_column; /* Or CQL_TIME_COLUMN, or ROW_NUMBER. */
    panel panels[MOST_PANELS];
    int panel_count, measure_count;
    int *group_columns;
    int group_column_count;

    int64_t rows;
    long utc_offset; /* Of the latest time, as it prints. The whole axis has it. */
    view *bars;      /* If set, it is shown instead. */
    plot plot;       /* But for its lines, which each panel has. */
    text groups[PLOT_LINES];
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

static bool read_finite(const cql_result *result, int column, double *number) {
    cql_value value = cql_row_value(result, column);
    if (value.type == CQL_NULL || (value.type == CQL_TEXT && !read_number(value, &value.real)))
        return false;
    *number = value.real;
    return isfinite(*number);
}

static bool holds_numbers(const cql_result *result, int index) {
    const cql_column *column = cql_result_column(result, index);
    double number;
    return column->type != CQL_TEXT ||
           (column->carried &&
            (cql_row_value(result, index).type == CQL_NULL || read_finite(result, index, &number)));
}

/* The times at which a total changes are not what it is about. */
static void assign_columns(chart *c) {
    const cql_result *result = c->view.result;
    const cql_shape *shape = cql_result_shape(result);
    bool has_keys = false, is_total = shape->kind == CQL_CHANGES && !shape->windowed;
    for (int i = 0; i < shape->columns; i++)
        has_keys |= cql_result_column(result, i)->is_key;
    c->x_column = shape->timed && !is_total ? CQL_TIME_COLUMN : ROW_NUMBER;
    for (int i = 0; i < shape->columns; i++) {
        const cql_column *column = cql_result_column(result, i);
        bool is_time = holds_time(column) && holds_numbers(result, i);
        if (is_time && c->x_column == ROW_NUMBER && column->is_key == has_keys)
            c->x_column = i;
        else if (has_keys ? column->is_key : !holds_time(column) && !holds_numbers(result, i))
            c->group_columns[c->group_column_count++] = i;
        else if (!is_time && holds_numbers(result, i) && c->measure_count++ < MOST_PANELS)
            c->panels[c->panel_count++].column = i;
    }
    c->plot.holds = shape->kind == CQL_CHANGES && c->x_column == CQL_TIME_COLUMN;
    c->plot.step = shape->kind == CQL_WINDOWS ? shape->slide : 0;
    if (c->x_column != ROW_NUMBER || !c->panel_count)
        return;
    c->bars = relation_open(result, c->view.screen);
    for (int i = 0; i < c->panel_count; i++)
        relation_add_bars(c->bars, c->panels[i].column);
}

/* The line of the current row's group, or -1 if there are too many. */
static int find_group(chart *c) {
    text *name = &c->scratch;
    text_truncate(name, 0);
    for (int i = 0; i < c->group_column_count; i++) {
        cql_value printed = cql_row_text(c->view.result, c->group_columns[i]);
        text_put(name, i ? " " : "");
        text_add_printable(name, printed.text, printed.length, false);
        text_put(name, printed.length ? "" : printed.type == CQL_NULL ? "NULL" : "\"\"");
    }
    for (int i = 0; i < c->plot.count; i++)
        if (strcmp(text_string(&c->groups[i]), text_string(name)) == 0)
            return i;
    if (c->plot.count == PLOT_LINES) {
        c->more_groups = true;
        return -1;
    }
    text_put(&c->groups[c->plot.count], text_string(name));
    return c->plot.count++;
}

static long printed_offset(const cql_result *result, int column) {
    cql_value printed = cql_row_text(result, column);
    char end[sizeof "+00:00"] = "";
    struct tm fields = {0};
    if (cql_row_value(result, column).type == CQL_TIMESTAMP)
        memcpy(end, printed.text + printed.length - (sizeof end - 1), sizeof end - 1);
    return strptime(end, "%z", &fields) ? fields.tm_gmtoff : 0;
}

static void add_points(chart *c) {
    const cql_result *result = c->view.result;
    point p = {.x = (double)c->rows};
    int line =
        c->x_column == ROW_NUMBER || read_finite(result, c->x_column, &p.x) ? find_group(c) : -1;
    if (line < 0)
        return;
    if (p.x > c->plot.right)
        c->utc_offset = printed_offset(result, c->x_column);
    c->plot.left = fmin(c->plot.left, p.x);
    c->plot.right = fmax(c->plot.right, p.x);
    bool leaves = cql_row_op(result) < 0;
    for (panel *at = c->panels; at < c->panels + c->panel_count; at++) {
        series *s = &at->lines[line];
        bool known = read_finite(result, at->column, &p.y);
        if (known && leaves && !c->plot.holds)
            series_remove(s, p);
        else if (known)
            series_add(s, p);
        s->broken = !known || (leaves && c->plot.holds);
    }
}

static void chart_add(view *v) {
    chart *c = (chart *)v;
    bool is_stream = cql_result_shape(v->result)->kind == CQL_STREAM;
    if (!c->rows++)
        assign_columns(c);
    if (is_stream && c->rows > MOST_STREAMED_BARS) {
        view_close(c->bars);
        c->bars = NULL;
    }
    if (c->bars)
        c->bars->class->add(c->bars);
    if (!c->bars || is_stream)
        add_points(c);
}

/* Times that are numbers count from 1970 if they are large enough, in the units that cql assumes.
 */
static double units_per_second(const chart *c) {
    const cql_column *x = cql_result_column(c->view.result, c->x_column);
    double left = c->plot.left;
    if (x && x->type == CQL_TIMESTAMP)
        return 1;
    return left < 1e9 || c->plot.right > 1e19 ? 0
           : left < 1e11                      ? 1
           : left < 1e14                      ? 1e3
           : left < 1e17                      ? 1e6
                                              : 1e9;
}

/* One line, in which the groups share the width. */
static void draw_legend(const chart *c, int width, text *out) {
    const char *more = c->more_groups ? "(and others)" : "";
    int room = width - (int)strlen(more);
    for (int i = 0; i < c->plot.count && room > 4; i++) {
        int share = room / (c->plot.count - i) - 4;
        text_put(out, i ? "  " : "");
        plot_draw_key(i, c->view.screen, out);
        text_put(out, " ");
        const text *name = &c->groups[i];
        room -= 4 + text_add_clipped(out, text_string(name), name->size, MOST(share, 1));
    }
    text_print(out, "%s%s\n", *more ? "  " : "", more);
}

static void draw_panel(chart *c, panel *at, extent room, int hidden, text *out) {
    const screen *s = c->view.screen;
    text title = {0};
    text_put(&title, cql_result_column(c->view.result, at->column)->name);
    if (c->plot.count == 1 && c->group_column_count)
        text_print(&title, " of %s", text_string(&c->groups[0]));
    if (c->x_column == ROW_NUMBER)
        text_put(&title, ", by row");
    if (hidden)
        text_print(&title, " (no room for %d more)", hidden);
    screen_style(s, out, STYLE_BOLD);
    text_add_line(out, title.bytes, room.width);
    screen_style(s, out, STYLE_RESET);
    text_free(&title);
    c->plot.lines = at->lines;
    plot_draw(&c->plot, (extent){room.width, room.height - 1}, s, out);
}

static void chart_draw(view *v, extent room, text *out) {
    chart *c = (chart *)v;
    if (c->bars) {
        c->bars->class->draw(c->bars, room, out);
        return;
    }
    bool legend = c->plot.count > 1;
    int height = room.height - 2 - legend, visible = LEAST(height / LOWEST_PANEL, c->panel_count);
    const char *excuse = c->rows && !c->panel_count ? "no numeric column to chart"
                         : !c->plot.count           ? "no rows to chart"
                         : visible < 1 || room.width < 2 * PLOT_MARGIN ? "no room for a chart"
                                                                       : NULL;
    if (excuse) {
        text_add_line(out, excuse, room.width);
        return;
    }
    for (int i = 0; i < visible; i++)
        draw_panel(c, &c->panels[i], (extent){room.width, height / visible},
                   i == visible - 1 ? c->measure_count - visible : 0, out);
    plot local = c->plot;
    local.left += (double)c->utc_offset;
    local.right += (double)c->utc_offset;
    axis_draw(&local, units_per_second(c), room.width, out);
    if (legend)
        draw_legend(c, room.width, out);
}

static void chart_scroll(view *v, key pressed) {
    view *bars = ((chart *)v)->bars;
    if (bars)
        bars->class->scroll(bars, pressed);
}

static void chart_finish(view *v) {
    view *bars = ((chart *)v)->bars;
    extent window = terminal_size(v->screen->fd);
    if (bars)
        bars->class->finish(bars);
    else
        view_print(v, (extent){window.width - 1, window.height - 3});
}

static void chart_close(view *v) {
    chart *c = (chart *)v;
    for (int line = 0; line < PLOT_LINES; line++) {
        for (int i = 0; i < c->panel_count; i++)
            free(c->panels[i].lines[line].points);
        text_free(&c->groups[line]);
    }
    view_close(c->bars);
    text_free(&c->scratch);
    free(c->group_columns);
}

view *chart_open(const cql_result *result, screen *s) {
    static const view_class class = {.add = chart_add,
                                     .draw = chart_draw,
                                     .scroll = chart_scroll,
                                     .finish = chart_finish,
                                     .close = chart_close};
    chart *c = allocate(1, sizeof *c);
    c->view = (view){.class = &class, .result = result, .screen = s};
    c->group_columns = allocate(cql_result_shape(result)->columns, sizeof *c->group_columns);
    c->plot = (plot){.left = INFINITY, .right = -INFINITY};
    return &c->view;
}

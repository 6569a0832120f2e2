/* table.c: a result as an aligned table, in bounded memory.
 *
 * Rows are held and measured until there are many or the input pauses. Every row is aligned with
 * the nearest header above it: when later rows need more room, the header is printed again. */
#include "shell/display/grid.h"
#include "shell/display/view.h"

enum { MOST_WAITING_BYTES = 4 * 1024 * 1024 };

typedef struct {
    view view;
    grid grid;
    text rows; /* Not yet printed. */
    bool started;
} table;

static void print_rows(table *t) {
    screen *s = t->view.screen;
    const char *first = text_string(&t->rows), *end = first + t->rows.size;
    bool moved = false;
    for (const char *row = first; row < end;)
        row = grid_measure(&t->grid, row, &moved);

    text lines = {0};
    bool follows_on = t->started && s->last_writer == t;
    int query = cql_result_shape(t->view.result)->query;
    if (follows_on && moved)
        text_put(&lines, "\n");
    if (!follows_on && query)
        text_print(&lines, "query %d:\n", query);
    if (!follows_on || moved)
        grid_draw_header(&t->grid, s, &lines);
    for (const char *row = first; row < end;)
        row = grid_draw_row(&t->grid, row, s, &lines);
    screen_write(s, &lines);
    s->last_writer = t;
    t->started = true;
    text_free(&lines);
    text_truncate(&t->rows, 0);
}

static void table_add(view *v) {
    table *t = (table *)v;
    grid_read_row(&t->grid, v->result, &t->rows);
    if (t->rows.size >= MOST_WAITING_BYTES)
        print_rows(t);
}

static void table_flush(view *v) {
    table *t = (table *)v;
    if (t->rows.size)
        print_rows(t);
}

static void table_finish(view *v) {
    table *t = (table *)v;
    if (t->rows.size || (!t->started && !cql_result_shape(v->result)->query))
        print_rows(t);
}

static void table_close(view *v) {
    table *t = (table *)v;
    grid_close(&t->grid);
    text_free(&t->rows);
}

view *table_open(const cql_result *result, screen *s) {
    static const view_class class = {
        .add = table_add, .flush = table_flush, .finish = table_finish, .close = table_close};
    table *t = allocate(1, sizeof *t);
    t->view = (view){.class = &class, .result = result, .screen = s};
    grid_open(&t->grid, result, true);
    return &t->view;
}

/* relation.c: the live table, which shows what a result's changes add up to.
 *
 * The rows are kept in a search tree in the order they are shown: by `order by`, then from left to
 * right, so that a group stays in its place while its aggregates change. A change costs O(log n).
 * Columns only ever widen, which keeps them from jittering. It also shows a chart's bars, and then
 * the rows of a result that has no deletions keep the order in which they came. */
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "shell/display/grid.h"
#include "shell/display/view.h"

typedef struct {
    int column;
    bool descending, nulls_first;
} order_key;

typedef struct {
    view view;
    grid grid;
    order_key *order; /* The `order by` keys, and then every column. */
    int order_count;
    void *tree; /* Of entries. */
    int64_t size;
    int64_t top, page; /* The first row in sight, and how many were. */
    bool has_bars;
    text scratch;
} relation;

typedef struct {
    const char *bytes;
    double number;
} cell;

/* One allocation: the row's bytes follow its cells. */
typedef struct {
    const relation *owner; /* A tree's comparison gets no context. */
    int64_t copies, arrival;
    cell cells[];
} entry;

static int compare_cells(const cell *a, const cell *b, const order_key *key) {
    bool a_null = *a->bytes == CELL_NULL, b_null = *b->bytes == CELL_NULL;
    if (a_null || b_null)
        return key->nulls_first ? b_null - a_null : a_null - b_null;
    int order = 0;
    if (*a->bytes == CELL_NUMBER && *b->bytes == CELL_NUMBER)
        order = (a->number > b->number) - (a->number < b->number);
    if (!order)
        order = strcmp(a->bytes, b->bytes);
    return key->descending ? -order : order;
}

static int compare_entries(const void *left, const void *right) {
    const entry *a = left, *b = right;
    int order = (a->arrival > b->arrival) - (a->arrival < b->arrival);
    for (int i = 0; i < a->owner->order_count && !order; i++) {
        const order_key *key = &a->owner->order[i];
        order = compare_cells(&a->cells[key->column], &b->cells[key->column], key);
    }
    return order;
}

static entry *read_entry(relation *r) {
    text_truncate(&r->scratch, 0);
    grid_read_row(&r->grid, r->view.result, &r->scratch);
    size_t head = sizeof(entry) + r->grid.count * sizeof(cell);
    entry *e = allocate(1, head + r->scratch.size);
    e->owner = r;
    e->arrival = cql_result_shape(r->view.result)->kind == CQL_CHANGES ? 0 : r->size;
    const char *at = memcpy((char *)e + head, r->scratch.bytes, r->scratch.size);
    for (int i = 0; i < r->grid.count; i++, at = cell_next(at)) {
        cql_value value = cql_row_value(r->view.result, i);
        if (value.type == CQL_TEXT && *at == CELL_NUMBER)
            read_number(value, &value.real);
        e->cells[i] = (cell){at, value.real};
    }
    return e;
}

static void relation_add(view *v) {
    relation *r = (relation *)v;
    entry *row = read_entry(r);
    entry *kept = *(entry **)or_give_up(tsearch(row, &r->tree, compare_entries));
    if (kept != row)
        free(row);
    int op = cql_row_op(v->result);
    r->size += op;
    kept->copies += op;
    if (!kept->copies) {
        tdelete(kept, &r->tree, compare_entries);
        free(kept);
    }
}

typedef struct {
    const char **rows;
    int64_t skipped, count, wanted;
} selection;

static void select_entry(const void *node, VISIT visit, void *context) {
    selection *some = context;
    if (some->count == some->wanted || (visit != postorder && visit != leaf))
        return;
    const entry *e = *(entry *const *)node;
    for (int64_t i = 0; i < e->copies && some->count < some->wanted; i++)
        if (some->skipped-- <= 0)
            some->rows[some->count++] = e->cells[0].bytes;
}

/* Draws the header and `wanted` rows from `top` on; fitted to `width`, unless that is 0. */
static void draw_rows(relation *r, int64_t wanted, int width, text *out) {
    selection some = {allocate(wanted, sizeof *some.rows), r->top, 0, wanted};
    twalk_r(r->tree, select_entry, &some);
    for (int i = 0; i < r->grid.count; i++)
        r->grid.columns[i].low = r->grid.columns[i].high = 0;
    bool moved = false;
    for (int64_t i = 0; i < some.count; i++)
        grid_measure(&r->grid, some.rows[i], &moved);
    if (width)
        grid_fit(&r->grid, width);
    grid_draw_header(&r->grid, r->view.screen, out);
    for (int64_t i = 0; i < some.count; i++)
        grid_draw_row(&r->grid, some.rows[i], r->view.screen, out);
    free(some.rows);
}

static void describe_part(text *out, const char *what, int64_t first, int64_t end, int64_t all) {
    if (end - first >= all)
        return;
    text_print(out, "%s%s ", out->size ? ", " : "", what);
    text_add_count(out, first + 1);
    text_put(out, " to ");
    text_add_count(out, end);
    text_put(out, " of ");
    text_add_count(out, all);
}

/* The last line is kept for saying which part is in sight. */
static void relation_draw(view *v, extent room, text *out) {
    relation *r = (relation *)v;
    if (room.height < 3)
        return;
    r->page = MOST(LEAST(r->size, room.height - 3), 0);
    r->top = MOST(LEAST(r->top, r->size - r->page), 0);
    draw_rows(r, r->page, room.width, out);
    text part = {0};
    describe_part(&part, "rows", r->top, r->top + r->page, r->size);
    describe_part(&part, "columns", r->grid.first, r->grid.end, r->grid.count);
    if (part.size)
        text_add_line(out, part.bytes, room.width);
    text_free(&part);
}

static void relation_scroll(view *v, key pressed) {
    relation *r = (relation *)v;
    grid *g = &r->grid;
    int64_t moves[KEY_RIGHT + 1] = {[KEY_UP] = -1,
                                    [KEY_DOWN] = 1,
                                    [KEY_PAGE_UP] = -r->page,
                                    [KEY_PAGE_DOWN] = r->page,
                                    [KEY_TOP] = -r->size,
                                    [KEY_BOTTOM] = r->size};
    r->top = MOST(LEAST(r->top + moves[pressed], r->size - r->page), 0);
    int right = pressed == KEY_RIGHT && g->end < g->count, left = pressed == KEY_LEFT && g->first;
    g->first += right - left;
    g->end += right - left;
}

/* What stays is the answer, so it is printed whole, in columns that are no wider than it needs. */
static void relation_finish(view *v) {
    relation *r = (relation *)v;
    grid old = r->grid;
    grid_open(&r->grid, v->result, false);
    for (int i = 0; i < old.count; i++)
        r->grid.columns[i].has_bars = old.columns[i].has_bars;
    grid_close(&old);
    r->top = 0;
    text lines = {0};
    draw_rows(r, MOST(r->size, 0), r->has_bars ? terminal_size(v->screen->fd).width - 1 : 0,
              &lines);
    screen_write(v->screen, &lines);
    text_free(&lines);
}

static void relation_close(view *v) {
    relation *r = (relation *)v;
    tdestroy(r->tree, free);
    grid_close(&r->grid);
    free(r->order);
    text_free(&r->scratch);
}

void relation_add_bars(view *v, int column) {
    relation *r = (relation *)v;
    r->has_bars = r->grid.columns[column].has_bars = true;
}

view *relation_open(const cql_result *result, screen *s) {
    static const view_class class = {.add = relation_add,
                                     .draw = relation_draw,
                                     .scroll = relation_scroll,
                                     .finish = relation_finish,
                                     .close = relation_close};
    const cql_shape *shape = cql_result_shape(result);
    relation *r = allocate(1, sizeof *r);
    r->view = (view){.class = &class, .result = result, .screen = s};
    grid_open(&r->grid, result, false);
    r->order_count = shape->order_keys + shape->columns;
    r->order = allocate(r->order_count, sizeof *r->order);
    for (int i = 0; i < shape->columns; i++) {
        const cql_column *column = cql_result_column(result, i);
        if (column->order_rank)
            r->order[column->order_rank - 1] =
                (order_key){i, column->descending, column->nulls_first};
        r->order[shape->order_keys + i] = (order_key){.column = i};
    }
    return &r->view;
}

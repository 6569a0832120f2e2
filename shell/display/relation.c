/* relation.c: the live table, which shows what a result's changes add up to.
 *
 * The rows are kept in a search tree in the order they are shown: by `order by`, then from left to
 * right, so that a group stays in its place while its aggregates change. A change costs O(log n).
 * Columns only ever widen, which keeps them from jittering. */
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
    text scratch;
} relation;

typedef struct {
    const char *bytes;
    double number;
} cell;

/* One allocation: the row's bytes follow its cells. */
typedef struct {
    const relation *owner; /* A tree's comparison gets no context. */
    int64_t copies;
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
    int order = 0;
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
    int64_t count, wanted;
} selection;

static void select_entry(const void *node, VISIT visit, void *context) {
    selection *first = context;
    if (first->count == first->wanted || (visit != postorder && visit != leaf))
        return;
    const entry *e = *(entry *const *)node;
    for (int64_t i = 0; i < e->copies && first->count < first->wanted; i++)
        first->rows[first->count++] = e->cells[0].bytes;
}

/* Draws the header and the first `wanted` rows; fitted to `width`, unless that is 0. */
static void draw_rows(relation *r, int64_t wanted, int width, text *out) {
    selection first = {allocate(wanted, sizeof *first.rows), 0, wanted};
    twalk_r(r->tree, select_entry, &first);
    bool moved = false;
    for (int64_t i = 0; i < first.count; i++)
        grid_measure(&r->grid, first.rows[i], &moved);
    if (width)
        grid_fit(&r->grid, width);
    grid_draw_header(&r->grid, r->view.screen, out);
    for (int64_t i = 0; i < first.count; i++)
        grid_draw_row(&r->grid, first.rows[i], r->view.screen, out);
    free(first.rows);
}

static void relation_draw(view *v, extent room, text *out) {
    relation *r = (relation *)v;
    int64_t lines = room.height - 2;
    if (lines < 1)
        return;
    int64_t visible = r->size <= lines ? r->size : lines - 1;
    draw_rows(r, visible > 0 ? visible : 0, room.width, out);
    if (visible < r->size) {
        text more = {0};
        text_put(&more, "… ");
        text_add_count(&more, r->size - visible);
        text_put(&more, " more rows");
        text_add_clipped(out, more.bytes, more.size, room.width);
        text_put(out, "\n");
        text_free(&more);
    }
}

/* What stays is the answer, so it is printed whole. */
static void relation_finish(view *v) {
    relation *r = (relation *)v;
    grid_close(&r->grid);
    grid_open(&r->grid, v->result, false);
    text lines = {0};
    draw_rows(r, r->size > 0 ? r->size : 0, 0, &lines);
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

view *relation_open(const cql_result *result, screen *s) {
    static const view_class class = {.add = relation_add,
                                     .draw = relation_draw,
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

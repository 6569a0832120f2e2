#include "relops/join/sorted.h"

static const sorted_row *row_of(const tree_node *node) {
    return (const sorted_row *)node;
}

static int sorted_by(const sorted_side *rows) {
    return rows->params->sides[rows->side].sorted_by;
}

/* The values of `row`, which is of `side`, in the bounds that `rows` are sorted by. */
ALWAYS_INLINE void get_values(const sorted_side *rows, int side, const uint64_t *row,
                              value *values) {
    for (int b = 0; b < sorted_by(rows); b++) {
        const row_field *f = &rows->layouts[side]->fields[rows->params->bounds[b].columns[side]];
        values[b].type = f->type;
        values[b].text.words[0] = row[f->at];
        values[b].text.words[1] = row[f->at + !f->mask];
    }
}

ALWAYS_INLINE void get_queued(const sorted_side *rows, uint32_t index, value *values) {
    get_values(rows, rows->side, key_queue_at(rows->queues, rows->queue, index), values);
}

ALWAYS_INLINE bool is_before(const sorted_side *rows, const value *a, const value *b) {
    int order = compare_values(a, b);
    return (order || sorted_by(rows) == 1 ? order : compare_values(a + 1, b + 1)) < 0;
}

/* A longer queue is known to be in order. */
bool sorted_queue_takes(sorted_side rows, const uint64_t *row) {
    value later[MAX_JOIN_BOUNDS], earlier[MAX_JOIN_BOUNDS];
    uint32_t count = rows.queue->count;
    get_values(&rows, rows.side, row, later);
    for (uint32_t i = count; i > (count > FEW_ROWS ? count - 1 : 0); i--) {
        get_queued(&rows, i - 1, earlier);
        if (is_before(&rows, later, earlier))
            return false;
        memcpy(later, earlier, sizeof later);
    }
    return true;
}

typedef struct {
    const sorted_side *rows;
    const value *values;
} new_row;

/* Never 0, so that a new row goes after its equals. */
ALWAYS_INLINE int compare_new_row(const void *key, const tree_node *node) {
    const new_row *added = key;
    return is_before(added->rows, added->values, row_of(node)->values) ? -1 : 1;
}

status sorted_add(sorted_side rows, const row_pool *pool, uint32_t id, sorted_row **out) {
    *out = mem_alloc(pool->mem, sizeof **out + (size_t)sorted_by(&rows) * sizeof(value));
    if (!*out)
        return ERR_MEMORY;
    (*out)->id = id;
    get_values(&rows, rows.side, row_pool_row(pool, id), (*out)->values);
    tree_place place;
    tree_find(rows.tree, &(new_row){&rows, (*out)->values}, compare_new_row, &place);
    tree_insert(rows.tree, &(*out)->node, place, 1);
    return OK;
}

void sorted_remove(tree *rows, sorted_row *row) {
    tree_remove(rows, &row->node);
    mem_free(row);
}

static void dispose(tree_node *node, void *context) {
    (void)context;
    mem_free(node);
}

void sorted_clear(tree *rows) {
    tree_clear(rows, dispose, NULL);
}

/* Whether a row passes the tests that hold for a prefix of the order, or those for a suffix. */
ALWAYS_INLINE bool passes(const sorted_cursor *c, const value *values, bool prefix) {
    for (int b = 0; b < sorted_by(&c->rows); b++) {
        const join_bound *bound = &c->rows.params->bounds[b];
        if ((bound->lesser == c->rows.side) == prefix
                ? !bound_holds(bound, c->rows.side, &values[b], &c->probe[b])
                : c->unless && bound_holds(bound, c->rows.side, &values[b], c->unless))
            return false;
    }
    return true;
}

/* Where that prefix of a long queue ends, or that suffix starts. */
static uint32_t search_queue(const sorted_cursor *c, bool prefix) {
    uint32_t low = 0;
    for (uint32_t high = c->rows.queue->count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        value values[MAX_JOIN_BOUNDS];
        get_queued(&c->rows, middle, values);
        if (passes(c, values, prefix) == prefix)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* An insertion sort of the rows that pass. */
static void read_queue(sorted_cursor *c) {
    value values[FEW_ROWS][MAX_JOIN_BOUNDS];
    c->next = c->end = 0;
    for (uint32_t i = 0; i < c->rows.queue->count; i++) {
        get_queued(&c->rows, i, values[i]);
        if (!passes(c, values[i], true) || !passes(c, values[i], false))
            continue;
        uint32_t at = c->end++;
        for (; at && is_before(&c->rows, values[i], values[c->few[at - 1]]); at--)
            c->few[at] = c->few[at - 1];
        c->few[at] = (uint8_t)i;
    }
}

static uint32_t current(const sorted_cursor *c) {
    if (!c->rows.queue)
        return c->at && passes(c, row_of(c->at)->values, true) ? row_of(c->at)->id : NO_ROW;
    return c->next >= c->end ? NO_ROW : c->rows.queue->count > FEW_ROWS ? c->next : c->few[c->next];
}

uint32_t sorted_first(sorted_cursor *c, const uint64_t *probe) {
    get_values(&c->rows, !c->rows.side, probe, c->probe);
    if (!c->rows.queue) {
        c->at = NULL;
        for (const tree_node *node = c->rows.tree->root; node;) {
            bool reached = passes(c, row_of(node)->values, false);
            c->at = reached ? node : c->at;
            node = node->child[!reached];
        }
    } else if (c->rows.queue->count > FEW_ROWS) {
        c->next = search_queue(c, false);
        c->end = search_queue(c, true);
    } else {
        read_queue(c);
    }
    return current(c);
}

uint32_t sorted_next(sorted_cursor *c) {
    if (c->rows.queue)
        c->next++;
    else
        c->at = tree_next(c->at);
    return current(c);
}

const value *sorted_loosest(sorted_side rows) {
    const tree_node *node =
        rows.params->bounds[0].lesser == rows.side ? tree_first(rows.tree) : tree_last(rows.tree);
    return node ? row_of(node)->values : NULL;
}

#include "relops/join/sorted.h"

static const sorted_row *row_of(const tree_node *node) {
    return (const sorted_row *)node;
}

static value bounded_value(const sorted_side *rows, int bound, int side, const uint64_t *row) {
    return row_get(&rows->pools[side]->layout, row, rows->params->bounds[bound].columns[side]);
}

static int sorted_by(const sorted_side *rows) {
    return rows->params->sides[rows->side].sorted_by;
}

typedef struct {
    const value *values;
    int count;
} new_row;

/* Never 0, so that a new row goes after its equals. */
ALWAYS_INLINE int compare_new_row(const void *key, const tree_node *node) {
    const new_row *added = key;
    int order = 0;
    for (int b = 0; !order && b < added->count; b++)
        order = compare_values(&added->values[b], &row_of(node)->values[b]);
    return order < 0 ? -1 : 1;
}

status sorted_add(sorted_side rows, uint32_t id, sorted_row **out) {
    const row_pool *pool = rows.pools[rows.side];
    int count = sorted_by(&rows);
    *out = mem_alloc(pool->mem, sizeof **out + (size_t)count * sizeof(value));
    if (!*out)
        return ERR_MEMORY;
    (*out)->id = id;
    for (int b = 0; b < count; b++)
        (*out)->values[b] = bounded_value(&rows, b, rows.side, row_pool_row(pool, id));
    tree_place place;
    tree_find(rows.tree, &(new_row){(*out)->values, count}, compare_new_row, &place);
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

ALWAYS_INLINE bool holds(const sorted_side *rows, int bound, const tree_node *node,
                         const value *other) {
    return bound_holds(&rows->params->bounds[bound], rows->side, &row_of(node)->values[bound],
                       other);
}

/* Whether `node` passes the tests that hold for a prefix of the order, or those for a suffix. */
ALWAYS_INLINE bool passes(const sorted_cursor *c, const tree_node *node, bool prefix) {
    const join_params *params = c->rows.params;
    for (int b = 0; b < sorted_by(&c->rows); b++) {
        if ((params->bounds[b].lesser == c->rows.side) == prefix
                ? !holds(&c->rows, b, node, &c->probe_values[b])
                : c->unless && holds(&c->rows, b, node, &c->unless_value))
            return false;
    }
    return true;
}

static uint32_t current(const sorted_cursor *c) {
    return c->at && passes(c, c->at, true) ? row_of(c->at)->id : NO_ROW;
}

uint32_t sorted_first(sorted_cursor *c) {
    for (int b = 0; b < sorted_by(&c->rows); b++)
        c->probe_values[b] = bounded_value(&c->rows, b, !c->rows.side, c->probe);
    if (c->unless)
        c->unless_value = bounded_value(&c->rows, 0, !c->rows.side, c->unless);
    c->at = NULL;
    for (const tree_node *node = c->rows.tree->root; node;) {
        bool reached = passes(c, node, false);
        c->at = reached ? node : c->at;
        node = node->child[!reached];
    }
    return current(c);
}

uint32_t sorted_next(sorted_cursor *c) {
    c->at = tree_next(c->at);
    return current(c);
}

const uint64_t *sorted_loosest(sorted_side rows) {
    const tree_node *node =
        rows.params->bounds[0].lesser == rows.side ? tree_first(rows.tree) : tree_last(rows.tree);
    return node ? row_pool_row(rows.pools[rows.side], row_of(node)->id) : NULL;
}

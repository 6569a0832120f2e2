#include "core/pick/sequence.h"

static const sequencer *sequencer_of(const aggregate *self) {
    return (const sequencer *)self;
}

status sequencer_init(sequencer *s, const aggregate_request *request, int then, arena *a) {
    int count = request->args.count;
    value_type *types = ARENA_ARRAY(a, value_type, count);
    s->order = ARENA_ARRAY(a, sort_key, request->order_count + 2);
    if (!types || !s->order)
        return ERR_MEMORY;
    for (int i = 0; i < count; i++) /* A cell of TYPE_NULL would not be saved. */
        types[i] = request->args.types[i] == TYPE_NULL ? TYPE_INT : request->args.types[i];
    s->args = (schema){count, types};
    for (s->order_count = 0; s->order_count < request->order_count; s->order_count++)
        s->order[s->order_count] = request->order[s->order_count];
    if (then >= 0)
        s->order[s->order_count++] = (sort_key){.column = then};
    if (request->numbered)
        s->order[s->order_count++] = (sort_key){.column = count - 1};
    return OK;
}

static int compare(const script_context *c, uint32_t row, const tree_node *node) {
    return sequence_compare_row(c, row, sequence_cells(node));
}

/* Its cells are zeros, which own nothing. */
static sequence_row *new_row(const sequencer *s, tree *rows, tree_place place, memory *mem) {
    sequence_row *made = mem_zalloc(mem, sizeof *made + (size_t)s->args.count * sizeof(cell));
    if (made)
        tree_insert(rows, &made->node, place, 1);
    return made;
}

status sequence_add(const script_context *c, tree *rows, uint32_t row, tree_node **added) {
    const sequencer *s = sequencer_of(c->self);
    tree_place place = {0};
    for (tree_node *n = rows->root; n; n = n->child[place.side])
        place = (tree_place){n, compare(c, row, n) >= 0};
    sequence_row *made = new_row(s, rows, place, c->mem);
    if (!made)
        return ERR_MEMORY;
    *added = &made->node;
    for (int i = 0; i < s->args.count; i++)
        TRY(cell_replace(&made->cells[i], cell_at(&c->run->args[i], row), c->mem));
    return OK;
}

status sequence_find(const script_context *c, const tree *rows, uint32_t row, tree_node **found) {
    *found = NULL;
    for (tree_node *n = rows->root; n;) {
        int order = compare(c, row, n);
        *found = order ? *found : n;
        n = n->child[order > 0];
    }
    return *found ? OK : script_missing_row(c->run);
}

static void dispose(tree_node *node, void *self) {
    for (int i = 0; i < sequencer_of(self)->args.count; i++)
        text_disown(&((sequence_row *)node)->cells[i]);
    mem_free(node);
}

void sequence_drop(const aggregate *self, tree *rows, tree_node *node) {
    tree_remove(rows, node);
    dispose(node, (void *)self);
}

status sequence_change(const script_context *c, void *state, uint32_t row, bool removing) {
    tree_node *node;
    if (!removing)
        return sequence_add(c, state, row, &node);
    TRY(sequence_find(c, state, row, &node));
    sequence_drop(c->self, state, node);
    return OK;
}

void sequence_release(const aggregate *self, void *state) {
    tree_clear(state, dispose, (void *)self);
}

void sequence_persist_row(const sequencer *s, cell *row, memory *mem, archive *a) {
    for (int arg = 0; arg < s->args.count; arg++) {
        cell x = row[arg];
        cell_persist(&x, s->args.types[arg], a);
        if (a->loading)
            archive_check(a, cell_replace(&row[arg], x, mem));
    }
}

void sequence_persist(const aggregate *self, void *state, memory *mem, archive *a) {
    const sequencer *s = sequencer_of(self);
    size_t count = (size_t)tree_total(state);
    archive_count(a, &count);
    sequence_row *row = NULL;
    for (size_t i = 0; i < count && a->status == OK; i++) {
        tree_node *before = (tree_node *)row;
        row = a->loading ? new_row(s, state, (tree_place){before, 1}, mem)
                         : (sequence_row *)(before ? tree_next(before) : tree_first(state));
        if (row)
            sequence_persist_row(s, row->cells, mem, a);
        else
            archive_check(a, ERR_MEMORY);
    }
}

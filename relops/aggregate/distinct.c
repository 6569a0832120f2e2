/* distinct.c: counts different values itself, where no operator drops the repeats, as in a frame.
 *
 * The values are in a tree, each with how many rows have it. */
#include "core/pick/entry.h"
#include "core/rows/tree.h"
#include "core/script.h"
#include "relops/aggregate/makers.h"

typedef struct {
    aggregate base;
    value_type argument;
} counter;

typedef struct {
    tree_node node;
    cell value;
    int64_t rows;
} tally;

static int compare_values(const void *key, const tree_node *node) {
    return cell_compare(key, &((const tally *)node)->value);
}

static void dispose(tree_node *node, void *context) {
    (void)context;
    text_disown(&((tally *)node)->value);
    mem_free(node);
}

static status add_rows(tree *values, cell x, int64_t rows, memory *mem) {
    tree_place place;
    tally *t = (tally *)tree_find(values, &x, compare_values, &place);
    if (t) {
        t->rows += rows;
        return OK;
    }
    if (!(t = mem_zalloc(mem, sizeof *t)))
        return ERR_MEMORY;
    tree_insert(values, &t->node, place, 1);
    t->value = x;
    t->rows = rows;
    return text_own(&t->value, mem);
}

static status change(const script_context *c, void *state, uint32_t row, bool removing) {
    cell x = cell_at(c->run->args, row);
    if (!removing)
        return add_rows(state, x, 1, c->mem);
    tree_place place;
    tally *t = (tally *)tree_find(state, &x, compare_values, &place);
    if (!t)
        return script_missing_row(c->run);
    if (!--t->rows) {
        tree_remove(state, &t->node);
        dispose(&t->node, NULL);
    }
    return OK;
}

static status lower(const script_context *c, void *state, uint32_t at) {
    return script_give(c, at, (value){TYPE_INT, .i64 = tree_total(state)});
}

static status run_script(const aggregate *self, aggregate_run *run) {
    return script_run(self, run, 1, change, lower);
}

static void release(const aggregate *self, void *state) {
    (void)self;
    tree_clear(state, dispose, NULL);
    *(tree *)state = (tree){0};
}

static void persist(const aggregate *self, void *state, memory *mem, archive *a) {
    size_t count = (size_t)tree_total(state);
    archive_count(a, &count);
    for (size_t i = 0; i < count && a->status == OK; i++) {
        tally saved = a->loading ? (tally){.rows = 0} : *(tally *)tree_at(state, (int64_t)i);
        cell_persist(&saved.value, ((const counter *)self)->argument, a);
        archive_i64(a, &saved.rows);
        if (a->loading && a->status == OK)
            archive_check(a, saved.rows > 0 ? add_rows(state, saved.value, saved.rows, mem)
                                            : ERR_DATA);
    }
}

status distinct_make(const char *name, int variant, const aggregate_request *request, arena *a,
                     const aggregate **out) {
    (void)variant;
    counter c = {{name, TYPE_INT, sizeof(tree), run_script, NULL, release, persist},
                 request->args.types[0]};
    return aggregate_copy(&c, sizeof c, a, out);
}

/* place.c: the value at one place in an order: first and last, and quantile_disc of text. */
#include "core/pick/pick.h"
#include "core/pick/sequence.h"
#include "relops/aggregate/makers.h"

typedef struct {
    sequencer rows;
    double p;
    bool skips_nulls;
} place;

static status place_lower(const script_context *c, void *state, uint32_t at) {
    if (!tree_total(state))
        return script_give_null(c, at);
    int64_t position = discrete_position(((const place *)c->self)->p, tree_total(state));
    return script_give(c, at, cell_value(sequence_cells(tree_at(state, position)), c->self->type));
}

static status place_run(const aggregate *self, aggregate_run *run) {
    return script_run(self, run, ((const place *)self)->skips_nulls, sequence_change, place_lower);
}

/* If no row leaves, one that is not at the wanted end never will be. So only one is kept. */

typedef struct {
    int64_t count; /* 0 or 1. */
    cell cells[];
} end_row;

/* Of rows that tie, the newer is the last. */
static bool is_further(const place *wanted, const end_row *kept, int order) {
    return !kept->count || (order >= 0) == (wanted->p != 0);
}

static inline status end_change(const script_context *c, void *state, uint32_t row, bool removing) {
    (void)removing;
    const place *wanted = (const place *)c->self;
    end_row *kept = state;
    if (!is_further(wanted, kept, sequence_compare_row(c, row, kept->cells)))
        return OK;
    kept->count = 1;
    for (int i = 0; i < wanted->rows.args.count; i++)
        TRY(cell_replace(&kept->cells[i], cell_at(&c->run->args[i], row), c->mem));
    return OK;
}

static status end_lower(const script_context *c, void *state, uint32_t at) {
    const end_row *kept = state;
    return kept->count ? script_give(c, at, cell_value(kept->cells, c->self->type))
                       : script_give_null(c, at);
}

static status end_run(const aggregate *self, aggregate_run *run) {
    return script_run(self, run, 0, end_change, end_lower);
}

static status end_combine(const aggregate *self, void *state, const void *newer, memory *mem) {
    const place *wanted = (const place *)self;
    end_row *kept = state;
    const end_row *other = newer;
    if (!other->count ||
        !is_further(wanted, kept, sequence_compare(&wanted->rows, other->cells, kept->cells)))
        return OK;
    kept->count = 1;
    for (int i = 0; i < wanted->rows.args.count; i++)
        TRY(cell_replace(&kept->cells[i], other->cells[i], mem));
    return OK;
}

static void end_release(const aggregate *self, void *state) {
    for (int i = 0; i < ((const place *)self)->rows.args.count; i++)
        text_disown(&((end_row *)state)->cells[i]);
    memset(state, 0, self->size);
}

static void end_persist(const aggregate *self, void *state, memory *mem, archive *a) {
    end_row *kept = state;
    archive_i64(a, &kept->count);
    if (kept->count)
        sequence_persist_row(&((const place *)self)->rows, kept->cells, mem, a);
}

status place_make(const char *name, int variant, const aggregate_request *request, arena *a,
                  const aggregate **out) {
    bool by_value = variant == PLACE_FRACTION, last = variant == PLACE_LAST;
    if (by_value && !type_is_text(request->args.types[0]))
        return quantile_make(name, QUANTILE_DISCRETE, request, a, out);
    if (!by_value && !request->order_count)
        return pick_make(name, PICK_BY_ARRIVAL | (last ? PICK_GREATEST : 0), request, a, out);
    place made = {.rows.base = {name, request->args.types[0], sizeof(tree), place_run,
                                .release = sequence_release, .persist = sequence_persist},
                  .p = by_value ? request->parameter : last,
                  .skips_nulls = by_value};
    if (!by_value && request->leave == LEAVE_NEVER)
        made.rows.base = (aggregate){name,
                                     request->args.types[0],
                                     sizeof(end_row) + (size_t)request->args.count * sizeof(cell),
                                     end_run,
                                     end_combine,
                                     end_release,
                                     end_persist};
    TRY(sequencer_init(&made.rows, request, by_value ? 0 : -1, a));
    return aggregate_copy(&made, sizeof made, a, out);
}

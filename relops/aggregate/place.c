/* place.c: the value at one place in an order: first and last, and quantile_disc of text. */
#include "core/pick/pick.h"
#include "core/pick/sequence.h"
#include "relops/aggregate/makers.h"

typedef struct {
    sequencer rows;
    double p;
    bool skips_nulls;
    bool keeps_one; /* No row leaves, so one that is not at the wanted end never will be. */
} place;

static status place_change(const script_context *c, void *state, uint32_t row, bool removing) {
    const place *wanted = (const place *)c->self;
    TRY(sequence_change(c, state, row, removing));
    if (wanted->keeps_one && tree_total(state) > 1)
        sequence_drop(c->self, state, wanted->p ? tree_first(state) : tree_last(state));
    return OK;
}

static status place_lower(const script_context *c, void *state, uint32_t at) {
    if (!tree_total(state))
        return script_give_null(c, at);
    int64_t position = discrete_position(((const place *)c->self)->p, tree_total(state));
    return script_give(c, at, cell_value(sequence_cells(tree_at(state, position)), c->self->type));
}

static status place_run(const aggregate *self, aggregate_run *run) {
    return script_run(self, run, ((const place *)self)->skips_nulls, place_change, place_lower);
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
                  .skips_nulls = by_value,
                  .keeps_one = !by_value && request->leave == LEAVE_NEVER};
    TRY(sequencer_init(&made.rows, request, by_value ? 0 : -1, a));
    return aggregate_copy(&made, sizeof made, a, out);
}

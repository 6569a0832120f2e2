/* aggregates.c: a table's kind behind the interface of an aggregate.
 *
 * Floats are added in the order of the input, as Sawzall adds them. Rows reach Reduce in that order
 * whatever the threads, so no exact sum is needed to make the answer the same. */
#include "core/script.h"
#include "planner/sawzall/kinds.h"

typedef struct {
    aggregate base;
    const szl_table_form *form;
    tally_form tally;
} table_aggregate;

typedef struct {
    aggregate_run run; /* First, so that the steps can find the rest. */
    table_run table;
} running_table;

static table_run *table_run_of(const script_context *c) {
    return &((running_table *)c->run)->table;
}

static entry_form form_of(const aggregate *self, memory *mem) {
    const table_aggregate *t = (const table_aggregate *)self;
    const table_kind *kind = &table_kinds[t->form->kind];
    return (entry_form){t->tally, kind->limit ? kind->limit(t->form->size->u) : UINT64_MAX, mem};
}

static status give_lines(const script_context *c, uint32_t at) {
    table_run *r = table_run_of(c);
    TRY(r->key.failed ? ERR_MEMORY : buffer_status(&r->lines));
    text_ref lines = text_borrow(r->lines.data, r->lines.length);
    r->lines.length = 0;
    return script_give(c, at, (value){TYPE_TEXT, .text = lines});
}

ALWAYS_INLINE status run_table(const aggregate *self, aggregate_run *run, script_change *change,
                               script_lower *lower) {
    const szl_table_form *form = ((const table_aggregate *)self)->form;
    running_table r = {*run,
                       {form, form_of(self, run->mem), form->size ? form->size->u : 0,
                        .key.mem = run->mem, .lines.mem = run->mem}};
    status outcome = script_run(self, &r.run, 2, change, lower);
    buffer_free(&r.table.key);
    buffer_free(&r.table.lines);
    *run = r.run;
    return outcome;
}

/* ---- A sum with no maps: its state is its numbers ---- */

static inline status add_numbers(const script_context *c, void *state, uint32_t row,
                                 bool removing) {
    (void)removing;
    tally_add(((const table_aggregate *)c->self)->tally, state, (const text_ref *)c->x + row);
    return OK;
}

static status lower_numbers(const script_context *c, void *state, uint32_t at) {
    tally_print(((const table_aggregate *)c->self)->tally, state, line_start(table_run_of(c)));
    line_end(table_run_of(c));
    return give_lines(c, at);
}

static status run_numbers(const aggregate *self, aggregate_run *run) {
    return run_table(self, run, add_numbers, lower_numbers);
}

static void persist_numbers(const aggregate *self, void *state, memory *mem, archive *a) {
    (void)mem;
    for (size_t i = 0; i < self->size / sizeof(word); i++)
        archive_i64(a, &((word *)state)[i].i);
}

/* ---- Any other: its state is entries ---- */

static inline status add_entry(const script_context *c, void *state, uint32_t row, bool removing) {
    (void)removing;
    table_run *r = table_run_of(c);
    r->key.length = 0;
    ((entries *)state)->added++;
    return table_kinds[r->form->kind].add(r, state, (const text_ref *)c->x + row,
                                          r->form->weight ? (const text_ref *)c->y + row : NULL);
}

static status lower_entries(const script_context *c, void *state, uint32_t at) {
    table_run *r = table_run_of(c);
    r->key.length = 0;
    entries_settle(state, &r->entries);
    table_kinds[r->form->kind].print(r, state);
    return give_lines(c, at);
}

static status run_entries(const aggregate *self, aggregate_run *run) {
    return run_table(self, run, add_entry, lower_entries);
}

static void release_entries(const aggregate *self, void *state) {
    entry_form form = form_of(self, NULL);
    entries_release(state, &form);
}

static void persist_entries(const aggregate *self, void *state, memory *mem, archive *a) {
    entry_form form = form_of(self, mem);
    entries_persist(state, &form, a);
}

tally_form szl_aggregate_tally(const aggregate *self) {
    return self->run == run_numbers ? ((const table_aggregate *)self)->tally : (tally_form){0};
}

/* ---- Making one ---- */

/* Lists the numbers of a type that has only those and tuples; `*is_flat` is cleared if not. */
static status flatten(const szl_type *t, arena *a, szl_kind **kinds, int *count, bool *is_flat) {
    *is_flat &= t->kind != SZL_MAP;
    for (int i = 0; i < t->count; i++)
        TRY(flatten(t->parts[i].type, a, kinds, count, is_flat));
    return szl_is_scalar(t) ? APPEND(a, *kinds, *count, t->kind) : OK;
}

status szl_aggregate_make(const szl_table *table, arena *a, const aggregate **out) {
    const szl_table_form *form = table->type->table;
    table_aggregate made = {{szl_table_kind_names[form->kind], TYPE_TEXT, sizeof(entries),
                             run_entries, .release = release_entries, persist_entries},
                            form,
                            table_kinds[form->kind].tally};
    szl_kind *kinds = NULL;
    int count = 0;
    bool is_flat = form->kind == TABLE_SUM || form->kind == TABLE_TOP;
    if (is_flat)
        TRY(flatten(form->weight ? form->weight : form->kept, a, &kinds, &count, &is_flat));
    if (is_flat)
        made.tally = (tally_form){kinds, count};
    if (is_flat && form->kind == TABLE_SUM)
        made.base = (aggregate){made.base.name, TYPE_TEXT, (size_t)count * sizeof(word),
                                run_numbers, .persist = persist_numbers};
    return aggregate_copy(&made, sizeof made, a, out);
}

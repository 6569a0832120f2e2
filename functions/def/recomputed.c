/* recomputed.c: the general form of a `def` aggregate. A `lower` costs O(rows).
 *
 * A state is a ring of rows, oldest first. A row is one datum for each field, and owns its text. */
#include "core/rows/ring.h"
#include "core/script.h"
#include "functions/def/form.h"
#include "functions/typed/entries.h"

typedef struct {
    aggregate base;
    const def_aggregate *def;
    int kept;     /* The fields, and perhaps the row's number. */
    size_t words; /* Of a row; at least one. */
    bool in_order;
    const compiled_def *code;
} recomputed;

static const recomputed *recomputed_of(const aggregate *self) {
    return (const recomputed *)self;
}

static void disown_row(const recomputed *r, datum *row) {
    for (int i = 0; i < r->kept; i++)
        if (row[i].kind == KIND_TEXT)
            text_disown(&row[i].text);
}

/* A new last row, all null. */
static datum *push_row(const recomputed *r, ring *rows, memory *mem) {
    void *row = ring_push(rows, r->words, mem);
    return row ? memset(row, 0, r->words * sizeof(uint64_t)) : NULL;
}

static status own_field(datum *field, datum x, memory *mem) {
    if (x.kind == KIND_TEXT)
        TRY(text_own(&x.text, mem));
    *field = x;
    return OK;
}

static bool is_same_row(const recomputed *r, const datum *stored, const vector *args,
                        uint32_t row) {
    for (int i = 0; i < r->kept; i++) {
        datum cell = datum_of_cell(&args[i], row);
        if (!datum_equal(&stored[i], &cell))
            return false;
    }
    return true;
}

static status remove_row(const script_context *c, ring *rows, uint32_t row) {
    const recomputed *r = recomputed_of(c->self);
    size_t at = 0;
    while (!r->in_order && at < rows->count &&
           !is_same_row(r, ring_at(rows, r->words, at), c->run->args, row))
        at++;
    if (at == rows->count)
        return script_missing_row(c->run);
    disown_row(r, ring_at(rows, r->words, at));
    for (; at; at--)
        memcpy(ring_at(rows, r->words, at), ring_at(rows, r->words, at - 1),
               r->words * sizeof(uint64_t));
    ring_pop(rows);
    if (!rows->count)
        ring_free(rows);
    return OK;
}

static status change(const script_context *c, void *state, uint32_t row, bool removing) {
    const recomputed *r = recomputed_of(c->self);
    if (removing)
        return remove_row(c, state, row);
    datum *stored = push_row(r, state, c->mem);
    if (!stored)
        return ERR_MEMORY;
    for (int i = 0; i < r->kept; i++)
        TRY(own_field(&stored[i], datum_of_cell(&c->run->args[i], row), c->mem));
    return OK;
}

static status evaluate_rows(const script_context *c, const ring *rows, uint32_t at,
                            arena *scratch) {
    const recomputed *r = recomputed_of(c->self);
    const def_form *form = r->def->form;
    datum *items = ARENA_ARRAY(scratch, datum, rows->count);
    if (!items)
        return ERR_MEMORY;
    for (uint32_t i = 0; i < rows->count; i++) {
        const datum *row = ring_at(rows, r->words, i);
        items[i] =
            r->def->takes_rows
                ? (datum){KIND_RECORD, 0, 1, r->def->field_count, .items = row, .names = form->keys}
                : *row;
    }
    datum list = {KIND_LIST, 0, 1 + r->def->takes_rows, rows->count, .items = items, .room = NULL};
    vector results = c->result;
    return aggregate_def_run(r->code, list, &results, at, c->run->out, c->run->err);
}

static status lower(const script_context *c, void *state, uint32_t at) {
    const ring *rows = state;
    if (!rows->count)
        return script_give_null(c, at);
    arena scratch = {.mem = c->run->out->mem};
    status evaluated = evaluate_rows(c, rows, at, &scratch);
    arena_free(&scratch);
    return evaluated;
}

static status run(const aggregate *self, aggregate_run *run) {
    return script_run(self, run, recomputed_of(self)->def->field_count, change, lower);
}

static void release(const aggregate *self, void *state) {
    const recomputed *r = recomputed_of(self);
    ring *rows = state;
    for (size_t i = 0; i < rows->count; i++)
        disown_row(r, ring_at(rows, r->words, i));
    ring_free(rows);
}

static void persist_row(const recomputed *r, datum *row, memory *mem, archive *a) {
    archive_bool(a, &(bool){true}); /* So that a row with no fields is counted like any other. */
    for (int i = 0; i < r->kept; i++) {
        value x = {i < r->def->field_count ? r->def->fields[i].type : TYPE_INT,
                   .text = row[i].text};
        archive_value(a, &x);
        if (a->loading && archive_check(a, x.null ? ERR_DATA : OK))
            archive_check(a, own_field(&row[i], (datum){(uint8_t)x.type, .text = x.text}, mem));
    }
}

static void persist(const aggregate *self, void *state, memory *mem, archive *a) {
    const recomputed *r = recomputed_of(self);
    ring *rows = state;
    size_t count = rows->count;
    archive_count(a, &count);
    for (size_t i = 0; i < count && a->status == OK; i++) {
        datum *row = a->loading ? push_row(r, rows, mem) : ring_at(rows, r->words, i);
        if (row)
            persist_row(r, row, mem, a);
        else
            archive_check(a, ERR_MEMORY);
    }
}

status recomputed_make(const def_aggregate *def, const aggregate_request *request, arena *a,
                       const aggregate **out, failure *err) {
    int kept = def->field_count + request->numbered;
    recomputed r = {
        {def->name, def->type, sizeof(ring), run, .release = release, .persist = persist},
        def,
        kept,
        MAX(kept * sizeof(datum) / sizeof(uint64_t), 1),
        .in_order = request->leave == LEAVE_IN_ORDER};
    const def_form *form = def->form;
    TRY(aggregate_def_compile(def, form->defs, form->function, form->keys, a, &r.code, err));
    return aggregate_copy(&r, sizeof r, a, out);
}

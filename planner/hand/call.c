/* call.c: one step of a compiled operator. Its variables are set as it goes, and it emits only at
 * the end, because a fused reader runs inside the emit.
 *
 * The routine stops whenever its heap is worth clearing. What the outputs have gained by then is
 * first copied into their batches. */
#include "functions/machine/objects.h"
#include "functions/machine/store.h"
#include "functions/typed/columns.h"
#include "planner/hand/hand.h"

const payload_kind items_payload = {"items"};

/* ---- Variables ---- */

static status open_variable(step *s) {
    ((datum_store *)s->state)->arena.mem = s->mem;
    return OK;
}

static void release_variable(void *v) {
    arena_free(&((datum_store *)v)->arena);
}

static void persist_variable(step *s, void *state, archive *a) {
    (void)s;
    datum_store *v = state;
    datum_persist(&v->value, &v->arena, a);
}

const variable_class hand_variable_class = {sizeof(datum_store), open_variable, release_variable,
                                            .persist = persist_variable};

/* ---- Outputs ---- */

typedef struct {
    store_list stores; /* First, as the machine's context. */
    step *step;
    const hand_chain *chain;
    batch **outputs; /* NULL until one has an item. Its `rows` are those that have been copied. */
    uint32_t expected;
} chain_run;

static status grow_array(arena *a, word *array, size_t used, size_t size) {
    void *grown = arena_alloc(a, size);
    if (grown && used)
        memcpy(grown, array->p, used);
    array->p = grown;
    return grown ? OK : ERR_MEMORY;
}

status hand_grow_output(machine *m, const void *data, const word *args, word *result) {
    (void)data, (void)result;
    const chain_run *r = m->context;
    const chain_output *output = &r->chain->outputs[args->i];
    schema types = output->item ? (schema){0} : r->step->output;
    batch **b = &r->outputs[args->i];
    word *fields = m->fields + output->first_field, *column = fields + FIRST_COLUMN_FIELD;
    size_t count = fields[COUNT_FIELD].u, capacity = MAX(2 * count, r->expected);
    if (capacity > INT32_MAX || (!*b && !(*b = batch_new(r->step->batch_mem, types.count))))
        return ERR_MEMORY;
    fields[CAPACITY_FIELD].u = capacity;
    size_t size = output->item ? (size_t)output->item->words * sizeof(word) : 0;
    TRY(output->item ? grow_array(&(*b)->arena, column, count * size, capacity * size) : OK);
    for (int c = 0; c < types.count; c++, column += FIELDS_OF_COLUMN) {
        size = type_width(types.types[c]);
        TRY(grow_array(&(*b)->arena, column, count * size, capacity * size));
        TRY(grow_array(&(*b)->arena, column + 1, count, capacity));
        (*b)->columns[c] = (vector){types.types[c], column[1].p, .data = column->p};
    }
    return OK;
}

static status keep_new_items(const chain_output *output, const word *fields, batch *b) {
    size_t first = b->rows, count = fields[COUNT_FIELD].u - first;
    b->rows += (uint32_t)count;
    if (output->item)
        return values_keep(output->item,
                           (word *)fields[FIRST_COLUMN_FIELD].p +
                               first * (size_t)output->item->words,
                           count, &b->arena);
    for (int c = 0; c < b->column_count; c++) {
        vector added = vector_from(&b->columns[c], first);
        TRY(vector_keep(&added, count, &b->arena));
    }
    return OK;
}

status items_emit_one(step *s, int port, batch *lender, item_list item) {
    batch *one = batch_new(s->batch_mem, 0);
    if (!one || batch_borrow(one, lender) != OK ||
        !batch_set_payload(one, &items_payload, arena_copy(&one->arena, &item, sizeof item))) {
        batch_release(one);
        return ERR_MEMORY;
    }
    one->rows = 1;
    return step_emit(s, port, one);
}

/* Progress stops here: a program with a cycle could not pass it on. */
static status emit_rows(step *s, batch *b) {
    if (!(b->time = arena_zalloc(&b->arena, b->rows * sizeof *b->time)))
        return ERR_MEMORY;
    for (vector *v = b->columns; v < b->columns + b->column_count; v++)
        v->valid = memchr(v->valid, 0, b->rows) ? v->valid : NULL;
    return step_emit(s, 0, batch_retain(b));
}

static status emit_output(const chain_run *r, int port, const word *fields) {
    const chain_output *output = &r->chain->outputs[port];
    batch *b = r->outputs[port];
    item_list items = {fields[output->first_field + FIRST_COLUMN_FIELD].p, 0};
    if (!output->item)
        return emit_rows(r->step, b);
    if (!r->chain->emits_singly || b->rows == 1)
        return batch_set_payload(b, &items_payload, arena_copy(&b->arena, &items, sizeof items))
                   ? step_emit(r->step, port, batch_retain(b))
                   : ERR_MEMORY;
    for (uint32_t i = 0; i < b->rows; i++, items.words += output->item->words)
        TRY(items_emit_one(r->step, port, b, items));
    return OK;
}

/* ---- The step ---- */

static status offer_input(const chain_run *r, const batch *item, word *fields) {
    arena *scratch = r->step->scratch;
    if (!r->chain->reads_rows) {
        fields[ITEMS_FIELD].p = (void *)((item_list *)batch_payload(item, &items_payload))->words;
        return OK;
    }
    uint8_t *all_valid = arena_alloc(scratch, item->rows);
    if (!all_valid)
        return ERR_MEMORY;
    memset(all_valid, 1, item->rows);
    for (int c = 0; c < item->column_count; c++)
        TRY(column_offer(&item->columns[c], item->rows, UINT32_MAX, all_valid, scratch,
                         fields + r->chain->first_row_field + c * FIELDS_OF_COLUMN));
    return OK;
}

static status run_items(machine *m, const chain_run *r, const batch *item, int port) {
    const hand_chain *chain = r->chain;
    for (int v = 0; v < chain->read_count + chain->write_count; v++)
        m->fields[FIRST_VARIABLE_FIELD + v].p =
            v < chain->read_count ? r->step->reads[v] : r->step->writes[v - chain->read_count];
    m->fields[HEAP_FIELD].p = &m->heap.total;
    TRY(offer_input(r, item, m->fields));
    for (word range[2] = {{.i = 0}, {.i = item->rows}}, reached; range->i < item->rows;
         *range = reached) {
        TRY(machine_call(m, chain->routines[port], range, &reached));
        for (int o = 0; o < chain->output_count; o++)
            if (r->outputs[o])
                TRY(keep_new_items(&chain->outputs[o], m->fields + chain->outputs[o].first_field,
                                   r->outputs[o]));
        machine_clear(m);
    }
    return OK;
}

static status fire_chain(step *s, batch *item, int port) {
    const hand_chain *chain = s->params;
    if (!item->rows)
        return OK;
    word *fields = arena_zalloc(s->scratch, (size_t)(chain->field_count + chain->output_count) *
                                                sizeof *fields);
    if (!fields)
        return ERR_MEMORY;
    chain_run r = {{(datum_store *const *)s->writes, chain->write_count},
                   s,
                   chain,
                   (batch **)(fields + chain->field_count),
                   item->rows};
    machine m;
    machine_open(&m, chain->unit, s->mem, s->err);
    m.fields = fields;
    m.context = &r;
    status outcome = run_items(&m, &r, item, port);
    machine_close(&m);
    for (int o = 0; o < chain->output_count; o++) {
        if (r.outputs[o] && outcome == OK)
            outcome = emit_output(&r, o, fields);
        batch_release(r.outputs[o]);
    }
    return outcome;
}

const operator_class hand_chain_class = {.name = "Call", .fire = fire_chain};

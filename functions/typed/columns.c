#include "functions/typed/columns.h"

enum { LARGEST_HEAP = 48 << 10 };

/* ---- Reading ---- */

/* A null real is NaN, and a time counts microseconds. */
static bool needs_converting(const vector *v) {
    return (v->type == TYPE_REAL && v->valid) ||
           (type_is_timestamp(v->type) && v->type != TYPE_TIME);
}

status column_offer(const vector *v, uint32_t rows, uint32_t mask, const uint8_t *all_valid,
                    arena *a, word *fields) {
    fields[0].p = v->data;
    fields[1].p = v->valid ? v->valid : (void *)all_valid;
    if (v->type == TYPE_NULL || (mask && !needs_converting(v)))
        return OK;
    size_t words = type_is_text(v->type) ? 2 : 1;
    word *values = fields[0].p = ARENA_ARRAY(a, word, rows * words);
    uint8_t *valid = fields[1].p = arena_alloc(a, rows);
    if (!values || !valid)
        return ERR_MEMORY;
    for (uint32_t row = 0; row < rows; row++) {
        datum x = datum_of_cell(v, row & mask);
        valid[row] = x.kind != KIND_NULL;
        if (!valid[row] && v->type == TYPE_REAL)
            x.f64 = NAN;
        move_words(values + row * words, (const word *)&x.text, words);
    }
    return OK;
}

typed typed_column(const generator *g, const typing *row_typing, int c, ir_node *row) {
    ir_module *m = g->ir;
    const typing *t = row_typing->parts[c];
    int field = row_typing->first_field + c * FIELDS_OF_COLUMN;
    if (t->kinds == NULL_KIND)
        return typed_null(g, t);
    ir_node *value = ir_at(m, t->payload, generator_field(g, field), row);
    if (t->type == t->payload)
        return (typed){value, t};
    ir_node *is_present = ir_byte_at(m, generator_field(g, field + 1), row);
    return (typed){ir_record(m, t->type, IR_NODES(is_present, value)), t};
}

/* ---- Writing ---- */

static status run_store(machine *m, const void *data, const word *args, word *result) {
    (void)result;
    const written_column *column = data;
    const word *fields = m->fields + column->first_field;
    const datum *x = (const datum *)(args + 1);
    vector v = {column->type, fields[1].p, .data = fields[0].p};
    v.valid[args->i] = 1;
    status stored = datum_to_cell(x, &v, (size_t)args->i, &m->heap);
    return stored == ERR_DATA ? column->refuse(column, x, m->err) : stored;
}

ir_node *column_store(const generator *g, const written_column *column, ir_node *row, typed x) {
    ir_module *m = g->ir;
    if (column->type == TYPE_REAL && typing_is(x.typing, NUMBER_KINDS))
        x = (typed){typed_real(g, x), typing_of_kinds(m, KIND_BIT(KIND_REAL) | NULL_KIND)};
    if (!typing_is(x.typing, KIND_BIT(type_is_text(column->type) ? TYPE_TEXT : column->type)) ||
        typing_kind(x.typing) >= KIND_LIST)
        return generate_builtin(g, run_store, ir_keep(m, column, sizeof *column), &ir_void,
                                IR_NODES(row, typed_box(g, x)), 2);
    ir_node *block = ir_block(m);
    const ir_type *type = x.typing->payload;
    x = typed_hold(g, block, x);
    ir_node *is_present = ir_hold(m, g->function, block, typed_is_present(g, x));
    ir_node *cell = ir_at(m, type, generator_field(g, column->first_field), row);
    ir_add(
        m, block,
        ir_assign(m, ir_byte_at(m, generator_field(g, column->first_field + 1), row), is_present));
    ir_add(m, block,
           ir_if(m, is_present, ir_assign(m, cell, typed_payload(g, x)),
                 ir_assign(m, cell, ir_zero(m, type))));
    return block;
}

/* ---- The loop ---- */

item_loop item_loop_begin(const generator *g) {
    ir_node *item = ir_parameter(g->ir, g->function, &ir_i64);
    return (item_loop){item, ir_parameter(g->ir, g->function, &ir_i64)};
}

void item_loop_end(const generator *g, item_loop loop, ir_node *body, int heap_field) {
    ir_module *m = g->ir;
    ir_node *next = ir_assign(m, loop.item, ir_binary(m, IR_ADD, loop.item, ir_int(m, 1)));
    ir_node *goes_on = ir_binary(m, IR_LESS, loop.item, loop.end);
    ir_node *heap = ir_at(m, &ir_i64, generator_field(g, heap_field), ir_int(m, 0));
    if (g->compiler->allocates)
        goes_on = ir_both(m, goes_on, ir_binary(m, IR_LESS, heap, ir_int(m, LARGEST_HEAP)));
    ir_define(m, g->function,
              ir_then(m, ir_do_while(m, ir_then(m, body, next), goes_on, (span){0}), loop.item));
}

#include "functions/typed/entries.h"

#include "functions/typed/columns.h"

/* The machine's fields. */
enum { RESULT_FIELD, HEAP_FIELD = FIELDS_OF_COLUMN, FIRST_ARGUMENT_FIELD };

struct compiled_def {
    const unit *unit;
    routine *routine;
    int argument_count;
};

static status refuse_result(const written_column *column, const datum *x, failure *err) {
    return code_fail_result(column->context, x, column->type, err);
}

/* Calls `f`, and stores what it gives in `row`. */
static ir_node *store_result(generator *g, const def_function *f, const typed *arguments,
                             value_type type, ir_node *row) {
    const typing **typings = IR_ARRAY_OF(g->ir, const typing *, f->def->parameter_count);
    for (int i = 0; typings && i < f->def->parameter_count; i++)
        typings[i] = arguments[i].typing;
    typed result = generate_body(g, instance_of(g->compiler, f, typings), arguments);
    return column_store(g, &(written_column){type, RESULT_FIELD, refuse_result, .context = f->def},
                        row, result);
}

static status finish(const generator *g, int argument_count, const compiled_def **out) {
    compiled_def made = {&g->ir->unit, ir_routine(g->function), argument_count};
    *out = ir_keep(g->ir, &made, sizeof made);
    return ir_finish(g->ir);
}

static void open_for_result(machine *m, const compiled_def *def, word *fields, const vector *out,
                            memory *mem, failure *err) {
    machine_open(m, def->unit, mem, err);
    m->fields = fields;
    fields[RESULT_FIELD].p = out->data;
    fields[RESULT_FIELD + 1].p = out->valid;
    fields[HEAP_FIELD].p = &m->heap.total;
}

/* ---- Scalar functions ---- */

status scalar_def_compile(def_list defs, const def_function *f, schema arguments, value_type result,
                          arena *a, const compiled_def **out, failure *err) {
    def_compiler *c = def_compiler_new(&defs.machine, defs.boxes_all, a, err);
    typed *values = ARENA_ARRAY(a, typed, arguments.count);
    if (!c || !values)
        return ERR_MEMORY;
    generator g = generator_new(c, f->def->name, &ir_i64, f->def->name_at);
    item_loop loop = item_loop_begin(&g);
    const typing *row = typing_of_row(c->ir, arguments, NULL, FIRST_ARGUMENT_FIELD);
    TRY(c->ir->status);
    for (int i = 0; i < arguments.count; i++)
        values[i] = typed_column(&g, row, i, loop.item);
    item_loop_end(&g, loop, store_result(&g, f, values, result, loop.item), HEAP_FIELD);
    return finish(&g, arguments.count, out);
}

static status run_rows(machine *m, const compiled_def *def, uint32_t rows, const vector *out,
                       arena *a) {
    for (word range[2] = {{.i = 0}, {.i = rows}}, reached; range->i < rows; *range = reached) {
        TRY(machine_call(m, def->routine, range, &reached));
        vector made = vector_from(out, (size_t)range->i);
        TRY(vector_keep(&made, (size_t)(reached.i - range->i), a));
        machine_clear(m);
    }
    return OK;
}

status scalar_def_run(const compiled_def *def, const def_argument *arguments, uint32_t rows,
                      vector *out, arena *a, failure *err) {
    word *fields =
        ARENA_ARRAY(a, word, FIRST_ARGUMENT_FIELD + def->argument_count * FIELDS_OF_COLUMN);
    uint8_t *all_valid = arena_alloc(a, rows);
    if (!fields || !all_valid)
        return ERR_MEMORY;
    memset(all_valid, 1, rows);
    for (int i = 0; i < def->argument_count; i++)
        TRY(column_offer(arguments[i].column, rows, arguments[i].mask, all_valid, a,
                         fields + FIRST_ARGUMENT_FIELD + i * FIELDS_OF_COLUMN));
    machine m;
    open_for_result(&m, def, fields, out, a->mem, err);
    status outcome = run_rows(&m, def, rows, out, a);
    machine_close(&m);
    return outcome;
}

/* ---- Aggregates ---- */

static const typing *typing_of_rows(ir_module *m, const def_aggregate *def, const text_ref *keys) {
    const typing **fields = IR_ARRAY_OF(m, const typing *, def->field_count);
    if (!fields)
        return &typing_anything;
    for (int i = 0; i < def->field_count; i++)
        fields[i] = typing_of_kinds(m, KIND_BIT(def->fields[i].type));
    return typing_of_list(m, def->takes_rows ? typing_of_parts(m, fields, keys, def->field_count)
                                             : *fields);
}

status aggregate_def_compile(const def_aggregate *def, def_list defs, const def_function *f,
                             const text_ref *keys, arena *a, const compiled_def **out,
                             failure *err) {
    def_compiler *c = def_compiler_new(&defs.machine, defs.boxes_all, a, err);
    if (!c)
        return ERR_MEMORY;
    generator g = generator_new(c, def->name, &ir_void, f->def->name_at);
    typed list = {ir_parameter(c->ir, g.function, &ir_any), typing_of_rows(c->ir, def, keys)};
    ir_define(c->ir, g.function, store_result(&g, f, &list, def->type, ir_int(c->ir, 0)));
    return finish(&g, 1, out);
}

status aggregate_def_run(const compiled_def *def, datum list, vector *out, uint32_t row, arena *a,
                         failure *err) {
    word fields[FIRST_ARGUMENT_FIELD];
    vector cell = vector_from(out, row);
    machine m;
    open_for_result(&m, def, fields, &cell, a->mem, err);
    status outcome = machine_call(&m, def->routine, (const word *)&list, NULL);
    if (outcome == OK)
        outcome = vector_keep(&cell, 1, a);
    machine_close(&m);
    return outcome;
}

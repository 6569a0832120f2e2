/* generate.c: from the code of an instance to nodes. */
#include "functions/typed/typed.h"

generator generator_new(def_compiler *c, const char *name, const ir_type *result, span at) {
    return (generator){c, c->ir, .function = ir_function_new(c->ir, name, result, at)};
}

ir_node *generator_field(const generator *g, int number) {
    ir_type *fields = g->compiler->fields;
    while (fields->part_count <= number && g->ir->status == OK)
        ir_add_part(g->ir, fields, &ir_i64);
    return ir_field(g->ir, fields, number);
}

/* ---- Faults that the typings could not rule out ---- */

typedef struct {
    const code *code;
    const char *wanted; /* NULL for a tuple that the code's pattern takes apart. */
} kind_fault;

static status run_fault(machine *m, const void *data, const word *args, word *result) {
    (void)result;
    const kind_fault *fault = data;
    const datum *x = (const datum *)args;
    return fault->wanted ? code_fail_kind(fault->code, fault->wanted, x->kind, ERR_DATA, m->err)
                         : code_fail_pattern(fault->code, x->kind, (int)x->count, ERR_DATA, m->err);
}

static ir_node *unless(const generator *g, ir_node *fits, ir_node *boxed, kind_fault fault) {
    ir_module *m = g->ir;
    const void *kept = ir_keep(m, &fault, sizeof fault);
    return ir_if(m, ir_not(m, fits), ir_builtin(m, run_fault, kept, &ir_void, &boxed, 1, (span){0}),
                 NULL);
}

/* Boxes and holds the value, and checks that it has one of `kinds`. */
static ir_node *expect(const generator *g, ir_node *block, typed x, unsigned kinds,
                       kind_fault fault) {
    ir_module *m = g->ir;
    ir_node *boxed = ir_hold(m, g->function, block, typed_box(g, x)), *fits = ir_int(m, 0);
    for (int kind = 0; kind < KIND_COUNT; kind++)
        if (kinds & KIND_BIT(kind))
            fits = ir_either(m, boxed_is(g, boxed, kind), fits);
    if (x.typing->kinds & ~kinds)
        ir_add(m, block, unless(g, fits, boxed, fault));
    return boxed;
}

ir_node *generate_condition(const generator *g, const code *c) {
    enum { TRUTHS = KIND_BIT(KIND_BOOL) | NULL_KIND };
    typed x = generate(g, c);
    if (!(x.typing->kinds & ~TRUTHS))
        return typed_truth(g, x);
    ir_node *block = ir_block(g->ir);
    ir_node *boxed = expect(g, block, x, TRUTHS, (kind_fault){c, "a boolean"});
    ir_add(g->ir, block, typed_truth(g, (typed){boxed, &typing_anything}));
    return block;
}

/* ---- Lists, tuples and records ---- */

static typed generate_items(const generator *g, const code *c) {
    const typing *t = g->instance->nodes[c->number];
    ir_node **items = IR_ARRAY_OF(g->ir, ir_node *, c->count);
    if (!items)
        return typed_null(g, t);
    for (int i = 0; i < c->count; i++)
        items[i] =
            typed_convert(g, generate(g, c->args[i]), t->has_parts ? t->parts[i] : &typing_anything)
                .node;
    return (typed){t->has_parts ? ir_record(g->ir, t->type, items)
                                : boxed_items(g, c->constant, items, c->count, c->source->at),
                   t};
}

static status run_field(machine *m, const void *data, const word *args, word *result) {
    (void)m;
    const datum *record = (const datum *)args;
    const datum *field = record->kind == KIND_RECORD ? datum_field(record, data) : NULL;
    *(datum *)result = field ? *field : (datum){0};
    return OK;
}

typed generate_field(const generator *g, typed record, const text_ref *key, const code *site) {
    ir_module *m = g->ir;
    ir_node *block = ir_block(m);
    const typing *t = typing_of_field(g->compiler, record.typing, key);
    if (record.typing->has_parts && record.typing->names) {
        record = ir_is_local(record.node) ? record : typed_hold(g, block, record);
        typed field = typed_part(g, record, typing_find_field(record.typing, key));
        ir_add(m, block,
               ir_choose(m, typed_is_present(g, record), typed_convert(g, field, t).node,
                         typed_null(g, t).node));
        return (typed){block, t};
    }
    ir_node *boxed =
        expect(g, block, record, KIND_BIT(KIND_RECORD) | NULL_KIND, (kind_fault){site, "a record"});
    ir_node *field = ir_builtin(m, run_field, key, &ir_any, &boxed, 1, (span){0});
    ir_add(m, block, typed_convert(g, (typed){field, &typing_anything}, t).node);
    return (typed){block, t};
}

/* ---- Calls ---- */

static ir_node **new_slots(const generator *g, const instance *i) {
    ir_node **slots = IR_ARRAY_OF(g->ir, ir_node *, i->function->slots);
    for (int s = i->function->def->parameter_count; slots && s < i->function->slots; s++)
        slots[s] = ir_local(g->ir, g->function, i->slots[s]->type);
    return slots;
}

void generator_begin(generator *g, const instance *i, const typed *arguments, ir_node *block) {
    g->instance = i;
    g->slots = i ? new_slots(g, i) : NULL;
    for (int p = 0; g->slots && p < i->function->def->parameter_count; p++) {
        typed x = typed_convert(g, arguments[p], i->slots[p]);
        g->slots[p] = ir_is_local(x.node) ? x.node : typed_hold(g, block, x).node;
    }
}

typed generate_body(generator *g, const instance *i, const typed *arguments) {
    ir_node *block = ir_block(g->ir);
    generator_begin(g, i, arguments, block);
    if (!g->slots)
        return (typed){block, &typing_null};
    typed x = generate(g, i->function->body);
    ir_add(g->ir, block, x.node);
    return (typed){block, x.typing};
}

static ir_function *function_of(def_compiler *c, instance *i) {
    const ast_def *def = i->function->def;
    if (i->compiled)
        return i->compiled;
    generator g = generator_new(c, def->name, instance_result(i)->type, def->name_at);
    typed *parameters = IR_ARRAY_OF(c->ir, typed, def->parameter_count);
    for (int p = 0; parameters && p < def->parameter_count; p++)
        parameters[p] = (typed){ir_parameter(c->ir, g.function, i->slots[p]->type), i->slots[p]};
    ir_define(c->ir, g.function, generate_body(&g, i, parameters).node);
    return i->compiled = g.function;
}

static typed generate_call(const generator *g, const code *c) {
    instance *callee = g->instance->callees[c->number];
    ir_node **args = IR_ARRAY_OF(g->ir, ir_node *, c->count);
    if (!args)
        return typed_null(g, &typing_null);
    for (int i = 0; i < c->count; i++)
        args[i] = typed_convert(g, generate(g, c->args[i]), callee->slots[i]).node;
    return (typed){ir_call(g->ir, function_of(g->compiler, callee), args, c->source->at),
                   instance_result(callee)};
}

static status run_sql(machine *m, const void *data, const word *args, word *result) {
    const code *c = data;
    return c->site->library->run(c, (const datum *)args, &m->heap, (datum *)result, m->err);
}

static typed generate_sql(const generator *g, const code *c) {
    ir_node *block = ir_block(g->ir), **args = IR_ARRAY_OF(g->ir, ir_node *, c->count);
    for (int i = 0; args && i < c->count; i++)
        args[i] = expect(g, block, generate(g, c->args[i]), PLAIN_KINDS,
                         (kind_fault){c->args[i], "a plain value"});
    ir_add(g->ir, block, generate_builtin(g, run_sql, c, &ir_any, args, args ? c->count : 0));
    return (typed){block, &typing_anything};
}

/* ---- Statements ---- */

static ir_node *set_slot(const generator *g, int slot, typed x) {
    return ir_assign(g->ir, g->slots[slot], typed_convert(g, x, g->instance->slots[slot]).node);
}

/* Null comes apart into nulls. */
static ir_node *generate_bind(const generator *g, const code *c, typed x) {
    ir_module *m = g->ir;
    if (c->width == 1)
        return set_slot(g, c->slot, x);
    ir_node *block = ir_block(m), *parts = ir_block(m), *nulls = ir_block(m);
    x = typed_hold(g, block, x);
    if (!x.typing->has_parts || x.typing->names || x.typing->count != c->width) {
        x = typed_hold(g, block, typed_convert(g, x, &typing_anything));
        ir_node *fits =
            ir_both(m, boxed_is(g, x.node, KIND_TUPLE),
                    ir_binary(m, IR_EQUAL, boxed_count(g, x.node), ir_int(m, c->width)));
        ir_add(m, parts, unless(g, fits, x.node, (kind_fault){.code = c}));
    }
    for (int i = 0; i < c->width; i++) {
        ir_add(m, parts, set_slot(g, c->slot + i, typed_part(g, x, i)));
        ir_add(m, nulls, set_slot(g, c->slot + i, typed_null(g, &typing_null)));
    }
    ir_add(m, block, ir_if(m, typed_is_present(g, x), parts, nulls));
    return block;
}

ir_node *generate_loop(const generator *g, ir_node *list, span at, ir_node **element,
                       ir_node **body) {
    ir_module *m = g->ir;
    ir_node *block = ir_block(m), *i = ir_local(m, g->function, &ir_i64);
    ir_node *count = ir_hold(m, g->function, block, boxed_count(g, list));
    *element = boxed_item(g, list, i);
    *body = ir_block(m);
    ir_node *next = ir_assign(m, i, ir_binary(m, IR_ADD, i, ir_int(m, 1)));
    ir_add(m, block, ir_assign(m, i, ir_int(m, 0)));
    ir_add(m, block, ir_while(m, ir_binary(m, IR_LESS, i, count), ir_then(m, *body, next), at));
    return block;
}

static ir_node *generate_for(const generator *g, const code *c) {
    ir_module *m = g->ir;
    ir_node *block = ir_block(m), *element, *body;
    typed list = generate(g, c->args[0]);
    ir_node *boxed =
        expect(g, block, list, KIND_BIT(KIND_LIST), (kind_fault){c->args[0], "a list"});
    ir_add(m, block, generate_loop(g, boxed, c->source->at, &element, &body));
    ir_add(m, body, generate_bind(g, c, typed_unbox(g, element, typing_element(list.typing))));
    ir_add(m, body, generate(g, c->args[1]).node);
    return block;
}

static typed generate_if(const generator *g, const code *c) {
    const typing *t = g->instance->nodes[c->number];
    ir_node *condition = generate_condition(g, c->args[0]);
    ir_node *then = typed_convert(g, generate(g, c->args[1]), t).node;
    ir_node *otherwise = typed_convert(g, generate(g, c->args[2]), t).node;
    return (typed){ir_choose(g->ir, condition, then, otherwise), t};
}

/* Where nothing is assigned, `val a = b` needs no copy. A fold's function starts so. */
static bool only_renames(const generator *g, const code *block, const code *c) {
    const typing *const *slots = g->instance->slots;
    return !block->assigns && c->kind == CODE_BIND && c->width == 1 &&
           c->args[0]->kind == CODE_LOCAL && typings_equal(slots[c->slot], slots[c->args[0]->slot]);
}

static typed generate_block(const generator *g, const code *c) {
    typed last = {ir_block(g->ir), &typing_null};
    ir_node *block = last.node;
    for (int i = 0; i < c->count; i++) {
        const code *next = c->args[i];
        if (i + 1 < c->count && only_renames(g, c, next))
            g->slots[next->slot] = g->slots[next->args[0]->slot];
        else
            ir_add(g->ir, block, (last = generate(g, next)).node);
    }
    return (typed){block, last.typing};
}

static typed generate_node(const generator *g, const code *c) {
    switch (c->kind) {
    case CODE_CONSTANT: {
        const typing *t = typing_of_kinds(g->ir, KIND_BIT(c->constant.kind));
        return (typed){ir_constant(g->ir, t->type, (const word *)&c->constant.text), t};
    }
    case CODE_LOCAL: return (typed){g->slots[c->slot], g->instance->slots[c->slot]};
    case CODE_OPERATION: return generate_operation(g, c);
    case CODE_ITEMS: return generate_items(g, c);
    case CODE_FIELD:
        return generate_field(g, generate(g, c->args[0]), &c->constant.text, c->args[0]);
    case CODE_CALL: return generate_call(g, c);
    case CODE_SQL: return generate_sql(g, c);
    case CODE_IF: return generate_if(g, c);
    case CODE_BLOCK: return generate_block(g, c);
    case CODE_FOR: return (typed){generate_for(g, c), &typing_null};
    default: return (typed){generate_bind(g, c, generate(g, c->args[0])), &typing_null};
    }
}

typed generate(const generator *g, const code *c) {
    if (g->ir->status != OK)
        return typed_null(g, &typing_null);
    return typed_convert(g, generate_node(g, c), g->instance->nodes[c->number]);
}

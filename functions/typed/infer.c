/* infer.c: the typing of every slot and node of an instance. A slot's typing only widens, and
 * typings are bounded, so going over the body again and again comes to an end. */
#include "functions/typed/typed.h"

/* Of one function, beyond which it is compiled for anything. */
enum { MAX_INSTANCES = 48 };

typedef struct {
    def_compiler *compiler;
    instance *instance;
    bool widened;
} inference;

static const typing *infer(inference *n, const code *c);

def_compiler *def_compiler_new(const machine_options *options, bool boxes_all, arena *a,
                               failure *err) {
    ir_module *m = ir_module_new(options, false, a, err);
    return m ? ir_keep(m, &(def_compiler){m, boxes_all, .fields = ir_record_type(m)},
                       sizeof(def_compiler))
             : NULL;
}

static const typing *typing_of_index(ir_module *m, const code *c, const typing *x) {
    const code *index = c->args[1];
    if (x->has_parts && !x->names && index->kind == CODE_CONSTANT &&
        index->constant.kind == KIND_INT)
        return typing_join(m, typing_part(x, (int)MIN(index->constant.i64, INT32_MAX)),
                           typing_may_be(x, KIND_NULL) ? &typing_null : &typing_nothing);
    const typing *item = typing_join(m, typing_element(x), &typing_null);
    for (int i = 0; i < MAX(x->count, 1); i++)
        item = typing_join(m, item, typing_detached(m, typing_part(x, i)));
    return item;
}

const typing *typing_of_operation(def_compiler *c, const code *op, const typing *x,
                                  const typing *y) {
    ir_module *m = c->ir;
    if (operation_gives_boolean(op->op))
        return typing_of_kinds(m, KIND_BIT(KIND_BOOL));
    if (op->op == DO_INDEX)
        return typing_of_index(m, op, x);
    if (op->op == DO_COALESCE)
        return typing_join(m, typing_with_null(m, x, false), y);
    if (op->op == DO_MIN || op->op == DO_MAX)
        return typing_detached(m, typing_join(m, x, y));
    unsigned kinds = operation_result_kinds(op->op, x->kinds, y->kinds) & ~NULL_KIND;
    if ((x->kinds | y->kinds) & NULL_KIND || kinds & KIND_BIT(KIND_REAL) || op->op == DO_MODULO)
        kinds |= NULL_KIND;
    const typing *plain = typing_of_kinds(m, kinds & PLAIN_KINDS);
    if (!(kinds & KIND_BIT(KIND_LIST)))
        return plain;
    return typing_join(m, typing_of_list(m, typing_join(m, typing_element(x), typing_element(y))),
                       plain);
}

const typing *typing_of_field(def_compiler *c, const typing *record, const text_ref *key) {
    const typing *field = typing_part(record, typing_find_field(record, key));
    return typing_join(c->ir, field,
                       typing_may_be(record, KIND_NULL) ? &typing_null : &typing_nothing);
}

static const typing **infer_arguments(inference *n, const code *c) {
    const typing **all = IR_ARRAY_OF(n->compiler->ir, const typing *, c->count);
    for (int i = 0; all && i < c->count; i++)
        all[i] = infer(n, c->args[i]);
    return all;
}

static const typing *infer_items(inference *n, const code *c) {
    ir_module *m = n->compiler->ir;
    const typing **items = infer_arguments(n, c), *element = &typing_nothing;
    if (!items)
        return &typing_anything;
    if (c->constant.kind != KIND_LIST)
        return typing_of_parts(m, items, c->constant.names, c->count);
    for (int i = 0; i < c->count; i++)
        element = typing_join(m, element, items[i]);
    return typing_of_list(m, element);
}

static const typing *infer_call(inference *n, const code *c) {
    const typing **arguments = infer_arguments(n, c);
    instance *callee = arguments ? instance_of(n->compiler, c->callee, arguments) : NULL;
    n->instance->callees[c->number] = callee;
    return callee ? instance_result(callee) : &typing_anything;
}

static void bind(inference *n, const code *c, const typing *x) {
    ir_module *m = n->compiler->ir;
    for (int i = 0; i < c->width; i++) {
        const typing **slot = &n->instance->slots[c->slot + i], *before = *slot;
        *slot = typing_join(m, *slot, c->width == 1 ? x : typing_part(x, i));
        if (c->width > 1 && typing_may_be(x, KIND_NULL))
            *slot = typing_with_null(m, *slot, true);
        n->widened |= *slot != before;
    }
}

static const typing *infer_node(inference *n, const code *c) {
    ir_module *m = n->compiler->ir;
    const typing *x = &typing_null;
    switch (c->kind) {
    case CODE_CONSTANT: return typing_of_kinds(m, KIND_BIT(c->constant.kind));
    case CODE_LOCAL: return n->instance->slots[c->slot];
    case CODE_OPERATION:
        x = infer(n, c->args[0]);
        return typing_of_operation(n->compiler, c, x, c->count > 1 ? infer(n, c->args[1]) : x);
    case CODE_ITEMS: return infer_items(n, c);
    case CODE_FIELD: return typing_of_field(n->compiler, infer(n, c->args[0]), &c->constant.text);
    case CODE_CALL: return infer_call(n, c);
    case CODE_SQL: infer_arguments(n, c); return typing_of_kinds(m, PLAIN_KINDS);
    case CODE_IF:
        infer(n, c->args[0]);
        x = infer(n, c->args[1]);
        return typing_join(m, x, infer(n, c->args[2]));
    case CODE_BLOCK:
        for (int i = 0; i < c->count; i++)
            x = infer(n, c->args[i]);
        return x;
    case CODE_BIND:
    case CODE_ASSIGN: bind(n, c, infer(n, c->args[0])); break;
    case CODE_FOR:
        bind(n, c, typing_element(infer(n, c->args[0])));
        infer(n, c->args[1]);
        break;
    }
    return &typing_null;
}

static const typing *infer(inference *n, const code *c) {
    const typing *found = infer_node(n, c);
    return n->instance->nodes[c->number] = n->compiler->boxes_all ? &typing_anything : found;
}

static instance *instance_new(def_compiler *c, const def_function *f,
                              const typing *const *arguments) {
    ir_module *m = c->ir;
    instance made = {f, IR_ARRAY_OF(m, const typing *, f->slots),
                     IR_ARRAY_OF(m, const typing *, f->nodes),
                     .callees = IR_ARRAY_OF(m, instance *, f->nodes), .next = c->instances};
    inference n = {c, ir_keep(m, &made, sizeof made), true};
    if (!n.instance)
        return NULL;
    c->instances = n.instance;
    for (int i = 0; i < f->slots; i++)
        made.slots[i] = i >= f->def->parameter_count ? &typing_nothing
                        : arguments                  ? arguments[i]
                                                     : &typing_anything;
    while (n.widened && m->status == OK) {
        n.widened = false;
        infer(&n, f->body);
    }
    return m->status == OK ? n.instance : NULL;
}

/* With no `arguments`, anything. */
static bool takes(const instance *i, const typing *const *arguments) {
    for (int p = 0; p < i->function->def->parameter_count; p++)
        if (!typings_equal(i->slots[p], arguments ? arguments[p] : &typing_anything))
            return false;
    return true;
}

instance *instance_of(def_compiler *c, const def_function *f, const typing *const *arguments) {
    int others = 0;
    if (c->ir->status != OK)
        return NULL;
    for (instance *i = c->instances; i; i = i->next) {
        if (i->function == f && takes(i, arguments))
            return i;
        others += i->function == f;
    }
    return arguments && (others >= MAX_INSTANCES || c->boxes_all) ? instance_of(c, f, NULL)
                                                                  : instance_new(c, f, arguments);
}

const typing *instance_result(const instance *i) {
    return i->nodes[i->function->body->number];
}

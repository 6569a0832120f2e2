/* build.c: modules, types, functions, places and statements. */
#include "functions/ir/node.h"
#include "functions/native/native.h"

bool module_expects(ir_module *m, bool holds, const char *what) {
    if (m->status == OK && !holds)
        m->status = fail(m->err, ERR_QUERY, "internal error: the compiler was given %s", what);
    return m->status == OK;
}

static bool went_well(ir_module *m, status outcome) {
    if (m->status == OK)
        m->status = outcome;
    return m->status == OK;
}

void *ir_keep(ir_module *m, const void *bytes, size_t size) {
    void *copy = m->status != OK ? NULL
                 : bytes         ? arena_copy(m->arena, bytes, size)
                                 : arena_zalloc(m->arena, size);
    return went_well(m, copy ? OK : ERR_MEMORY) ? copy : NULL;
}

ir_node *ir_node_new(ir_module *m, ir_node made, ir_node *const *args, int count) {
    made.args = count ? ir_keep(m, args, (size_t)count * sizeof *args) : NULL;
    made.count = count;
    ir_node *kept = ir_keep(m, &made, sizeof made);
    return kept ? kept : m->harmless;
}

/* What builders give after an error. They may be written to, and are never compiled. */
typedef struct {
    ir_node node;
    ir_type type;
    ir_function function;
} spare_parts;

static spare_parts *spares(const ir_module *m) {
    return (spare_parts *)m->harmless;
}

ir_module *ir_module_new(const machine_options *options, bool collects, arena *a, failure *err) {
    ir_module *m = ARENA_NEW(a, ir_module);
    spare_parts *spare = ARENA_NEW(a, spare_parts);
    if (!m || !spare)
        return NULL;
    spare->node = (ir_node){NODE_BLOCK, .type = &ir_void};
    *m = (ir_module){{*options, .collects = collects}, a, err, .harmless = &spare->node};
    return native_attach(&m->unit, a, &m->native) == OK ? m : NULL;
}

status ir_finish(ir_module *m) {
    went_well(m, m->status == OK ? module_survey(m) : m->status);
    for (; m->status == OK && m->compiled_count < m->function_count; m->compiled_count++) {
        ir_function *f = m->functions[m->compiled_count];
        f->routine.number = m->unit.routine_count;
        if (!f->always_inline && went_well(m, function_compile(m, f)))
            went_well(m, APPEND(m->arena, m->unit.routines, m->unit.routine_count, &f->routine));
    }
    if (m->status == OK && m->unit.options.native == NATIVE_ON)
        went_well(m, native_compile_all(m->native, m->err));
    return m->status;
}

/* ---- Types ---- */

static ir_type *type_new(ir_module *m, ir_type made) {
    ir_type *kept = ir_keep(m, &made, sizeof made);
    return kept ? kept : &spares(m)->type;
}

ir_type *ir_array_of(ir_module *m, const ir_type *element) {
    return type_new(m, (ir_type){IR_ARRAY, 1, true, true, .element = element});
}

ir_type *ir_map_of(ir_module *m, const ir_type *key, const ir_type *element) {
    return type_new(m, (ir_type){IR_MAP, 1, true, true, element, .key = key});
}

ir_type *ir_box_of(ir_module *m, const ir_type *element) {
    return type_new(m, (ir_type){IR_BOX, 1, true, .element = element});
}

ir_type *ir_record_type(ir_module *m) {
    return type_new(m, (ir_type){.kind = IR_RECORD});
}

int ir_add_part(ir_module *m, ir_type *record, const ir_type *part) {
    enum { MAX_RECORD_WORDS = 1 << 20 };
    if (m->status == OK && record->words + part->words > MAX_RECORD_WORDS)
        m->status = fail(m->err, ERR_QUERY, "a record passes the limit of 1,048,576 values");
    ir_member added = {part, record->words};
    if (m->status != OK ||
        !went_well(m, APPEND(m->arena, record->parts, record->part_count, added)))
        return 0;
    record->words += part->words;
    record->refers |= part->refers;
    record->contains |= part->contains;
    return record->part_count - 1;
}

const ir_type *ir_type_of(const ir_node *x) {
    return x->type;
}

/* An object knows its own type, so what it holds need not be compared. */
bool types_match(const ir_type *a, const ir_type *b) {
    if (a == b || (type_is_integer(a) && type_is_integer(b)))
        return true;
    bool alike = a->kind == b->kind && a->words == b->words && a->part_count == b->part_count;
    for (int i = 0; alike && i < a->part_count; i++)
        alike = types_match(a->parts[i].type, b->parts[i].type);
    return alike;
}

/* ---- Functions and variables ---- */

ir_function *ir_function_new(ir_module *m, const char *name, const ir_type *result, span at) {
    ir_function *f = ir_keep(m, &(ir_function){{.name = name}, result, .at = at}, sizeof *f);
    return f && went_well(m, APPEND(m->arena, m->functions, m->function_count, f))
               ? f
               : &spares(m)->function;
}

ir_node *ir_local(ir_module *m, ir_function *f, const ir_type *type) {
    ir_node *local = ir_node_new(m, (ir_node){NODE_LOCAL, .type = type}, NULL, 0);
    if (m->status == OK)
        went_well(m, APPEND(m->arena, f->locals, f->local_count, local));
    return local;
}

ir_node *ir_parameter(ir_module *m, ir_function *f, const ir_type *type) {
    ir_node *local = ir_node_new(m, (ir_node){NODE_LOCAL, type, .is_parameter = true}, NULL, 0);
    if (m->status == OK)
        went_well(m, APPEND(m->arena, f->parameters, f->parameter_count, local));
    return local;
}

void ir_define(ir_module *m, ir_function *f, ir_node *body) {
    if (m->status != OK)
        return;
    if (f->result->kind == IR_VOID || body->type->kind == IR_VOID)
        body = ir_then(m, body, ir_zero(m, f->result));
    module_expects(m, types_match(f->result, body->type), "a body of the wrong type");
    f->body = ir_return(m, body);
}

void ir_always_inline(ir_function *f) {
    f->always_inline = true;
}

routine *ir_routine(ir_function *f) {
    return &f->routine;
}

ir_node *ir_field(ir_module *m, const ir_type *fields, int part) {
    if (!module_expects(m, part < fields->part_count, "a field that is not there"))
        return m->harmless;
    ir_member field = fields->parts[part];
    return ir_node_new(m, (ir_node){NODE_FIELD, field.type, .offset = field.offset}, NULL, 0);
}

ir_node *ir_static(ir_module *m, const ir_type *type, word **words) {
    struct static_variable added = {type, arena_zalloc(m->arena, type->words * sizeof(word))};
    if (went_well(m, added.words ? OK : ERR_MEMORY))
        went_well(m, APPEND(m->arena, m->unit.statics, m->unit.static_count, added));
    if (words)
        *words = added.words;
    return ir_at(m, type, ir_address_constant(m, added.words), ir_int(m, 0));
}

/* ---- Records and places ---- */

ir_node *ir_record(ir_module *m, const ir_type *type, ir_node *const *parts) {
    for (int i = 0; i < type->part_count; i++)
        module_expects(m, types_match(type->parts[i].type, parts[i]->type), "a wrong part");
    return ir_node_new(m, (ir_node){NODE_RECORD, .type = type}, parts, type->part_count);
}

ir_node *ir_part(ir_module *m, ir_node *record, int part) {
    if (!module_expects(m, part >= 0 && part < record->type->part_count,
                        "a part that is not there"))
        return m->harmless;
    ir_member found = record->type->parts[part];
    if (record->kind == NODE_CONSTANT)
        return ir_constant(m, found.type, record->words + found.offset);
    return ir_node_new(m, (ir_node){NODE_PART, found.type, .offset = found.offset}, &record, 1);
}

ir_node *ir_view(ir_module *m, const ir_type *type, ir_node *x, int offset) {
    if (!module_expects(m, offset + type->words <= x->type->words, "a view past a value's end"))
        return m->harmless;
    if (x->kind == NODE_CONSTANT)
        return ir_constant(m, type, x->words + offset);
    return ir_node_new(m, (ir_node){NODE_VIEW, type, .offset = offset}, &x, 1);
}

static ir_node *place_in_memory(ir_module *m, node_kind kind, const ir_type *type, ir_node *pointer,
                                ir_node *index) {
    module_expects(m, type_is_integer(pointer->type) && type_is_integer(index->type), "no pointer");
    return ir_node_new(m, (ir_node){kind, .type = type}, IR_NODES(pointer, index), 2);
}

ir_node *ir_at(ir_module *m, const ir_type *type, ir_node *pointer, ir_node *index) {
    return place_in_memory(m, NODE_AT, type, pointer, index);
}

ir_node *ir_byte_at(ir_module *m, ir_node *pointer, ir_node *index) {
    return place_in_memory(m, NODE_BYTE, &ir_i64, pointer, index);
}

ir_node *ir_advance(ir_module *m, const ir_type *type, ir_node *pointer, ir_node *count) {
    return ir_node_new(
        m, (ir_node){NODE_OPERATION, &ir_pointer, .op = OP_ADDRESS_AT, .offset = type->words},
        IR_NODES(pointer, count), 2);
}

bool ir_is_place(const ir_node *x) {
    node_kind root = node_root(x)->kind;
    return root >= NODE_LOCAL && root <= NODE_CONTENT;
}

bool ir_is_local(const ir_node *x) {
    return x->kind == NODE_LOCAL;
}

ir_node *ir_address(ir_module *m, ir_node *place) {
    module_expects(m, ir_is_place(place) && place->type->contains, "no place of an array or map");
    return ir_node_new(m, (ir_node){NODE_ADDRESS, .type = &ir_pointer}, &place, 1);
}

ir_node *ir_borrow(ir_module *m, ir_node *x) {
    return ir_node_new(m, (ir_node){NODE_BORROW, .type = x->type}, &x, 1);
}

/* ---- Statements ---- */

static ir_node *statement(ir_module *m, node_kind kind, ir_node *const *args, int count, span at) {
    return ir_node_new(m, (ir_node){kind, &ir_void, .site.at = at}, args, count);
}

ir_node *ir_assign(ir_module *m, ir_node *place, ir_node *x) {
    module_expects(m, ir_is_place(place), "an assignment to what is no place");
    module_expects(m, types_match(place->type, x->type), "an assignment of the wrong type");
    return statement(m, NODE_ASSIGN, IR_NODES(place, x), 2, (span){0});
}

ir_node *ir_block(ir_module *m) {
    return statement(m, NODE_BLOCK, NULL, 0, (span){0});
}

ir_node *ir_label(ir_module *m) {
    return statement(m, NODE_LABEL, NULL, 0, (span){0});
}

void ir_add(ir_module *m, ir_node *block, ir_node *x) {
    if (m->status == OK && went_well(m, APPEND(m->arena, block->args, block->count, x)) &&
        block->kind == NODE_BLOCK)
        block->type = x->type;
}

ir_node *ir_then(ir_module *m, ir_node *first, ir_node *second) {
    ir_node *block = ir_block(m);
    ir_add(m, block, first);
    ir_add(m, block, second);
    return block;
}

ir_node *ir_hold(ir_module *m, ir_function *f, ir_node *block, ir_node *x) {
    if (x->kind == NODE_CONSTANT)
        return x;
    ir_node *held = ir_local(m, f, x->type);
    ir_add(m, block, ir_assign(m, held, x));
    return held;
}

ir_node *ir_hold_place(ir_module *m, ir_function *f, ir_node *block, ir_node *place) {
    if (!place->count || m->status != OK)
        return place;
    ir_node *args[2];
    for (int i = 0; i < place->count; i++)
        args[i] = !i && node_is_within(place) && ir_is_place(place)
                      ? ir_hold_place(m, f, block, place->args[i])
                      : ir_hold(m, f, block, place->args[i]);
    return ir_node_new(m, *place, args, place->count);
}

static ir_node *choice(ir_module *m, const ir_type *type, ir_node *condition, ir_node *then,
                       ir_node *otherwise) {
    module_expects(m, type_is_integer(condition->type), "a condition that is no integer");
    return ir_node_new(m, (ir_node){NODE_CHOOSE, .type = type},
                       IR_NODES(condition, then, otherwise), 3);
}

ir_node *ir_if(ir_module *m, ir_node *condition, ir_node *then, ir_node *otherwise) {
    return choice(m, &ir_void, condition, then, otherwise ? otherwise : ir_block(m));
}

ir_node *ir_choose(ir_module *m, ir_node *condition, ir_node *then, ir_node *otherwise) {
    const ir_type *type = then->type->kind == IR_VOID ? otherwise->type : then->type;
    module_expects(m, otherwise->type->kind == IR_VOID || types_match(type, otherwise->type),
                   "branches of two types");
    const word *known = ir_constant_words(condition);
    if (known && (known->i ? then : otherwise)->type == type)
        return known->i ? then : otherwise;
    return choice(m, type, condition, then, otherwise);
}

static ir_node *loop(ir_module *m, node_kind kind, ir_node *condition, ir_node *body, span at) {
    module_expects(m, type_is_integer(condition->type), "a condition that is no integer");
    return statement(m, kind, IR_NODES(condition, body), 2, at);
}

ir_node *ir_while(ir_module *m, ir_node *condition, ir_node *body, span at) {
    return loop(m, NODE_WHILE, condition, body, at);
}

ir_node *ir_do_while(ir_module *m, ir_node *body, ir_node *condition, span at) {
    return loop(m, NODE_DO, condition, body, at);
}

ir_node *ir_exit(ir_module *m, ir_node *label) {
    return ir_node_new(m, (ir_node){NODE_EXIT, &ir_void, .target = label}, NULL, 0);
}

ir_node *ir_return(ir_module *m, ir_node *x) {
    return statement(m, NODE_RETURN, &x, x != NULL, (span){0});
}

/* ---- Calls and faults ---- */

ir_node *ir_call(ir_module *m, ir_function *f, ir_node *const *args, span at) {
    if (m->status != OK)
        return m->harmless;
    for (int i = 0; i < f->parameter_count; i++)
        module_expects(m, types_match(f->parameters[i]->type, args[i]->type), "a wrong argument");
    return ir_node_new(m, (ir_node){NODE_CALL, f->result, .site.at = at, .callee = f}, args,
                       f->parameter_count);
}

ir_node *ir_function_address(ir_module *m, ir_function *f) {
    return ir_address_constant(m, &f->routine);
}

ir_node *ir_call_address(ir_module *m, const ir_type *result, ir_node *address,
                         ir_node *const *args, int count, span at) {
    ir_node *call = ir_node_new(m, (ir_node){NODE_CALL, result, .site.at = at}, NULL, 0);
    for (int i = -1; i < count; i++)
        ir_add(m, call, i < 0 ? address : args[i]);
    return call;
}

ir_node *ir_builtin(ir_module *m, builtin *function, const void *data, const ir_type *result,
                    ir_node *const *args, int count, span at) {
    return ir_node_new(m, (ir_node){NODE_BUILTIN, result, .site = {at, .builtin = function, data}},
                       args, count);
}

ir_node *ir_try(ir_module *m, ir_node *body, ir_node *handler) {
    return statement(m, NODE_TRY, IR_NODES(body, handler), 2, (span){0});
}

ir_node *ir_raise(ir_module *m, const char *message, ir_node *x, ir_node *y, span at) {
    return ir_node_new(
        m, (ir_node){NODE_CONTROL, &ir_void, .op = OP_RAISE, .site = {at, .message = message}},
        IR_NODES(x ? x : ir_int(m, 0), y ? y : ir_int(m, 0)), 2);
}

ir_node *ir_raise_again(ir_module *m) {
    return ir_node_new(m, (ir_node){NODE_CONTROL, &ir_void, .op = OP_RAISE_AGAIN}, NULL, 0);
}

ir_node *ir_return_fault(ir_module *m) {
    return statement(m, NODE_RETURN_FAULT, NULL, 0, (span){0});
}

ir_node *ir_yield(ir_module *m) {
    return ir_node_new(m, (ir_node){NODE_CONTROL, &ir_void, .op = OP_YIELD}, NULL, 0);
}

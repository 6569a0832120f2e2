/* compile.c: from a function's tree to its routine.
 *
 * A value is left where it already is, and is otherwise computed straight into the slot that wants
 * it. It is copied, or marked as shared, only if the survey says that what comes before its use
 * could change it. */
#include "functions/ir/assembly.h"

enum { WORTH_INLINING = 80, WORTH_REPEATING = 24, MAX_FUEL_COST = 400 };

static void compile_branch(assembly *s, const ir_node *x, bool truth, int label);

/* Whether nothing else refers to its arrays and maps, or they are already marked as shared. */
static bool is_fresh(const ir_node *x) {
    if (x->kind == NODE_BLOCK)
        return !x->count || is_fresh(x->args[x->count - 1]);
    if (x->kind == NODE_CHOOSE)
        return is_fresh(x->args[1]) && is_fresh(x->args[2]);
    return !x->type->contains || x->kind == NODE_CONSTANT || x->kind > NODE_VIEW;
}

int compile_stored(assembly *s, const ir_node *x, int to) {
    int slot = compile_value(s, x, to);
    if (!is_fresh(x))
        emit_share(s, x->type, slot);
    return slot;
}

static int compile_guarded(assembly *s, const ir_node *x, int to, unsigned later) {
    bool is_local = node_root(x)->kind == NODE_LOCAL;
    bool may_change = later & DOES_CHANGE_LOCAL || (later & DOES_CHANGE_OTHER && !is_local);
    return may_change ? compile_stored(s, x, to) : compile_value(s, x, to);
}

int compile_operand(assembly *s, const ir_node *x, unsigned later) {
    bool may_be_assigned = later & DOES_ASSIGN && x->kind != NODE_CONSTANT &&
                           (x->kind != NODE_LOCAL || x->is_assigned);
    return compile_guarded(s, x, may_be_assigned ? slot_new(s, x->type) : ANYWHERE, later);
}

/* ---- Operations ---- */

/* The instruction of `x`, with its operands evaluated. */
static instruction with_operands(assembly *s, const ir_node *x) {
    instruction made = {x->op, .d = x->offset};
    if (x->count)
        made.b = made.c = compile_operand(s, x->args[0], x->count > 1 ? x->args[1]->effects : 0);
    if (x->count > 1)
        *(x->swapped ? &made.b : &made.c) = compile_value(s, x->args[1], ANYWHERE);
    return made;
}

static int compile_operation(assembly *s, const ir_node *x, int to) {
    instruction made = with_operands(s, x);
    made.a = slot_or_new(s, to, x->type);
    emit(s, made, opcode_is_checked(x->op) || x->op == OP_MATH ? &x->site : NULL);
    return made.a;
}

/* A slot has one type, so the value is moved unless both types are integers. */
static int compile_view(assembly *s, const ir_node *x, int to) {
    const ir_type *from = x->args[0]->type;
    int slot = compile_value(s, x->args[0], ANYWHERE) + x->offset;
    bool alike = type_is_integer(x->type) &&
                 (type_is_integer(from) || from->kind == IR_TEXT || from->kind == IR_ANY);
    return emit_move(s, alike ? to : slot_or_new(s, to, x->type), slot, x->type->words);
}

static int compile_record(assembly *s, const ir_node *x, int to) {
    to = slot_or_new(s, to, x->type);
    for (int i = 0; i < x->count; i++)
        compile_stored(s, x->args[i], to + x->type->parts[i].offset);
    return to;
}

/* ---- Calls ---- */

/* The arrays and maps on the way to a place are changed before its builtin can share them. */
static unsigned effects_before_call(const ir_node *arg) {
    if (arg->kind != NODE_ADDRESS)
        return arg->effects;
    const ir_node *place = arg->args[0];
    while (place->kind == NODE_PART)
        place = place->args[0];
    return node_is_within(place) ? arg->effects : arg->args[0]->effects;
}

static unsigned effects_of_all(ir_node *const *args, int count) {
    unsigned effects = 0;
    for (int i = 0; i < count; i++)
        effects |= effects_before_call(args[i]);
    return effects;
}

/* Sets the instruction's arguments and result. `during` is what the call itself may do. */
static void compile_arguments(assembly *s, const ir_node *x, int first, unsigned during,
                              instruction *call) {
    unsigned later = during | effects_of_all(x->args + first, x->count - first);
    call->b = slot_for_all(s, x->args + first, x->count - first);
    for (int i = first; i < x->count; i++) {
        compile_guarded(s, x->args[i], call->b + call->d, later);
        call->d += x->args[i]->type->words;
    }
    call->a = slot_or_new(s, call->a, x->type);
    call->e = x->type->words;
}

static int compile_builtin(assembly *s, const ir_node *x, int to) {
    instruction call = {OP_BUILTIN, .a = to};
    compile_arguments(s, x, 0, 0, &call);
    emit(s, call, &x->site);
    return call.a;
}

/* A parameter is borrowed, so it must not be changed in place under its owner. */
static void compile_body(assembly *s, const ir_function *f) {
    for (int i = 0; i < f->parameter_count; i++)
        if (f->parameters[i]->is_changed)
            emit_share(s, f->parameters[i]->type, f->parameters[i]->slot);
    for (int i = 0; i < f->local_count; i++)
        f->locals[i]->slot = slot_new(s, f->locals[i]->type);
    s->result = f->result;
    s->handler = NO_LABEL;
    compile_value(s, f->body, ANYWHERE);
}

static int compile_inline(assembly *s, const ir_node *x, int to) {
    const ir_function *f = x->callee;
    int *slots = ARENA_ARRAY(&s->scratch, int, x->count);
    if (!slots) {
        s->status = ERR_MEMORY;
        return HEADER_WORDS;
    }
    unsigned later = f->effects | effects_of_all(x->args, x->count);
    for (int i = 0; i < x->count; i++)
        slots[i] = f->parameters[i]->is_assigned
                       ? compile_guarded(s, x->args[i], slot_new(s, x->args[i]->type), later)
                       : compile_operand(s, x->args[i], later);
    for (int i = 0; i < x->count; i++)
        f->parameters[i]->slot = slots[i];
    const inlined_call *outer = s->inlined;
    const ir_type *outer_result = s->result;
    inlined_call call = {slot_or_new(s, to, x->type), label_new(s), s->handler};
    s->inlined = &call;
    compile_body(s, f);
    label_place(s, call.end);
    s->inlined = outer;
    s->result = outer_result;
    s->handler = call.handler;
    return call.result;
}

static int compile_call(assembly *s, const ir_node *x, int to) {
    ir_function *f = x->callee;
    if (f &&
        (f->always_inline || (f->body->size <= WORTH_INLINING && !(f->body->effects & DOES_CALL))))
        return compile_inline(s, x, to);
    instruction call = {OP_CALL, .a = to};
    const ir_node *address = f ? ir_function_address(s->module, f) : x->args[0];
    call.c = compile_operand(s, address, x->effects);
    compile_arguments(s, x, !f, f ? f->effects : DOES_CHANGE_OTHER, &call);
    emit(s, call, &x->site);
    return call.a;
}

/* A local is about to vanish, so what it holds is the caller's own. */
static void compile_return(assembly *s, const ir_node *x) {
    const ir_node *value = x->count ? x->args[0] : ir_zero(s->module, s->result);
    if (!module_expects(s->module, types_match(value->type, s->result), "a wrong result"))
        return;
    int to = s->inlined ? s->inlined->result : ANYWHERE;
    bool vanishes = value->kind == NODE_LOCAL && !value->is_parameter;
    int slot = vanishes ? compile_value(s, value, to) : compile_stored(s, value, to);
    if (s->inlined)
        emit_jump(s, s->inlined->end);
    else
        emit(s, (instruction){OP_RETURN, .b = slot, .d = value->type->words}, NULL);
}

static void compile_return_fault(assembly *s) {
    int handler = s->handler;
    s->handler = s->inlined ? s->inlined->handler : handler;
    emit(s, (instruction){.op = s->inlined ? OP_RAISE_AGAIN : OP_RETURN_FAULT}, &(site){0});
    s->handler = handler;
}

/* ---- Control ---- */

static void branch_on_choice(assembly *s, const ir_node *x, bool truth, int label) {
    int end = label_new(s);
    for (int arm = 1; arm <= 2; arm++) {
        const word *known = ir_constant_words(x->args[arm]);
        if (known) {
            compile_branch(s, x->args[0], arm == 1, (known->i != 0) == truth ? label : end);
            compile_branch(s, x->args[3 - arm], truth, label);
            label_place(s, end);
            return;
        }
    }
    int otherwise = label_new(s);
    compile_branch(s, x->args[0], false, otherwise);
    compile_branch(s, x->args[1], truth, label);
    emit_jump(s, end);
    label_place(s, otherwise);
    compile_branch(s, x->args[2], truth, label);
    label_place(s, end);
}

static bool is_zero_test(const ir_node *x) {
    return x->kind == NODE_OPERATION && (x->op == OP_EQUAL_I64 || x->op == OP_UNEQUAL_I64) &&
           x->args[1]->words && !x->args[1]->words->i;
}

/* Jumps if the truth of `x` is `truth`. */
static void compile_branch(assembly *s, const ir_node *x, bool truth, int label) {
    if (x->type->kind == IR_VOID) {
        compile_value(s, x, ANYWHERE);
    } else if (x->kind == NODE_CONSTANT) {
        if ((x->words->i != 0) == truth)
            emit_jump(s, label);
    } else if (x->kind == NODE_CHOOSE) {
        branch_on_choice(s, x, truth, label);
    } else if (x->kind == NODE_BLOCK) {
        for (int i = 0; i < x->count - 1; i++)
            compile_value(s, x->args[i], ANYWHERE);
        compile_branch(s, x->args[x->count - 1], truth, label);
    } else if (is_zero_test(x)) {
        compile_branch(s, x->args[0], truth == (x->op == OP_UNEQUAL_I64), label);
    } else if (x->kind == NODE_OPERATION && opcode_compares(x->op)) {
        instruction test = with_operands(s, x);
        opcode op = x->op - OP_EQUAL_I64 + OP_JUMP_IF_EQUAL_I64;
        emit(s, (instruction){op, 0, test.b, test.c, label, .e = truth}, NULL);
    } else {
        emit(s, (instruction){OP_JUMP_IF, 0, compile_value(s, x, ANYWHERE), .d = label, truth},
             NULL);
    }
}

static void compile_arm(assembly *s, const ir_node *choice, const ir_node *arm, int to) {
    compile_value(s, arm, choice->type->words && arm->type->words ? to : ANYWHERE);
}

static int compile_choice(assembly *s, const ir_node *x, int to) {
    const word *known = ir_constant_words(x->args[0]);
    to = slot_or_new(s, to, x->type);
    if (known) {
        compile_arm(s, x, x->args[known->i ? 1 : 2], to);
        return to;
    }
    int otherwise = label_new(s), end = label_new(s);
    compile_branch(s, x->args[0], false, otherwise);
    compile_arm(s, x, x->args[1], to);
    emit_jump(s, end);
    label_place(s, otherwise);
    compile_arm(s, x, x->args[2], to);
    label_place(s, end);
    return to;
}

/* Fuel stands for the instructions from a poll to the end of its loop or routine. */
static void set_cost(assembly *s, int poll) {
    if (s->status == OK)
        s->code[poll].d = MIN(s->length - poll, MAX_FUEL_COST);
}

/* A short test is made before the loop and at the end of each turn, which saves a jump. */
static void compile_loop(assembly *s, const ir_node *x) {
    int top = label_new(s), end = label_new(s);
    const ir_node *condition = x->args[0];
    bool tests_last = x->kind == NODE_DO || condition->size <= WORTH_REPEATING;
    if (x->kind == NODE_WHILE && tests_last)
        compile_branch(s, condition, false, end);
    int poll = s->length;
    label_place(s, top);
    emit(s, (instruction){OP_POLL, .e = !s->loop_depth++}, &x->site);
    if (!tests_last)
        compile_branch(s, condition, false, end);
    compile_value(s, x->args[1], ANYWHERE);
    if (tests_last)
        compile_branch(s, condition, true, top);
    else
        emit_jump(s, top);
    s->loop_depth--;
    set_cost(s, poll);
    label_place(s, end);
}

static void compile_try(assembly *s, const ir_node *x) {
    int outer = s->handler, handler = s->handler = label_new(s), end = label_new(s);
    compile_value(s, x->args[0], ANYWHERE);
    emit_jump(s, end);
    s->handler = outer;
    label_place(s, handler);
    compile_value(s, x->args[1], ANYWHERE);
    label_place(s, end);
}

static int compile_block(assembly *s, const ir_node *x, int to) {
    int slot = HEADER_WORDS;
    for (int i = 0; i < x->count; i++)
        slot = compile_value(s, x->args[i], i + 1 == x->count ? to : ANYWHERE);
    return slot;
}

static void compile_statement(assembly *s, ir_node *x) {
    switch (x->kind) {
    case NODE_ASSIGN: compile_assign(s, x->args[0], x->args[1]); break;
    case NODE_WHILE:
    case NODE_DO: compile_loop(s, x); break;
    case NODE_LABEL:
        x->slot = label_new(s);
        compile_block(s, x, ANYWHERE);
        label_place(s, x->slot);
        break;
    case NODE_EXIT: emit_jump(s, x->target->slot); break;
    case NODE_TRY: compile_try(s, x); break;
    case NODE_RETURN: compile_return(s, x); break;
    case NODE_RETURN_FAULT: compile_return_fault(s); break;
    default: emit(s, with_operands(s, x), &x->site);
    }
}

int compile_value(assembly *s, const ir_node *x, int to) {
    if (s->status != OK || (s->status = s->module->status) != OK)
        return HEADER_WORDS;
    switch (x->kind) {
    case NODE_CONSTANT:
        return emit_move(s, to, slot_of_constant(s, x->type, x->words), x->type->words);
    case NODE_LOCAL: return emit_move(s, to, x->slot, x->type->words);
    case NODE_OPERATION: return compile_operation(s, x, to);
    case NODE_VIEW: return compile_view(s, x, to);
    case NODE_RECORD: return compile_record(s, x, to);
    case NODE_BORROW: return compile_value(s, x->args[0], to);
    case NODE_ADDRESS: return compile_address(s, x->args[0], to);
    case NODE_BUILTIN: return compile_builtin(s, x, to);
    case NODE_CALL: return compile_call(s, x, to);
    case NODE_CHOOSE: return compile_choice(s, x, to);
    case NODE_BLOCK: return compile_block(s, x, to);
    default: break;
    }
    if (x->kind <= NODE_LOOKUP)
        return compile_read(s, x, to);
    compile_statement(s, (ir_node *)x);
    return HEADER_WORDS;
}

status function_compile(ir_module *m, ir_function *f) {
    routine *r = &f->routine;
    assembly s = {m, r, .scratch.mem = m->arena->mem, .handler = NO_LABEL};
    r->above = HEADER_WORDS;
    r->yields = f->effects & DOES_YIELD;
    r->result_words = f->result->words;
    r->parameters = slot_for_all(&s, f->parameters, f->parameter_count);
    for (int i = 0; i < f->parameter_count; i++) {
        f->parameters[i]->slot = r->parameters + r->parameter_words;
        r->parameter_words += f->parameters[i]->type->words;
    }
    emit(&s, (instruction){.op = OP_POLL}, &(site){.at = f->at});
    compile_body(&s, f);
    set_cost(&s, 0);
    status outcome = m->status == OK ? assembly_finish(&s) : m->status;
    arena_free(&s.scratch);
    return outcome;
}

/* calls.c: functions and calls. A function's first parameter is the frame that it was made in. */
#include "functions/sawzall/checker.h"

ir_node *szl_closure_of(checker *c, ir_function *f, const function_scope *maker) {
    return ir_record(c->m, &szl_closure,
                     IR_NODES(ir_function_address(c->m, f), szl_frame_of(c, maker)));
}

static void check_body(checker *c, function_scope *f, const szl_type *type, szl_node *body) {
    ir_module *m = c->m;
    outer_place outer = szl_open_function(c, f);
    for (const szl_part *p = type->parts; p < type->parts + type->count; p++)
        szl_declare_set(c, *p, ir_parameter(m, f->code, p->type->ir), f->body);
    ir_add(m, f->body, szl_check_statement(c, body));
    if (f->result->kind != SZL_VOID)
        ir_add(m, f->body,
               ir_try(m,
                      ir_raise(m, "the function ended without a return", NULL, NULL, f->syntax->at),
                      ir_return_fault(m)));
    szl_close_function(c, outer);
}

typed szl_check_function(checker *c, szl_node *x, symbol *holder) {
    ir_module *m = c->m;
    const szl_type *type = holder ? holder->type : szl_resolve(c, x->kids[0]);
    if (type->kind != SZL_FUNCTION || type->is_open)
        return szl_refuse(c, x->at, "only a function can have a body, and this is %s",
                          szl_type_text(type).text);
    const function_scope *maker = c->function;
    function_scope f = {
        c->function, x,
        ir_function_new(m, holder ? holder->name : "function", type->element->ir, x->at),
        .result = type->element};
    f.outer = ir_parameter(m, f.code, maker->frame ? ir_type_of(maker->frame) : &szl_any_frame);
    if (holder && !holder->value.place && !holder->value.part)
        holder->known = f.code;
    check_body(c, &f, type, x->kids[1]);
    return (typed){szl_closure_of(c, f.code, maker), type};
}

/* `args` has room for the frame, before the rest. */
static bool check_arguments(checker *c, const szl_type *type, const szl_node *call,
                            ir_node ***args) {
    const szl_node *list = call->kids[1];
    if (type->kind != SZL_FUNCTION)
        szl_refuse(c, call->at, "%s cannot be called", szl_type_text(type).text);
    else if (list->count != type->count)
        szl_refuse(c, call->at, "this function takes %d argument%s, not %d", type->count,
                   type->count == 1 ? "" : "s", list->count);
    *args = szl_allocate(c, (size_t)list->count + 1, sizeof **args);
    for (int i = 0; *args && i < list->count; i++)
        (*args)[i + 1] = szl_check_as(c, list->kids[i], type->parts[i].type);
    c->faults++;
    c->effects++;
    return szl_is_well(c);
}

static typed call_known(checker *c, symbol *s, const szl_node *x) {
    ir_node **args;
    if (!szl_reach(c, s, x->at) || !check_arguments(c, s->type, x, &args))
        return szl_nothing(c);
    args[0] = szl_frame_of(c, s->owner);
    return (typed){ir_call(c->m, s->known, args, x->at), s->type->element};
}

static typed call_value(checker *c, const szl_node *x) {
    ir_module *m = c->m;
    typed callee = szl_check_value(c, x->kids[0], NULL);
    ir_node **args;
    if (!check_arguments(c, callee.type, x, &args))
        return szl_nothing(c);
    const szl_type *result = callee.type->element;
    ir_node *block = ir_block(m), *held = szl_hold(c, block, callee.node);
    args[0] = ir_part(m, held, 1);
    ir_add(
        m, block,
        ir_call_address(m, result->ir, ir_part(m, held, 0), args, callee.type->count + 1, x->at));
    return (typed){block, result};
}

typed szl_check_call(checker *c, szl_node *x, const szl_type *wanted) {
    szl_node *callee = x->kids[0], *list = x->kids[1];
    if (szl_names_type(c, callee))
        return szl_check_conversion(c, szl_resolve(c, callee), list->kids, list->count, x->at);
    symbol *s = callee->kind == SYNTAX_NAME ? szl_find(c, callee->text) : NULL;
    if (!s && callee->kind == SYNTAX_NAME && szl_is_intrinsic(callee->text))
        return szl_check_intrinsic(
            c, &(intrinsic_call){callee->text, list->kids, list->count, wanted, x->at});
    return s && s->known ? call_known(c, s, x) : call_value(c, x);
}

/* statement.c: statements, and what each does with an undefined value. */
#include "functions/sawzall/checker.h"

ir_node *szl_succeeds(checker *c, ir_node *x) {
    ir_module *m = c->m;
    ir_node *went_well = szl_local(c, &ir_i64);
    ir_node *body = ir_then(m, x, ir_assign(m, went_well, ir_int(m, true)));
    return ir_then(m, ir_try(m, body, ir_assign(m, went_well, ir_int(m, false))), went_well);
}

static ir_node *check_block(checker *c, const szl_node *x) {
    scope outer = szl_enter_scope(c);
    ir_node *block = ir_block(c->m);
    for (int i = 0; i < x->count; i++)
        ir_add(c->m, block, szl_check_statement(c, x->kids[i]));
    szl_leave_scope(c, outer);
    return block;
}

ir_node *szl_check_inner(checker *c, szl_node *x) {
    scope outer = szl_enter_scope(c);
    ir_node *made = x ? szl_check_statement(c, x) : ir_block(c->m);
    szl_leave_scope(c, outer);
    return made;
}

/* ---- Choices and loops ---- */

static ir_node *check_if(checker *c, const szl_node *x) {
    ir_node *condition = szl_check_as(c, x->kids[0], SZL(BOOL));
    ir_node *then = szl_check_inner(c, x->kids[1]);
    return ir_if(c->m, condition, then, szl_check_inner(c, x->kids[2]));
}

/* `whole` is the label that `break` leaves. */
static ir_node *check_turn(checker *c, szl_node *body, ir_node *whole) {
    function_scope *f = c->function;
    ir_node *outer_break = f->break_label, *outer_continue = f->continue_label;
    ir_node *turn = f->continue_label = ir_label(c->m);
    f->break_label = whole;
    ir_add(c->m, turn, szl_check_inner(c, body));
    f->break_label = outer_break;
    f->continue_label = outer_continue;
    return turn;
}

static ir_node *check_for(checker *c, const szl_node *x) {
    ir_module *m = c->m;
    scope outer = szl_enter_scope(c);
    ir_node *whole = ir_label(m);
    if (x->kids[0])
        ir_add(m, whole, szl_check_statement(c, x->kids[0]));
    ir_node *condition = x->kids[1] ? szl_check_as(c, x->kids[1], SZL(BOOL)) : ir_int(m, true);
    szl_enter_scope(c);
    const symbol *before = c->scope.last;
    ir_node *after = ir_block(m);
    if (x->kids[2])
        after = szl_check_statement(c, x->kids[2]);
    /* What the third part declares is undefined in the first turn. */
    if (c->scope.last != before && !c->scope.last->is_type && c->scope.last->owner)
        ir_add(m, whole, szl_unset(c, c->scope.last, &after));
    ir_node *turn = check_turn(c, x->kids[3], whole);
    ir_add(m, whole, ir_while(m, condition, ir_then(m, turn, after), x->at));
    szl_leave_scope(c, outer);
    return whole;
}

static ir_node *check_do(checker *c, const szl_node *x) {
    ir_node *whole = ir_label(c->m), *turn = check_turn(c, x->kids[0], whole);
    ir_add(c->m, whole, ir_do_while(c->m, turn, szl_check_as(c, x->kids[1], SZL(BOOL)), x->at));
    return whole;
}

/* Leaves `chosen` at the first label that is equal. */
static ir_node *check_case(checker *c, const szl_node *x, typed value, ir_node *whole) {
    ir_module *m = c->m;
    ir_node *passed = ir_label(m), *chosen = ir_label(m);
    for (int i = 0; i < x->kids[0]->count; i++) {
        ir_node *label = szl_check_as(c, x->kids[0]->kids[i], value.type);
        ir_add(m, chosen,
               ir_if(m, ir_binary(m, IR_EQUAL, value.node, label), ir_exit(m, chosen), NULL));
    }
    ir_add(m, chosen, ir_exit(m, passed));
    ir_add(m, passed, chosen);
    ir_add(m, passed, check_block(c, x->kids[1]));
    ir_add(m, passed, ir_exit(m, whole));
    return passed;
}

static ir_node *check_switch(checker *c, const szl_node *x) {
    ir_module *m = c->m;
    ir_node *whole = ir_label(m), *outer_break = c->function->break_label, *otherwise = NULL;
    typed value = szl_check_value(c, x->kids[0], NULL);
    value.node = szl_hold(c, whole, value.node);
    c->function->break_label = whole;
    for (int i = 0; i < x->kids[1]->count; i++) {
        const szl_node *one = x->kids[1]->kids[i];
        if (one->kids[0])
            ir_add(m, whole, check_case(c, one, value, whole));
        else
            otherwise = otherwise ? szl_refuse(c, one->at, "a switch has only one default").node
                                  : check_block(c, one->kids[1]);
    }
    c->function->break_label = outer_break;
    ir_add(m, whole, otherwise ? otherwise : szl_refuse(c, x->at, "a switch needs a default").node);
    return whole;
}

static ir_node *check_exit(checker *c, const szl_node *x, ir_node *label) {
    return label ? ir_exit(c->m, label)
                 : szl_refuse(c, x->at, "%s is outside any loop", x->text).node;
}

/* ---- Giving values ---- */

static ir_node *check_return(checker *c, const szl_node *x) {
    ir_module *m = c->m;
    const szl_type *result = c->function->result;
    if (!result)
        return szl_refuse(c, x->at, "there is nothing to return from here").node;
    if (result->kind == SZL_VOID)
        return x->kids[0] ? szl_refuse(c, x->at, "there is no result to return here").node
                          : ir_return(m, NULL);
    ir_node *returns = x->kids[0]
                           ? ir_return(m, szl_check_as(c, x->kids[0], result))
                           : ir_raise(m, "the function returned no value", NULL, NULL, x->at);
    return ir_try(m, returns, ir_return_fault(m));
}

static ir_node *check_result(checker *c, const szl_node *x) {
    ir_module *m = c->m;
    valued_block *v = c->function->valued;
    if (!v)
        return szl_refuse(c, x->at, "result is outside any ?{ }").node;
    typed found = szl_check_value(c, x->kids[0], v->type ? v->type : v->wanted);
    if (!v->type) {
        v->type = found.type;
        v->value = szl_local(c, found.type->ir);
    }
    ir_node *sets = ir_assign(m, v->value, szl_expect(c, found, v->type, x->kids[0]->at));
    return ir_then(m, ir_assign(m, v->is_set, szl_succeeds(c, sets)), ir_exit(m, v->label));
}

typed szl_check_valued(checker *c, szl_node *x, const szl_type *wanted) {
    ir_module *m = c->m;
    valued_block *outer = c->function->valued;
    valued_block v = {wanted, .is_set = szl_local(c, &ir_i64), ir_label(m)};
    c->function->valued = &v;
    ir_add(m, v.label, check_block(c, x->kids[0]));
    c->function->valued = outer;
    if (!v.type)
        return szl_refuse(c, x->at, "this ?{ } has no result");
    ir_add(m, v.label, ir_raise(m, "the ?{ } ended without a result", NULL, NULL, x->at));
    c->faults++;
    c->effects++;
    ir_node *block = ir_then(m, v.label, ir_if(m, ir_not(m, v.is_set), ir_raise_again(m), NULL));
    return (typed){ir_then(m, block, ir_borrow(m, v.value)), v.type};
}

/* ---- Any statement ---- */

static ir_node *check_any(checker *c, szl_node *x, symbol **assigned) {
    switch (x->kind) {
    case SYNTAX_BLOCK: return check_block(c, x);
    case SYNTAX_TYPE: szl_declare_type(c, x); return ir_block(c->m);
    case SYNTAX_VARIABLE: return szl_check_variable(c, x);
    case SYNTAX_ASSIGN:
    case SYNTAX_STEP: return szl_check_assignment(c, x, assigned);
    case SYNTAX_IF: return check_if(c, x);
    case SYNTAX_FOR: return check_for(c, x);
    case SYNTAX_DO: return check_do(c, x);
    case SYNTAX_SWITCH: return check_switch(c, x);
    case SYNTAX_WHEN: return szl_check_when(c, x);
    case SYNTAX_EMIT: return szl_check_emit(c, x);
    case SYNTAX_RETURN: return check_return(c, x);
    case SYNTAX_RESULT: return check_result(c, x);
    case SYNTAX_BREAK: return check_exit(c, x, c->function->break_label);
    case SYNTAX_CONTINUE: return check_exit(c, x, c->function->continue_label);
    default: return ir_then(c->m, szl_check(c, x->kids[0], NULL).node, ir_block(c->m));
    }
}

/* No handler reaches into a call. */
static ir_node *make_fatal(checker *c, span at) {
    if (!c->make_fatal) {
        c->make_fatal = ir_function_new(c->m, "undefined", &ir_void, at);
        ir_always_inline(c->make_fatal);
        ir_define(c->m, c->make_fatal, ir_raise_again(c->m));
    }
    return ir_call(c->m, c->make_fatal, NULL, at);
}

/* Within a `?{ }`, the handlers of the expression around it must not see a statement's fault. */
ir_node *szl_check_statement(checker *c, szl_node *x) {
    symbol *assigned = NULL;
    int faults = c->faults;
    ir_node *made = szl_is_well(c) ? check_any(c, x, &assigned) : ir_block(c->m);
    bool may_fault = c->faults != faults && x->kind != SYNTAX_VARIABLE && x->kind != SYNTAX_BLOCK;
    c->faults = faults;
    if (may_fault && c->options->ignores_undefs)
        return ir_try(c->m, made, assigned ? szl_set_flag(c, assigned, false) : ir_block(c->m));
    return may_fault && c->function->valued ? ir_try(c->m, made, make_fatal(c, x->at)) : made;
}

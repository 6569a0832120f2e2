/* statements.c: blocks, declarations and control. */
#include "functions/streamit/checker.h"

static ir_node *declare_locals(si_checker *c, const si_syntax *x) {
    const si_type *type = si_value_type(c, x->type);
    ir_node *block = ir_block(c->m);
    for (int i = 0; i < x->items.count; i++) {
        const si_syntax *v = x->items.at[i];
        ir_node *first = si_first_value(c, x->type, v->right);
        ir_node *place = ir_local(c->m, c->frame.function, type->ir);
        ir_add(c->m, block, ir_assign(c->m, si_declare_local(c, v->name, type, place), first));
    }
    return block;
}

/* What they declare stays in scope. */
static ir_node *sequence(si_checker *c, const si_syntax *x) {
    ir_node *block = ir_block(c->m);
    for (int i = 0; x && i < x->items.count; i++)
        ir_add(c->m, block, si_statement(c, x->items.at[i]));
    return block;
}

/* `x` may be NULL. */
static ir_node *in_own_scope(si_checker *c, const si_syntax *x) {
    si_variable *outer = c->scope;
    ir_node *code = !x || x->kind == SI_BLOCK ? sequence(c, x) : si_statement(c, x);
    c->scope = outer;
    return code;
}

static ir_node *condition(si_checker *c, const si_syntax *test) {
    return test ? si_value_as(c, test, BASIC(SI_BOOLEAN)) : ir_int(c->m, 1);
}

static ir_node *branch(si_checker *c, const si_syntax *x) {
    ir_node *test = condition(c, x->test), *then = in_own_scope(c, x->left);
    return ir_if(c->m, test, then, in_own_scope(c, x->right));
}

static ir_node *loop(si_checker *c, const si_syntax *x) {
    ir_module *m = c->m;
    si_frame *f = &c->frame;
    si_variable *outer = c->scope;
    ir_node *outer_break = f->on_break, *outer_continue = f->on_continue;
    ir_node *whole = f->on_break = ir_label(m), *turn = f->on_continue = ir_label(m);
    f->loop_depth++;
    if (f->phase == PHASE_FIRING)
        c->current->stream.loop_depth = MAX(c->current->stream.loop_depth, f->loop_depth);
    ir_add(m, whole, sequence(c, x->left));
    ir_node *test = condition(c, x->test), *next = sequence(c, x->right);
    ir_add(m, turn, in_own_scope(c, x->body));
    ir_add(m, whole, si_unrolled(c, x));
    ir_add(m, whole,
           x->kind == SI_DO ? ir_do_while(m, turn, test, x->at)
                            : ir_while(m, test, ir_then(m, turn, next), x->at));
    f->loop_depth--;
    f->on_break = outer_break;
    f->on_continue = outer_continue;
    c->scope = outer;
    return whole;
}

static ir_node *jump(si_checker *c, const si_syntax *x, ir_node *label) {
    if (label)
        return ir_exit(c->m, label);
    return si_refuse(c, x->at, "this %s is in no loop", x->kind == SI_BREAK ? "break" : "continue")
        .code;
}

static ir_node *leave(si_checker *c, const si_syntax *x) {
    const si_type *result = c->frame.result;
    if (x->left && result->kind == SI_VOID)
        return si_refuse(c, x->at, "no value can be returned from here").code;
    if (!x->left && result->kind != SI_VOID)
        return si_refuse(c, x->at, "this must return a value of type %s", result->name).code;
    if (c->frame.on_return)
        return ir_exit(c->m, c->frame.on_return);
    return ir_return(c->m, x->left ? si_value_as(c, x->left, result) : NULL);
}

ir_node *si_statement(si_checker *c, const si_syntax *x) {
    ir_node *repeated = si_in_lanes(c, x);
    if (repeated)
        return repeated;
    switch (si_failed(c) ? SI_NOTHING : x->kind) {
    case SI_NOTHING: return c->m->harmless;
    case SI_VARIABLES: return declare_locals(c, x);
    case SI_BLOCK: return in_own_scope(c, x);
    case SI_IF: return branch(c, x);
    case SI_FOR:
    case SI_DO: return loop(c, x);
    case SI_BREAK: return jump(c, x, c->frame.on_break);
    case SI_CONTINUE: return jump(c, x, c->frame.on_continue);
    case SI_RETURN: return leave(c, x);
    default: return x->kind >= SI_ADD ? si_composing(c, x) : si_action(c, x);
    }
}

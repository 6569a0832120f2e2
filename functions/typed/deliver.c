/* deliver.c: two walks over the ends of a function, which must take the same turns. */
#include "functions/typed/deliver.h"

static bool is_spelt_out(const code *c, const receiver *r) {
    return c->kind == CODE_ITEMS &&
           (r->kind == TAKES_ITEMS
                ? c->constant.kind == KIND_LIST
                : r->kind == TAKES_PARTS && c->constant.kind == KIND_TUPLE && c->count == r->count);
}

/* ---- Typings ---- */

static bool widen(def_compiler *c, const receiver *r, const typing *more) {
    const typing *before = *r->typing;
    *r->typing = typing_join(c->ir, before, more);
    return *r->typing != before;
}

static bool foresee_value(def_compiler *c, const typing *t, const receiver *r) {
    if (r->kind != TAKES_PARTS)
        return widen(c, r, r->kind == TAKES_ITEMS ? typing_element(t) : t);
    bool widened = false;
    for (int i = 0; i < r->count; i++)
        widened |= foresee_value(c, typing_part(t, i), &r->parts[i]);
    return widened;
}

static bool foresee(def_compiler *c, const instance *i, const code *x, const receiver *r) {
    bool widened = false;
    if (x->kind == CODE_IF) {
        widened = foresee(c, i, x->args[1], r);
        return foresee(c, i, x->args[2], r) || widened;
    }
    if (x->kind == CODE_BLOCK && x->count)
        return foresee(c, i, x->args[x->count - 1], r);
    if (!is_spelt_out(x, r))
        return foresee_value(c, i->nodes[x->number], r);
    for (int k = 0; k < x->count; k++)
        widened |= r->kind == TAKES_ITEMS ? widen(c, r, i->nodes[x->args[k]->number])
                                          : foresee(c, i, x->args[k], &r->parts[k]);
    return widened;
}

bool def_foresee(def_compiler *c, const instance *i, const receiver *r) {
    return i && foresee(c, i, i->function->body, r);
}

/* ---- Code ---- */

static ir_node *refusal(const generator *g, const receiver *r, ir_node *boxed) {
    return ir_builtin(g->ir, r->refuse, r, &ir_void, &boxed, 1, (span){0});
}

static ir_node *deliver_items(const generator *g, typed list, receiver *r) {
    ir_module *m = g->ir;
    ir_node *block = ir_block(m), *element, *body;
    ir_node *boxed = ir_hold(m, g->function, block, typed_box(g, list));
    ir_node *loop = generate_loop(g, boxed, (span){0}, &element, &body);
    if (typing_element(list.typing)->kinds)
        ir_add(m, body, r->take(r, g, typed_unbox(g, element, typing_element(list.typing))));
    ir_node *other = ir_if(m, ir_not(m, boxed_is(g, boxed, KIND_NULL)), refusal(g, r, boxed), NULL);
    ir_add(m, block, ir_if(m, boxed_is(g, boxed, KIND_LIST), loop, other));
    return block;
}

static ir_node *deliver_value(const generator *g, typed x, receiver *r) {
    ir_module *m = g->ir;
    if (r->kind == TAKES_VALUE)
        return r->take(r, g, x);
    if (r->kind == TAKES_ITEMS)
        return x.typing->kinds <= NULL_KIND ? x.node : deliver_items(g, x, r);
    ir_node *block = ir_block(m);
    x = typed_hold(g, block, x);
    bool may_fit = x.typing->has_parts ? !x.typing->names && x.typing->count == r->count
                                       : typing_may_be(x.typing, KIND_TUPLE);
    ir_node *fits = may_fit ? typed_is_present(g, x) : ir_int(m, 0), *parts = ir_block(m);
    if (may_fit && typing_is_boxed(x.typing))
        fits = ir_both(m, boxed_is(g, x.node, KIND_TUPLE),
                       ir_binary(m, IR_EQUAL, boxed_count(g, x.node), ir_int(m, r->count)));
    for (int i = 0; may_fit && i < r->count; i++)
        ir_add(m, parts, deliver_value(g, typed_part(g, x, i), &r->parts[i]));
    ir_add(m, block, ir_if(m, fits, parts, refusal(g, r, ir_zero(m, &ir_any))));
    return block;
}

static ir_node *deliver(const generator *g, const code *x, receiver *r) {
    ir_module *m = g->ir;
    ir_node *block = ir_block(m);
    if (x->kind == CODE_IF) {
        ir_node *condition = generate_condition(g, x->args[0]), *then = deliver(g, x->args[1], r);
        return ir_if(m, condition, then, deliver(g, x->args[2], r));
    }
    if (x->kind == CODE_BLOCK && x->count) {
        for (int k = 0; k < x->count - 1; k++)
            ir_add(m, block, generate(g, x->args[k]).node);
        ir_add(m, block, deliver(g, x->args[x->count - 1], r));
        return block;
    }
    if (!is_spelt_out(x, r))
        return deliver_value(g, generate(g, x), r);
    for (int k = 0; k < x->count; k++)
        ir_add(m, block,
               r->kind == TAKES_ITEMS ? r->take(r, g, generate(g, x->args[k]))
                                      : deliver(g, x->args[k], &r->parts[k]));
    return block;
}

ir_node *def_deliver(generator *g, const instance *i, const typed *arguments, receiver *r) {
    ir_node *block = ir_block(g->ir);
    generator_begin(g, i, arguments, block);
    if (g->slots)
        ir_add(g->ir, block, deliver(g, i->function->body, r));
    return block;
}

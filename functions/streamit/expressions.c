/* expressions.c: literals, parts of values, choices and assignments. */
#include "functions/streamit/checker.h"

static bool is_effect(const si_syntax *x, const void *unused) {
    (void)unused;
    return x->kind == SI_CALL || x->kind == SI_PREFIX || x->kind == SI_POSTFIX;
}

bool si_has_effects(const si_syntax *x) {
    return si_syntax_any(x, is_effect, NULL);
}

static si_value imaginary(si_checker *c, float x) {
    const si_type *type = BASIC(SI_COMPLEX);
    return (si_value){type, ir_constant(c->m, type->ir, (word[]){{0}, word_of_f32(x)})};
}

static si_value element(si_checker *c, const si_syntax *x) {
    si_value array = si_expression(c, x->left), index = si_expression(c, x->right);
    if (!array.type->element)
        return si_refuse(c, x->at, "only an array can be indexed, and this is %s",
                         array.type->name);
    if (index.type->kind == SI_VOID || index.type->kind > SI_INT)
        return si_refuse(c, x->right->at, "an index must be an int, not %s", index.type->name);
    return (si_value){array.type->element, ir_index(c->m, array.code, index.code, x->at)};
}

static si_value member(si_checker *c, const si_syntax *x) {
    si_value whole = si_expression(c, x->left);
    const si_member *members = whole.type->members;
    for (int i = 0; members && i < whole.type->ir->part_count; i++)
        if (!strcmp(members[i].name, x->name))
            return (si_value){members[i].type, ir_part(c->m, whole.code, i)};
    return si_refuse(c, x->at, "%s has no field \"%s\"", whole.type->name, x->name);
}

static si_value cast(si_checker *c, const si_syntax *x) {
    const si_type *type = si_value_type(c, x->type);
    return (si_value){type, si_value_as(c, x->left, type)};
}

static si_value choice(si_checker *c, const si_syntax *x) {
    ir_node *test = si_value_as(c, x->test, BASIC(SI_BOOLEAN));
    si_value left = si_expression(c, x->left), right = si_expression(c, x->right);
    const si_type *type = left.type->kind > right.type->kind ? left.type : right.type;
    ir_node *then = si_convert(c, left, type, x->left->at);
    return (si_value){type, ir_choose(c->m, test, then, si_convert(c, right, type, x->right->at))};
}

static si_value binary(si_checker *c, const si_syntax *x) {
    si_value left = si_expression(c, x->left);
    return si_binary(c, x, left, si_expression(c, x->right));
}

/* ---- Assignments ---- */

static si_value target(si_checker *c, const si_syntax *x) {
    si_value place = si_expression(c, x);
    si_check_target(c, x);
    return place;
}

/* A target that can be both read and written, with its indices evaluated in `block`. */
static si_value steady_target(si_checker *c, const si_syntax *x, ir_node *block) {
    si_value place = target(c, x);
    if (si_has_effects(x))
        place.code = ir_hold_place(c->m, c->frame.function, block, place.code);
    return place;
}

static ir_node *update(si_checker *c, const si_syntax *x, si_value place, si_value operand) {
    si_value result = si_binary(c, x, place, operand);
    return ir_assign(c->m, place.code, si_convert(c, result, place.type, x->at));
}

static si_value step(si_checker *c, const si_syntax *x, bool gives_value) {
    ir_node *block = ir_block(c->m);
    si_value place = steady_target(c, x->left, block);
    bool gives_old = gives_value && x->kind == SI_POSTFIX;
    ir_node *old = gives_old ? ir_hold(c->m, c->frame.function, block, place.code) : NULL;
    ir_add(c->m, block,
           update(c, x, place, (si_value){BASIC(SI_INT), ir_integer(c->m, &ir_i32, 1)}));
    if (gives_value)
        ir_add(c->m, block, old ? old : place.code);
    return (si_value){place.type, block};
}

static ir_node *assignment(si_checker *c, const si_syntax *x) {
    if (!x->op) {
        si_value place = target(c, x->left);
        return ir_assign(c->m, place.code, si_value_as(c, x->right, place.type));
    }
    ir_node *block = ir_block(c->m);
    si_value place = steady_target(c, x->left, block);
    ir_add(c->m, block, update(c, x, place, si_expression(c, x->right)));
    return block;
}

ir_node *si_action(si_checker *c, const si_syntax *x) {
    if (x->kind == SI_ASSIGN)
        return assignment(c, x);
    return (x->kind == SI_PREFIX || x->kind == SI_POSTFIX ? step(c, x, false) : si_expression(c, x))
        .code;
}

si_value si_expression(si_checker *c, const si_syntax *x) {
    ir_module *m = c->m;
    si_value known;
    if (si_is_unchecked(c, x, &known))
        return known;
    switch (si_failed(c) ? SI_NOTHING : x->kind) {
    case SI_INTEGER: return (si_value){BASIC(SI_INT), ir_integer(m, &ir_i32, x->integer)};
    case SI_TRUTH: return (si_value){BASIC(SI_BOOLEAN), ir_int(m, x->integer)};
    case SI_REAL: return (si_value){BASIC(SI_FLOAT), ir_real(m, &ir_f32, x->real)};
    case SI_IMAGINARY: return imaginary(c, x->real);
    case SI_TEXT: return (si_value){BASIC(SI_STRING), ir_bytes(m, x->name, (size_t)x->integer)};
    case SI_NAME: return si_read_name(c, x);
    case SI_CALL: return si_call(c, x);
    case SI_INDEX: return element(c, x);
    case SI_MEMBER: return member(c, x);
    case SI_CAST: return cast(c, x);
    case SI_UNARY: return si_unary(c, x, si_expression(c, x->left));
    case SI_BINARY: return binary(c, x);
    case SI_CHOICE: return choice(c, x);
    case SI_PREFIX:
    case SI_POSTFIX: return step(c, x, true);
    default: return si_refuse(c, x->at, "a list in braces cannot stand here");
    }
}

/* operators.c: what each operator means for each type. Operands rise to the higher type. */
#include <math.h>

#include "functions/streamit/checker.h"

static const ir_operator instructions[] = {
    [SI_PLUS] = IR_ADD,        [SI_MINUS] = IR_SUBTRACT,  [SI_TIMES] = IR_MULTIPLY,
    [SI_DIVIDE] = IR_DIVIDE,   [SI_LEFT] = IR_LEFT,       [SI_RIGHT] = IR_RIGHT,
    [SI_BIT_AND] = IR_AND,     [SI_BIT_OR] = IR_OR,       [SI_BIT_XOR] = IR_XOR,
    [SI_EQUAL] = IR_EQUAL,     [SI_UNEQUAL] = IR_UNEQUAL, [SI_LESS] = IR_LESS,
    [SI_AT_MOST] = IR_AT_MOST, [SI_GREATER] = IR_GREATER, [SI_AT_LEAST] = IR_AT_LEAST,
};

/* `second` may be NULL. */
static si_value refuse_operands(si_checker *c, const si_syntax *x, const si_type *first,
                                const si_type *second) {
    return si_refuse(c, x->at, "\"%.*s\" cannot be used on %s%s%s", (int)x->at.length,
                     x->at.source + x->at.offset, first->name, second ? " and " : "",
                     second ? second->name : "");
}

/* ---- Complex numbers ---- */

typedef struct {
    ir_node *real, *imag;
} pair;

static pair take_apart(si_checker *c, ir_node *block, ir_node *x) {
    x = ir_hold(c->m, c->frame.function, block, x);
    return (pair){ir_part(c->m, x, 0), ir_part(c->m, x, 1)};
}

static si_value put_together(si_checker *c, ir_node *block, pair x) {
    const si_type *type = BASIC(SI_COMPLEX);
    ir_add(c->m, block, ir_record(c->m, type->ir, IR_NODES(x.real, x.imag)));
    return (si_value){type, block};
}

/* a * b op x * y */
static ir_node *products(ir_module *m, ir_node *a, ir_node *b, ir_operator op, ir_node *x,
                         ir_node *y) {
    return ir_binary(m, op, ir_binary(m, IR_MULTIPLY, a, b), ir_binary(m, IR_MULTIPLY, x, y));
}

static pair complex_result(ir_module *m, si_operator op, pair x, pair y, bool by_real) {
    if (op == SI_TIMES)
        return (pair){products(m, x.real, y.real, IR_SUBTRACT, x.imag, y.imag),
                      products(m, x.real, y.imag, IR_ADD, x.imag, y.real)};
    if (op == SI_DIVIDE && !by_real) {
        x = (pair){products(m, x.real, y.real, IR_ADD, x.imag, y.imag),
                   products(m, x.imag, y.real, IR_SUBTRACT, x.real, y.imag)};
        y.real = products(m, y.real, y.real, IR_ADD, y.imag, y.imag);
    }
    return (pair){ir_binary(m, instructions[op], x.real, y.real),
                  ir_binary(m, instructions[op], x.imag, op == SI_DIVIDE ? y.real : y.imag)};
}

static si_value complex_arithmetic(si_checker *c, si_operator op, ir_node *x, ir_node *y,
                                   bool by_real) {
    ir_node *block = ir_block(c->m);
    pair left = take_apart(c, block, x), right = take_apart(c, block, y);
    return put_together(c, block, complex_result(c->m, op, left, right, by_real));
}

static si_value complex_negation(si_checker *c, ir_node *x) {
    ir_node *block = ir_block(c->m);
    pair p = take_apart(c, block, x);
    return put_together(
        c, block, (pair){ir_unary(c->m, IR_NEGATE, p.real), ir_unary(c->m, IR_NEGATE, p.imag)});
}

/* ---- Any type ---- */

si_value si_unary(si_checker *c, const si_syntax *x, si_value operand) {
    ir_module *m = c->m;
    si_type_kind kind = operand.type->kind;
    si_type_kind highest = x->op == SI_COMPLEMENT ? SI_INT
                           : x->op == SI_NOT      ? SI_DOUBLE
                                                  : SI_COMPLEX;
    if (kind == SI_VOID || kind > highest)
        return refuse_operands(c, x, operand.type, NULL);
    const si_type *type = BASIC(x->op == SI_NOT ? SI_BOOLEAN : MAX(kind, SI_INT));
    ir_node *code = si_convert(c, operand, type, x->at);
    switch (x->op) {
    case SI_NOT: return (si_value){type, ir_not(m, code)};
    case SI_COMPLEMENT: return (si_value){type, ir_binary(m, IR_XOR, code, ir_int(m, -1))};
    case SI_MINUS:
        return kind == SI_COMPLEX ? complex_negation(c, code)
                                  : (si_value){type, ir_unary(m, IR_NEGATE, code)};
    default: return (si_value){type, code};
    }
}

static ir_node *real_arithmetic(ir_module *m, const si_syntax *x, const si_type *type,
                                ir_node *left, ir_node *right) {
    if (type->kind == SI_INT && (x->op == SI_DIVIDE || x->op == SI_MODULO))
        return ir_checked(m, x->op == SI_DIVIDE ? IR_QUOTIENT : IR_REMAINDER, left, right,
                          "division by zero", x->at);
    if (x->op != SI_MODULO)
        return ir_binary(m, instructions[x->op], left, right);
    return ir_convert(
        m, type->ir,
        ir_math2(m, fmod, ir_convert(m, &ir_f64, left), ir_convert(m, &ir_f64, right)));
}

/* The type to which both operands rise; NULL if the operator does not take them. */
static const si_type *common_type(si_operator op, const si_type *a, const si_type *b) {
    bool equates = op == SI_EQUAL || op == SI_UNEQUAL;
    if (!si_is_scalar(a) || !si_is_scalar(b))
        return equates && a->kind >= SI_ARRAY && si_same_type(a, b) ? a : NULL;
    si_type_kind kind = MAX(a->kind, b->kind);
    if (op >= SI_LEFT && op <= SI_BIT_XOR && kind > SI_INT)
        return NULL;
    if (kind == SI_COMPLEX && op > SI_DIVIDE && !equates)
        return NULL;
    return BASIC(op >= SI_AND ? SI_BOOLEAN : op <= SI_RIGHT ? MAX(kind, SI_INT) : kind);
}

si_value si_binary(si_checker *c, const si_syntax *x, si_value left, si_value right) {
    ir_module *m = c->m;
    if (x->op == SI_PLUS && (left.type->kind == SI_STRING || right.type->kind == SI_STRING)) {
        ir_node *start = si_as_text(c, left, x->at);
        return (si_value){BASIC(SI_STRING), ir_join(m, start, si_as_text(c, right, x->at), x->at)};
    }
    const si_type *type = common_type(x->op, left.type, right.type);
    if (!type)
        return refuse_operands(c, x, left.type, right.type);
    ir_node *a = si_convert(c, left, type, x->at), *b = si_convert(c, right, type, x->at);
    if (x->op >= SI_AND)
        return (si_value){type, (x->op == SI_AND ? ir_both : ir_either)(m, a, b)};
    if (x->op >= SI_EQUAL)
        return (si_value){BASIC(SI_BOOLEAN), ir_binary(m, instructions[x->op], a, b)};
    if (type->kind == SI_COMPLEX)
        return complex_arithmetic(c, x->op, a, b, right.type != type);
    return (si_value){type, real_arithmetic(m, x, type, a, b)};
}

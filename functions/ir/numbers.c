/* numbers.c: constants, and the choice of an instruction for an operator and a type. */
#include "functions/ir/node.h"

/* ---- Constants ---- */

ir_node *ir_constant(ir_module *m, const ir_type *type, const word *words) {
    const word *kept = ir_keep(m, words, (size_t)type->words * sizeof *words);
    return ir_node_new(m, (ir_node){NODE_CONSTANT, type, .words = kept}, NULL, 0);
}

ir_node *ir_zero(ir_module *m, const ir_type *type) {
    return ir_constant(m, type, NULL);
}

ir_node *ir_integer(ir_module *m, const ir_type *type, int64_t x) {
    return ir_constant(m, type, &(word){.i = type->kind == IR_I32 ? (int32_t)x : x});
}

ir_node *ir_real(ir_module *m, const ir_type *type, double x) {
    word bits = type->kind == IR_F32 ? word_of_f32((float)x) : (word){.d = x};
    return ir_constant(m, type, &bits);
}

ir_node *ir_bytes(ir_module *m, const char *bytes, size_t length) {
    const char *kept = ir_keep(m, bytes, length);
    text_ref text = text_borrow(kept, kept ? length : 0);
    return ir_constant(m, &ir_text, (const word *)&text);
}

ir_node *ir_address_constant(ir_module *m, const void *pointer) {
    return ir_constant(m, &ir_pointer, &(word){.p = (void *)pointer});
}

const word *ir_constant_words(const ir_node *x) {
    return x->kind == NODE_CONSTANT ? x->words : NULL;
}

/* ---- Operations ---- */

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and whole expressions. */
#define FOLD(name, result, type, value)                                                            \
    case OP_##name: {                                                                              \
        __attribute__((unused)) __typeof__(left.type) x = left.type, y = right.type;               \
        out.result = (value);                                                                      \
        break;                                                                                     \
    }
#define FOLD_COMPARISON(name, type, truth) FOLD(name, i, type, truth)
/* NOLINTEND(bugprone-macro-parentheses) */

static word fold(opcode op, word left, word right) {
    word out = {0};
    switch (op) {
        EACH_ARITHMETIC(FOLD)
        EACH_COMPARISON(FOLD_COMPARISON)
    default: break;
    }
    return out;
}

/* For one operand, `y` is NULL. */
static ir_node *operation_node(ir_module *m, ir_node made, ir_node *x, ir_node *y) {
    if (!module_expects(m, made.op != OP_NONE && (!y || types_match(x->type, y->type)),
                        "an operation on the wrong types"))
        return m->harmless;
    const word *left = ir_constant_words(x), *right = y ? ir_constant_words(y) : left;
    if (!left || !right || made.op > OP_AT_MOST_F64)
        return ir_node_new(m, made, IR_NODES(x, y), y ? 2 : 1);
    word folded = made.swapped ? fold(made.op, *right, *left) : fold(made.op, *left, *right);
    return ir_constant(m, made.type, &folded);
}

/* By the kind of type: IR_I32, IR_I64, IR_U64, IR_POINTER, IR_F32, IR_F64. */
#define SIGNLESS(name) OP_##name##_I32, OP_##name##_I64, OP_##name##_I64, OP_##name##_I64
#define REALS(name) OP_##name##_F32, OP_##name##_F64
#define ALIKE(op) op, op, op, op
#define ORDERED(name)                                                                              \
    OP_##name##_I64, OP_##name##_I64, OP_##name##_U64, OP_##name##_U64, REALS(name)
static const opcode opcodes[IR_OPERATORS][IR_F64] = {
    [IR_ADD] = {SIGNLESS(ADD), REALS(ADD)},
    [IR_SUBTRACT] = {SIGNLESS(SUBTRACT), REALS(SUBTRACT)},
    [IR_MULTIPLY] = {SIGNLESS(MULTIPLY), REALS(MULTIPLY)},
    [IR_DIVIDE] = {ALIKE(OP_NONE), REALS(DIVIDE)},
    [IR_AND] = {ALIKE(OP_AND)},
    [IR_OR] = {ALIKE(OP_OR)},
    [IR_XOR] = {ALIKE(OP_XOR)},
    [IR_LEFT] = {SIGNLESS(LEFT)},
    [IR_RIGHT] = {OP_RIGHT_I32, OP_RIGHT_I64, OP_RIGHT_U64},
    [IR_EQUAL] = {ALIKE(OP_EQUAL_I64), REALS(EQUAL)},
    [IR_UNEQUAL] = {ALIKE(OP_UNEQUAL_I64), REALS(UNEQUAL)},
    [IR_LESS] = {ORDERED(LESS)},
    [IR_AT_MOST] = {ORDERED(AT_MOST)},
    [IR_GREATER] = {ORDERED(LESS)},
    [IR_AT_LEAST] = {ORDERED(AT_MOST)},
    [IR_NEGATE] = {SIGNLESS(NEGATE), REALS(NEGATE)},
    [IR_ABS] = {ALIKE(OP_NONE), REALS(ABS)},
    [IR_SQRT] = {ALIKE(OP_NONE), REALS(SQRT)},
    [IR_QUOTIENT] = {OP_DIVIDE_I32, OP_DIVIDE_I64, OP_DIVIDE_U64},
    [IR_REMAINDER] = {OP_MODULO_I32, OP_MODULO_I64, OP_MODULO_U64},
    [IR_ADD_EXACTLY] = {OP_NONE, OP_ADD_EXACTLY},
    [IR_SUBTRACT_EXACTLY] = {OP_NONE, OP_SUBTRACT_EXACTLY},
    [IR_MULTIPLY_EXACTLY] = {OP_NONE, OP_MULTIPLY_EXACTLY},
    [IR_BELOW] = {ALIKE(OP_BELOW)},
};

static bool is_number(const ir_type *t) {
    return t->kind >= IR_I32 && t->kind <= IR_F64;
}

static ir_node operation_of(ir_operator op, const ir_type *type) {
    return (ir_node){NODE_OPERATION, op >= IR_EQUAL && op <= IR_AT_LEAST ? &ir_i64 : type,
                     .op = is_number(type) ? opcodes[op][type->kind - IR_I32] : OP_NONE,
                     .swapped = op == IR_GREATER || op == IR_AT_LEAST};
}

ir_node *ir_binary(ir_module *m, ir_operator op, ir_node *x, ir_node *y) {
    if (!is_number(x->type) && op >= IR_EQUAL && op <= IR_AT_LEAST)
        return ir_compare_values(m, op, x, y);
    return operation_node(m, operation_of(op, x->type), x, y);
}

ir_node *ir_unary(ir_module *m, ir_operator op, ir_node *x) {
    return operation_node(m, operation_of(op, x->type), x, NULL);
}

ir_node *ir_checked(ir_module *m, ir_operator op, ir_node *x, ir_node *y, const char *message,
                    span at) {
    ir_node made = operation_of(op, x->type);
    made.site = (site){at, .message = message};
    return operation_node(m, made, x, y);
}

static ir_node *converted(ir_module *m, const ir_type *to, opcode op, ir_node *x) {
    return operation_node(m, (ir_node){NODE_OPERATION, to, .op = op}, x, NULL);
}

ir_node *ir_convert(ir_module *m, const ir_type *to, ir_node *x) {
    ir_kind from = x->type->kind;
    if (!module_expects(m, is_number(to) && is_number(x->type), "a conversion of no number"))
        return m->harmless;
    if (from == to->kind)
        return x;
    if (from == IR_F32)
        return ir_convert(m, to, converted(m, &ir_f64, OP_F64_OF_F32, x));
    if (from == IR_U64 && !type_is_integer(to))
        return ir_convert(m, to, converted(m, &ir_f64, OP_F64_OF_U64, x));
    switch (to->kind) {
    case IR_F32: return converted(m, to, from == IR_F64 ? OP_F32_OF_F64 : OP_F32_OF_I64, x);
    case IR_F64: return converted(m, to, OP_F64_OF_I64, x);
    case IR_I32: return converted(m, to, from == IR_F64 ? OP_I32_OF_F64 : OP_I32_OF_I64, x);
    default: break;
    }
    if (from != IR_F64)
        return ir_view(m, to, x, 0);
    return converted(m, to, to->kind == IR_U64 ? OP_U64_OF_F64 : OP_I64_OF_F64, x);
}

ir_node *ir_math1(ir_module *m, double (*function)(double), ir_node *x) {
    opcode op = x->type->kind == IR_F64 ? OP_MATH : OP_NONE;
    return operation_node(m, (ir_node){NODE_OPERATION, &ir_f64, .op = op, .site.unary = function},
                          x, NULL);
}

ir_node *ir_math2(ir_module *m, double (*function)(double, double), ir_node *x, ir_node *y) {
    opcode op = x->type->kind == IR_F64 ? OP_MATH : OP_NONE;
    return operation_node(m, (ir_node){NODE_OPERATION, &ir_f64, .op = op, .site.binary = function},
                          x, y);
}

ir_node *ir_not(ir_module *m, ir_node *x) {
    return ir_binary(m, IR_EQUAL, x, ir_int(m, 0));
}

ir_node *ir_both(ir_module *m, ir_node *x, ir_node *y) {
    return ir_choose(m, x, y, ir_integer(m, y->type->words == 1 ? y->type : &ir_i64, 0));
}

ir_node *ir_either(ir_module *m, ir_node *x, ir_node *y) {
    return ir_choose(m, x, ir_integer(m, y->type->words == 1 ? y->type : &ir_i64, 1), y);
}

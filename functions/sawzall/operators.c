/* operators.c: the unary and binary operators. */
#include "functions/sawzall/checker.h"

enum {
    BOOLS = 1 << SZL_BOOL,
    WHOLES = 1 << SZL_INT | 1 << SZL_UINT,
    NUMBERS = WHOLES | 1 << SZL_FLOAT,
    TIMES = 1 << SZL_TIME,
    TEXTS = 1 << SZL_STRING | 1 << SZL_BYTES,
    ORDERED = NUMBERS | TIMES | TEXTS | 1 << SZL_FINGERPRINT,
    ANY = ~(1 << SZL_VOID)
};

static const struct {
    const char *text;
    int kinds;
    ir_operator op;
} operators[] = {
    [FORM_PLUS] = {"+", ORDERED | 1 << SZL_ARRAY, IR_ADD},
    [FORM_MINUS] = {"-", NUMBERS | TIMES, IR_SUBTRACT},
    [FORM_TIMES] = {"*", NUMBERS, IR_MULTIPLY},
    [FORM_DIVIDE] = {"/", NUMBERS, IR_QUOTIENT},
    [FORM_REMAINDER] = {"%", WHOLES, IR_REMAINDER},
    [FORM_LEFT] = {"<<", WHOLES, IR_LEFT},
    [FORM_RIGHT] = {">>", WHOLES, IR_RIGHT},
    [FORM_BIT_AND] = {"&", WHOLES, IR_AND},
    [FORM_BIT_OR] = {"|", WHOLES, IR_OR},
    [FORM_BIT_XOR] = {"^", WHOLES, IR_XOR},
    [FORM_EQUAL] = {"==", ANY, IR_EQUAL},
    [FORM_UNEQUAL] = {"!=", ANY, IR_UNEQUAL},
    [FORM_LESS] = {"<", ORDERED, IR_LESS},
    [FORM_AT_MOST] = {"<=", ORDERED, IR_AT_MOST},
    [FORM_GREATER] = {">", ORDERED, IR_GREATER},
    [FORM_AT_LEAST] = {">=", ORDERED, IR_AT_LEAST},
    [FORM_AND] = {"and", BOOLS, IR_AND},
    [FORM_OR] = {"or", BOOLS, IR_OR},
    [FORM_AND_THEN] = {"&&", BOOLS, IR_AND},
    [FORM_OR_ELSE] = {"||", BOOLS, IR_OR},
    [FORM_NOT] = {"!", BOOLS, IR_XOR},
    [FORM_COMPLEMENT] = {"~", WHOLES, IR_XOR},
};

static typed refuse_operand(checker *c, szl_form op, const szl_type *t, span at) {
    return szl_refuse(c, at, "%s cannot be applied to %s", operators[op].text,
                      szl_type_text(t).text);
}

typed szl_check_unary(checker *c, szl_node *x) {
    ir_module *m = c->m;
    if (x->form == FORM_MINUS && x->kids[0]->form == FORM_LEAST_INT)
        return (typed){ir_int(m, INT64_MIN), SZL(INT)};
    typed y = szl_check_value(c, x->kids[0], NULL);
    int kinds = operators[x->form == FORM_PLUS ? FORM_MINUS : x->form].kinds;
    if (x->form == FORM_MINUS && x->kids[0]->form == FORM_FINGERPRINT)
        kinds = ANY; /* The sign is part of the literal. */
    if (!(kinds >> y.type->kind & 1))
        return refuse_operand(c, x->form, y.type, x->at);
    switch (x->form) {
    case FORM_PLUS: return y;
    case FORM_MINUS: return (typed){ir_unary(m, IR_NEGATE, y.node), y.type};
    case FORM_NOT: return (typed){ir_not(m, y.node), y.type};
    default: return (typed){ir_binary(m, IR_XOR, y.node, ir_int(m, -1)), y.type};
    }
}

static ir_node *divide(checker *c, ir_operator op, typed x, typed y, span at) {
    static const char message[] = "division by zero";
    ir_module *m = c->m;
    const word *known = ir_constant_words(y.node);
    bool is_safe = known && (x.type->kind == SZL_FLOAT ? known->d != 0 : known->i != 0);
    c->faults += !is_safe;
    if (x.type->kind != SZL_FLOAT)
        return ir_checked(m, op, x.node, y.node, message, at);
    if (is_safe)
        return ir_binary(m, IR_DIVIDE, x.node, y.node);
    ir_node *block = ir_block(m), *divisor = szl_hold(c, block, y.node);
    ir_node *is_zero = ir_binary(m, IR_EQUAL, divisor, ir_real(m, &ir_f64, 0));
    ir_add(m, block, ir_if(m, is_zero, ir_raise(m, message, NULL, NULL, at), NULL));
    ir_add(m, block, divisor);
    return ir_binary(m, IR_DIVIDE, x.node, block);
}

/* A pattern that is joined from constants is compiled once. */
static ir_node *join(checker *c, typed x, typed y, span at) {
    enum { WORTH_FOLDING = 4096 };
    const text_ref *a = szl_constant_text(x), *b = szl_constant_text(y);
    if (!a || !b || (size_t)a->length + b->length > WORTH_FOLDING)
        return ir_join(c->m, x.node, y.node, at);
    char both[WORTH_FOLDING];
    memcpy(mempcpy(both, text_data(a), a->length), text_data(b), b->length);
    return ir_bytes(c->m, both, a->length + b->length);
}

static ir_node *operate(checker *c, szl_form form, typed x, typed y, span at) {
    ir_module *m = c->m;
    ir_operator op = operators[form].op;
    switch (form) {
    case FORM_AND_THEN: return ir_both(m, x.node, y.node);
    case FORM_OR_ELSE: return ir_either(m, x.node, y.node);
    case FORM_DIVIDE:
    case FORM_REMAINDER: return divide(c, op, x, y, at);
    case FORM_RIGHT:
        return ir_convert(m, x.type->ir, ir_binary(m, op, ir_convert(m, &ir_u64, x.node), y.node));
    default: break;
    }
    if (form == FORM_PLUS && x.type->kind == SZL_FINGERPRINT)
        return SZL_RUN(c, szl_mix_fingerprints, NULL, x.type, at, x.node, y.node).node;
    return form == FORM_PLUS && x.type->kind >= SZL_STRING ? join(c, x, y, at)
                                                           : ir_binary(m, op, x.node, y.node);
}

typed szl_operate(checker *c, szl_form op, typed x, typed y, span at) {
    bool is_shift = (op == FORM_LEFT || op == FORM_RIGHT) && szl_is_whole(y.type);
    if (!szl_is_well(c))
        return szl_nothing(c);
    if (!is_shift && !szl_types_equal(x.type, y.type))
        return szl_refuse(c, at, "the two sides of %s must have one type, but are %s and %s",
                          operators[op].text, szl_type_text(x.type).text,
                          szl_type_text(y.type).text);
    if (!(operators[op].kinds >> x.type->kind & 1))
        return refuse_operand(c, op, x.type, at);
    bool compares = op >= FORM_EQUAL && op <= FORM_AT_LEAST;
    return (typed){operate(c, op, x, y, at), compares ? SZL(BOOL) : x.type};
}

void szl_check_pair(checker *c, szl_node *const *pair, const szl_type *wanted, typed *out) {
    int first = szl_vagueness(pair[0]) > szl_vagueness(pair[1]);
    out[first] = szl_check_value(c, pair[first], wanted);
    out[!first] = szl_check_value(c, pair[!first], out[first].type);
}

typed szl_check_binary(checker *c, szl_node *x, const szl_type *wanted) {
    typed sides[2];
    bool joins =
        x->form == FORM_PLUS && wanted && (szl_is_text(wanted) || wanted->kind == SZL_ARRAY);
    szl_check_pair(c, x->kids, joins ? wanted : NULL, sides);
    return szl_operate(c, x->form, sides[0], sides[1], x->at);
}

/* operations.c: an operator or a method, on bare values if their typings allow it.
 *
 * Each typed form gives NULL where it does not apply. It must agree with operation_apply. */
#include "functions/machine/store.h"
#include "functions/typed/typed.h"

enum { INTEGERS = KIND_BIT(KIND_INT), REALS = KIND_BIT(KIND_REAL), TRUTHS = KIND_BIT(KIND_BOOL) };

/* An operation whose operands are held. For one operand, `y` is `x`. */
typedef struct {
    const generator *g;
    ir_module *m;
    const code *code;
    operation op;
    typed x, y;
    const typing *result;
} applied;

static status run_operation(machine *m, const void *data, const word *args, word *result) {
    const code *c = data;
    const datum *x = (const datum *)args, *y = x + 1;
    datum *out = (datum *)result;
    if (c->op == DO_ADD && x->kind == KIND_TEXT && y->kind == KIND_TEXT) {
        *out = (datum){.kind = KIND_TEXT};
        return stores_join_text(m, &x->text, &y->text, &out->text);
    }
    switch (operation_apply(c->op, x, y, &m->heap, out)) {
    case FAULT_NONE: return OK;
    case FAULT_KINDS: return code_fail_operands(c, x->kind, y->kind, ERR_DATA, m->err);
    case FAULT_OVERFLOW: return code_fail_overflow(c->source->at, m->err);
    default: return ERR_MEMORY;
    }
}

static ir_node *apply_boxed(const generator *g, const code *c, typed x, typed y,
                            const typing *result) {
    ir_node *boxed = generate_builtin(g, run_operation, c, &ir_any,
                                      IR_NODES(typed_box(g, x), typed_box(g, y)), 2);
    return typed_convert(g, (typed){boxed, &typing_anything}, result).node;
}

static ir_node *both_present(const applied *a) {
    return ir_both(a->m, typed_is_present(a->g, a->x), typed_is_present(a->g, a->y));
}

/* ---- Arithmetic ---- */

static ir_node *exactly(const applied *a, ir_operator op, ir_node *x, ir_node *y) {
    return ir_checked(a->m, op, x, y, OVERFLOW_MESSAGE "\n" OVERFLOW_HINT, a->code->source->at);
}

static ir_node *on_integers(const applied *a) {
    ir_module *m = a->m;
    ir_node *x = typed_payload(a->g, a->x), *y = typed_payload(a->g, a->y), *zero = ir_int(m, 0);
    ir_node *has_value = both_present(a), *result;
    switch (a->op) {
    case DO_ADD: result = exactly(a, IR_ADD_EXACTLY, x, y); break;
    case DO_SUBTRACT: result = exactly(a, IR_SUBTRACT_EXACTLY, x, y); break;
    case DO_MULTIPLY: result = exactly(a, IR_MULTIPLY_EXACTLY, x, y); break;
    case DO_NEGATE: result = exactly(a, IR_SUBTRACT_EXACTLY, zero, x); break;
    case DO_ABS:
        result = ir_choose(m, ir_binary(m, IR_LESS, x, zero),
                           exactly(a, IR_SUBTRACT_EXACTLY, zero, x), x);
        break;
    case DO_MODULO:
        result = exactly(a, IR_REMAINDER, x, y);
        has_value = ir_both(m, has_value, y);
        break;
    default: return NULL;
    }
    return ir_choose(m, has_value, typed_present(a->g, result, a->result).node,
                     typed_null(a->g, a->result).node);
}

static double power(double x, double y) {
    return operation_on_reals(DO_POW, x, y);
}

static double logarithm(double x) {
    return operation_on_reals(DO_LN, x, x);
}

/* `x` and `y` are held. */
static ir_node *on_reals(ir_module *m, operation op, ir_node *x, ir_node *y) {
    const word *known = ir_constant_words(y);
    switch (op) {
    case DO_NEGATE: return ir_unary(m, IR_NEGATE, x);
    case DO_ADD: return ir_binary(m, IR_ADD, x, y);
    case DO_SUBTRACT: return ir_binary(m, IR_SUBTRACT, x, y);
    case DO_MULTIPLY: return ir_binary(m, IR_MULTIPLY, x, y);
    case DO_DIVIDE:
        return ir_choose(m, ir_binary(m, IR_EQUAL, y, ir_real(m, &ir_f64, 0)),
                         ir_real(m, &ir_f64, NAN), ir_binary(m, IR_DIVIDE, x, y));
    case DO_MODULO: return ir_math2(m, fmod, x, y);
    case DO_POW:
        return known && known->d == 2 ? ir_binary(m, IR_MULTIPLY, x, x) : ir_math2(m, power, x, y);
    case DO_SQRT: return ir_unary(m, IR_SQRT, x);
    case DO_ABS: return ir_unary(m, IR_ABS, x);
    case DO_LN: return ir_math1(m, logarithm, x);
    case DO_EXP: return ir_math1(m, exp, x);
    default: return x;
    }
}

static ir_node *hold_real(const applied *a, ir_node *block, typed x) {
    return x.typing->type == &ir_f64 ? x.node
                                     : ir_hold(a->m, a->g->function, block, typed_real(a->g, x));
}

static ir_node *arithmetic(const applied *a, ir_node *block) {
    if (!typing_is(a->x.typing, NUMBER_KINDS) || !typing_is(a->y.typing, NUMBER_KINDS))
        return NULL;
    if (typing_is(a->result, INTEGERS))
        return on_integers(a);
    if (!typing_is(a->result, REALS))
        return NULL;
    ir_node *x = hold_real(a, block, a->x);
    return on_reals(a->m, a->op, x, a->code->count > 1 ? hold_real(a, block, a->y) : x);
}

/* ---- Comparisons ---- */

/* Whether it makes no difference that the other operand, if it is an integer, becomes a real. */
static bool compares_as_real(typed x) {
    const word *known = x.typing->type == &ir_i64 ? ir_constant_words(x.node) : NULL;
    return typing_is(x.typing, REALS) || (known && fabs((double)known->i) < 0x1p52);
}

static bool have_one_plain_kind(const typing *x, const typing *y) {
    return !typing_is_boxed(x) && typing_kind(x) < KIND_LIST && typing_kind(x) != KIND_NULL &&
           typing_is(y, KIND_BIT(typing_kind(x)));
}

/* For two values that are not null; false otherwise. */
static ir_node *compare_present(const applied *a, ir_operator op, ir_node *block) {
    const typing *x = a->x.typing, *y = a->y.typing;
    if (have_one_plain_kind(x, y) && !typing_is(x, REALS))
        return ir_both(a->m, both_present(a),
                       ir_binary(a->m, op, typed_payload(a->g, a->x), typed_payload(a->g, a->y)));
    if (!typing_is(x, NUMBER_KINDS) || !typing_is(y, NUMBER_KINDS) ||
        !(compares_as_real(a->x) || compares_as_real(a->y)))
        return NULL;
    ir_node *left = hold_real(a, block, a->x);
    return ir_binary(a->m, op, left, hold_real(a, block, a->y));
}

static ir_node *equality(const applied *a, ir_node *block) {
    ir_module *m = a->m;
    bool has_null = a->x.typing->kinds <= NULL_KIND || a->y.typing->kinds <= NULL_KIND;
    ir_node *equal = has_null ? ir_int(m, 0) : compare_present(a, IR_EQUAL, block);
    if (equal && (has_null || a->x.typing->kinds & a->y.typing->kinds & NULL_KIND))
        equal = ir_either(
            m, equal,
            ir_not(m, ir_either(m, typed_is_present(a->g, a->x), typed_is_present(a->g, a->y))));
    return equal && a->op == DO_NOT_EQUAL ? ir_not(m, equal) : equal;
}

static ir_node *extreme(const applied *a, ir_node *block) {
    if (!have_one_plain_kind(a->x.typing, a->y.typing))
        return NULL;
    ir_node *beaten = compare_present(a, a->op == DO_MIN ? IR_GREATER : IR_LESS, block);
    return ir_choose(a->m, ir_either(a->m, beaten, ir_not(a->m, typed_is_present(a->g, a->x))),
                     typed_convert(a->g, a->y, a->result).node,
                     typed_convert(a->g, a->x, a->result).node);
}

/* ---- Parts ---- */

static ir_node *part_of_tuple(const applied *a) {
    const code *index = a->code->args[1];
    if (!a->x.typing->has_parts || a->x.typing->names || index->kind != CODE_CONSTANT ||
        index->constant.kind != KIND_INT)
        return NULL;
    typed part = typed_part(a->g, a->x, (int)MIN(index->constant.i64, INT32_MAX));
    return ir_choose(a->m, typed_is_present(a->g, a->x), typed_convert(a->g, part, a->result).node,
                     typed_null(a->g, a->result).node);
}

static ir_node *element_of_list(const applied *a) {
    ir_module *m = a->m;
    ir_node *at = ir_view(m, &ir_u64, typed_payload(a->g, a->y), 0);
    ir_node *within =
        ir_both(m, both_present(a), ir_binary(m, IR_LESS, at, boxed_count(a->g, a->x.node)));
    return ir_choose(m, within, typed_unbox(a->g, boxed_item(a->g, a->x.node, at), a->result).node,
                     typed_null(a->g, a->result).node);
}

static ir_node *length_of_list(const applied *a) {
    ir_node *count = ir_view(a->m, &ir_i64, boxed_count(a->g, a->x.node), 0);
    return ir_choose(a->m, typed_is_present(a->g, a->x), typed_present(a->g, count, a->result).node,
                     typed_null(a->g, a->result).node);
}

static ir_node *apply_typed(const applied *a, ir_node *block) {
    bool is_list = typing_is(a->x.typing, KIND_BIT(KIND_LIST));
    switch (a->op) {
    case DO_NOT: return NULL;
    case DO_EQUAL:
    case DO_NOT_EQUAL: return equality(a, block);
    case DO_LESS: return compare_present(a, IR_LESS, block);
    case DO_LESS_EQUAL: return compare_present(a, IR_AT_MOST, block);
    case DO_GREATER: return compare_present(a, IR_GREATER, block);
    case DO_GREATER_EQUAL: return compare_present(a, IR_AT_LEAST, block);
    case DO_MIN:
    case DO_MAX: return extreme(a, block);
    case DO_LENGTH: return is_list ? length_of_list(a) : NULL;
    case DO_INDEX:
        return is_list && typing_is(a->y.typing, INTEGERS) ? element_of_list(a) : part_of_tuple(a);
    default: return arithmetic(a, block);
    }
}

/* ---- Operations that may not evaluate their second operand ---- */

static ir_node *coalesce(const generator *g, typed x, typed y, const typing *result) {
    ir_module *m = g->ir;
    ir_node *block = ir_block(m);
    x = typed_hold(g, block, x);
    typed present = {typed_payload(g, x), typing_with_null(m, x.typing, false)};
    ir_add(m, block,
           ir_choose(m, typed_is_present(g, x), typed_convert(g, present, result).node,
                     typed_convert(g, y, result).node));
    return block;
}

static bool is_truth(typed x) {
    return !(x.typing->kinds & ~(TRUTHS | NULL_KIND));
}

static ir_node *logic(const generator *g, const code *c, typed x, typed y, const typing *result) {
    ir_module *m = g->ir;
    if (is_truth(x) && c->op == DO_NOT)
        return ir_not(m, typed_truth(g, x));
    if (is_truth(x) && is_truth(y))
        return (c->op == DO_AND ? ir_both : ir_either)(m, typed_truth(g, x), typed_truth(g, y));
    ir_node *block = ir_block(m);
    x = typed_hold(g, block, typed_convert(g, x, &typing_anything));
    ir_node *goes_on = c->op == DO_AND ? typed_truth(g, x) : ir_not(m, typed_truth(g, x));
    y = (typed){c->op == DO_NOT ? x.node : ir_choose(m, goes_on, typed_box(g, y), x.node),
                x.typing};
    ir_add(m, block, apply_boxed(g, c, x, y, result));
    return block;
}

/* What only a later operand could change needs no copy. */
static typed hold_operand(const generator *g, ir_node *block, typed x, const code *later) {
    return ir_is_local(x.node) && (!later || !later->assigns) ? x : typed_hold(g, block, x);
}

typed generate_operation(const generator *g, const code *c) {
    ir_module *m = g->ir;
    typed x = generate(g, c->args[0]), y = c->count > 1 ? generate(g, c->args[1]) : x;
    const typing *result = typing_of_operation(g->compiler, c, x.typing, y.typing);
    if (c->op == DO_COALESCE)
        return (typed){coalesce(g, x, y, result), result};
    if (c->op == DO_AND || c->op == DO_OR || c->op == DO_NOT)
        return (typed){logic(g, c, x, y, result), result};
    ir_node *block = ir_block(m);
    x = hold_operand(g, block, x, c->count > 1 ? c->args[1] : NULL);
    y = c->count > 1 ? hold_operand(g, block, y, NULL) : x;
    ir_node *value = apply_typed(&(applied){g, m, c, c->op, x, y, result}, block);
    ir_add(m, block, value ? value : apply_boxed(g, c, x, y, result));
    return (typed){block, result};
}

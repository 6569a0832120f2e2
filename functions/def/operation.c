/* operation.c: arithmetic on null gives null, and so does what has no value, such as 1 / 0.
 * Comparisons are true or false: null equals only null, and is neither less nor greater. */
#include "functions/def/operation.h"

#include "core/number/number.h"
#include "core/time/calendar.h"

const operation_info operations[DO_COUNT] = {
    [DO_NEGATE] = {"-", 1, 8},
    [DO_NOT] = {"!", 1, 8},
    [DO_ADD] = {"+", 2, 6},
    [DO_SUBTRACT] = {"-", 2, 6},
    [DO_MULTIPLY] = {"*", 2, 7},
    [DO_DIVIDE] = {"/", 2, 7},
    [DO_MODULO] = {"%", 2, 7},
    [DO_EQUAL] = {"==", 2, 3},
    [DO_NOT_EQUAL] = {"!=", 2, 3},
    [DO_LESS] = {"<", 2, 4},
    [DO_LESS_EQUAL] = {"<=", 2, 4},
    [DO_GREATER] = {">", 2, 4},
    [DO_GREATER_EQUAL] = {">=", 2, 4},
    [DO_AND] = {"&&", 2, 2},
    [DO_OR] = {"||", 2, 1},
    [DO_COALESCE] = {"??", 2, 5},
    [DO_INDEX] = {"[]", 2, TIGHTEST},
    [DO_POW] = {"pow", 2, TIGHTEST},
    [DO_SQRT] = {"sqrt", 1, TIGHTEST},
    [DO_ABS] = {"abs", 1, TIGHTEST},
    [DO_LN] = {"ln", 1, TIGHTEST},
    [DO_EXP] = {"exp", 1, TIGHTEST},
    [DO_MIN] = {"min", 2, TIGHTEST},
    [DO_MAX] = {"max", 2, TIGHTEST},
    [DO_TO_REAL] = {"toF64", 1, TIGHTEST},
    [DO_LENGTH] = {"len", 1, TIGHTEST},
    [DO_LOG_HIGH] = {"log2High", 1, TIGHTEST},
    [DO_LOG_LOW] = {"log2Low", 1, TIGHTEST},
    [DO_EXP2_OF_SUM] = {"exp2Plus", 2, TIGHTEST},
};

double operation_log_part(double x, bool high) {
    long double exact = log2l(fabs(x));
    double rounded = rint((double)exact * 0x1p16) * 0x1p-16;
    return high ? rounded : isinf(rounded) ? 0 : (double)(exact - rounded);
}

static operation_fault give(datum *out, datum result) {
    *out = result;
    return FAULT_NONE;
}

static bool can_order(const datum *x, const datum *y) {
    return x->kind == y->kind ? x->kind < KIND_LIST : datum_is_number(x) && datum_is_number(y);
}

static operation_fault order(operation op, const datum *x, const datum *y, datum *out) {
    bool picks = op == DO_MIN || op == DO_MAX;
    if (x->kind == KIND_NULL || y->kind == KIND_NULL)
        return give(out, !picks ? datum_bool(false) : x->kind == KIND_NULL ? *y : *x);
    if (!can_order(x, y))
        return FAULT_KINDS;
    int sign = datum_compare(x, y);
    if (picks)
        return give(out, (op == DO_MIN ? sign > 0 : sign < 0) ? *y : *x);
    return give(out, datum_bool(operation_on_reals(op, sign, 0) == 1));
}

static operation_fault logic(operation op, const datum *x, const datum *y, datum *out) {
    if (x->kind > KIND_BOOL || y->kind > KIND_BOOL)
        return FAULT_KINDS;
    return give(out, datum_bool(operation_on_reals(op, datum_is_true(x), datum_is_true(y)) == 1));
}

static operation_fault on_integers(operation op, int64_t x, int64_t y, datum *out) {
    int64_t result = x;
    bool overflows = false;
    switch (op) {
    case DO_ADD: overflows = __builtin_add_overflow(x, y, &result); break;
    case DO_SUBTRACT: overflows = __builtin_sub_overflow(x, y, &result); break;
    case DO_MULTIPLY: overflows = __builtin_mul_overflow(x, y, &result); break;
    case DO_NEGATE: overflows = __builtin_sub_overflow(0, x, &result); break;
    case DO_ABS: overflows = x < 0 && __builtin_sub_overflow(0, x, &result); break;
    case DO_MODULO: return give(out, y ? datum_int(y == -1 ? 0 : x % y) : (datum){0});
    default: return give(out, datum_real(operation_on_reals(op, (double)x, (double)y)));
    }
    return overflows ? FAULT_OVERFLOW : give(out, datum_int(result));
}

/* Timestamps differ by seconds. */
static operation_fault on_time(operation op, const datum *x, const datum *y, datum *out) {
    if (op == DO_TO_REAL)
        return give(out, datum_real((double)x->i64 / MICROS_PER_SECOND));
    if (op == DO_SUBTRACT && y->kind == KIND_TIME)
        return give(out, datum_real((double)((__int128)x->i64 - y->i64) / MICROS_PER_SECOND));
    if ((op != DO_ADD && op != DO_SUBTRACT) || !datum_is_number(y))
        return FAULT_KINDS;
    double micros = rint(datum_to_real(y) * MICROS_PER_SECOND);
    if (fabs(micros) >= 0x1p63 || on_integers(op, x->i64, (int64_t)micros, out) != FAULT_NONE)
        return FAULT_OVERFLOW;
    out->kind = KIND_TIME;
    return FAULT_NONE;
}

static operation_fault on_text(operation op, const datum *x, const datum *y, arena *a, datum *out) {
    const char *bytes = text_data(&x->text);
    size_t length = x->text.length;
    double real;
    if (op == DO_TO_REAL)
        return give(out, datum_real(parse_real(bytes, length, &real) ? real : NAN));
    if (op == DO_LENGTH) {
        int64_t characters = 0;
        for (size_t i = 0; i < length; i++)
            characters += (bytes[i] & 0xC0) != 0x80;
        return give(out, datum_int(characters));
    }
    if (op != DO_ADD || y->kind != KIND_TEXT)
        return FAULT_KINDS;
    if (!y->text.length)
        return give(out, *x);
    size_t total = length + y->text.length;
    char *joined = total <= INT32_MAX ? arena_alloc(a, total) : NULL;
    if (!joined)
        return FAULT_MEMORY;
    memcpy(joined, bytes, length);
    memcpy(joined + length, text_data(&y->text), y->text.length);
    return give(out, (datum){KIND_TEXT, .text = text_borrow(joined, total)});
}

static operation_fault on_items(operation op, const datum *x, const datum *y, arena *a,
                                datum *out) {
    if (op == DO_LENGTH)
        return give(out, datum_int(x->count));
    if (op == DO_INDEX && datum_is_number(y)) {
        double at = datum_to_real(y);
        return give(out, at >= 0 && at < x->count ? x->items[(size_t)at] : (datum){0});
    }
    if (op != DO_ADD || x->kind != KIND_LIST || y->kind != KIND_LIST)
        return FAULT_KINDS;
    return datum_concatenate(x, y, a, out) == OK ? FAULT_NONE : FAULT_MEMORY;
}

operation_fault operation_apply(operation op, const datum *x, const datum *y, arena *a,
                                datum *out) {
    switch (op) {
    case DO_EQUAL:
    case DO_NOT_EQUAL: return give(out, datum_bool(datum_equal(x, y) == (op == DO_EQUAL)));
    case DO_LESS:
    case DO_LESS_EQUAL:
    case DO_GREATER:
    case DO_GREATER_EQUAL:
    case DO_MIN:
    case DO_MAX: return order(op, x, y, out);
    case DO_NOT:
    case DO_AND:
    case DO_OR: return logic(op, x, y, out);
    case DO_COALESCE: return give(out, x->kind == KIND_NULL ? *y : *x);
    default: break;
    }
    if (datum_is_number(x) && datum_is_number(y) && op != DO_INDEX && op != DO_LENGTH) {
        if (x->kind == KIND_INT && y->kind == KIND_INT)
            return on_integers(op, x->i64, y->i64, out);
        return give(out, datum_real(operation_on_reals(op, datum_to_real(x), datum_to_real(y))));
    }
    if (x->kind == KIND_NULL || y->kind == KIND_NULL)
        return give(out, (datum){0});
    switch (x->kind) {
    case KIND_BOOL: return op == DO_TO_REAL ? give(out, datum_real((double)x->i64)) : FAULT_KINDS;
    case KIND_TIME: return on_time(op, x, y, out);
    case KIND_TEXT: return on_text(op, x, y, a, out);
    case KIND_LIST:
    case KIND_TUPLE: return on_items(op, x, y, a, out);
    default: return FAULT_KINDS;
    }
}

/* The samples are zeros and empty, for which only arithmetic can give null, and nothing allocates.
 */
unsigned operation_result_kinds(operation op, unsigned left, unsigned right) {
    unsigned kinds = 0;
    for (int i = KIND_BOOL; i < KIND_COUNT; i++) {
        for (int j = KIND_BOOL; left & KIND_BIT(i) && j < KIND_COUNT; j++) {
            if (!(right & KIND_BIT(j)) || (operations[op].operands == 1 && i != j))
                continue;
            datum x = {.kind = i}, y = {.kind = j}, result;
            bool alike = i == j || (datum_is_number(&x) && datum_is_number(&y));
            if (operation_apply(op, &x, &y, NULL, &result) != FAULT_NONE ||
                (operation_compares(op) && !alike))
                continue;
            bool integral = op == DO_MODULO && i == KIND_INT && j == KIND_INT;
            kinds |= 1 | KIND_BIT(result.kind ? result.kind : integral ? KIND_INT : KIND_REAL);
        }
    }
    return kinds;
}

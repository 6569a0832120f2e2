/* arithmetic.c: + - * / % on integers, reals and timestamps.
 *
 * Each loop computes every row, NULL or not, and only notes whether any was irregular: an
 * overflow, a zero divisor or a NaN. That is rare, so a second pass then looks for those rows,
 * and makes them NULL or reports them. */
#include <math.h>

#include "relops/scalar/kernel.h"

/* Whether the row is irregular. */
ALWAYS_INLINE bool integer_step(expr_op op, int64_t a, int64_t b, int64_t *out) {
    switch (op) {
    case EXPR_ADD: return __builtin_add_overflow(a, b, out);
    case EXPR_SUBTRACT: return __builtin_sub_overflow(a, b, out);
    case EXPR_MULTIPLY: return __builtin_mul_overflow(a, b, out);
    case EXPR_SHIFT:
        return __builtin_add_overflow(a, b, out) | (*out > TIMESTAMP_LIMIT) |
               (*out < -TIMESTAMP_LIMIT);
    case EXPR_DIVIDE:
        if (b == -1)
            return __builtin_sub_overflow(0, a, out);
        *out = b ? a / b : 0;
        return !b;
    default: *out = b && b != -1 ? a % b : 0; return !b;
    }
}

ALWAYS_INLINE bool integer_loop(expr_op op, operand a, operand b, uint32_t rows,
                                int64_t *restrict out) {
    bool irregular = false;
    for (uint32_t i = 0; i < rows; i++)
        irregular |= integer_step(op, operand_integer(&a, i), operand_integer(&b, i), &out[i]);
    return irregular;
}

static bool compute_integers(expr_op op, operand a, operand b, uint32_t rows, int64_t *out) {
    switch (op) {
    case EXPR_ADD: return integer_loop(EXPR_ADD, a, b, rows, out);
    case EXPR_SUBTRACT: return integer_loop(EXPR_SUBTRACT, a, b, rows, out);
    case EXPR_MULTIPLY: return integer_loop(EXPR_MULTIPLY, a, b, rows, out);
    case EXPR_SHIFT: return integer_loop(EXPR_SHIFT, a, b, rows, out);
    case EXPR_DIVIDE: return integer_loop(EXPR_DIVIDE, a, b, rows, out);
    default: return integer_loop(EXPR_MODULO, a, b, rows, out);
    }
}

static status overflow(const expr *e, const frame *f, int64_t a, int64_t b) {
    if (e->op == EXPR_SHIFT)
        return fail_at(f->err, ERR_DATA, e->at, "the timestamp is out of range");
    if (e->op == EXPR_NEGATE)
        fail_at(f->err, ERR_DATA, e->at, "integer overflow in -(%lld)", (long long)b);
    else
        fail_at(f->err, ERR_DATA, e->at, "integer overflow in %lld %c %lld", (long long)a,
                "+-*/"[e->op - EXPR_ADD], (long long)b);
    failure_hint(f->err, "Cast one side to real, which has more range and fewer digits.");
    return ERR_DATA;
}

static status run_integers(const expr *e, expr_op op, const frame *f, operand a, operand b,
                           operand *out) {
    if (!compute_integers(op, a, b, f->rows, out->v.i64))
        return OK;
    for (uint32_t i = 0; i < f->rows; i++) {
        int64_t x = operand_integer(&a, i);
        int64_t y = operand_integer(&b, i);
        if (!integer_step(op, x, y, &out->v.i64[i]))
            continue;
        if (y && !vector_is_null(&out->v, i))
            return overflow(e, f, x, y);
        TRY(result_set_null(f, out, i));
    }
    return OK;
}

/* NaN where the answer is NULL. As in SQLite, % works on the whole parts. */
ALWAYS_INLINE double real_step(expr_op op, double a, double b) {
    int64_t remainder;
    switch (op) {
    case EXPR_ADD: return a + b;
    case EXPR_SUBTRACT: return a - b;
    case EXPR_MULTIPLY: return a * b + 0.0; /* Adding zero takes the sign off a zero. */
    case EXPR_DIVIDE: return b == 0 ? NAN : a / b + 0.0;
    default:
        return integer_step(EXPR_MODULO, real_to_integer(a), real_to_integer(b), &remainder)
                   ? NAN
                   : (double)remainder;
    }
}

ALWAYS_INLINE bool real_loop(expr_op op, operand a, operand b, uint32_t rows,
                             double *restrict out) {
    bool irregular = false;
    for (uint32_t i = 0; i < rows; i++) {
        out[i] = real_step(op, operand_real(&a, i), operand_real(&b, i));
        irregular |= out[i] != out[i];
    }
    return irregular;
}

static bool compute_reals(expr_op op, operand a, operand b, uint32_t rows, double *out) {
    switch (op) {
    case EXPR_ADD: return real_loop(EXPR_ADD, a, b, rows, out);
    case EXPR_SUBTRACT: return real_loop(EXPR_SUBTRACT, a, b, rows, out);
    case EXPR_MULTIPLY: return real_loop(EXPR_MULTIPLY, a, b, rows, out);
    case EXPR_DIVIDE: return real_loop(EXPR_DIVIDE, a, b, rows, out);
    default: return real_loop(EXPR_MODULO, a, b, rows, out);
    }
}

static status run_reals(expr_op op, const frame *f, operand a, operand b, operand *out) {
    for (uint32_t i = 0; out->integral && i < f->rows; i++)
        out->integral[i] = operand_is_integer(&a, i) && operand_is_integer(&b, i);
    TRY(operand_widen(f, &a));
    TRY(operand_widen(f, &b));
    double *result = out->v.f64;
    bool irregular = compute_reals(op, a, b, f->rows, result);
    for (uint32_t i = 0; irregular && i < f->rows; i++)
        if (isnan(result[i]))
            TRY(result_set_null(f, out, i));
    for (uint32_t i = 0; out->integral && op == EXPR_DIVIDE && i < f->rows; i++)
        if (out->integral[i])
            result[i] = trunc(result[i]) + 0.0;
    return OK;
}

static void subtract_times(operand a, operand b, uint32_t rows, double *restrict seconds) {
    double per_second = (double)type_per_second(a.v.type);
    for (uint32_t i = 0; i < rows; i++) {
        int64_t x = operand_integer(&a, i);
        int64_t y = operand_integer(&b, i);
        int64_t apart;
        bool far = __builtin_sub_overflow(x, y, &apart);
        seconds[i] = (far ? (double)x - (double)y : (double)apart) / per_second;
    }
}

status arithmetic_run(const expr *e, const frame *f, const operand *args, operand *out) {
    int64_t zero = 0;
    bool negate = e->op == EXPR_NEGATE;
    expr_op op = negate ? EXPR_SUBTRACT : e->op;
    operand a = negate ? (operand){.v = {.type = TYPE_INT, .i64 = &zero}} : args[0];
    operand b = args[!negate];
    if (e->type != TYPE_REAL)
        return run_integers(e, op, f, a, b, out);
    if (!type_is_timestamp(b.v.type))
        return run_reals(op, f, a, b, out);
    subtract_times(a, b, f->rows, out->v.f64);
    return OK;
}

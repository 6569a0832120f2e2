/* number_functions.c: mathematics, and the reading of text as a number.
 *
 * As in SQLite, an argument outside a function's domain gives NULL. */
#include <math.h>

#include "relops/scalar/function.h"
#include "relops/scalar/node.h"

static double real_argument(const call *c, int argument, uint32_t row) {
    const operand *x = &c->args[argument];
    return x->v.type == TYPE_REAL ? operand_real(x, row) : (double)operand_integer(x, row);
}

static status return_real(const call *c, uint32_t row, double x) {
    c->out->v.f64[row] = x + 0.0;
    return isnan(x) ? result_set_null(c->f, c->out, row) : OK;
}

static status abs_row(const call *c, uint32_t row) {
    int64_t x = operand_integer(c->args, row);
    if (x == INT64_MIN)
        return fail_at(c->f->err, ERR_DATA, c->e->at, "integer overflow in abs(%lld)",
                       (long long)x);
    c->out->v.i64[row] = x < 0 ? -x : x;
    return OK;
}

/* SQLite's abs, unlike its other functions, takes any text as a real. */
static const expr *make_abs(expr_maker *m, expr shape) {
    const expr *x = shape.args[0];
    shape.args[0] = type_is_text(x->type) ? expr_cast(m, x, TYPE_REAL)
                                          : convert_to_number(m, x, &number_prefix, shape.at);
    if (!shape.args[0] || convert_results(m, &shape, shape.args, 1) != OK)
        return NULL;
    return node_make_strict(m, shape);
}

/* An integer is its own floor and ceiling. */
static const expr *make_integral_part(expr_maker *m, expr shape) {
    shape.mixed = shape.args[0]->mixed;
    return shape.args[0]->type == TYPE_INT ? shape.args[0] : node_make_strict(m, shape);
}

static status sign_row(const call *c, uint32_t row) {
    double x = real_argument(c, 0, row);
    c->out->v.i64[row] = (x > 0) - (x < 0);
    return OK;
}

/* Halves go away from zero, and a half is judged by the decimal that the real stands for: 2.675
 * is stored as a little less, and still rounds to 2.68. So the candidate half is computed as a
 * real too, and the two are compared. */
static double round_to(double x, int64_t digits) {
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                    1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    digits = MIN(MAX(digits, 0), 30);
    double scale = digits < (int64_t)COUNT_OF(powers) ? powers[digits] : pow(10, (double)digits);
    double scaled = fabs(x) * scale;
    if (scaled >= 0x1p52)
        return x;
    double below = (double)(int64_t)scaled;
    return copysign((below + (fabs(x) >= (below + 0.5) / scale)) / scale, x);
}

static status round_row(const call *c, uint32_t row) {
    int64_t digits = c->e->count > 1 ? operand_integer(&c->args[1], row) : 0;
    return return_real(c, row, round_to(operand_real(c->args, row), digits));
}

static status pow_row(const call *c, uint32_t row) {
    double base = real_argument(c, 0, row);
    double exponent = real_argument(c, 1, row);
    return return_real(c, row, exponent == 2 ? base * base : pow(base, exponent));
}

static double natural_log(double x) {
    return x > 0 ? log(x) : NAN;
}

static double decimal_log(double x) {
    return x > 0 ? log10(x) : NAN;
}

static double binary_log(double x) {
    return x > 0 ? log2(x) : NAN;
}

const scalar_function number_functions[] = {
    {"abs", "N", .cheap = true, .can_fail = true, .make = make_abs, .row = abs_row, .real = fabs},
    {"sign", "n", TYPE_INT, .cheap = true, .row = sign_row},
    {"round", "r|i", TYPE_REAL, .cheap = true, .row = round_row},
    {"floor", "n", TYPE_REAL, .cheap = true, .make = make_integral_part, .real = floor},
    {"ceil", "n", TYPE_REAL, .cheap = true, .make = make_integral_part, .real = ceil},
    {"ceiling", "n", TYPE_REAL, .cheap = true, .make = make_integral_part, .real = ceil},
    {"sqrt", "n", TYPE_REAL, .cheap = true, .real = sqrt},
    {"pow", "nn", TYPE_REAL, .row = pow_row},
    {"power", "nn", TYPE_REAL, .row = pow_row},
    {"exp", "n", TYPE_REAL, .real = exp},
    {"ln", "n", TYPE_REAL, .real = natural_log},
    {"log10", "n", TYPE_REAL, .real = decimal_log},
    {"log2", "n", TYPE_REAL, .real = binary_log},
    {0},
};

static status return_number(const call *c, uint32_t row, number x, double otherwise) {
    c->out->integral[row] = x.kind == NUMBER_INTEGER || x.kind == NUMBER_LARGE_INTEGER;
    return return_real(c, row, x.kind == NUMBER_NONE ? otherwise : x.real);
}

static status number_prefix_row(const call *c, uint32_t row) {
    slice text = call_text(c, 0, row);
    number x = number_parse_prefix(text.bytes, text.length);
    return return_number(c, row, x.kind == NUMBER_NONE ? (number){.kind = NUMBER_INTEGER} : x, 0);
}

static status number_or_null_row(const call *c, uint32_t row) {
    return return_number(c, row, text_to_number(operand_text(c->args, row)), NAN);
}

static status number_or_infinity_row(const call *c, uint32_t row) {
    return return_number(c, row, text_to_number(operand_text(c->args, row)), INFINITY);
}

const scalar_function number_prefix = {"number", "t", .row = number_prefix_row};
const scalar_function number_or_null = {"number_or_null", "t", .row = number_or_null_row};
const scalar_function number_or_infinity = {"number_or_infinity", "t",
                                            .row = number_or_infinity_row};

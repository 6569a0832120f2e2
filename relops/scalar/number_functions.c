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

static double power_of_ten(int64_t n) {
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                    1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    return n < (int64_t)COUNT_OF(powers) ? powers[n] : pow(10, (double)n);
}

/* Halves go away from zero, and a half is judged by the decimal that the real stands for: 2.675
 * is stored as a little less, and still rounds to 2.68. So the candidate half is computed as a
 * real too, and the two are compared. */
static double round_to(double x, int64_t digits) {
    double scale = power_of_ten(MIN(MAX(digits, 0), 30));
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

/* As in round_to, a real stands for its decimal: 0.29 keeps its 9. */
static status trunc_row(const call *c, uint32_t row) {
    int64_t digits = c->e->count > 1 ? operand_integer(&c->args[1], row) : 0;
    digits = MIN(MAX(digits, -308), 308);
    double scale = power_of_ten(digits < 0 ? -digits : digits), x = real_argument(c, 0, row);
    if (c->e->type == TYPE_INT) {
        int64_t n = operand_integer(c->args, row);
        c->out->v.i64[row] = digits >= 0 ? n : digits < -18 ? 0 : n - n % (int64_t)scale;
        return OK;
    }
    if (c->out->integral)
        c->out->integral[row] = operand_is_integer(c->args, row);
    if (digits <= 0)
        return return_real(c, row, trunc(x / scale) * scale);
    double near = rint(fabs(x) * scale);
    return return_real(c, row,
                       near >= 0x1p52 ? x : copysign((near - (near / scale > fabs(x))) / scale, x));
}

static const expr *make_trunc(expr_maker *m, expr shape) {
    shape.type = shape.args[0]->type;
    shape.mixed = shape.args[0]->mixed;
    return node_make_strict(m, shape);
}

static status pow_row(const call *c, uint32_t row) {
    double base = real_argument(c, 0, row);
    double exponent = real_argument(c, 1, row);
    return return_real(c, row, exponent == 2 ? base * base : pow(base, exponent));
}

static status mod_row(const call *c, uint32_t row) {
    return return_real(c, row, fmod(real_argument(c, 0, row), real_argument(c, 1, row)));
}

static const expr *make_mod(expr_maker *m, expr shape) {
    if (shape.args[0]->type == TYPE_INT && shape.args[1]->type == TYPE_INT)
        return expr_make(m, EXPR_MODULO, shape.args, 2, shape.at);
    return node_make_strict(m, shape);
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

static const expr *make_pi(expr_maker *m, expr shape) {
    return expr_constant(m, (value){shape.type, .f64 = M_PI});
}

static double radians(double x) {
    return x * (M_PI / 180);
}

static double degrees(double x) {
    return x * (180 / M_PI);
}

static status atan2_row(const call *c, uint32_t row) {
    return return_real(c, row, atan2(real_argument(c, 0, row), real_argument(c, 1, row)));
}

static status bits_column(const call *c) {
    bool both = *c->e->function->name == '&';
    for (uint32_t i = 0; i < c->f->rows; i++) {
        int64_t a = operand_integer(c->args, i), b = operand_integer(&c->args[1], i);
        c->out->v.i64[i] = both ? a & b : a | b;
    }
    return OK;
}

static status shift_left_row(const call *c, uint32_t row) {
    int64_t x = operand_integer(c->args, row), by = operand_integer(&c->args[1], row);
    if (x < 0 || by < 0 || (x && (by > 62 || x > INT64_MAX >> by)))
        return fail_at(c->f->err, ERR_DATA, c->e->at, "%s in %lld << %lld",
                       x < 0 || by < 0 ? "a negative number" : "integer overflow", (long long)x,
                       (long long)by);
    c->out->v.i64[row] = x ? x << by : 0;
    return OK;
}

static status shift_right_row(const call *c, uint32_t row) {
    int64_t by = operand_integer(&c->args[1], row);
    c->out->v.i64[row] = by < 0 || by > 63 ? 0 : operand_integer(c->args, row) >> by;
    return OK;
}

const scalar_function number_functions[] = {
    {"abs", "N", .cheap = true, .can_fail = true, .make = make_abs, .row = abs_row, .real = fabs,
     .help = "(x): the absolute value", .example = "abs(-2) => 2"},
    {"sign", "n", TYPE_INT, .cheap = true, .row = sign_row, .help = "(x): -1, 0 or 1",
     .example = "sign(-2.5) => -1"},
    {"round", "r|i", TYPE_REAL, .cheap = true, .row = round_row,
     .help = "(x [, digits]): halves go away from zero; negative `digits` count as 0",
     .example = "round(2.675, 2) => 2.68"},
    {"trunc", "n|i", .cheap = true, .make = make_trunc, .row = trunc_row,
     .help = "(x [, digits]): `x` cut towards zero", .example = "trunc(-2.678, 2) => -2.67"},
    {"floor", "n", TYPE_REAL, .cheap = true, .make = make_integral_part, .real = floor,
     .help = "(x): the nearest whole number below", .example = "floor(-1.5) => -2"},
    {"ceil", "n", TYPE_REAL, .cheap = true, .make = make_integral_part, .real = ceil,
     .help = "(x): the nearest whole number above", .example = "ceil(1.2) => 2"},
    {.name = "ceiling"},
    {"sqrt", "n", TYPE_REAL, .cheap = true, .real = sqrt, .help = "(x): the square root",
     .example = "sqrt(-1) => NULL"},
    {"cbrt", "n", TYPE_REAL, .real = cbrt, .help = "(x): the cube root",
     .example = "cbrt(-8) => -2"},
    {"pow", "nn", TYPE_REAL, .row = pow_row, .help = "(x, y): `x` to the power `y`",
     .example = "pow(2, 10) => 1024"},
    {.name = "power"},
    {.name = "**"},
    {.name = "^"},
    {"mod", "nn", TYPE_REAL, .make = make_mod, .row = mod_row,
     .help = "(x, y): the remainder, which unlike `%` keeps a fraction",
     .example = "mod(7.5, 2) => 1.5"},
    {"exp", "n", TYPE_REAL, .real = exp, .help = "(x): e to the power `x`",
     .example = "exp(0) => 1"},
    {"ln", "n", TYPE_REAL, .real = natural_log, .help = "(x): the natural logarithm",
     .example = "ln(1) => 0"},
    {"log10", "n", TYPE_REAL, .real = decimal_log, .help = "(x): the logarithm to base 10",
     .example = "log10(1000) => 3"},
    {"log2", "n", TYPE_REAL, .real = binary_log, .help = "(x): the logarithm to base 2",
     .example = "log2(1024) => 10"},
    {"pi", "", TYPE_REAL, .make = make_pi, .help = "(): π", .example = "pi() => 3.141592653589793"},
    {"sin", "n", TYPE_REAL, .real = sin, .help = "(x): the sine of `x` radians",
     .example = "sin(pi() / 2) => 1"},
    {"cos", "n", TYPE_REAL, .real = cos, .help = "(x): the cosine", .example = "cos(pi()) => -1"},
    {"tan", "n", TYPE_REAL, .real = tan, .help = "(x): the tangent", .example = "tan(0) => 0"},
    {"sinh", "n", TYPE_REAL, .real = sinh, .help = "(x): the hyperbolic sine",
     .example = "sinh(0) => 0"},
    {"cosh", "n", TYPE_REAL, .real = cosh, .help = "(x): the hyperbolic cosine",
     .example = "cosh(0) => 1"},
    {"tanh", "n", TYPE_REAL, .real = tanh, .help = "(x): the hyperbolic tangent",
     .example = "tanh(0) => 0"},
    {"asin", "n", TYPE_REAL, .real = asin, .help = "(x): the angle whose sine is `x`",
     .example = "degrees(asin(1)) => 90"},
    {"acos", "n", TYPE_REAL, .real = acos, .help = "(x): the angle whose cosine is `x`",
     .example = "degrees(acos(-1)) => 180"},
    {"atan", "n", TYPE_REAL, .real = atan, .help = "(x): the angle whose tangent is `x`",
     .example = "degrees(atan(1)) => 45"},
    {"atan2", "nn", TYPE_REAL, .row = atan2_row, .help = "(y, x): the angle of the point (x, y)",
     .example = "degrees(atan2(1, -1)) => 135"},
    {"radians", "n", TYPE_REAL, .cheap = true, .real = radians,
     .help = "(x): `x` degrees in radians", .example = "radians(180) / pi() => 1"},
    {"degrees", "n", TYPE_REAL, .cheap = true, .real = degrees,
     .help = "(x): `x` radians in degrees", .example = "degrees(pi()) => 180"},
    {"&", "ii", TYPE_INT, .cheap = true, .column = bits_column,
     .help = "(a, b): the bits that are in both", .example = "6 & 3 => 2"},
    {"|", "ii", TYPE_INT, .cheap = true, .column = bits_column,
     .help = "(a, b): the bits that are in either", .example = "6 | 3 => 7"},
    {"<<", "ii", TYPE_INT, .cheap = true, .can_fail = true, .row = shift_left_row,
     .help = "(a, n): `a` doubled `n` times; overflow or a negative side is an error",
     .example = "1 << 10 => 1024"},
    {">>", "ii", TYPE_INT, .cheap = true, .row = shift_right_row,
     .help = "(a, n): `a` without its last `n` bits; 0 unless `n` is from 0 to 63",
     .example = "-9 >> 1 => -5"},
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

/* try_cast.c: a cast that gives NULL unless all of the value converts.
 *
 * `cast` follows SQLite, and this follows DuckDB: so a fraction is rounded, not cut off. */
#include <math.h>

#include "relops/scalar/function.h"
#include "relops/scalar/node.h"

/* The second argument is there for its type. */
static const expr *make_try_cast(expr_maker *m, expr shape) {
    const expr *x = shape.args[0];
    shape.type = shape.args[1]->type;
    bool narrows = x->type == TYPE_REAL && shape.type == TYPE_INT;
    if (x->type == shape.type || type_is_text(shape.type) ||
        !(narrows || type_is_text(x->type) || type_is_timestamp(shape.type)))
        return convert_to(m, x, shape.type, shape.at);
    if (x->type == TYPE_BOOL || is_always_null(x))
        return expr_null(m, shape.type);
    return node_make(m, shape);
}

static status return_integer(const call *c, uint32_t row, double whole) {
    c->out->v.i64[row] = real_to_integer(whole);
    return fabs(whole) < 0x1p63 ? OK : call_return_null(c, row);
}

static status try_text(const call *c, uint32_t row, void *unused) {
    (void)unused;
    size_t length;
    const char *start = text_trimmed(operand_text(c->args, row), &length);
    if (c->e->type == TYPE_BOOL) {
        bool truth = false, parsed = parse_boolean(start, length, &truth);
        c->out->v.i64[row] = truth;
        return parsed ? OK : call_return_null(c, row);
    }
    number x = number_parse(start, length, NUMBER_PLAIN);
    if (x.kind == NUMBER_NONE)
        return call_return_null(c, row);
    if (c->e->type == TYPE_REAL)
        c->out->v.f64[row] = x.real + 0.0;
    else if (x.kind < NUMBER_HUGE_INTEGER)
        c->out->v.i64[row] = x.integer;
    else
        return return_integer(c, row, round(x.real));
    return OK;
}

static status try_real(const call *c, uint32_t row, void *unused) {
    (void)unused;
    return return_integer(c, row, nearbyint(operand_real(c->args, row)));
}

/* The plain cast of the one row, whose failure is dropped. */
static status try_timestamp(const call *c, uint32_t row, void *failures) {
    frame one = {.rows = 1, .arena = c->f->arena, .err = failures};
    uint8_t valid = 1;
    operand from = {.v.type = c->args->v.type};
    operand to = {.v = {.type = c->e->type, .valid = &valid, .i64 = &c->out->v.i64[row]}};
    from.v.data = (char *)c->args->v.data + (row & c->args->mask) * type_width(from.v.type);
    status result = cast_run(c->e, &one, &from, &to);
    return result == ERR_DATA || !valid ? call_return_null(c, row) : result;
}

static status try_cast_column(const call *c) {
    failure dropped;
    TRY(result_inherit_nulls(c->f, &c->args->v, c->out));
    if (type_is_timestamp(c->e->type))
        return call_each_row(c, &dropped, try_timestamp);
    return type_is_text(c->args->v.type) ? call_each_row(c, NULL, try_text)
                                         : call_each_row(c, NULL, try_real);
}

const scalar_function cast_functions[] = {
    {"try_cast", "xx", .takes_nulls = true, .make = make_try_cast, .column = try_cast_column,
     .help = "(x as type): `x` converted, or NULL unless all of it can be; a fraction is rounded",
     .example = "try_cast('12kg' as integer) => NULL"},
    {0},
};

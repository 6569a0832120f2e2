/* choice_functions.c: the functions whose result is one of their arguments. */
#include "relops/scalar/function.h"
#include "relops/scalar/node.h"

static const expr *make_coalesce(expr_maker *m, expr shape) {
    return expr_make(m, EXPR_COALESCE, shape.args, shape.count, shape.at);
}

static const expr *make_iif(expr_maker *m, expr shape) {
    return expr_make(m, EXPR_CASE, shape.args, shape.count, shape.at);
}

/* nullif(a, b) is: case when a = b then null else a end */
static const expr *make_nullif(expr_maker *m, expr shape) {
    const expr *args[] = {expr_make(m, EXPR_EQUAL, shape.args, 2, shape.at),
                          expr_null(m, shape.args[0]->type), shape.args[0]};
    return expr_make(m, EXPR_CASE, args, 3, shape.at);
}

/* An argument's value in the type of the result. */
static value argument_value(const call *c, const operand *arg, uint32_t row) {
    value x = vector_get(&arg->v, row & arg->mask);
    if (c->e->type == TYPE_REAL && x.type != TYPE_REAL)
        x = (value){.type = TYPE_REAL, .null = x.null, .f64 = (double)x.i64};
    return x;
}

/* Of equal values, SQLite's min takes the last and its max the first. */
static status choose_extreme(const call *c, uint32_t row, bool greatest) {
    const operand *winner = NULL;
    value best;
    for (const operand *arg = c->args; arg < c->args + c->e->count; arg++) {
        value x = argument_value(c, arg, row);
        if (!x.null && (!winner || (value_compare(&best, &x) < 0) == greatest)) {
            winner = arg;
            best = x;
        }
    }
    if (!winner)
        return result_set_null(c->f, c->out, row);
    vector_set(&c->out->v, row, &best);
    if (c->out->integral)
        c->out->integral[row] = operand_is_integer(winner, row);
    return OK;
}

static status least_row(const call *c, uint32_t row) {
    return choose_extreme(c, row, false);
}

static status greatest_row(const call *c, uint32_t row) {
    return choose_extreme(c, row, true);
}

const scalar_function choice_functions[] = {
    {"coalesce", "aa+", .make = make_coalesce},
    {"ifnull", "aa", .make = make_coalesce},
    {"iif", "Naa", .make = make_iif},
    {"nullif", "oo", .make = make_nullif},
    {"least", "o+", .cheap = true, .takes_nulls = true, .row = least_row},
    {"greatest", "o+", .cheap = true, .takes_nulls = true, .row = greatest_row},
    {"min", "oo+", .cheap = true, .row = least_row},
    {"max", "oo+", .cheap = true, .row = greatest_row},
    {0},
};

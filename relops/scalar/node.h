/* node.h: what the constructors of expressions share. As in expr.h, NULL in gives NULL out. */
#pragma once

#include "relops/expr.h"

/* Records the first error, and returns NULL. `hint` may be NULL. */
const expr *maker_refuse(expr_maker *m, span at, const char *hint, const char *format, ...)
    PRINTF_LIKE(4);
/* Room for the arguments of a node; NULL on failure, or if one of `args` is NULL. */
const expr **maker_copy_args(expr_maker *m, const expr *const *args, int count);

/* A node like `shape`, whose arguments are copied. It is folded if they are all constant. */
const expr *node_make(expr_maker *m, expr shape);
/* The same, but the constant NULL if some argument is always NULL. */
const expr *node_make_strict(expr_maker *m, expr shape);

static inline bool is_constant(const expr *e) {
    return e->op == EXPR_CONSTANT;
}

static inline bool is_always_null(const expr *e) {
    return e->type == TYPE_NULL || (is_constant(e) && e->constant.null);
}

static inline bool is_number_type(value_type type) {
    return type == TYPE_BOOL || type == TYPE_INT || type == TYPE_REAL;
}

/* convert.c */

/* The finer of the two that are timestamp types; TYPE_TIME if neither is. */
value_type timestamp_type_for(value_type a, value_type b);
/* expr_cast, with the place to blame. */
const expr *convert_to(expr_maker *m, const expr *e, value_type type, span at);
/* `e` as an integer or a real. Text goes through `conversion`, one of those in function.h. */
const expr *convert_to_number(expr_maker *m, const expr *e,
                              const struct scalar_function *conversion, span at);
/* Converts two operands so that they can be compared. The affinity of `*b`
 * does not count if it is `listed`, as an item of `in` is. */
status convert_comparands(expr_maker *m, const expr **a, const expr **b, bool listed, span at);
/* Gives `shape` the type that holds all `count` of `results`, and converts them to it, except
 * that integers stay so in a mixed real. */
status convert_results(expr_maker *m, expr *shape, const expr **results, int count);

static inline bool is_time_difference(const expr *e) {
    return e->op == EXPR_SUBTRACT && type_is_timestamp(e->args[0]->type);
}

/* function.c: finds a scalar function, converts its arguments, and runs it over a frame. */
#include "relops/scalar/function.h"

#include <math.h>
#include <stdio.h>
#include <strings.h>

#include "relops/scalar/node.h"

static const scalar_function *function_at(int index) {
    static const scalar_function *const tables[] = {
        choice_functions, number_functions, text_functions, pattern_functions, time_functions};
    for (size_t t = 0; t < COUNT_OF(tables); t++)
        for (const scalar_function *function = tables[t]; function->name; function++)
            if (!index--)
                return function;
    return NULL;
}

const char *function_name(int index) {
    const scalar_function *function = function_at(index);
    return function ? function->name : NULL;
}

static const scalar_function *function_find(const char *name) {
    const scalar_function *function;
    for (int i = 0; (function = function_at(i)); i++)
        if (!strcasecmp(function->name, name))
            break;
    return function;
}

/* The letter of a parameter; 0 if there is none at that position. */
static char parameter(const scalar_function *function, int position) {
    for (const char *p = function->parameters; *p; p++) {
        if (*p == '+')
            return p[-1];
        if (*p != '|' && !position--)
            return *p;
    }
    return 0;
}

argument_use function_argument_use(const char *name, int position) {
    const scalar_function *function = function_find(name);
    switch (function ? parameter(function, position) : 0) {
    case 'i':
    case 'r':
    case 'N':
    case 'n': return USE_NUMBER;
    case 'T': return USE_TIME;
    case 'o': return USE_ORDER;
    case 'a': return USE_RESULT;
    default: return USE_CARRY;
    }
}

static const expr *refuse_unknown(expr_maker *m, const char *name, span at) {
    nearest_name search = {.word = name};
    for (int i = 0; function_name(i); i++)
        nearest_name_offer(&search, function_name(i));
    char hint[80];
    if (search.best)
        snprintf(hint, sizeof hint, "Did you mean \"%s\"?", search.best);
    return maker_refuse(m, at, search.best ? hint : NULL, "there is no function \"%s\"", name);
}

static status check_count(expr_maker *m, const scalar_function *function, int count, span at) {
    int least = (int)strcspn(function->parameters, "|+");
    if (count >= least && parameter(function, count - 1))
        return OK;
    const char *rest = function->parameters + least;
    char more[24] = "";
    if (*rest)
        snprintf(more, sizeof more, *rest == '+' ? " or more" : " or %d", least + 1);
    maker_refuse(m, at, NULL, "%s() takes %d%s argument%s, not %d", function->name, least, more,
                 least > 1 || *rest ? "s" : "", count);
    return m->status;
}

static const expr *convert_argument(expr_maker *m, const expr *e, char letter, span at) {
    if (type_is_timestamp(e->type) && strchr("irn", letter))
        return convert_to_number(m, e, &number_or_null, at); /* Which refuses it. */
    switch (letter) {
    case 't': return convert_to(m, e, TYPE_TEXT, at);
    case 'i': return convert_to(m, e, TYPE_INT, at);
    case 'r': return convert_to(m, e, TYPE_REAL, at);
    case 'T': return convert_to(m, e, timestamp_type_for(e->type, TYPE_NULL), at);
    case 'n': return convert_to_number(m, e, &number_or_null, at);
    default: return e;
    }
}

const expr *expr_call(expr_maker *m, const char *name, const expr *const *args, int count,
                      span at) {
    const scalar_function *function = function_find(name);
    if (!function)
        return refuse_unknown(m, name, at);
    expr e = {
        .op = EXPR_CALL, .type = function->result, .function = function, .count = count, .at = at};
    if (check_count(m, function, count, at) != OK || !(e.args = maker_copy_args(m, args, count)))
        return NULL;
    for (int i = 0; i < count; i++)
        if (!(e.args[i] = convert_argument(m, e.args[i], parameter(function, i), at)))
            return NULL;
    if (function->make)
        return function->make(m, e);
    if (e.type == TYPE_NULL && convert_results(m, &e, e.args, count) != OK)
        return NULL;
    return function->takes_nulls ? node_make(m, e) : node_make_strict(m, e);
}

static status run_real(const call *c) {
    operand x = c->args[0];
    double (*compute)(double) = c->e->function->real;
    double *result = c->out->v.f64;
    if (c->out->integral && x.integral)
        memcpy(c->out->integral, x.integral, c->f->rows);
    TRY(operand_widen(c->f, &x));
    for (uint32_t i = 0, rows = c->f->rows; i < rows; i++) {
        result[i] = compute(operand_real(&x, i)) + 0.0;
        if (UNLIKELY(isnan(result[i])))
            TRY(result_set_null(c->f, c->out, i));
    }
    return OK;
}

status function_run(const expr *e, const frame *f, const operand *args, operand *out) {
    const scalar_function *function = e->function;
    const call c = {e, f, args, out};
    TRY(result_start(e, f, args, function->takes_nulls ? 0 : e->count, out));
    if (function->column)
        return function->column(&c);
    if (function->real && e->type == TYPE_REAL)
        return run_real(&c);
    for (uint32_t i = 0; i < f->rows; i++)
        TRY(vector_is_null(&out->v, i) ? result_set_null(f, out, i) : function->row(&c, i));
    return OK;
}

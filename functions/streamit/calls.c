/* calls.c: calls of helpers, and of the functions on numbers. A helper hides a built-in. */
#include <complex.h>
#include <math.h>

#include "functions/streamit/checker.h"

static double round_up_at_half(double x) {
    return floor(x + 0.5);
}

/* As Java's: NaN wins, and -0 is below 0. */
static double least(double x, double y) {
    return isnan(x) || x < y || (x == y && signbit(x)) ? x : y;
}

static double greatest(double x, double y) {
    return -least(-x, -y);
}

static double complex magnitude(double complex x) {
    return cabs(x);
}

static double complex angle(double complex x) {
    return carg(x);
}

typedef struct {
    const char *name;
    double (*unary)(double);
    double (*binary)(double, double);
    double complex (*of_complex)(double complex);
    bool gives_real; /* Of a complex. */
} function;

static const function functions[] = {
    {"sin", sin, .of_complex = csin},
    {"cos", cos, .of_complex = ccos},
    {"tan", .unary = tan},
    {"asin", .unary = asin},
    {"acos", .unary = acos},
    {"atan", .unary = atan},
    {"atan2", .binary = atan2},
    {"exp", exp, .of_complex = cexp},
    {"log", log, .of_complex = clog},
    {"sqrt", sqrt, .of_complex = csqrt},
    {"csqrt", .of_complex = csqrt},
    {"pow", .binary = pow},
    {"floor", .unary = floor},
    {"ceil", .unary = ceil},
    {"round", .unary = round_up_at_half},
    {"abs", fabs, .of_complex = magnitude, true},
    {"arg", .of_complex = angle, true},
    {"min", .binary = least},
    {"max", .binary = greatest},
};

bool si_expects_arguments(si_checker *c, const si_syntax *x, int count) {
    if (x->items.count != count)
        si_refuse(c, x->at, "%s takes %d argument%s, not %d", x->name, count, count == 1 ? "" : "s",
                  x->items.count);
    return !si_failed(c);
}

static status run_complex(machine *m, const void *data, const word *args, word *result) {
    (void)m;
    const function *f = data;
    double complex x = f->of_complex(__builtin_complex((double)args[0].f, (double)args[1].f));
    result[0] = word_of_f32((float)creal(x));
    if (!f->gives_real)
        result[1] = word_of_f32((float)cimag(x));
    return OK;
}

static si_value call_on_complex(si_checker *c, const function *f, si_value x, span at) {
    const si_type *type = BASIC(f->gives_real ? SI_FLOAT : SI_COMPLEX);
    ir_node *argument = si_convert(c, x, BASIC(SI_COMPLEX), at);
    return (si_value){type, ir_builtin(c->m, run_complex, f, type->ir, &argument, 1, at)};
}

/* abs, min or max. */
static si_value call_on_ints(si_checker *c, const function *f, const si_value *args, span at) {
    ir_module *m = c->m;
    const si_type *type = BASIC(SI_INT);
    ir_node *block = ir_block(m);
    ir_node *x = ir_hold(m, c->frame.function, block, si_convert(c, args[0], type, at));
    ir_node *y = ir_hold(m, c->frame.function, block,
                         f->unary ? ir_unary(m, IR_NEGATE, x) : si_convert(c, args[1], type, at));
    ir_node *takes_first = ir_binary(m, f->binary == least ? IR_LESS : IR_GREATER, x, y);
    ir_add(m, block, ir_choose(m, takes_first, x, y));
    return (si_value){type, block};
}

static si_value call_on_reals(si_checker *c, const function *f, const si_value *args,
                              const si_type *type, span at) {
    ir_module *m = c->m;
    ir_node *x = si_convert(c, args[0], BASIC(SI_DOUBLE), at);
    if (f->binary)
        x = ir_math2(m, f->binary, x, si_convert(c, args[1], BASIC(SI_DOUBLE), at));
    else if (f->unary == fabs || f->unary == sqrt)
        x = ir_unary(m, f->unary == fabs ? IR_ABS : IR_SQRT, x);
    else
        x = ir_math1(m, f->unary, x);
    return (si_value){type, ir_convert(m, type->ir, x)};
}

static si_value call_function(si_checker *c, const function *f, const si_syntax *x) {
    if (!si_expects_arguments(c, x, f->binary ? 2 : 1))
        return si_expression(c, x);
    si_value args[2];
    args[0] = si_expression(c, x->items.at[0]);
    args[1] = f->binary ? si_expression(c, x->items.at[1]) : args[0];
    si_type_kind kind = MAX(args[0].type->kind, args[1].type->kind);
    if (f->of_complex && (kind == SI_COMPLEX || !f->unary))
        return call_on_complex(c, f, args[0], x->at);
    if (kind <= SI_INT && (f->unary == fabs || f->binary == least || f->binary == greatest))
        return call_on_ints(c, f, args, x->at);
    if (kind > SI_DOUBLE)
        return si_refuse(c, x->at, "%s cannot be used on %s", x->name,
                         args[args[0].type->kind != kind].type->name);
    return call_on_reals(c, f, args, BASIC(MAX(kind, SI_FLOAT)), x->at);
}

static si_value call_helper(si_checker *c, const si_helper *h, const si_syntax *x) {
    ir_node **args = si_allocate(c, x->items.count, sizeof *args);
    if (!si_expects_arguments(c, x, h->syntax->items.count) || !args)
        return si_expression(c, x);
    for (int i = 0; i < x->items.count; i++)
        args[i] = si_value_as(c, x->items.at[i], h->parameter_types[i]);
    return (si_value){h->result, ir_call(c->m, h->function, args, x->at)};
}

static si_value refuse_function(si_checker *c, const si_syntax *x) {
    static const char *const others[] = {"print", "println", "pop", "peek", "push", "iter"};
    static const char array_reader[] = "init_array_1D_";
    if (!strcmp(x->name, "random") || !strncmp(x->name, array_reader, sizeof array_reader - 1))
        return si_refuse(c, x->at, "%s is not supported", x->name);
    nearest_name search = {.word = x->name};
    for (int i = 0; c->current && i < c->current->helper_count; i++)
        nearest_name_offer(&search, c->current->helpers[i].syntax->name);
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        nearest_name_offer(&search, functions[i].name);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        nearest_name_offer(&search, others[i]);
    return si_refuse_unknown(c, x->at, "function", &search);
}

const si_helper *si_find_helper(const si_checker *c, const char *name) {
    for (int i = 0; c->current && i < c->current->helper_count; i++)
        if (!strcmp(c->current->helpers[i].syntax->name, name))
            return &c->current->helpers[i];
    return NULL;
}

si_value si_call(si_checker *c, const si_syntax *x) {
    const si_helper *helper = si_find_helper(c, x->name);
    if (helper)
        return call_helper(c, helper, x);
    if (si_is_tape_call(x, NULL) || !strcmp(x->name, "iter"))
        return si_tape_call(c, x);
    if (!strcmp(x->name, "print") || !strcmp(x->name, "println"))
        return si_print(c, x);
    for (const function *f = functions; f < functions + COUNT_OF(functions); f++)
        if (!strcmp(f->name, x->name))
            return call_function(c, f, x);
    return refuse_function(c, x);
}

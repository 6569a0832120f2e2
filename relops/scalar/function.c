/* function.c: finds a scalar function, converts its arguments, and runs it over a frame. */
#include "relops/scalar/function.h"

#include <math.h>
#include <stdio.h>
#include <strings.h>

#include "relops/scalar/node.h"

const function_group function_groups[] = {
    {"Casts", cast_functions},
    {"Choosing", choice_functions},
    {"Numbers", number_functions},
    {"Text", text_functions},
    {"Text", unicode_functions},
    {"Text", format_functions},
    {"Patterns", like_functions},
    {"Patterns", regex_functions},
    {"JSON", json_functions},
    {"Logs", log_functions},
    {"Time", time_functions},
    {"Time", calendar_functions},
    {0},
};

const char *function_name(int index) {
    for (const function_group *group = function_groups; group->title; group++)
        for (const scalar_function *function = group->functions; function->name; function++)
            if (*function->name >= 'a' && *function->name <= 'z' && !index--)
                return function->name;
    return NULL;
}

const scalar_function *function_find(const char *name) {
    for (const function_group *group = function_groups; group->title; group++)
        for (const scalar_function *function = group->functions; function->name; function++)
            if (*function->name == ascii_lower(*name) && !strcasecmp(function->name, name))
                return function_meant(function);
    return NULL;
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

static status check_count(expr_maker *m, const scalar_function *function, int count, span at) {
    int least = (int)strcspn(function->parameters, "|+");
    if (count >= least && (!count || parameter(function, count - 1)))
        return OK;
    const char *rest = function->parameters + least;
    int most = (int)strlen(function->parameters) - 1;
    char more[24] = "", hint[200] = "";
    if (strchr(rest, '+'))
        strcpy(more, " or more");
    else if (*rest)
        snprintf(more, sizeof more, " %s %d", most > least + 1 ? "to" : "or", most);
    if (function->help)
        snprintf(hint, sizeof hint, "Write %s%.*s, as in %.*s.", function->name,
                 (int)strcspn(function->help, ":"), function->help,
                 (int)(strstr(function->example, " => ") - function->example), function->example);
    maker_refuse(m, at, *hint ? hint : NULL, "%s() takes %d%s argument%s, not %d", function->name,
                 least, more, least != 1 || *rest ? "s" : "", count);
    return m->status;
}

static const expr *convert_argument(expr_maker *m, const expr *e, char letter, span at) {
    if (type_is_timestamp(e->type) && strchr("irn", letter))
        return convert_to_number(m, e, &number_or_null, at); /* Which refuses it. */
    switch (letter) {
    case 't': return convert_to(m, e, TYPE_TEXT, at);
    case 'i': return convert_to(m, e, TYPE_INT, at);
    case 'r': return convert_to(m, e, TYPE_REAL, at);
    case 'T': return convert_to(m, e, expr_timestamp_type(e), at);
    case 'n': return convert_to_number(m, e, &number_or_null, at);
    default: return e;
    }
}

const expr *expr_call(expr_maker *m, const char *name, const expr *const *args, int count,
                      span at) {
    const scalar_function *function = function_find(name);
    if (!function)
        return maker_refuse(m, at, NULL, "there is no function \"%s\"", name);
    expr e = {
        .op = EXPR_CALL, .type = function->result, .function = function, .count = count, .at = at};
    if (check_count(m, function, count, at) != OK || !(e.args = maker_copy_args(m, args, count)))
        return NULL;
    for (int i = 0; i < count; i++)
        if (!(e.args[i] = convert_argument(m, e.args[i], parameter(function, i), at)))
            return NULL;
    if (function->make)
        return function->make(m, e);
    bool ranks_numbers = false;
    for (int i = 0; i < count; i++)
        ranks_numbers |= parameter(function, i) == 'o' && is_number_type(e.args[i]->type);
    for (int i = 0; ranks_numbers && i < count; i++)
        if (expr_is_computed(e.args[i]) && type_is_text(e.args[i]->type) &&
            !(e.args[i] = convert_to_number(m, e.args[i], &number_or_null, at)))
            return NULL;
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

static status run_every_row(const expr *e, const frame *f, const operand *args, operand *out) {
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

enum { RECENT_BITS = 11, SAMPLE_ROWS = 512 };

/* Lists in `firsts` rows of `text` that have all its values, and gives each row the position of
 * its value there. A value may be listed again. Returns how many were; 0 if few values repeat. */
static uint32_t list_texts(const text_ref *text, uint32_t rows, uint32_t *firsts,
                           uint32_t *positions) {
    uint32_t recent[1 << RECENT_BITS] = {0}, count = 1;
    firsts[0] = 0;
    for (uint32_t i = 0; i < rows; i++) {
        if (i == SAMPLE_ROWS && count > SAMPLE_ROWS / 4 * 3)
            return 0;
        uint32_t *guess = &recent[text_digest(&text[i]) * DIGEST_SPREAD >> (64 - RECENT_BITS)];
        if (!text_equal(&text[firsts[*guess]], &text[i]))
            firsts[ *guess = count++] = i;
        positions[i] = *guess;
    }
    return count;
}

/* A column of text often has few different values. So a function of one such column, and of
 * constants, runs once for each value. */
status function_run(const expr *e, const frame *f, const operand *args, operand *out) {
    bool of_one_text = f->rows > SAMPLE_ROWS && !e->function->cheap && !e->mixed &&
                       !(args->v.valid && (e->function->can_fail || e->function->takes_nulls)) &&
                       e->count <= FEW_ARGUMENTS && args->mask && type_is_text(args->v.type);
    for (int a = 1; a < e->count; a++)
        of_one_text &= !args[a].mask;
    if (!of_one_text)
        return run_every_row(e, f, args, out);
    uint32_t *firsts = ARENA_ARRAY(f->arena, uint32_t, 2 * (size_t)f->rows);
    if (!firsts)
        return ERR_MEMORY;
    uint32_t *positions = firsts + f->rows;
    frame listed = {.rows = list_texts(args->v.text, f->rows, firsts, positions),
                    .arena = f->arena,
                    .err = f->err};
    if (!listed.rows)
        return run_every_row(e, f, args, out);
    operand few[FEW_ARGUMENTS];
    memcpy(few, args, (size_t)e->count * sizeof *args);
    TRY(vector_gather(&args->v, firsts, listed.rows, f->arena, &few->v));
    few->v.valid = NULL;
    TRY(run_every_row(e, &listed, few, out));
    TRY(vector_gather(&out->v, positions, f->rows, f->arena, &out->v));
    return result_inherit_nulls(f, &args->v, out);
}

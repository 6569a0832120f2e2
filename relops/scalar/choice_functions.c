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

/* Of equal values, SQLite's min takes the last and its max the first. */
ALWAYS_INLINE void offer_rows(type_storage storage, const operand *argument, operand x,
                              bool greatest, uint32_t rows, operand best, uint8_t *restrict found) {
    for (uint32_t i = 0; i < rows; i++) {
        bool less = storage == STORAGE_TEXT ? text_compare(&best.v.text[i], operand_text(&x, i)) < 0
                    : storage == STORAGE_REAL ? best.v.f64[i] < operand_real(&x, i)
                                              : best.v.i64[i] < operand_integer(&x, i);
        bool wins = (int)!vector_is_null(&x.v, i) & ((found[i] == 0) | (less == greatest));
        found[i] |= wins;
        if (storage != STORAGE_TEXT)
            best.v.i64[i] ^= (best.v.i64[i] ^ operand_integer(&x, i)) & -(int64_t)wins;
        else if (wins)
            best.v.text[i] = *operand_text(&x, i);
        if (best.integral && wins)
            best.integral[i] = operand_is_integer(argument, i);
    }
}

static status choose_extremes(const call *c, bool greatest) {
    uint32_t rows = c->f->rows;
    uint8_t *found = arena_zalloc(c->f->arena, rows);
    if (!found)
        return ERR_MEMORY;
    memset(c->out->v.data, 0, rows * type_width(c->e->type));
    for (const operand *arg = c->args; arg < c->args + c->e->count; arg++) {
        operand x = *arg;
        if (c->e->type == TYPE_REAL) {
            TRY(operand_widen(c->f, &x));
            offer_rows(STORAGE_REAL, arg, x, greatest, rows, *c->out, found);
        } else if (type_is_text(c->e->type)) {
            offer_rows(STORAGE_TEXT, arg, x, greatest, rows, *c->out, found);
        } else {
            offer_rows(STORAGE_INTEGER, arg, x, greatest, rows, *c->out, found);
        }
    }
    if (!c->out->v.valid && memchr(found, 0, rows))
        c->out->v.valid = found;
    return OK;
}

static status least_column(const call *c) {
    return choose_extremes(c, false);
}

static status greatest_column(const call *c) {
    return choose_extremes(c, true);
}

const scalar_function choice_functions[] = {
    {"coalesce", "aa+", .make = make_coalesce, .help = "(a, b, ...): the first that is not NULL",
     .example = "coalesce(null, 2, 3) => 2"},
    {"ifnull", "aa", .make = make_coalesce, .help = "(a, b): `a`, or `b` if that is NULL",
     .example = "ifnull(null, 0) => 0"},
    {"iif", "Naa", .make = make_iif, .help = "(c, a, b): `a` if `c` is true, else `b`",
     .example = "iif(1 > 2, 'yes', 'no') => no"},
    {.name = "if"},
    {"nullif", "oo", .make = make_nullif, .help = "(a, b): NULL if `a = b`, else `a`",
     .example = "nullif('-', '-') => NULL"},
    {"least", "o+", .cheap = true, .takes_nulls = true, .column = least_column,
     .help = "(a, ...): the smallest that is not NULL", .example = "least(3, null, 2) => 2"},
    {"greatest", "o+", .cheap = true, .takes_nulls = true, .column = greatest_column,
     .help = "(a, ...): the largest that is not NULL", .example = "greatest(3, null, 2) => 3"},
    {"min", "oo+", .cheap = true, .column = least_column,
     .help = "(a, b, ...): the smallest, or NULL if any is", .example = "min(3, null) => NULL"},
    {"max", "oo+", .cheap = true, .column = greatest_column,
     .help = "(a, b, ...): the largest, or NULL if any is", .example = "max(3, 2) => 3"},
    {0},
};

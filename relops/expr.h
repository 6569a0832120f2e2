/* expr.h: typed scalar expressions, and their evaluation a column at a time.
 *
 * The constructors own SQL's typing rules: they insert casts, fold constants, and refuse what
 * has no meaning. A tree is immutable once made, so threads may share it.
 *
 * SQLite types each value, and we type each column. The two differ where a row decides the type,
 * as in `coalesce(n, 0.5) / 2`. Such an expression is `mixed`: it is real, but its evaluation
 * remembers which rows are integers, so that dividing them truncates. */
#pragma once

#include "core/buffer.h"
#include "core/failure.h"
#include "core/time/civil.h"
#include "core/type/value.h"

typedef enum {
    EXPR_COLUMN,
    EXPR_CONSTANT,
    EXPR_CAST,
    EXPR_NEGATE,
    EXPR_NOT,
    EXPR_IS_NULL,
    EXPR_ADD,
    EXPR_SUBTRACT,
    EXPR_MULTIPLY,
    EXPR_DIVIDE,
    EXPR_MODULO,
    EXPR_CONCAT,
    EXPR_EQUAL,
    EXPR_NOT_EQUAL,
    EXPR_LESS,
    EXPR_LESS_EQUAL,
    EXPR_GREATER,
    EXPR_GREATER_EQUAL,
    EXPR_IS, /* Equality in which NULL equals NULL. */
    EXPR_AND,
    EXPR_OR,
    EXPR_IN,       /* args[0] in (args[1], ...); once made, the list holds only constants. */
    EXPR_CASE,     /* condition, result, ..., else: an odd count. Only the chosen result runs. */
    EXPR_COALESCE, /* Later arguments run only where needed. */
    EXPR_SHIFT,    /* A timestamp plus microseconds; once made, plus a number of its own unit. */
    EXPR_CALL /* `like` and `regexp` too: like(text, pattern[, escape]), regexp(text, pattern). */
} expr_op;

typedef struct expr {
    expr_op op;
    value_type type;
    int count;
    const struct expr **args;
    int column;                             /* EXPR_COLUMN */
    value constant;                         /* EXPR_CONSTANT */
    const struct scalar_function *function; /* EXPR_CALL */
    const void *prepared;  /* Made once from constant arguments: a pattern, a set. */
    const time_zone *zone; /* Its maker's. */
    span at;
    bool mixed;    /* A real of which some rows are integers, or text of which some are numbers. */
    bool computed; /* A column or a constant that stands for a call or an operator. */
    /* Of the whole tree. */
    bool costly, can_fail;
    size_t size;
} expr;

/* Where expressions are made. A constructor that fails returns NULL and sets `status` (the first
 * error sticks); given a NULL argument it returns NULL, so a whole tree needs one check. */
typedef struct {
    arena *arena;
    failure *err;
    status status;
    const time_zone *zone; /* Of calendars, and of times as text. */
    int64_t now;
} expr_maker;

const expr *expr_column(expr_maker *m, int column, value_type type);
const expr *expr_constant(expr_maker *m, value x); /* Copies text. */
const expr *expr_integer(expr_maker *m, int64_t x);
const expr *expr_boolean(expr_maker *m, bool x);
const expr *expr_null(expr_maker *m, value_type type);
/* SQL's cast; `e` itself if it has that type and is not mixed. */
const expr *expr_cast(expr_maker *m, const expr *e, value_type type);
/* `e` as a boolean, by SQLite's rule: a number is true unless it is zero. */
const expr *expr_truth(expr_maker *m, const expr *e);
/* Any operator from EXPR_NEGATE to EXPR_SHIFT. The two sides of a comparison come out with one
 * type, except that an integer may be compared with a real, exactly. */
const expr *expr_make(expr_maker *m, expr_op op, const expr *const *args, int count, span at);
const expr *expr_unary(expr_maker *m, expr_op op, const expr *a);
const expr *expr_binary(expr_maker *m, expr_op op, const expr *a, const expr *b);
/* Fails, naming the nearest function, if there is none called `name`. */
const expr *expr_call(expr_maker *m, const char *name, const expr *const *args, int count, span at);
/* `e` with each part replaced, from the top down, by replace(context, part): an expression of the
 * same type, or `part` itself to go on into it. Constants are left alone. */
const expr *expr_substitute(expr_maker *m, const expr *e,
                            const expr *(*replace)(void *context, const expr *part), void *context);

/* The timestamp type that holds all of `e`: its own, or that of the time that it spells. */
value_type expr_timestamp_type(const expr *e);
/* The type that can hold both: what `case`, `coalesce` and `union` give. */
value_type type_common(value_type a, value_type b);

/* What a function does with an argument, which decides the type of an undeclared column. */
typedef enum {
    USE_CARRY,  /* Nothing, or reads it as text. */
    USE_NUMBER, /* Computes with it. */
    USE_TIME,   /* Takes it as a timestamp. */
    USE_ORDER,  /* Compares it with the function's other such arguments. */
    USE_RESULT  /* May return it, so it is used as the result is. */
} argument_use;

argument_use function_argument_use(const char *name, int position);
/* The scalar function at `index` (from 0); NULL past the last. */
const char *function_name(int index);

/* Whether a call or an operator gave it. Such text is compared with a number as a number. */
bool expr_is_computed(const expr *e);
/* Says so of a column or a constant that has just been made. */
const expr *expr_as_computed(const expr *e);
bool expr_equal(const expr *a, const expr *b);
/* Whether evaluating it takes much more than a few instructions a row. */
bool expr_is_costly(const expr *e);
/* Whether some row could make it fail, as integer overflow does. */
bool expr_can_fail(const expr *e);
/* As SQL; column c is names[c], or #c if `names` is NULL. Unequal trees print differently. */
void expr_print(const expr *e, const char *const *names, buffer *out);

typedef struct {
    const vector *columns;
    uint32_t rows;
    arena *arena; /* For results, which may also borrow from `columns` or the tree. */
    failure *err;
} expr_input;

status expr_evaluate(const expr *e, const expr_input *in, vector *result);
/* Writes to `picks` (room for in->rows + 8) the rows where the boolean `e` is true. */
status expr_select(const expr *e, const expr_input *in, uint32_t *picks, uint32_t *count);

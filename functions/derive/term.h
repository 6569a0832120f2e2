/* term.h: the expressions that the incrementaliser works on.
 *
 * Equal terms are one object, which is how equal folds merge. What the algebra cannot express is
 * a stuck term, which takes the place of any term built from it; so no constructor fails, and a
 * stuck value that is never used stops nothing. A term's size as a tree is bounded. */
#pragma once

#include "functions/def/code.h"

typedef enum {
    TERM_CONSTANT,
    TERM_FIELD,   /* Field `index` of the loop's row. */
    TERM_CARRIED, /* A variable's value before this turn of the loop. */
    TERM_OPERATION,
    TERM_IF,
    /* The folds. They pass over a row if one of their args is null. */
    TERM_COUNT,   /* Of the rows for which args[0] holds. */
    TERM_SUM,     /* Over those rows, of the product of the other args. */
    TERM_EXTREME, /* The least or the greatest args[0], as `op` says. */
    /* A polynomial in folds. */
    TERM_EXPANDED, /* `expansion`, not yet factored. */
    TERM_EXACT,    /* `monomials` over the args, evaluated exactly and rounded once. */
    /* These exist only while the function is traced. */
    TERM_ITEMS, /* As CODE_ITEMS. */
    TERM_ROWS,
    TERM_STUCK /* If it is a field of the first row, args[0] is that field. */
} term_kind;

enum { ON_ROW = 1, ON_CARRIED = 2, ON_WINDOW = 4, ON_BOTH = ON_ROW | ON_WINDOW };
enum { MAX_ATOMS = 64, TERM_BUCKETS = 1024 };

/* A coefficient times a power of each atom. */
typedef struct {
    int64_t coefficient;
    int8_t power[MAX_ATOMS];
} monomial;

typedef struct term {
    /* What it is. */
    term_kind kind;
    operation op;
    int index;
    datum constant;
    struct term **args;
    int count;
    const monomial *monomials;
    int monomial_count;
    value_type type;
    /* What follows from that. */
    unsigned depends;
    bool nullable;
    bool large; /* An integer that a double may not hold. */
    int id, size;
    const def_node *syntax; /* The text that first made it. */
    const char *why;        /* A stuck term's: said of its syntax. */
    /* Remembered results. */
    const struct polynomial *expansion;
    struct term *settled, *next_in_bucket;
} term;

/* One attempt at a derivation. */
typedef struct {
    arena *arena;
    const def_aggregate *def;
    /* Expressions of the row alone are not multiplied out: fewer folds, but less is exact. */
    bool coarse;
    const def_node *syntax; /* Of the terms now being made. */
    term *buckets[TERM_BUCKETS];
    int term_count, carried_count;
    term *atoms[MAX_ATOMS];
    int atom_count;
    int64_t work;
    term *too_large; /* Stuck: what a constructor gives once a limit is passed. */
    bool met_limit, out_of_memory;
} algebra;

/* Counts work; false once there has been too much, or memory has run out. */
bool algebra_goes_on(algebra *g, int work);
/* NULL on failure, which is remembered. */
void *algebra_copy(algebra *g, const void *bytes, size_t size);
term *term_too_large(algebra *g);
term *term_stuck(algebra *g, const def_node *syntax, const char *why);

/* The one term that is what `made` describes. The args are copied. */
term *term_make(algebra *g, term made);
term *term_constant(algebra *g, datum x);
/* These two simplify. For one operand, `y` is `x`. */
term *term_apply(algebra *g, operation op, term *x, term *y);
term *term_if(algebra *g, term *condition, term *then, term *otherwise);
term *term_is_null(algebra *g, term *x);
term *term_count(algebra *g, term *condition);
/* An operation or an `if` like `t`, with other args. */
term *term_rebuild(algebra *g, const term *t, term **args);
term *term_replace(algebra *g, term *t, const term *from, term *to);

static inline bool term_is(const term *t, operation op) {
    return t->kind == TERM_OPERATION && t->op == op;
}

static inline bool term_is_fold(const term *t) {
    return t->kind >= TERM_COUNT && t->kind <= TERM_EXTREME;
}

static inline bool term_is_scalar(const term *t) {
    return t->kind < TERM_ITEMS;
}

static inline bool term_is_true(const term *t) {
    return t->kind == TERM_CONSTANT && datum_is_true(&t->constant);
}

static inline bool term_is_number(const term *t, double x) {
    return t->kind == TERM_CONSTANT && datum_is_number(&t->constant) &&
           datum_to_real(&t->constant) == x;
}

static inline bool term_is_mixed(const term *t) {
    return (t->depends & ON_BOTH) == ON_BOTH;
}

static inline term *term_int(algebra *g, int64_t x) {
    return term_constant(g, datum_int(x));
}

static inline term *term_bool(algebra *g, bool x) {
    return term_constant(g, datum_bool(x));
}

static inline term *term_null(algebra *g) {
    return term_constant(g, (datum){0});
}

static inline term *term_unary(algebra *g, operation op, term *x) {
    return term_apply(g, op, x, x);
}

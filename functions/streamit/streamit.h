/* streamit.h: a checked StreamIt program: its types, and routines for each declaration.
 *
 * Code is made once for a declaration, however many times it is added. All that sets one instance
 * apart (arguments, captured variables, fields, and where its items are) is in the machine's
 * `fields`. Array sizes are values too, so they are no part of a type. */
#pragma once

#include "functions/ir/ir.h"
#include "functions/machine/console.h"
#include "parser/streamit/syntax.h"

/* ---- Types ---- */

/* The scalars, lowest first, are those from SI_BOOLEAN to SI_COMPLEX. */
typedef enum {
    SI_VOID,
    SI_BOOLEAN,
    SI_BIT,
    SI_INT,
    SI_FLOAT,
    SI_DOUBLE,
    SI_COMPLEX,
    SI_STRING,
    SI_ARRAY,
    SI_RECORD
} si_type_kind;

typedef struct si_type si_type;

typedef struct {
    const char *name;
    const si_type *type;
} si_member;

struct si_type {
    si_type_kind kind;
    const char *name;
    const ir_type *ir;
    const si_type *element;
    const si_member *members; /* Of a struct or a complex: one for each part of `ir`. */
    int depth;                /* Of arrays and structs within it. */
    ir_function *zero;        /* Of a struct that holds arrays. */
};

extern const si_type si_basic_types[SI_ARRAY];

static inline bool si_is_scalar(const si_type *t) {
    return t->kind >= SI_BOOLEAN && t->kind <= SI_COMPLEX;
}

bool si_same_type(const si_type *a, const si_type *b);
/* Whether assignment takes the one for the other; and what it does to a scalar. */
bool si_converts(const si_type *from, const si_type *to);
void si_convert_scalar(const si_type *from, const word *x, const si_type *to, word *out);

/* ---- Streams ---- */

typedef enum {
    STREAM_FILTER,
    STREAM_PIPELINE,
    STREAM_SPLITJOIN,
    STREAM_FEEDBACKLOOP,
    STREAM_IDENTITY,
    STREAM_READER, /* These two have their path as their first field. */
    STREAM_WRITER
} si_stream_kind;

enum { DYNAMIC_RATE = -1 };

/* The first words of a filter's fields. Before a call of `work` or `prework`, its owner sets those
 * up to REGISTER_FIRINGS. With fixed rates there must be items and room for that many firings, and
 * only REGISTER_COUNT tells afterwards how many were completed. A dynamic filter keeps all its
 * registers up to date, and yields for what it lacks. */
typedef enum {
    REGISTER_PEEK, /* The rates. To a dynamic filter, this is how many items a firing starts with.
                    */
    REGISTER_POP,
    REGISTER_PUSH,
    REGISTER_IN, /* Where the next item is read, and written. */
    REGISTER_OUT,
    REGISTER_OUT_END,
    REGISTER_VISIBLE, /* How many items may be read. */
    REGISTER_FIRINGS,
    REGISTER_KEPT,   /* How many must be visible still when a firing ends. */
    REGISTER_POPPED, /* In this firing of a dynamic filter. */
    REGISTER_PUSHED,
    REGISTER_WANTED, /* How many visible items it has yielded for; 0 if for room. */
    REGISTER_COUNT,
    /* `setup` leaves the declared peek, pop and push here. */
    REGISTER_WORK_RATES,
    REGISTER_PREWORK_RATES = REGISTER_WORK_RATES + 3,
    REGISTERS = REGISTER_PREWORK_RATES + 3
} si_register;

typedef struct {
    const char *name;
    span at;
    si_stream_kind kind;
    const si_type *input, *output; /* Both NULL if they are not declared. */
    ir_type *fields;
    int *given; /* The parts of `fields` that an `add` gives, in order. */
    int given_count;
    /* For the input and the output, if they hold arrays: the part in which `setup` leaves an item
     * of zeros, to show their sizes. Else -1. */
    int samples[2];
    /* `setup` is a composite's body; or gives fields their first values. The rest may be NULL. */
    ir_function *setup, *init, *work, *prework;
    bool is_dynamic;  /* Some rate is. */
    bool keeps_state; /* A firing may change a field, or asks iter(). */
    bool prints;      /* In a firing. */
    int loop_depth;   /* Of the loops in a firing. */
} si_stream;

typedef struct {
    ir_module *module;
    ir_function *statics; /* Runs the static blocks. */
    const si_stream *top;
} si_program;

/* `stem` is the name of the program's file, or "". The module is left finished. */
status streamit_check(si_list declarations, const char *stem, ir_module *module, si_program *out);

/* ---- The machine's context ---- */

/* Where prints go. After that many lines, a print ends the call with ERR_STOPPED. */
typedef struct {
    console *console;
    int64_t lines_left;
} si_voice;

/* What a statement of a composite's body said. */
typedef struct {
    const si_syntax *statement;
    const si_stream *stream; /* Of add, body and loop, whose `given` values are in `words`. */
    const si_type *type;     /* Of the item of an enqueue. */
    word *words;             /* Or else the weights. */
} si_clause;

/* The context while a composite's body runs. Other code needs only the voice. */
typedef struct {
    si_voice voice;
    arena *arena; /* For the clauses, and all that they refer to. */
    si_clause *clauses;
    int clause_count;
} si_composition;

/* The double whose shortest digits are those of `x`. */
double si_widen_as_printed(float x);

/* program.h: a Brooklet program: operators joined by queues, with state in variables.
 *
 * Build one, rewrite it with program_finish, then run it (executor.h). Everything lives in the
 * arena given at the start, as must the operators' parameters. */
#pragma once

#include "brooklet/operator.h"
#include "core/rows/rows.h"

typedef struct {
    const char *name;
    schema types;
    bool is_input, is_output;
    bool is_start; /* It starts with one item, an ended stream with no rows, and gets no more. */
} queue_decl;

typedef struct {
    const char *name; /* Without the dollar sign. */
    const char *key;  /* With it: the variable's name in saved state. */
    const variable_class *class;
    const void *params; /* For its class's `open`; may be set once it is added. */
} variable_decl;

/* A set of fields, for reordering. Fields are column positions, or any other numbering that
 * the operators of a program agree on. */
typedef struct {
    int count;
    const int *fields;
} field_set;

/* What an operator does to rows, as far as the rewrites may rely on it. */
typedef enum {
    EFFECT_OPAQUE,
    EFFECT_FILTER,   /* Drops rows by looking at `fields`; changes none. */
    EFFECT_MAP,      /* One row out for each in. Output field i is input field fields[i]; it is
                      * written if that is -1 or if i is past the end. */
    EFFECT_BY_TIME,  /* Holds or repeats rows by their times alone, whatever their columns. */
    EFFECT_BY_COUNT, /* Likewise by their positions, so a map may pass it, but no filter. */
} row_effect;

/* Options of the wrappers. */
enum {
    WRAP_TICKS = 1,     /* An rstream downstream needs every tick. */
    WRAP_DRAIN = 2,     /* S2R: the clock may run on after this input has ended. */
    WRAP_OWN_TICKS = 4, /* S2R: the function gives the ticks, not the input. */
    WRAP_INSTANTS = 8,  /* R2R and R2S: `fire` must get whole instants. */
    WRAP_AT_ONCE = 16,  /* R2S: rows do not wait for the first tick. */
    WRAP_ENDLESS = 32   /* R2S: rows after the stop count too. */
};

typedef struct {
    int count;
    int *at;
} index_list;

/* Rewrites a part of a snapshot of format 1 as the bytes that a variable now saves. */
typedef status format1_conversion(const void *context, step *s, archive *old, archive *out);

/* Fused functions call each other with batches. Those that are compiled can do better: fusion
 * *welds* them into one stage, and the program's `compile` makes one function of its parts. All the
 * stages of a program that weld have one class, and keep their state in shared variables. */
typedef enum {
    WELD_NEVER,
    WELD_CHAINS, /* Where other functions would fuse, unless the program is `ordered`. */
    WELD_GRAPHS  /* Over any queues, cycles too. No two operators may share a variable. */
} weld_kind;

/* One function with its parameters. An operator has several after fusion. */
typedef struct stage {
    const operator_class *class;
    const void *params;
    const char *name;   /* Replaces the class's name, if set. */
    const char *detail; /* The parameters in words, for `explain`; may be NULL. */
    /* Two functions of one class with the same key and inputs are the same computation, and
     * run once. NULL: never shared. */
    const char *share_key;
    /* Names what it computes, and so its variable in saved state. It starts with a dollar sign. */
    const char *state_key;
    const char *format1_key; /* The whole name of its part in a snapshot of format 1, or NULL. */
    format1_conversion *from_format1; /* If that part is not of its class's version 0. */
    const void *format1_context;
    /* If its variable splits by key: the key's columns in each input. See key_groups.h, and
     * `is_copy` in `step`. */
    column_list partition[2];
    bool costly; /* Worth a hand-over to another thread. */
    /* Each item that it emits is followed to the end before the next, so they wait in a queue:
     * its reader is never fused with it. */
    bool paced;
    /* For edits.h: its output has no deletions that count; it gives nothing before its input does;
     * and what its variable's layout depends on, if not its share key. */
    bool only_adds, starts_empty;
    const char *form;
    unsigned wrap;
    row_effect effect;
    field_set fields;
    weld_kind welds;
    const struct stage *parts; /* Once it is welded, if only of itself: the stages as added. */
    int part_count;
    /* Filled in when it is added. */
    schema input, output;
    int input_count;
    index_list reads, writes;
    bool is_sink;
} stage;

/* Whether the function or its wrapper keeps anything from one step to the next. */
bool stage_has_state(const stage *s);
const char *stage_name(const stage *s);

/* ROLE_JOIN is also a Merge's. */
typedef enum { ROLE_PLAIN, ROLE_SPLIT, ROLE_EXCHANGE, ROLE_COPY, ROLE_JOIN } operator_role;
/* In the copies after an Exchange, the stage that has the variable. */
enum { KEYED_STAGE = 1 };

typedef struct {
    stage *stages; /* Each feeds the next. */
    int stage_count;
    index_list inputs, outputs; /* Queues. */
    index_list reads, writes;   /* Shared variables. */
    operator_role role;         /* Its part in a fission. */
} operator_decl;

/* Start from {.arena = a}. */
typedef struct program {
    arena *arena;
    queue_decl *queues;
    variable_decl *variables;
    operator_decl *operators;
    int queue_count, variable_count, operator_count;
    /* Written by hand: it may have cycles, and a step must be atomic. */
    bool by_hand;
    bool ordered; /* The order of its steps can change its result. */
    /* Sets the parameters of each stage that has `parts`. It is called after reordering and
     * welding, while queues have their first numbers; operators with no stages are to be passed
     * over. */
    status (*compile)(void *context, struct program *p);
    void *compile_context;
} program;

/* A NULL name makes a fresh one. */
status program_queue(program *p, const char *name, schema types, int *queue);
/* `count` new queues with the types of queue `like`. */
status program_queues_like(program *p, int like, int count, index_list *out);
status program_input(program *p, const char *name, int *queue);
status program_variable(program *p, const char *name, const variable_class *class, int *variable);
/* Adds an operator of one stage; the lists are copied. Until program_finish, any number of
 * operators may read one queue. */
status program_add(program *p, const stage *function, const operator_decl *wiring);
/* Adds an operator that reads `*queue` and writes a new queue of `types`, left in `*queue`. */
status program_then(program *p, const stage *function, schema types, int *queue);
/* Adds an operator that delivers what it reads from `queue`, as an output of the program. */
status program_sink(program *p, const stage *function, int queue);

typedef struct {
    bool share, reorder, fusion, fission;
    int threads;
} rewrite_options;

/* Applies the rewrites that are allowed, and gives each queue one reader by adding `Dup`s.
 * Input queues keep their numbers. */
status program_finish(program *p, const rewrite_options *options);

/* The program in Brooklet's syntax, and as a Graphviz graph. */
void program_print(const program *p, buffer *out);
void program_print_dot(const program *p, buffer *out);

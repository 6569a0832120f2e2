/* checker.h: what the checker's files share.
 *
 * One pass checks the tree and builds its code. The first error sticks in the module. After it,
 * whatever makes something gives a harmless stand-in, so no caller needs to check. */
#pragma once

#include "functions/streamit/streamit.h"

/* An expression. */
typedef struct {
    const si_type *type;
    ir_node *code;
} si_value;

enum { LANES = 4 }; /* See lockstep.c. */

typedef struct si_variable {
    const char *name;
    si_value value;         /* A place. */
    const si_stream *owner; /* NULL for a static. */
    enum { VARIABLE_LOCAL, VARIABLE_FIELD, VARIABLE_PARAMETER, VARIABLE_STATIC } kind;
    struct si_variable *outer; /* The one before it in scope. */
    /* A local that holds its value, which cannot change in that function. */
    const ir_function *copied_in;
    ir_node *copy;
    ir_node *lanes[LANES]; /* Its places, if it has one for each lane. */
} si_variable;

typedef struct {
    si_variable *original, *own;
} si_capture;

typedef struct {
    const si_syntax *syntax;
    ir_function *function;
    const si_type *result, **parameter_types;
    ir_node **parameters;
} si_helper;

/* A stream, and what is needed of it only while checking. */
typedef struct {
    si_stream stream;
    const si_syntax *syntax;
    const si_type *const *parameter_types;
    si_capture *captures;
    si_helper *helpers;
    int capture_count, helper_count;
    bool waits_for_input; /* A pop or peek rate is dynamic. */
    bool is_added;        /* By another. */
} si_declaration;

typedef struct {
    const si_syntax *syntax;
    si_type type; /* Its `ir` is set last. */
    bool is_begun;
} si_struct;

typedef enum { PHASE_STATIC, PHASE_COMPOSING, PHASE_INIT, PHASE_FIRING } si_phase;

typedef struct si_unrolling si_unrolling;
typedef struct si_lockstep si_lockstep;

/* The function that is being built. */
typedef struct {
    si_phase phase;
    ir_function *function;
    const si_type *result;
    ir_node *on_break, *on_continue, *on_return; /* Labels, or NULL. */
    ir_node *prologue;                           /* Of work and prework; else NULL. */
    ir_node *registers[REGISTERS];               /* In PHASE_FIRING. */
    int loop_depth;
    const si_unrolling *unrolling; /* Or NULL. */
    const si_lockstep *lockstep;   /* NULL unless statements are for all lanes. */
    int lane;
} si_frame;

typedef struct {
    ir_module *m;
    si_struct *structs;
    si_declaration *streams;
    int struct_count, stream_count;
    si_declaration *named, *current; /* `current` is that, or is written in place within it. */
    si_variable *scope;
    si_frame frame;
} si_checker;

#define BASIC(kind) (&si_basic_types[kind])

static inline bool si_failed(const si_checker *c) {
    return c->m->status != OK;
}

/* ---- names.c ---- */

/* Records `outcome` unless there is an earlier error; returns whether all is still well. */
bool si_goes_on(si_checker *c, status outcome);
si_value si_refuse(si_checker *c, span at, const char *format, ...) PRINTF_LIKE(3);
si_value si_refuse_unknown(si_checker *c, span at, const char *what, const nearest_name *search);
/* Zeroed; NULL after any error. */
void *si_allocate(si_checker *c, int count, size_t size);
/* Starts a function of no parameters and no result. */
void si_open_frame(si_checker *c, si_phase phase, span at);

/* Each brings a variable into scope, and gives its place. */
ir_node *si_declare_local(si_checker *c, const char *name, const si_type *type, ir_node *place);
ir_node *si_declare_static(si_checker *c, const char *name, const si_type *type);
ir_node *si_declare_field(si_checker *c, const char *name, const si_type *type);
void si_declare_parameter(si_checker *c, const char *name, const si_type *type, int part);
/* Adds a field that an `add` gives. */
int si_add_given(si_checker *c, si_stream *s, const si_type *type);
si_value si_read_name(si_checker *c, const si_syntax *x);
si_value si_read_variable(si_checker *c, si_variable *v);
/* The name that `x` assigns to, or to a part of; NULL if it is no assignment. */
const si_syntax *si_assigned_root(const si_syntax *x);
/* Whether `x` is an assignment to that variable, or to a part of it. */
bool si_assigns_to(const si_syntax *x, const void *name);
/* Refuses `x` unless it can be assigned to. */
void si_check_target(si_checker *c, const si_syntax *x);

/* ---- types.c ---- */

const si_type *si_resolve_type(si_checker *c, const si_syntax *type);
/* The same, but not void. */
const si_type *si_value_type(si_checker *c, const si_syntax *type);
const si_type *si_resolve_struct(si_checker *c, si_struct *s, int depth);
/* Gives each struct's `zero` its body, once the statics are in scope. */
void si_define_zeros(si_checker *c);
ir_node *si_convert(si_checker *c, si_value x, const si_type *to, span at);
/* An expression or a list in braces, as that type. */
ir_node *si_value_as(si_checker *c, const si_syntax *x, const si_type *type);
/* The first value of a variable that is declared as `written`; `given` may be NULL. */
ir_node *si_first_value(si_checker *c, const si_syntax *written, const si_syntax *given);

/* ---- expressions.c, operators.c and calls.c ---- */

si_value si_expression(si_checker *c, const si_syntax *x);
/* An assignment, or an expression whose value is dropped. */
ir_node *si_action(si_checker *c, const si_syntax *x);
/* Whether evaluating it, which may be NULL, could change anything. */
bool si_has_effects(const si_syntax *x);
si_value si_unary(si_checker *c, const si_syntax *x, si_value operand);
/* `x` gives the operator and its place. */
si_value si_binary(si_checker *c, const si_syntax *x, si_value left, si_value right);
si_value si_call(si_checker *c, const si_syntax *x);
/* NULL if there is none. */
const si_helper *si_find_helper(const si_checker *c, const char *name);
bool si_expects_arguments(si_checker *c, const si_syntax *x, int count);

/* ---- printing.c ---- */

ir_node *si_as_text(si_checker *c, si_value x, span at);
si_value si_print(si_checker *c, const si_syntax *x);

/* ---- tapes.c ---- */

bool si_is_tape_call(const si_syntax *x, const void *unused);
ir_node *si_increase(ir_module *m, ir_node *place, int by);
/* pop, peek, push or iter. */
si_value si_tape_call(si_checker *c, const si_syntax *x);
/* Puts the frame's registers in the fields, where all functions see them. */
void si_share_registers(si_checker *c);
/* The routine for a work or prework. */
ir_function *si_firing(si_checker *c, const si_syntax *x);

/* ---- unrolling.c ---- */

/* A statement that does some of the turns of a loop that has been checked, and quickly; or none. */
ir_node *si_unrolled(si_checker *c, const si_syntax *loop);
/* Whether `x` is known to be in range, in the loop that is being unrolled. */
bool si_is_unchecked(si_checker *c, const si_syntax *x, si_value *out);

/* ---- lockstep.c ---- */

/* A statement that makes some of the firings of a work that has been checked; or none. */
ir_node *si_firings_in_lockstep(si_checker *c, const si_syntax *work);
/* A statement's code for each lane; NULL if once is enough. */
ir_node *si_in_lanes(si_checker *c, const si_syntax *x);
/* How many values an expression has: 1, or LANES. Names and tapes are those of the lane entered. */
int si_lanes_of(const si_checker *c, const si_syntax *x);
void si_enter_lane(si_checker *c, int lane);

/* ---- statements.c, composing.c and streams.c ---- */

ir_node *si_statement(si_checker *c, const si_syntax *x);
/* add, body, loop, split, join or enqueue. */
ir_node *si_composing(si_checker *c, const si_syntax *x);
/* All that a use needs: the types, and the parameters. */
void si_declare_stream(si_checker *c, si_declaration *d, const si_syntax *x, const char *name);
void si_define_stream(si_checker *c, si_declaration *d);
/* Identity, FileReader or FileWriter, for its use `x`. */
void si_define_built_in(si_checker *c, si_declaration *d, const si_syntax *x, si_stream_kind kind);

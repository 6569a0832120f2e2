/* ir.h: the typed intermediate form, as a front end builds it: a tree for each function.
 *
 * Statements and expressions are both nodes; a statement's type is ir_void. Operands are evaluated
 * from left to right. A node may be used in several places of one function, and is evaluated in
 * each. Some nodes are *places*, which can be assigned to.
 *
 * No builder fails. The first error sticks in the module, after which they all give a harmless
 * node, and ir_finish reports it. Operands of the wrong types are an internal error.
 *
 * Whatever is marked "faults" can be handled by ir_try; if it is not, it stops the run with its
 * message and its place. */
#pragma once

#include "functions/machine/machine.h"

typedef struct ir_node ir_node;
typedef struct ir_function ir_function;

typedef struct {
    unit unit;
    arena *arena; /* Holds everything, and must outlive every machine of the unit. */
    failure *err;
    status status;
    /* The rest is its own. */
    ir_function **functions;
    int function_count, compiled_count;
    ir_node *harmless;
    struct native_unit *native;
} ir_module;

/* NULL if there is no memory. See `unit` for `collects`. */
ir_module *ir_module_new(const machine_options *options, bool collects, arena *a, failure *err);
/* Compiles the functions that have been made since the last call; each must have its body. No
 * machine may be running on another thread. */
status ir_finish(ir_module *m);

/* A copy in the module's arena, or zeros for NULL `bytes`. Gives NULL once the module has failed.
 */
void *ir_keep(ir_module *m, const void *bytes, size_t size);
#define IR_ARRAY_OF(m, type, count) ((type *)ir_keep(m, NULL, sizeof(type) * (size_t)(count)))

/* ---- Types. Two types match if they are laid out alike. ---- */

/* `element` may be NULL for now, and be set before any node has the type. */
ir_type *ir_array_of(ir_module *m, const ir_type *element);
ir_type *ir_map_of(ir_module *m, const ir_type *key, const ir_type *element);
ir_type *ir_box_of(ir_module *m, const ir_type *element);
/* A record with no parts yet. It must have them all before it is a part, or the type of a node
 * that is used for more than its parts. */
ir_type *ir_record_type(ir_module *m);
/* Gives the number of the new part. */
int ir_add_part(ir_module *m, ir_type *record, const ir_type *part);
const ir_type *ir_type_of(const ir_node *x);

/* ---- Functions and variables ---- */

/* `name` is kept, as the routine's. */
ir_function *ir_function_new(ir_module *m, const char *name, const ir_type *result, span at);
/* A place: the next parameter. All must be added before a call is built. */
ir_node *ir_parameter(ir_module *m, ir_function *f, const ir_type *type);
/* A place of its own in each call. It holds any value until it is assigned to. */
ir_node *ir_local(ir_module *m, ir_function *f, const ir_type *type);
/* If the body ends without a return, its value is the result; or zeros, if it has none. */
void ir_define(ir_module *m, ir_function *f, ir_node *body);
/* Has every call of it replaced by its body, as is done anyway for small ones. It must not reach
 * itself, and gets no code of its own. */
void ir_always_inline(ir_function *f);
/* For machine_call, after ir_finish. */
routine *ir_routine(ir_function *f);

/* A place: a part of the machine's `fields`, a record that may still gain parts. */
ir_node *ir_field(ir_module *m, const ir_type *fields, int part);
/* A place that all machines share. It starts as zeros; see `sets_statics`. `words` may be NULL. */
ir_node *ir_static(ir_module *m, const ir_type *type, word **words);

/* ---- Constants ---- */

/* The words are copied. What they refer to must be frozen, or outlive the module. */
ir_node *ir_constant(ir_module *m, const ir_type *type, const word *words);
ir_node *ir_zero(ir_module *m, const ir_type *type);
ir_node *ir_integer(ir_module *m, const ir_type *type, int64_t x);
ir_node *ir_real(ir_module *m, const ir_type *type, double x);
ir_node *ir_bytes(ir_module *m, const char *bytes, size_t length); /* Copied. */
ir_node *ir_address_constant(ir_module *m, const void *pointer);
/* Its words if it is a constant, as arithmetic on constants is; else NULL. */
const word *ir_constant_words(const ir_node *x);

static inline ir_node *ir_int(ir_module *m, int64_t x) {
    return ir_integer(m, &ir_i64, x);
}

/* ---- Numbers. The first operand's type chooses the instruction: see arithmetic.h. ---- */

typedef enum {
    IR_ADD, /* Integers wrap. */
    IR_SUBTRACT,
    IR_MULTIPLY,
    IR_DIVIDE, /* Of reals. */
    IR_AND,
    IR_OR,
    IR_XOR,
    IR_LEFT, /* Counts are modulo the width. */
    IR_RIGHT,
    /* These give an ir_i64. The first two take any type, and the rest text too, bytewise. */
    IR_EQUAL,
    IR_UNEQUAL,
    IR_LESS,
    IR_AT_MOST,
    IR_GREATER,
    IR_AT_LEAST,
    /* For ir_unary. */
    IR_NEGATE,
    IR_ABS, /* Of reals. */
    IR_SQRT,
    /* For ir_checked, on integers. */
    IR_QUOTIENT, /* Toward zero. Both fault on a divisor of 0. */
    IR_REMAINDER,
    IR_ADD_EXACTLY, /* These fault on overflow. */
    IR_SUBTRACT_EXACTLY,
    IR_MULTIPLY_EXACTLY,
    IR_BELOW, /* x; faults unless 0 <= x < y. */
    IR_OPERATORS
} ir_operator;

ir_node *ir_binary(ir_module *m, ir_operator op, ir_node *x, ir_node *y);
ir_node *ir_unary(ir_module *m, ir_operator op, ir_node *x);
/* In `message`, which is kept, %1 and %2 stand for the operands; a hint may follow a newline. */
ir_node *ir_checked(ir_module *m, ir_operator op, ir_node *x, ir_node *y, const char *message,
                    span at);
/* Between numbers. Integers wrap; reals truncate and saturate, and NaN gives 0. */
ir_node *ir_convert(ir_module *m, const ir_type *to, ir_node *x);
/* Functions of libm, on ir_f64. */
ir_node *ir_math1(ir_module *m, double (*function)(double), ir_node *x);
ir_node *ir_math2(ir_module *m, double (*function)(double, double), ir_node *x, ir_node *y);
/* The words of `x` from `offset` on, as another type. */
ir_node *ir_view(ir_module *m, const ir_type *type, ir_node *x, int offset);

/* Any integer but 0 is true. Given 0 or 1, these give 0 or 1. `y` is evaluated only if needed. */
ir_node *ir_not(ir_module *m, ir_node *x);
ir_node *ir_both(ir_module *m, ir_node *x, ir_node *y);
ir_node *ir_either(ir_module *m, ir_node *x, ir_node *y);

/* ---- Records, arrays, maps and text. All are values: a copy is made when one is needed. ---- */

ir_node *ir_record(ir_module *m, const ir_type *type, ir_node *const *parts);
/* A place if `record` is. */
ir_node *ir_part(ir_module *m, ir_node *record, int part);
ir_node *ir_array(ir_module *m, const ir_type *type, ir_node *const *elements, int count, span at);
/* Faults if `count` is negative. */
ir_node *ir_filled(ir_module *m, const ir_type *type, ir_node *count, ir_node *element, span at);
/* A place if `array` is. Faults if there is no such element. The array is fetched after the index.
 */
ir_node *ir_index(ir_module *m, ir_node *array, ir_node *index, span at);
/* Likewise, but assigning to it (not to a part of it) adds the key. */
ir_node *ir_lookup(ir_module *m, ir_node *map, ir_node *key, span at);
ir_node *ir_has_key(ir_module *m, ir_node *map, ir_node *key);
/* Of an array or a map; or of text, in bytes. */
ir_node *ir_length(ir_module *m, ir_node *x);
/* Two texts, or two arrays. */
ir_node *ir_join(ir_module *m, ir_node *x, ir_node *y, span at);
/* Statements that add to the array in a place, in amortised constant time for each element. */
ir_node *ir_append(ir_module *m, ir_node *place, ir_node *element, span at);
ir_node *ir_extend(ir_module *m, ir_node *place, ir_node *array, span at);
/* A new box of zeros; and a place: what a box holds. */
ir_node *ir_new_box(ir_module *m, const ir_type *type, span at);
ir_node *ir_content(ir_module *m, ir_node *box);

/* Places in memory that is not the machine's. Nothing is checked: see IR_BELOW. */
ir_node *ir_at(ir_module *m, const ir_type *type, ir_node *pointer, ir_node *index);
ir_node *ir_byte_at(ir_module *m, ir_node *pointer, ir_node *index);
/* A pointer to the first element of an array that has some, for reading. It is good until the next
 * call, turn of a loop, or change to the array. */
ir_node *ir_elements(ir_module *m, ir_node *array);
/* `pointer`, moved on by `count` values of `type`. */
ir_node *ir_advance(ir_module *m, const ir_type *type, ir_node *pointer, ir_node *count);

/* ---- Statements ---- */

/* The place's indices are evaluated first, then the value. */
ir_node *ir_assign(ir_module *m, ir_node *place, ir_node *x);
/* `x`, which is stored without being marked as shared. Whoever builds this promises that while the
 * copy is in use, neither it nor the original is changed in place, and that it is not returned. */
ir_node *ir_borrow(ir_module *m, ir_node *x);
/* A block's value is that of the last node added. */
ir_node *ir_block(ir_module *m);
void ir_add(ir_module *m, ir_node *block, ir_node *x);
/* A block of the two. */
ir_node *ir_then(ir_module *m, ir_node *first, ir_node *second);
/* Adds an evaluation of `x` to `block`, and gives a node with that value and no further effect. */
ir_node *ir_hold(ir_module *m, ir_function *f, ir_node *block, ir_node *x);
/* The same for the indices of a place, which can then be both read and written. */
ir_node *ir_hold_place(ir_module *m, ir_function *f, ir_node *block, ir_node *place);
bool ir_is_place(const ir_node *x);
bool ir_is_local(const ir_node *x);

/* `otherwise` may be NULL. */
ir_node *ir_if(ir_module *m, ir_node *condition, ir_node *then, ir_node *otherwise);
/* With a value. One branch may be a statement that never ends normally. */
ir_node *ir_choose(ir_module *m, ir_node *condition, ir_node *then, ir_node *otherwise);
ir_node *ir_while(ir_module *m, ir_node *condition, ir_node *body, span at);
ir_node *ir_do_while(ir_module *m, ir_node *body, ir_node *condition, span at);
/* A statement: a block which ir_exit can leave, from anywhere within. */
ir_node *ir_label(ir_module *m);
ir_node *ir_exit(ir_module *m, ir_node *label);
/* `x` is NULL if there is no result. */
ir_node *ir_return(ir_module *m, ir_node *x);

ir_node *ir_call(ir_module *m, ir_function *f, ir_node *const *args, span at);
/* The address of its routine, to call later. Calling a null address faults. */
ir_node *ir_function_address(ir_module *m, ir_function *f);
ir_node *ir_call_address(ir_module *m, const ir_type *result, ir_node *address,
                         ir_node *const *args, int count, span at);
/* The arguments reach it as words, one after another. `data` is kept. */
ir_node *ir_builtin(ir_module *m, builtin *function, const void *data, const ir_type *result,
                    ir_node *const *args, int count, span at);
/* A pointer to a place that holds an array or a map, for a builtin to change it. It must be the
 * builtin's last argument. */
ir_node *ir_address(ir_module *m, ir_node *place);

/* Runs `handler` if `body` faults. A fault in a function that it calls is an error, unless that
 * function passes it on. */
ir_node *ir_try(ir_module *m, ir_node *body, ir_node *handler);
/* Faults. `message` is as for ir_checked; `x` and `y` may be NULL. */
ir_node *ir_raise(ir_module *m, const char *message, ir_node *x, ir_node *y, span at);
/* In a handler: the same fault again, here; or in the caller, at the call. */
ir_node *ir_raise_again(ir_module *m);
ir_node *ir_return_fault(ir_module *m);
/* Returns to the machine's owner, who may resume. Locals are kept, so none may hold a pointer that
 * the owner changes. A function that can yield must not be called by its address. */
ir_node *ir_yield(ir_module *m);

#define IR_NODES(...) ((ir_node *const[]){__VA_ARGS__})

/* assembly.h: a routine as it is being compiled: its frame, its instructions and its labels.
 *
 * The first error sticks, and what is emitted after it is dropped. */
#pragma once

#include <limits.h>

#include "functions/ir/node.h"

enum { ANYWHERE = INT_MIN, NO_LABEL = -1 };

/* A call whose function is being compiled in its place. */
typedef struct {
    int result;
    int end, handler; /* Labels. The handler is the caller's. */
} inlined_call;

typedef struct {
    ir_module *module;
    routine *routine;
    arena scratch;
    status status;
    instruction *code;
    int length;
    int *labels; /* Where each is. */
    int label_count;
    const word **constant_words; /* Beside the routine's constants. */
    int constant_count;
    /* Where the compiler is. */
    int handler, loop_depth;
    const inlined_call *inlined;
    const ir_type *result;
} assembly;

/* assembly.c */
/* A new variable, in which a value can stay while anything else happens. */
int slot_new(assembly *s, const ir_type *type);
/* A variable for a pointer into the heap, which must be used before the next call or loop. */
int slot_fleeting(assembly *s);
int slot_of_constant(assembly *s, const ir_type *type, const word *words);
/* One variable that holds all of those values, one after another. */
int slot_for_all(assembly *s, ir_node *const *values, int count);
int label_new(assembly *s);
void label_place(assembly *s, int label);
/* A jump's d is a label. `where` is copied, and given the handler in force. */
void emit(assembly *s, instruction made, const site *where);
void emit_jump(assembly *s, int label);
/* Gives `to`; or `from`, if that is ANYWHERE. */
int emit_move(assembly *s, int to, int from, int words);
void emit_share(assembly *s, const ir_type *type, int slot);
/* Gives the routine its code and its pattern. */
status assembly_finish(assembly *s);

/* compile.c. Each gives the slot that has the value. If that is `to`, which nothing in `x` may
 * read, the value is the caller's; if it is left ANYWHERE, it may be a variable's own slot. */
int compile_value(assembly *s, const ir_node *x, int to);
/* For a value that will be stored. */
int compile_stored(assembly *s, const ir_node *x, int to);
/* For a value that must stay as it is while what has the effects `later` is evaluated. */
int compile_operand(assembly *s, const ir_node *x, unsigned later);

/* places.c */
int compile_read(assembly *s, const ir_node *place, int to);
void compile_assign(assembly *s, const ir_node *place, const ir_node *x);
int compile_address(assembly *s, const ir_node *place, int to);

static inline int slot_or_new(assembly *s, int to, const ir_type *type) {
    return to == ANYWHERE ? slot_new(s, type) : to;
}

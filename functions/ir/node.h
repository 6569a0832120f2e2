/* node.h: the inside of the intermediate form's trees. */
#pragma once

#include "functions/ir/ir.h"

typedef enum {
    NODE_CONSTANT,
    /* Places. */
    NODE_LOCAL,
    NODE_FIELD,   /* At `offset` in the machine's fields. */
    NODE_AT,      /* pointer, index */
    NODE_BYTE,    /* pointer, index */
    NODE_CONTENT, /* box */
    NODE_PART,    /* record; at `offset` */
    NODE_INDEX,   /* array, index */
    NODE_LOOKUP,  /* map, key */
    /* Values. */
    NODE_OPERATION, /* One instruction, `op`, on its operands; `offset` is its d. */
    NODE_VIEW,
    NODE_RECORD,
    NODE_BORROW,
    NODE_ADDRESS,
    NODE_BUILTIN,
    NODE_CALL, /* The arguments; after the address, if there is no `callee`. */
    NODE_CHOOSE,
    NODE_BLOCK,
    /* Statements. */
    NODE_ASSIGN,
    NODE_WHILE, /* condition, body */
    NODE_DO,    /* condition, body */
    NODE_LABEL,
    NODE_EXIT,
    NODE_TRY,
    NODE_RETURN,
    NODE_RETURN_FAULT,
    NODE_CONTROL /* One instruction, `op`, with no result. */
} node_kind;

/* What evaluating a node may do, as far as other nodes care. */
enum {
    DOES_ASSIGN = 1,       /* To a local. */
    DOES_CHANGE_LOCAL = 2, /* An array or a map in place, that a local holds. */
    DOES_CHANGE_OTHER = 4, /* One that anything else holds. */
    DOES_YIELD = 8,
    DOES_CALL = 16
};

struct ir_node {
    node_kind kind;
    const ir_type *type;
    ir_node **args;
    int count;
    opcode op;
    bool swapped; /* The instruction takes the operands in the other order. */
    int offset;
    const word *words;
    site site;
    ir_function *callee;
    ir_node *target;
    bool is_parameter;
    /* Set by the survey. */
    unsigned effects;
    int size;
    bool is_assigned, is_changed; /* Of a local: at all, and in place. */
    /* While its function is being compiled: a local's slot, or a label's number. */
    int slot;
};

struct ir_function {
    routine routine;
    const ir_type *result;
    span at;
    ir_node *body;
    ir_node **parameters, **locals;
    int parameter_count, local_count;
    bool always_inline;
    unsigned effects; /* That a caller can see. */
};

/* build.c. If there is no memory, these give the module's harmless node. */
ir_node *ir_node_new(ir_module *m, ir_node made, ir_node *const *args, int count);
/* Whether the module is still well, and `holds`; if it does not, that is the module's error. */
bool module_expects(ir_module *m, bool holds, const char *what);
bool types_match(const ir_type *a, const ir_type *b);

static inline bool type_is_integer(const ir_type *t) {
    return t->kind >= IR_I32 && t->kind <= IR_POINTER;
}

/* Whether it is reached through its first operand. */
static inline bool node_is_within(const ir_node *x) {
    return x->kind == NODE_PART || x->kind == NODE_INDEX || x->kind == NODE_LOOKUP;
}

static inline ir_node *node_root(const ir_node *x) {
    while (node_is_within(x))
        x = x->args[0];
    return (ir_node *)x;
}

/* containers.c: builtins that give the address of a key's value. The first takes a map and a key;
 * the others the address of a map, and its type as their data. */
builtin builtin_find, builtin_find_to_change, builtin_find_or_add;
/* ir_binary on what is no number. */
ir_node *ir_compare_values(ir_module *m, ir_operator op, ir_node *x, ir_node *y);

/* survey.c: sets the effects and sizes of the functions that are not yet compiled. */
status module_survey(ir_module *m);
/* compile.c */
status function_compile(ir_module *m, ir_function *f);

/* code.h: `def`s with their names resolved: locals to slots of a frame, and calls to functions.
 *
 * No function reaches itself, and the nesting of code, calls included, is bounded. Slots are
 * numbered in the order of the text and never reused, so those below a loop's own are outside it.
 */
#pragma once

#include "functions/def/functions.h"
#include "functions/def/operation.h"

typedef enum {
    CODE_CONSTANT,
    CODE_LOCAL,
    CODE_OPERATION,
    CODE_ITEMS, /* A list, tuple or record of the args: `constant` has the kind and the names. */
    CODE_FIELD, /* `constant` is the key, and `slot` its number in the module. */
    CODE_CALL,
    CODE_IF, /* Always with an else. */
    CODE_BLOCK,
    CODE_BIND, /* Sets the pattern to args[0]. */
    CODE_ASSIGN,
    /* For each element of args[0]: sets the pattern, and runs args[1]. */
    CODE_FOR,
    CODE_SQL /* A call of the SQL function that `source` names. */
} code_kind;

struct code;

/* SQL's functions. They are a layer above, which fills this in. */
typedef struct sql_library {
    bool (*has)(const char *name);
    /* KIND_REAL or KIND_TEXT, for what is wanted there; KIND_NULL if anything will do. */
    datum_kind (*wants)(const char *name, int position);
    /* Readies the call for arguments of those kinds, and tells the kind of its result. */
    status (*prepare)(const struct code *call, const datum_kind *kinds, datum_kind *result,
                      failure *err);
    /* It takes arguments of any kinds, but is slow on those that it was not readied for. */
    status (*run)(const struct code *call, const datum *args, arena *a, datum *out, failure *err);
} sql_library;

/* What `prepare` keeps for one call, in `arena`. */
typedef struct {
    const sql_library *library;
    arena *arena;
    const struct sql_form *forms;
} sql_site;

/* `fold` and `foldMap` have become blocks with a variable and a loop. */
typedef struct code {
    code_kind kind;
    const def_node *source;
    const struct code **args;
    int count;
    int depth;
    int number;   /* In its function. */
    bool assigns; /* It, or some code within it, is a CODE_ASSIGN. */
    operation op;
    datum constant;
    int slot;
    int width;                     /* A pattern's slots from `slot`; several take a tuple apart. */
    const struct code *definition; /* Of a local that is a plain `val`. */
    const struct def_function *callee;
    sql_site *site;
} code;

/* The parameters are the first slots. */
typedef struct def_function {
    const ast_def *def;
    const code *body; /* NULL while it is being resolved. */
    int slots, nodes;
} def_function;

typedef struct {
    def_name name; /* Where it is first read. */
    text_ref key;
} field_name;

/* The functions that have been asked for, and those that they call. Start from {defs, arena}. */
typedef struct {
    def_list defs;
    arena *arena;
    def_function **functions;
    field_name *fields; /* Every field that any of them reads, from whatever record. */
    int function_count, field_count;
    /* With `partial`, a def that is not in the list may yet come, and a call of it gives null. */
    bool partial, calls_unknown;
} def_module;

/* The last `def` of that name, or NULL. */
const ast_def *def_list_find(def_list defs, const char *name);
/* Resolves the `def` of that name, which must take `arguments`, or any number if that is -1. */
status module_resolve(def_module *m, def_name name, int arguments, const def_function **out,
                      failure *err);
/* The position of a key in `fields`, or -1. */
int module_field(const def_module *m, const text_ref *key);

/* The words for faults that the checker finds if it can, and compiled code if not. */
status code_fail_operands(const code *c, datum_kind x, datum_kind y, status s, failure *err);
/* `c` has a value of kind `found` where its place needs what `wanted` describes. */
status code_fail_kind(const code *c, const char *wanted, datum_kind found, status s, failure *err);
/* The same, for the value that the pattern of `c` takes apart. `count` is a tuple's. */
status code_fail_pattern(const code *c, datum_kind found, int count, status s, failure *err);
/* `def` gave `x`, which datum_to_cell cannot store as `type`. */
status code_fail_result(const ast_def *def, const datum *x, value_type type, failure *err);
#define OVERFLOW_MESSAGE "integer overflow"
#define OVERFLOW_HINT "Compute with reals: write 0.0 for 0, or use .toF64()."
status code_fail_overflow(span at, failure *err);

/* functions.h: a `def` as an aggregate or a scalar function, for the planner. */
#pragma once

#include "core/aggregate.h"
#include "functions/machine/options.h"
#include "parser/ast.h"

/* The `def`s in force; a later one hides an earlier one of the same name. */
typedef struct {
    const ast_def *const *defs;
    int count;
    const struct sql_library *sql; /* What else they may call (code.h); may be NULL. */
    machine_options machine;
    bool boxes_all; /* Compile them with no types: the general path. */
} def_list;

/* A column that a `def` reads. */
typedef struct {
    const char *name; /* NULL when the `def` takes an expression. */
    span at;          /* Where it is first read. */
    value_type type;  /* TYPE_REAL, TYPE_INT or TYPE_TEXT: what the column must be given as. */
    /* It is only carried, or compared with other fields, so it can be a real or text. */
    bool open, compared;
    bool returned; /* The result may be its value. */
} def_field;

typedef struct {
    const char *name;
    bool takes_rows; /* Its argument is a FROM item, not an expression. */
    const def_field *fields;
    int field_count;
    value_type type;  /* Of the result. */
    bool incremental; /* Else it is recomputed from the rows, in arrival order. */
    /* For `explain`: its name, then "incremental" with the three functions, or "recomputed". */
    const char *explanation;
    const struct def_form *form;
} def_aggregate;

/* Finds the faults that a `def` has whatever its arguments, and whatever the others that it calls.
 */
status def_check_alone(const ast_def *def, memory *mem, failure *err);

/* Sets `*out` to NULL if no `def` has that name, or a scalar one has; fails for any other that is
 * no aggregate. */
status def_aggregate_prepare(def_list defs, const char *name, span at, bool incremental, arena *a,
                             const def_aggregate **out, failure *err);
/* The same `def`, with each open field text or real as `is_text` says; `def` if it is so already.
 */
status def_aggregate_adapt(const def_aggregate *def, const bool *is_text, arena *a,
                           const def_aggregate **out, failure *err);
/* The arguments are the fields, in order. */
status def_aggregate_make(const def_aggregate *def, const aggregate_request *request, arena *a,
                          const aggregate **out, failure *err);

/* The `def` of that name, if its parameters are all plain values; else NULL. */
const ast_def *def_scalar_find(def_list defs, const char *name);
/* TYPE_NULL unless a plain type is written. */
value_type def_plain_type(const def_type *written);
struct def_function;
/* Checks a scalar `def` on arguments of those types, and gives its code and its result's type. */
status def_scalar_prepare(def_list defs, const ast_def *def, const value_type *types, arena *a,
                          const struct def_function **out, value_type *result, failure *err);

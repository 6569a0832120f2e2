/* operators.h: a script's operators. Each has the szl_plan as its parameters, and all but the first
 * take items that hold an szl_output. */
#pragma once

#include "core/rows/keytable.h"
#include "planner/sawzall/aggregates.h"
#include "planner/sawzall/translate.h"

/* Kept table n is variable n of Reduce and of Print. */
typedef struct kept_table {
    const szl_table *table;
    const aggregate *aggregate;
} kept_table;

/* A state for each packed index. */
typedef struct {
    const kept_table *kept;
    row_layout layout;
    keytable states;
} table_store;

extern const variable_class szl_table_class;
extern const operator_class szl_map_class, szl_combine_class, szl_reduce_class, szl_print_class;

bool szl_can_combine(const kept_table *kept);
/* Runs the table's aggregate through a script. `args` are the packed values and weights. */
status table_store_run(table_store *store, aggregate_script script, const vector *args, step *s,
                       vector *result);

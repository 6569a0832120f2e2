/* translate.h: a compiled Sawzall script as operators.
 *
 *     Lines -> Map -> Combine -> Reduce -> Print
 *
 * Map runs the script, and has no variables. Reduce has one for each table that keeps anything, and
 * Print reads those at the end. */
#pragma once

#include "functions/sawzall/compile.h"
#include "planner/outlets.h"

/* It must outlive the run. */
typedef struct {
    /* Set by the caller. */
    szl_program program;
    const plan_options *options;
    uint32_t batch_rows; /* The most lines for an item; 0 for a chunk's. */
    bool combines;       /* Map will have copies, which Combine can be fused with. */
    /* The script's own error. It ends the result, so that all that came before it is printed. */
    status status;
    failure failure;
    /* The rest is its own. */
    source *input;  /* The first; NULL if there is none. */
    batch *prelude; /* What the statics emitted; NULL if they have not been set. */
    outlet_plan outlets;
    int *channels; /* By table: where its file is. */
    struct kept_table *kept;
    int kept_count;
} szl_plan;

/* Runs the initializers of the statics, and checks the tables' sizes. */
status szl_set_statics(szl_plan *plan, arena *a, failure *err);
/* With no sources, the script runs once. `*queue` then carries a result of outlets_shape. */
status szl_translate(szl_plan *plan, source *const *sources, int count, translation *t, int *queue);

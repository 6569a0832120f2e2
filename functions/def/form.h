/* form.h: the two ways to run a `def` as an aggregate. */
#pragma once

#include "functions/def/code.h"

typedef struct def_form {
    def_list defs;
    bool may_derive;
    const def_function *function;
    const text_ref *keys;         /* Of the fields, if it takes rows. */
    const struct derived *folded; /* NULL if it is recomputed. */
} def_form;

/* Keeps each group's rows in arrival order, and runs the function over them at every `lower`. */
status recomputed_make(const def_aggregate *def, const aggregate_request *request, arena *a,
                       const aggregate **out, failure *err);

/* Tries to derive `form->folded`, and either way appends what `explain` prints. */
status derive_form(const def_aggregate *def, def_form *form, arena *a, buffer *explanation);
status incremental_make(const def_aggregate *def, leave_order leave, arena *a,
                        const aggregate **out);

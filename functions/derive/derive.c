/* derive.c: tries the derivation, first with everything multiplied out, then with less. */
#include <stdlib.h>

#include "functions/def/form.h"
#include "functions/derive/polynomial.h"
#include "functions/derive/steps.h"

static status list_folds(const term *t, bool *seen, derived *d, arena *a) {
    if (seen[t->id])
        return OK;
    seen[t->id] = true;
    if (term_is_fold(t))
        return APPEND(a, d->folds, d->fold_count, t);
    for (int i = 0; i < t->count; i++)
        TRY(list_folds(t->args[i], seen, d, a));
    return OK;
}

static int by_age(const void *a, const void *b) {
    return (*(const term *const *)a)->id - (*(const term *const *)b)->id;
}

static status fuse_folds(algebra *g, const term *count, const term *result, const derived **out) {
    derived *d = ARENA_NEW(g->arena, derived);
    bool *seen = arena_zalloc(g->arena, g->term_count);
    if (!d || !seen)
        return ERR_MEMORY;
    *d = (derived){result, .term_count = g->term_count};
    TRY(list_folds(count, seen, d, g->arena));
    TRY(list_folds(result, seen, d, g->arena));
    qsort(d->folds, d->fold_count, sizeof *d->folds, by_age);
    *out = d;
    return OK;
}

/* Leaves in `*result` a settled term, or a stuck one. */
static status attempt(algebra *g, def_form *form, const term **result) {
    const ast_def *def = form->function->def;
    term limit = {TERM_STUCK, .why = "its expansion passes the size limit"};
    g->too_large = arena_copy(g->arena, &limit, sizeof limit);
    if (!g->too_large)
        return ERR_MEMORY;
    g->syntax = def->body;
    term *count = term_count(g, term_bool(g, true));
    atom_number(g, count); /* So that it comes first in what is printed. */
    term *t = trace_function(g, form->function, form->keys);
    bool fits = t->type == TYPE_NULL || t->type == g->def->type ||
                (t->type != TYPE_BOOL && !type_is_text(t->type) && !type_is_text(g->def->type));
    if (t->kind != TERM_STUCK && (!term_is_scalar(t) || !fits))
        t = term_stuck(g, def->body, "may give a value of another type");
    *result = expand_settle(g, t);
    if (g->out_of_memory)
        return ERR_MEMORY;
    return (*result)->kind == TERM_STUCK ? OK : fuse_folds(g, count, *result, &form->folded);
}

status derive_form(const def_aggregate *def, def_form *form, arena *a, buffer *explanation) {
    const term *result;
    algebra g = {a, def, .coarse = false};
    TRY(attempt(&g, form, &result));
    if (!form->folded && g.met_limit) {
        g = (algebra){a, def, .coarse = true};
        TRY(attempt(&g, form, &result));
    }
    if (form->folded)
        explain_derived(def, form->folded, explanation);
    else
        explain_stuck(result, explanation);
    return OK;
}

/* typed.h: `def`s in the intermediate form.
 *
 * A function is compiled for the typings of its arguments, as an *instance*. Where the typings show
 * what an operation will meet, it is done on bare numbers. Elsewhere the values are boxed, and
 * operation_apply does it, as it does for the checker; so a typing never changes a result. */
#pragma once

#include "functions/typed/typing.h"

/* An expression, with the typing that says how its value is kept. */
typedef struct {
    ir_node *node;
    const typing *typing;
} typed;

typedef struct instance {
    const def_function *function;
    const typing **slots;      /* Each of all that it is ever given. */
    const typing **nodes;      /* By the number of the code. */
    struct instance **callees; /* Likewise. */
    ir_function *compiled;     /* Once something calls it. */
    struct instance *next;
} instance;

typedef struct {
    ir_module *ir;
    bool boxes_all; /* Take the general path everywhere. */
    instance *instances;
    ir_type *fields; /* The machine's: integers and pointers. */
    bool allocates;  /* Some code that has been built uses the machine's heap. */
} def_compiler;

/* One function of the intermediate form, as it is being built. */
typedef struct {
    def_compiler *compiler;
    ir_module *ir;
    ir_function *function;
    /* Of the `def` whose body is going into it. */
    const instance *instance;
    ir_node **slots;
} generator;

/* NULL if there is no memory. */
def_compiler *def_compiler_new(const machine_options *options, bool boxes_all, arena *a,
                               failure *err);
generator generator_new(def_compiler *c, const char *name, const ir_type *result, span at);
/* A place: word `number` of the machine's fields. */
ir_node *generator_field(const generator *g, int number);

/* ---- infer.c ---- */

/* NULL if there is no memory. Its parameters' typings may be wider than those asked for. */
instance *instance_of(def_compiler *c, const def_function *f, const typing *const *arguments);
const typing *instance_result(const instance *i);
const typing *typing_of_operation(def_compiler *c, const code *op, const typing *x,
                                  const typing *y);
const typing *typing_of_field(def_compiler *c, const typing *record, const text_ref *key);

/* ---- generate.c ---- */

typed generate(const generator *g, const code *c);
/* Has `g` build the body of `i` from now on. Its parameters are set in `block`. */
void generator_begin(generator *g, const instance *i, const typed *arguments, ir_node *block);
/* The value of its body, in place. */
typed generate_body(generator *g, const instance *i, const typed *arguments);
ir_node *generate_condition(const generator *g, const code *c);
/* Null if there is no such field. `site` words the fault, if it is no record. */
typed generate_field(const generator *g, typed record, const text_ref *key, const code *site);
/* A loop over a boxed list that is held. `*element` is a place: the datum of each turn, whose
 * statements are to be added to `*body`. */
ir_node *generate_loop(const generator *g, ir_node *list, span at, ir_node **element,
                       ir_node **body);

/* ---- operations.c ---- */

typed generate_operation(const generator *g, const code *c);

/* ---- convert.c. What is *held* can be evaluated any number of times, at no cost. ---- */

typed typed_hold(const generator *g, ir_node *block, typed x);
/* As `to` keeps it. The value must be one that `to` allows. */
typed typed_convert(const generator *g, typed x, const typing *to);
ir_node *typed_box(const generator *g, typed x);
/* `boxed` is held. */
typed typed_unbox(const generator *g, ir_node *boxed, const typing *to);
/* From a value as `to` keeps it when it is not null. */
typed typed_present(const generator *g, ir_node *payload, const typing *to);
typed typed_null(const generator *g, const typing *to);
/* These take what is held. The second needs a value that is not null, and so does the third. */
ir_node *typed_is_present(const generator *g, typed x);
ir_node *typed_payload(const generator *g, typed x);
typed typed_part(const generator *g, typed x, int index);
/* Of a number or null, which gives NaN. */
ir_node *typed_real(const generator *g, typed x);
/* Of a boolean or null. */
ir_node *typed_truth(const generator *g, typed x);

/* Of a datum that is held. */
ir_node *boxed_is(const generator *g, ir_node *boxed, datum_kind kind);
ir_node *boxed_count(const generator *g, ir_node *boxed);
ir_node *boxed_item(const generator *g, ir_node *boxed, ir_node *index);
/* A datum with the kind and the names of `like`. */
ir_node *boxed_items(const generator *g, datum like, ir_node *const *items, int count, span at);

/* A builtin that may use the heap. */
static inline ir_node *generate_builtin(const generator *g, builtin *function, const void *data,
                                        const ir_type *result, ir_node *const *args, int count) {
    g->compiler->allocates = true;
    return ir_builtin(g->ir, function, data, result, args, count, (span){0});
}

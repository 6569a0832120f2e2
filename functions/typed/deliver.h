/* deliver.h: a function's result goes straight to those who take it apart.
 *
 * A Brooklet operator gives a tuple of lists and values. Where its text ends in ([a, b], n), no
 * tuple and no list is made: a and b are handed to the queue, and n to the variable. */
#pragma once

#include "functions/typed/typed.h"

typedef struct receiver receiver;

typedef enum {
    TAKES_VALUE,
    TAKES_ITEMS, /* Each item of a list; null has none. */
    TAKES_PARTS  /* A tuple of `count`. */
} receiver_kind;

struct receiver {
    receiver_kind kind;
    /* Of each thing that it takes. def_foresee widens it. */
    const typing **typing;
    ir_node *(*take)(receiver *r, const generator *g, typed x);
    /* A builtin that fails, with the receiver as its data and the value that does not fit. */
    builtin *refuse;
    receiver *parts;
    int count;
    void *context;
    int number;
};

/* Whether some receiver's typing has widened. Rows stay rows. */
bool def_foresee(def_compiler *c, const instance *i, const receiver *r);
/* The body of `i`, in place. `r` must outlive the code. */
ir_node *def_deliver(generator *g, const instance *i, const typed *arguments, receiver *r);

/* store.h: a datum that outlasts the heaps in which it was made: a Brooklet variable.
 *
 * Setting a store copies only what is not in it already. What is, has the store's number as its
 * `home`. A list or a long text is given room to grow in place, so a step that appends costs
 * amortised O(1). Once half of the store may be garbage, its value is copied to a fresh arena. */
#pragma once

#include "functions/machine/datum.h"
#include "functions/machine/machine.h"

enum { PLAIN_WORDS = 40 };

/* Start from {.arena.mem = account}. */
typedef struct {
    union {
        datum value;             /* A plain value that is no text may be written here directly. */
        word plain[PLAIN_WORDS]; /* Instead, a record of such values, if it is never saved. */
    };
    arena arena;
    size_t live;      /* Bytes of the arena after the last fresh start. */
    bool grows_text;  /* Long text has been added to. */
    const char *text; /* Then the long text that was last copied in, */
    text_room room;   /* and the room behind it. */
} datum_store;

/* The `context` of a machine that sets stores; it is NULL in any other that joins datums' text. */
typedef struct {
    datum_store *const *stores;
    int count;
} store_list;

/* `number` tells it from the program's other stores. The old value lasts until `m` is cleared. */
status store_set(datum_store *store, int number, datum value, machine *m);
/* As text_join, and in place if `x` is a store's. */
status stores_join_text(machine *m, const text_ref *x, const text_ref *y, text_ref *out);

/* formulas.h: the functions that are written in SQL, in terms of others. */
#pragma once

#include "core/base.h"

typedef struct {
    const char *name;
    int count;       /* Of arguments. A name may have a row for each count. */
    const char *sql; /* The arguments are a, b and c. */
    /* As in relops/scalar/function.h; a row with no help is described by the one above. */
    const char *group, *help, *example;
    bool of_parts; /* The first argument is a string_split, whose two arguments are a and b. */
} formula;

/* It ends with an entry that has no name. */
extern const formula formulas[];

/* sort.h: the variable of the operators that rank by sorting. */
#pragma once

#include "relops/rank/stored.h"

typedef struct {
    stored_rows stored;
    int64_t time; /* Of the output, were it due now; TIME_NEVER once it has been given. */
    arena order;  /* The sorted numbers of the rows, for as long as Gather may read them. */
} sort_state;

/* Both save the same bytes. They differ in version 0, which for the second was a Rank's. */
void sort_persist(step *s, void *variable, archive *a);
void top_persist(step *s, void *variable, archive *a);

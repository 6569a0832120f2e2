/* aggregate_set.h: several aggregates whose states lie side by side, and are handled as one. */
#pragma once

#include "core/aggregate.h"

typedef struct {
    const aggregate *function;
    size_t offset;
} set_member;

typedef struct {
    set_member *members;
    int count;
    size_t size;      /* Of all the states. All zeros is empty. */
    bool owns_memory; /* Some member has a `release`. */
} aggregate_set;

/* Start from zeros. */
status aggregate_set_add(aggregate_set *set, const aggregate *function, arena *a);
status aggregate_set_combine(const aggregate_set *set, char *states, const char *newer,
                             memory *mem);
/* Frees what the states own, and leaves them undefined. */
void aggregate_set_release(const aggregate_set *set, char *states);
void aggregate_set_persist(const aggregate_set *set, char *states, memory *mem, archive *a);

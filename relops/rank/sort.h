/* sort.h: what ranking by sorting keeps, shared by the files that make it up.
 *
 * Invariant: `rows` holds, in the order they came, every row that may yet be within the bound. */
#pragma once

#include "core/rows/keytable.h"
#include "relops/rank/column_store.h"
#include "relops/rank/rank.h"

typedef struct {
    const rank_params *params;
    /* Numbered by arrival. A payload is the complement of the greatest prefix (radix.h) that a row
     * can have and be within the bound. */
    keytable partitions;
    column_store rows;      /* Without the columns that `partitions` has. */
    uint32_t *partition_of; /* For each row. */
    sort_key *keys;         /* The order, by columns of `rows`. */
    int key_count;
    uint32_t kept;       /* How many rows were left when they were last cut to the bound. */
    int64_t time;        /* Of the output, were it due now. */
    column_store legacy; /* The output of a Rank whose state was loaded, still to be retracted. */
} sort_state;

/* Takes in rows [first, end) of `item` as insertions. */
status sort_add(sort_state *st, const batch *item, uint32_t first, uint32_t end);
/* Drops the rows and the partitions. */
status sort_restart(sort_state *st);
/* Fills in the input's columns of `out` with the rows that `picks` lists. */
status sort_gather(const sort_state *st, const uint32_t *picks, batch *out);
/* Both save the same bytes. They differ in the first version, which was Rank's for the second. */
void sort_persist(step *s, void *variable, archive *a);
void top_persist(step *s, void *variable, archive *a);

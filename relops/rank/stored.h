/* stored.h: the rows that a sort holds, and putting them in order. */
#pragma once

#include "core/rows/keytable.h"
#include "relops/rank/column_store.h"
#include "relops/rank/radix.h"
#include "relops/rank/rank.h"

/* Invariant: `rows` has every row that may yet be within the bound, and a partition's rows are in
 * the order they came. Without `partition_of` there is one partition, or one row for each. */
typedef struct {
    const rank_params *params;
    /* Numbered by arrival. A payload is the complement of the greatest prefix that a row can have
     * and be within the bound. */
    keytable partitions;
    column_store rows;      /* Without the columns that `partitions` has. */
    uint32_t *partition_of; /* For each row. */
    sort_key *keys;         /* The order, by columns of `rows`. */
    int key_count;
    uint32_t kept;     /* How many rows were left when they were last cut to the bound. */
    uint32_t replaced; /* How many have been overwritten since then. */
} stored_rows;

/* The numbers of the stored rows, by partition and then in order. */
typedef struct {
    uint32_t *rows;
    sort_mark *marks;
    uint32_t *ends; /* Of each partition. */
} sorted_rows;

/* All zeros may be freed without having been set up. */
status stored_init(stored_rows *st, const step *s);
void stored_free(stored_rows *st);
status stored_clear(stored_rows *st);
/* Takes in rows [first, end) of `item` as insertions. */
status stored_add(stored_rows *st, const batch *item, uint32_t first, uint32_t end);
/* Runs of up to `unsorted` rows may be left unsorted. The result lives in `a`. */
status stored_sort(const stored_rows *st, uint32_t unsorted, arena *a, sorted_rows *out);
/* Fills in the input's columns of `out` with the rows that `picks` lists. */
status stored_gather(const stored_rows *st, const uint32_t *picks, batch *out);

/* fission.h: the operators around the copies that fission makes.
 *
 *   Split -> copies -> Join                     for an operator that has no variables
 *   [Wait] Exchange -> Select, copies -> Merge  for one whose variable splits by key
 *
 * Either way the items that come out, and their order, are those of the one operator. */
#pragma once

#include "brooklet/program.h"
#include "core/rows/key_groups.h"

/* Split deals items to its outputs in turn, and Join opens bundles from its inputs in turn. The
 * parameter of these two, and of Merge, is the number of copies, an int. */
extern const operator_class split_class, join_class;

/* Does the waiting of the operator's wrapper, so that no copy holds rows between steps. */
extern const operator_class wait_class;

typedef struct {
    int copy;        /* For a Select. */
    schema types[2]; /* Of the operator's inputs. */
    column_list keys[2];
} exchange_params;

/* The first copy owns every key, until the executor finds that threads would help. */
typedef struct {
    int spread_over; /* How many copies own keys; 0 until then. */
    uint8_t owner[KEY_GROUPS];
    int64_t items;
} exchange_state;

/* Exchange gives each item to every copy, where Select takes the rows of that copy's key groups.
 * Merge puts the copies' bundles in order of time and ordinal. */
extern const operator_class exchange_class, select_class, merge_class;
/* With so many copies, Merge only gathers their bundles, and leaves the rows to copies of this. */
enum { MANY_COPIES = 4 };
extern const operator_class merge_rows_class;
/* The payload of an item that goes to every copy. */
extern const payload_kind exchanged_payload;

/* The key group of each row of an item that an Exchange reads, numbered as in merged_rows. */
status exchange_key_groups(const exchange_params *params, batch *item, arena *scratch,
                           uint8_t *groups);

/* rewrite.c: adds `op` to the program as that many copies, with the operators around them. */
status fission_add(program *p, const operator_decl *op, int copies);

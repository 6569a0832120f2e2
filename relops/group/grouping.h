/* grouping.h: what the forms of `group by` have in common: the table of groups, and taking every
 * call through a script. */
#pragma once

#include "brooklet/writer.h"
#include "core/rows/keytable.h"
#include "core/rows/ring.h"
#include "relops/group/group.h"
#include "windows/aggregate_set.h"

/* How many groups are lowered at a time, so that their results stay in cache. */
enum { LOWERED_AT_ONCE = 1024 };

typedef struct {
    const group_params *params;
    aggregate_set set;
    keytable groups; /* A payload is the states, then the operator's own bytes. */
    keytable *seen;  /* For each distinct call: how many rows have each key and arguments. */
    column_list *seen_columns;
} grouping;

status grouping_open(grouping *g, const group_params *params, schema input, size_t own_size,
                     memory *mem, arena *lasting);
void grouping_release(grouping *g);
/* Calls `own`, unless it is NULL, after each group's states. */
void grouping_persist(grouping *g, archive *a, payload_persist *own, void *context);
/* For a payload_retire that has found the group empty. The one group of no keys stays. */
bool grouping_retire(grouping *g, uint32_t id);
/* Makes every value new again to the distinct calls. */
void grouping_forget_seen(grouping *g);

ALWAYS_INLINE void *grouping_own(const grouping *g, uint32_t id) {
    return (char *)keytable_payload(&g->groups, id) + g->set.size;
}

/* The rows that a script refers to. */
typedef struct {
    const batch *item;
    uint32_t first, count;
    const uint8_t **admitted; /* For each call: 1 for the rows that it takes; NULL if all. */
} script_rows;

/* Applies `filter` and `distinct`. Every row must then be run, once and in order. */
status grouping_admit(grouping *g, step *s, const batch *item, uint32_t first, uint32_t count,
                      script_rows *out);

/* Where a script's slots are. */
typedef struct {
    char *states;
    size_t stride;
} slot_array;

slot_array grouping_slots(const grouping *g);
/* `rows` may be NULL if the script only lowers. There is one of `results` for each call. */
status grouping_run(const grouping *g, step *s, const aggregate_script *script,
                    const script_rows *rows, slot_array slots, arena *out, vector *results);
status grouping_lower(const grouping *g, step *s, const uint32_t *slot, uint32_t count,
                      slot_array slots, arena *out, vector *results);
/* Adds some append-only rows, or partial aggregates, to their groups, which are left in `*ids`. */
status grouping_add(grouping *g, step *s, const batch *item, uint32_t first, uint32_t count,
                    uint32_t **ids);

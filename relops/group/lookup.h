/* lookup.h: the state and the script that the two files of AggregateLookup share. */
#pragma once

#include "relops/group/grouping.h"

typedef struct {
    row_layout layout;
    column_list columns; /* The input's columns that some call reads. */
    /* Unless each group has its own: rows, each followed by its group and when it leaves. */
    ring rows;
    int64_t arrivals; /* The clock of a window that counts rows. */
} held_rows;

/* What is kept for each group. */
typedef struct {
    int64_t members;
    ring rows; /* Only for a window that is partitioned by the keys. */
} held_group;

/* The probes of an instant that a pause has left open, and what they gave. If their groups change
 * within that instant, they must be answered again. */
typedef struct {
    batch *probes, *answers; /* NULL for none. */
    bool stale;
} open_instant;

typedef struct {
    grouping grouping;
    held_rows held;
    open_instant open;
} lookup_state;

/* One call's work. A script's rows are the arrivals, and then those that left. */
typedef struct {
    const batch *probes, *arrivals;
    const uint32_t *probe_ids, *arrival_ids;
    uint32_t arrival_count;
    uint64_t *packed; /* The script's rows, if the window is held here. */
    uint32_t left_count;

    uint32_t *slot, *row;
    uint8_t *action;
    uint32_t count;
    uint32_t *found; /* The probes that have a group. */
    uint32_t found_count;
    bool empties; /* Some group was left with no rows, at least for a while. */
} lookup_script;

ALWAYS_INLINE held_group *group_at(const grouping *g, uint32_t id) {
    return grouping_own(g, id);
}

status lookup_make_room(lookup_script *ls, size_t entries, arena *scratch);

/* held.c */
status held_open(held_rows *h, const group_params *params, schema input, arena *lasting);
void held_release(held_rows *h, const grouping *g);
/* Saves or loads the groups too. */
void held_persist(held_rows *h, grouping *g, archive *a);
/* Writes the script, and gives `arguments` the columns that its rows refer to. */
status held_script(step *s, const merged_rows *rows, lookup_script *ls, batch *arguments);

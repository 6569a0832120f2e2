/* shown.h: groups that remember the row they last gave, so that they can retract it.
 *
 * Keeping that row costs less than lowering each group twice, before and after it changes. */
#pragma once

#include "relops/group/grouping.h"

typedef struct {
    int64_t members; /* Rows, or panes. */
    bool dirty, shown;
    bool in_pane;
    uint64_t results[]; /* Packed, if `shown`. */
} group_header;

typedef struct {
    grouping grouping;
    row_layout results, output;
    ring dirty; /* The groups that have changed since they were last lowered, in that order. */
} shown_groups;

/* One group's value at one time. */
typedef struct {
    uint32_t id;
    bool exists;
    int64_t time;
} group_report;

ALWAYS_INLINE group_header *shown_header(const shown_groups *sg, uint32_t id) {
    return grouping_own(&sg->grouping, id);
}

/* The operator's own bytes. */
ALWAYS_INLINE void *shown_own(const shown_groups *sg, uint32_t id) {
    return shown_header(sg, id)->results + sg->results.words;
}

ALWAYS_INLINE status shown_touch(shown_groups *sg, uint32_t id, memory *mem) {
    group_header *header = shown_header(sg, id);
    if (header->dirty)
        return OK;
    header->dirty = true;
    return ring_push_word(&sg->dirty, id, mem);
}

ALWAYS_INLINE group_report shown_take_dirty(shown_groups *sg, int64_t time) {
    uint32_t id = (uint32_t)ring_word(&sg->dirty, 0);
    ring_pop(&sg->dirty);
    group_header *header = shown_header(sg, id);
    header->dirty = false;
    return (group_report){id, header->members || !sg->grouping.params->keys.count, time};
}

/* A group with no keys starts dirty. */
status shown_open(shown_groups *sg, step *s, size_t own_size);
void shown_release(shown_groups *sg);
void shown_persist(shown_groups *sg, archive *a, payload_persist *own, void *context);
/* Saves or loads a ring of groups' numbers, as their keys. */
void shown_persist_ids(shown_groups *sg, ring *ids, archive *a);

/* Writes the changes that `results`, one row for each report, make. */
status shown_publish(shown_groups *sg, writer *w, const group_report *reports, uint32_t count,
                     const vector *results, arena *scratch);
/* Removes the groups that are empty for good. It changes numbers, so none may be held. */
void shown_sweep(shown_groups *sg);

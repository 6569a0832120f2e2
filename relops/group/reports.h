/* reports.h: groups that remember the row they last gave, so that they can retract it.
 *
 * Keeping that row costs less than lowering each group twice, before and after it changes. */
#pragma once

#include "relops/group/grouping.h"

typedef struct {
    int64_t members; /* Rows, or panes. */
    bool dirty, is_reported;
    bool in_pane;
    uint64_t results[]; /* Packed, if `is_reported`. */
} group_header;

typedef struct {
    grouping grouping;
    row_layout results, output;
    slabs texts; /* Of the results. */
    ring dirty; /* Of `mention`s: the groups that have changed since they were last lowered, in that
                   order. */
} reporting;

/* A group in a list, with the ordinal of the row that put it there. */
typedef struct {
    uint64_t id;
    int64_t ordinal;
} mention;

ALWAYS_INLINE mention *mention_at(const ring *list, size_t index) {
    return ring_at(list, 2, index);
}

ALWAYS_INLINE status mention_push(ring *list, mention added, memory *mem) {
    mention *room = ring_push(list, 2, mem);
    if (room)
        *room = added;
    return room ? OK : ERR_MEMORY;
}

ALWAYS_INLINE mention mention_take(ring *list) {
    mention first = *mention_at(list, 0);
    ring_pop(list);
    return first;
}

/* One group's value at one time. */
typedef struct {
    uint32_t id;
    bool exists;
    int64_t time, ordinal;
} group_report;

ALWAYS_INLINE group_header *reporting_header(const reporting *r, uint32_t id) {
    return grouping_own(&r->grouping, id);
}

/* The operator's own bytes. */
ALWAYS_INLINE void *reporting_own(const reporting *r, uint32_t id) {
    return reporting_header(r, id)->results + r->results.words;
}

ALWAYS_INLINE status reporting_touch(reporting *r, mention group, memory *mem) {
    group_header *header = reporting_header(r, (uint32_t)group.id);
    if (header->dirty)
        return OK;
    header->dirty = true;
    return mention_push(&r->dirty, group, mem);
}

ALWAYS_INLINE group_report reporting_take_dirty(reporting *r, int64_t time) {
    mention next = mention_take(&r->dirty);
    uint32_t id = (uint32_t)next.id;
    group_header *header = reporting_header(r, id);
    header->dirty = false;
    return (group_report){id, header->members || !r->grouping.params->keys.count, time,
                          next.ordinal};
}

/* A group with no keys starts dirty. */
status reporting_open(reporting *r, step *s, size_t own_size);
void reporting_release(reporting *r);
void reporting_persist(reporting *r, archive *a, payload_persist *own, void *context);
/* Saves or loads a list of mentions, as their keys. */
void reporting_persist_list(reporting *r, ring *list, archive *a);

/* Writes the changes that `results`, one row for each report, make. */
status reporting_publish(reporting *r, writer *w, const group_report *reports, uint32_t count,
                         const vector *results, arena *scratch);
/* Makes every group dirty, and forgets what each has given. */
status reporting_restate(reporting *r, memory *mem);
/* Removes the groups that are empty for good. It changes numbers, so none may be held. */
void reporting_sweep(reporting *r);

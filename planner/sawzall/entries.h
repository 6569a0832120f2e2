/* entries.h: what a table keeps for one index: texts in order, each with some numbers.
 *
 * A text is sought among those that are sorted, and otherwise goes at the end. When the end is as
 * long as the rest, all are sorted, equal ones are added up, and those past a limit are dropped.
 * That is amortised O(log n) a row, and one structure serves every kind of table. */
#pragma once

#include "core/archive.h"
#include "functions/library/types.h"

/* Numbers that are added up place by place. Integers wrap. */
typedef struct {
    const szl_kind *kinds;
    int count;
} tally_form;

static inline void tally_add_one(szl_kind kind, word *total, word x) {
    if (kind == SZL_FLOAT)
        total->d += x.d;
    else
        total->u += x.u;
}

typedef struct {
    text_ref key; /* Owned. */
    word numbers[];
} table_entry;

/* All zeros is empty. */
typedef struct {
    char *bytes;
    uint32_t count, sorted;
    size_t capacity;
    int64_t added; /* The owner's count of rows. */
} entries;

typedef struct {
    tally_form tally;
    uint64_t limit; /* Only this many of the least texts matter. */
    memory *mem;
} entry_form;

static inline size_t entry_size(const entry_form *f) {
    return sizeof(table_entry) + (size_t)f->tally.count * sizeof(word);
}

static inline table_entry *entry_at(const entries *e, const entry_form *f, size_t i) {
    return (table_entry *)(e->bytes + i * entry_size(f));
}

/* Gives an entry for `key`, to whose numbers the caller adds; or NULL if it is past the limit. */
status entries_add(entries *e, const entry_form *f, text_ref key, table_entry **out);
/* Afterwards all are sorted and distinct. */
void entries_settle(entries *e, const entry_form *f);
void entries_release(entries *e, const entry_form *f);
void entries_persist(entries *e, const entry_form *f, archive *a);

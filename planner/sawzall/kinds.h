/* kinds.h: what each kind of table does with a row, and what it prints. */
#pragma once

#include "planner/sawzall/aggregates.h"
#include "planner/sawzall/entries.h"

/* One run of a table's aggregate. */
typedef struct {
    const szl_table_form *form;
    entry_form entries;
    uint64_t size; /* Its N. */
    buffer key;    /* Scratch space. */
    buffer lines;
    size_t line; /* Where the last of those starts. */
} table_run;

typedef struct {
    /* How many of the least texts are kept, for a size of N; NULL for all. */
    uint64_t (*limit)(uint64_t size);
    tally_form tally; /* That of `top` follows from its weight. */
    status (*add)(table_run *r, entries *e, const text_ref *value, const text_ref *weight);
    void (*print)(table_run *r, entries *e); /* They have been settled. */
} table_kind;

/* That of `sum` is for values that hold maps; other sums are a bare tally. */
extern const table_kind table_kinds[TABLE_KINDS];

/* A line is what is added to the buffer between these. */
buffer *line_start(table_run *r);
void line_end(table_run *r);

static inline void tally_add(tally_form form, word *totals, const text_ref *packed) {
    const char *next = text_data(packed);
    for (int i = 0; i < form.count; i++, next += PACKED_NUMBER)
        tally_add_one(form.kinds[i], totals + i, unpack_number(form.kinds[i], next));
}

void tally_print(tally_form form, const word *totals, buffer *out);

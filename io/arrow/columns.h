/* columns.h: the columns of an Arrow schema, with those of its structs named "a.b". */
#pragma once

#include "core/arrow.h"
#include "core/failure.h"
#include "core/type/value.h"

typedef enum {
    LAYOUT_OTHER, /* cql has no type for it. */
    LAYOUT_NULL,
    LAYOUT_BITS,
    LAYOUT_SIGNED, /* Dates and timestamps too. */
    LAYOUT_UNSIGNED,
    LAYOUT_REAL,
    LAYOUT_DECIMAL,
    LAYOUT_OFFSETS, /* Text, as is the next. */
    LAYOUT_VIEWS
} arrow_layout;

typedef struct {
    arrow_layout layout;
    int width; /* In bytes, of a value or an offset. */
} arrow_cells;

enum { MAX_ARROW_DEPTH = 16 };

typedef struct {
    const char *name, *label;         /* Its own, and its table's. */
    int path[MAX_ARROW_DEPTH], depth; /* Which child to take, from the top. */
    arrow_cells cells;
    arrow_cells indices; /* If it is a dictionary; else LAYOUT_OTHER. */
    value_type type;
    int64_t factor;    /* From a date's or a timestamp's unit to the type's. */
    bool is_local;     /* It is one with no zone. */
    int scale;         /* Of a decimal. */
    const char *other; /* For LAYOUT_OTHER: what it is, as in "a list". */
} arrow_column;

typedef struct {
    arrow_column *at;
    int count;
} arrow_columns;

/* `schema` must be a struct, as a table's is. `label` names it in errors, and is borrowed. */
status arrow_describe(const struct ArrowSchema *schema, const char *label, arena *a,
                      arrow_columns *out, failure *err);
/* The error for a use of a column of LAYOUT_OTHER. */
status arrow_refuse(const char *label, const char *name, const char *other, failure *err);

/* read.c */

typedef struct {
    vector values;
    /* NULL, or for each row: its value is out of the type's range, and NULL is in its place. */
    uint8_t *unfit;
    bool has_bad_text; /* Some text is not UTF-8. */
} arrow_values;

/* Reads `rows` rows of a table from `first` on. The values may point into the table; the rest is
 * put in `a`. An array that does not fit its schema gives ERR_DATA. */
status arrow_read(const arrow_column *column, const struct ArrowArray *table, int64_t first,
                  uint32_t rows, arena *a, arrow_values *out, failure *err);

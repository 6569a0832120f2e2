/* shape.h: what the checker knows of a value: the kinds that it may have, and its parts.
 *
 * Input columns have no types of their own, and get them from what is done with them. So a shape
 * also tells which column it may be, and the checker gathers the uses of each column. */
#pragma once

#include "functions/def/code.h"

enum { NUMBER_KINDS = KIND_BIT(KIND_INT) | KIND_BIT(KIND_REAL) };

typedef struct shape shape;

/* A tuple's or a record's. */
typedef struct {
    const shape *shape;
    const char *name;
    text_ref key;
} shape_part;

typedef struct {
    shape_part *at;
    int count;
} shape_parts;

/* Immutable. With no kinds and no column, it is the shape of what never gets a value. */
struct shape {
    unsigned kinds; /* Besides the column's. */
    int column;     /* From 1; 0 for none. */
    int depth;
    const shape *element; /* If it may be a list. */
    shape_parts items;    /* If it may be a tuple: of the longest. */
    int fewest_items;
    shape_parts fields; /* If it may be a record: every field that it may have. */
};

extern const shape shape_nothing;
/* Stands for whatever nests too deeply to follow. Its parts are itself. */
extern const shape shape_anything;

enum {
    USED_AS_NUMBER = 1,
    USED_AS_TEXT = 2,
    USED_AS_BOOLEAN = 4,
    USED_IN_ORDER = 8, /* Compared with a column, by < and the like. */
    USED_IN_EQUALITY = 16
};

typedef struct {
    bool declared;
    value_type natural; /* The declared type, or what the first rows are. */
    value_type if_only_equated, if_only_carried;
    uint8_t carries; /* As its source describes it. */
    /* Found by the checker. Columns that meet in one value or one comparison share their uses. */
    bool read;
    bool is_seen; /* As a part of a value that is printed or compared. */
    unsigned uses;
    int group;
} checked_column;

/* Start from {.arena, .err}. Run the functions over the shapes of their arguments until `changed`
 * stays false, set `settled`, and do so again from fresh shapes; then once more, `strict`. */
typedef struct {
    arena *arena;
    failure *err;
    status status;             /* The first fault sticks, and later results mean nothing. */
    const char *missing_field; /* If that is the fault. */
    checked_column *columns;
    int column_count;
    bool changed;    /* A column has a new use. */
    bool settled;    /* The uses are all known, and so are the columns' types. */
    bool strict;     /* Shapes have stopped growing, so what cannot work now is a fault. */
    bool lost_track; /* Some value nests too deeply to tell which columns it holds. */
    int64_t work, parts_seen;
} checker;

/* Counts one step; false if the check has failed, or now takes too long. */
bool checker_goes_on(checker *s);
const shape *checker_add_column(checker *s, checked_column column);
/* TYPE_NULL while it is unknown. `column` counts from 1. */
value_type checker_column_type(const checker *s, int column);
/* Notes a use of the column that `x` may be. */
void checker_use(checker *s, const shape *x, unsigned uses);
/* Notes that `x` and `y` are compared, or are one value, so that each says what the other is. */
void checker_meet(checker *s, const shape *x, const shape *y);

/* Notes that all of `x` is looked at. */
void checker_see(checker *s, const shape *x);

/* The kinds that `x` may have, but for null, which anything may be. */
unsigned shape_kinds(const checker *s, const shape *x);
/* One of those, for a message. */
datum_kind shape_some_kind(const checker *s, const shape *x);
/* The type of a column that can hold it: TYPE_TEXT for mixed scalars, TYPE_NULL if none can. */
value_type shape_column_type(const checker *s, const shape *x);

const shape *shape_of_kinds(checker *s, unsigned kinds);
const shape *shape_of_list(checker *s, const shape *element);
/* A tuple or a record, which borrows `parts`. */
const shape *shape_of_parts(checker *s, datum_kind kind, shape_parts parts);
/* What may be either. It is `a` itself if `b` adds nothing. */
const shape *shape_join(checker *s, const shape *a, const shape *b);

const shape *shape_element(const shape *x);
const shape *shape_item(const shape *x, int index);
/* NULL if it cannot have that field. */
const shape *shape_field(const shape *x, const text_ref *key);

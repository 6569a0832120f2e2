/* context.h: what every phase of planning shares: columns, sets of them, and the first error.
 *
 * Every column of a statement has one number, which it keeps wherever it is carried, and which is
 * what a logical expression's EXPR_COLUMN holds. So moving an expression never changes it.
 *
 * The first error sticks. After it, whatever makes something gives a harmless stand-in (or, for an
 * expression, NULL), so a phase need only check before it looks inside what it has made. */
#pragma once

#include "planner/planner.h"
#include "relops/expr.h"

typedef struct plan_input plan_input;
typedef struct input_column input_column;
typedef struct node node;

/* The undeclared input columns whose values may turn up, unchanged, in a column or expression. */
typedef struct {
    input_column **items;
    int count;
} lineage_list;

typedef struct {
    value_type type;
    lineage_list lineage;
    double per_second;    /* For a `_time` that is a number: how many of its units make a second. */
    span used_at;         /* Where a clause after `group by` last named it. */
    uint64_t fingerprint; /* Of its values, once a node has made it; else 0. */
    const plan_input *starts_scan_of; /* If it is the first column of a scan. */
    bool is_plain;                    /* Text that no expression gave, as expr_is_computed tells. */
    int json_twin;                    /* See as_json.h; 0 for none. */
    bool is_json_twin;
} column_facts;

typedef struct {
    arena *arena;
    expr_maker maker; /* Its status is the planner's. */
    const plan_options *options;
    const node *nothing; /* The stand-in for a node. */

    /* What binding has found out. These only grow, and each new fact sets `unsettled`. */
    plan_input **inputs;
    int input_count;
    bool timed, has_join;
    bool stamps; /* `_time` is used. */
    bool unsettled;
    const struct scalar_def *scalar_defs; /* One for each def and types of arguments. */

    /* Made afresh by each binding. */
    column_facts *columns;
    const char **names; /* Of the columns, for `explain`. */
    int column_count;
    const def_aggregate **defs;
    int def_count;
    bool mentions_time;     /* There is a window or a stream operator. */
    bool has_boundaries;    /* There is a slide or session window. */
    int64_t shortest_slide; /* Of a range window, once it is lowered; 0 if there is none. */
    int64_t grain;          /* Every instant is a multiple of this. */
    int depth;
    int query_count; /* With views counted at each use. */

    uint64_t lowering; /* The fingerprint of the node that is being lowered. */
} planner;

static inline bool failed(const planner *p) {
    return p->maker.status != OK;
}

/* Records `s` unless there is an earlier error; returns whether all is still well. */
bool check(planner *p, status s);
void refuse(planner *p, span at, const char *hint, const char *format, ...) PRINTF_LIKE(4);
/* Zeroed; NULL after any error. */
void *plan_alloc(planner *p, size_t size);
#define NEW_ARRAY(p, type, count) ((type *)plan_alloc(p, sizeof(type) * (size_t)(count)))
void *plan_copy(planner *p, const void *bytes, size_t size);
#define KEEP(p, value) plan_copy(p, &(value), sizeof(value))
#define PUSH(p, items, count, item) check(p, APPEND((p)->arena, items, count, item))
/* Moves the text out of `b`, which is freed. */
const char *keep_text(planner *p, buffer *b);
const char *span_text(planner *p, span at);

/* Sets one of the facts that only grow. */
static inline void learn(planner *p, bool *fact) {
    p->unsettled |= !*fact;
    *fact = true;
}

/* Column 0 is the stand-in. */
int new_column(planner *p, const char *name, value_type type, lineage_list lineage);
/* Another column with the same name, type and lineage. */
int twin_column(planner *p, int id);
const expr *column_expr(planner *p, int id);

/* An immutable set of columns. All zeros is empty. */
typedef struct {
    int words;
    const uint64_t *bits;
} id_set;

id_set set_of_list(planner *p, index_list ids);
id_set set_with(planner *p, id_set set, int id);
id_set set_union(planner *p, id_set a, id_set b);
id_set set_minus(planner *p, id_set a, id_set b);
id_set set_common(planner *p, id_set a, id_set b);
/* The columns that `e`, which may be NULL, reads. */
id_set set_read_by(planner *p, const expr *e);
index_list set_members(planner *p, id_set set);
bool set_has(id_set set, int id);
bool set_within(id_set part, id_set all);
bool set_meets(id_set a, id_set b);

static inline bool set_is_empty(id_set set) {
    return !set_meets(set, set);
}

/* The position of `id` in the list, or -1. */
int list_find(index_list list, int id);
bool lists_equal(index_list a, index_list b);
/* A new list, which may be pushed to: `a`, then what `b` has and `a` lacks. */
index_list list_union(planner *p, index_list a, index_list b);

typedef struct {
    const expr **items;
    int count;
} expr_list;

/* Adds the terms that `e`, which may be NULL, is the conjunction of. */
void add_conjuncts(planner *p, expr_list *list, const expr *e);
/* NULL for an empty list. */
const expr *conjunction(planner *p, expr_list list);

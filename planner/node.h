/* node.h: the logical plan: an immutable tree of S2R, R2R and R2S nodes.
 *
 * There is no projection. A node offers every column that it can, and lowering keeps those that
 * are used. A subtree may appear twice, provided that the two uses' columns never meet. */
#pragma once

#include "core/time/cadence.h"
#include "planner/calls.h"
#include "planner/inputs.h"
#include "relops/over/asof.h"
#include "relops/unnest.h"

/* The passes recurse, and sharing compares every operator with every other. */
enum { MAX_PLAN_DEPTH = 4 * MAX_NESTING, MAX_PLAN_SIZE = 20 * MAX_NESTING };

typedef enum {
    NODE_SCAN,    /* A stream, or a table. */
    NODE_ONE_ROW, /* What a select without FROM reads. */
    NODE_STAMP,   /* Adds `_time` to a stream, or to a relation that never loses a row. */
    NODE_WINDOW,
    NODE_FILTER,
    NODE_MAP, /* Adds columns. */
    NODE_JOIN,
    NODE_UNION,
    NODE_AGGREGATE,
    NODE_RANK, /* Also `limit`. */
    NODE_OVER,
    NODE_STREAM,
    NODE_FRAMES, /* An `over` whose rows wait for their frames. */
    NODE_ASOF,   /* Its `keys` are the left side's, and then as many of the right's. */
    NODE_UNNEST, /* Repeats each row beside the elements of its lists. */
    NODE_RECOGNIZE
} node_kind;

typedef struct {
    int id;
    const expr *e;
} definition;

typedef struct {
    definition *items;
    int count;
} definition_list;

/* A list for each row, made of the columns `args`. */
typedef struct {
    list_kind kind;
    index_list args;
    span at;
} list_node;

/* By column numbers. */
typedef struct {
    sort_key *keys;
    int count;
} ordering;

/* A mark join gives each left row once, with a boolean: whether any right row matches it. */
typedef enum { MATCH_INNER, MATCH_LEFT, MATCH_FULL, MATCH_MARK } match_kind;
/* AS_LOOKUPS is an rstream that gives each row of a [now] window once, with what it meets. */
typedef enum { AS_ISTREAM, AS_DSTREAM, AS_RSTREAM, AS_CHANGES, AS_FINAL, AS_LOOKUPS } stream_kind;

/* Which windows a select has, those of nested streams aside. */
enum { HAS_WINDOW = 1, HAS_BOUND = 2, HAS_BOUNDARIES = 4 };

typedef struct row_pattern row_pattern;

struct node {
    node_kind kind;
    const node *left, *right;
    const expr *condition; /* Filters and joins; NULL in a cross join. */
    index_list keys;       /* What is grouped or partitioned by. */
    ordering order;        /* Ranks and streams; for `over`, the order within an instant. */
    call_list calls;
    index_list outputs; /* The columns that a scan, stamp, mark join, union or stream makes. */
    union {
        plan_input *input;
        definition_list definitions;
        struct {
            ast_window_kind kind;
            int64_t size, slide; /* A slide of one row is none, */
            bool slides;         /* though it was written as one. */
            cadence every;       /* These two are as in window_params. */
            int64_t months;
            span at; /* It has no source if no window was written. */
        } window;
        struct {
            match_kind kind;
            bool fused; /* A lookup in the aggregate on the right, of `keys` for all of its keys. */
            bool null_matches; /* In such a lookup. */
        } join;
        index_list sides[2]; /* A union's columns on each side. */
        struct {
            over_function function;
            int64_t after, through;
        } bound;
        stream_kind stream;
        bool sorted; /* Frames of whole partitions in `order`, and not along a stream. */
        struct {
            asof_kind kind;
            int64_t delay; /* Of the left side; or if it is negative, of the right. */
        } asof;
        list_node *lists; /* One for each of `outputs`. */
        const row_pattern *match;
    };

    /* Worked out by node_new. */
    id_set columns;
    id_set free;    /* Columns of enclosing queries that the subtree reads. */
    id_set clock;   /* Columns that hold their row's time. */
    bool fixed;     /* All its rows are there before the first instant. */
    bool monotonic; /* It never loses a row. */
    unsigned windows;
    time_scale scale; /* Of type TYPE_NULL if it is fixed. */
    int depth, size;
    uint64_t fingerprint; /* Of which rows it has: see fingerprint.h. */
};

const node *node_new(planner *p, node shape);
/* Adds the slides of the range windows that give `n`, which may be NULL, its ticks. */
void node_list_slides(const node *n, slide_list *slides);
/* The same operation on other inputs. */
const node *node_over(planner *p, const node *n, const node *left, const node *right);
/* A rewritten form of `original`, which keeps its fingerprint. */
const node *node_in_place_of(planner *p, const node *original, node shape);
/* These two give `input` itself if there is nothing to do. */
const node *node_filter(planner *p, const node *input, const expr *condition);
const node *node_map(planner *p, const node *input, definition_list definitions);
const node *node_join(planner *p, match_kind kind, const node *left, const node *right,
                      const expr *condition);
const node *node_group(planner *p, const node *input, index_list keys, call_list calls);
const node *node_limit(planner *p, const node *input, ordering order, int64_t after,
                       int64_t through);

/* Adds a column for `e` to `list`, and returns it. */
int define_column(planner *p, definition_list *list, const char *name, term value);
/* Adds a twin of each of `ids` that is defined as its copy, and returns the twins. */
index_list define_twins(planner *p, definition_list *list, index_list ids);
/* a[0] is b[0] and a[1] is b[1] and ...; NULL for no columns. */
const expr *columns_match(planner *p, index_list a, index_list b);
/* `e` with each defined column replaced by its definition. */
const expr *expand(planner *p, const expr *e, definition_list definitions);

/* After how long an idle key of `input` is forgotten, in the clock's units; 0 for never. */
int64_t forget_after(const planner *p, const node *input, index_list keys);
id_set ordering_columns(planner *p, ordering order);
/* The columns that rows are grouped or partitioned by in `n` or below, or that follow from such. */
id_set node_keys(planner *p, const node *n);
/* Whether `n` only filters or extends the rows of its left input, each by itself. */
bool node_is_rowwise(const node *n);
/* The same, or gives any number of rows for each. */
bool node_is_stateless(const node *n);
/* The first node down the left side of `n` that is not stateless, nor a join that keeps no
 * unmatched right rows. */
const node *node_driver(const node *n);

/* binder.h: what the files of the binder share. */
#pragma once

#include "planner/bind/bind.h"
#include "planner/rewrite/subquery.h"

/* ---- Names ---- */

typedef struct {
    const char *table; /* NULL if it has no qualified name. */
    const char *name;
    int id;
    bool hidden; /* Not part of any `*`. */
    bool merged; /* By `using`: it is reached only through its table. */
} scope_column;

/* What FROM gives. */
typedef struct {
    const node *node;
    scope_column *columns;
    int count;
    ordering order; /* A lone subquery's, which a select that only filters it keeps. */
} from_result;

typedef struct select_state select_state;
typedef struct pattern_binding pattern_binding;

/* The definitions of one `with` clause that are in force. */
typedef struct with_scope {
    const struct with_scope *parent;
    const ast_with *items;
    int count;
    select_state *outer; /* Where the clause stands. */
} with_scope;

/* Where a query stands. */
typedef struct {
    planner *planner;
    const with_scope *with;
    select_state *outer; /* The select whose columns a subquery may read, or NULL. */
} place;

/* ---- Selects ---- */

/* Work to be done on a select's rows at one point, in this order. */
typedef struct {
    subquery *subqueries;
    int subquery_count;
    const expr *condition;
    definition_list definitions;
    /* Unnested side by side, once what they are made of is defined; `elements` come of them. */
    list_node *lists;
    int list_count;
    index_list elements;
} layer;

/* A call with `over`. */
typedef struct {
    const ast_expr *text;
    call_node call;
    index_list partition;
    ordering order;
    ast_over window;   /* With what it inherits from named windows. */
    const expr *share; /* For the count that ntile or the like needs: the value of that call. */
} over_use;

typedef enum { BEFORE_GROUPING, BEFORE_OVER, AFTER_OVER } phase;

typedef struct {
    const ast_expr *text;
    term bound;
} bound_key;

/* A key of grouping sets. */
typedef struct {
    term plain;
    int source; /* The column that holds it. */
    int id;     /* Its copy, which is NULL in the sets that lack it. */
} set_key;

/* In each, bit i stands for set_keys[i]. */
typedef struct {
    uint64_t *items;
    int count;
} key_sets;

struct select_state {
    place place;
    const ast_query *query; /* NULL where there is only an expression to bind. */
    from_result from;
    int first_id; /* Lower columns belong to enclosing selects. */

    /* What is being bound. */
    phase phase;
    const char *clause;
    bool sees_aliases;
    pattern_binding *pattern; /* In `match_recognize`. */

    layer layers[AFTER_OVER + 1];
    index_list keys;
    bound_key *bound_keys;
    int bound_key_count;
    set_key *set_keys;
    int set_key_count;
    key_sets sets;
    int set_number; /* The column that tells them apart. */
    call_list aggregates;
    bool has_bare_columns; /* Neither grouped nor aggregated. */
    int bare_time;         /* A `_time` that is neither; 0 for none. */
    index_list distinct_on;
    over_use *overs;
    int over_count;
};

/* query.c */
relation bind_query(place at, const ast_query *query);
/* A stream, as the relation of all its rows so far. */
relation as_relation(planner *p, relation r);

/* select.c */
relation bind_select(place at, const ast_query *query);
/* The column that holds `value` from the current phase on. */
int materialise(select_state *s, term value, span at);
const node *apply_layer(planner *p, const node *input, const layer *l);
/* The position that an `order by` or `group by` term gives, from 0; or -1 if it is no number. */
int term_position(planner *p, const ast_expr *e, int columns, const char *clause);

/* unknown.c */
/* Adds advice to the refusal of a call, if there is any to give. */
void hint_function(const select_state *s, const ast_expr *e);

/* grouping.c */
const node *apply_grouping(select_state *s, const node *input, const relation *out);

/* grouping_sets.c */
/* Binds one key, which may be a position or an alias. */
typedef struct {
    term (*call)(select_state *s, const void *context, const ast_expr *key);
    const void *context;
} key_binder;

bool makes_sets(planner *p, const ast_expr *e);
void bind_grouping_sets(select_state *s, ast_exprs terms, key_binder bind);
const node *apply_grouping_sets(select_state *s, const node *input);
/* `x` itself, unless it is a key of grouping sets that is read after the grouping. */
term as_set_key(select_state *s, term x);
/* A call of grouping(). */
term bind_grouping(select_state *s, const ast_expr *e);

/* expand.c */
/* What the call stands for; NULL if it names no formula, or is refused. */
const ast_expr *expand_formula(planner *p, const ast_expr *e);
bool is_aggregate_formula(const ast_expr *e);

/* unnest.c */
bool is_split(const ast_expr *e);
/* A call of unnest. */
term bind_unnest(select_state *s, const ast_expr *e);
/* The rows of `left`, each beside those that the call in `from` gives for it, or if `pads` and
 * there are none, beside a NULL. The result lists only the call's columns. */
from_result bind_call_in_from(place at, const ast_from *from, from_result left, bool pads);
/* The definitions and the lists of a layer. */
const node *apply_definitions(planner *p, const node *input, const layer *l);
/* Each row as many times as `count` says. */
const node *repeat_rows(planner *p, const node *input, const expr *count);
/* Refuses the call `e` if it makes a list, where no unnest takes it. */
void refuse_list(planner *p, const ast_expr *e);

/* comparisons.c */
/* A comparison, `between` or `in` whose first operand is a row value. */
const expr *bind_row_comparison(select_state *s, const ast_expr *e);
term bind_subquery(select_state *s, const ast_expr *e);

/* from.c */
from_result bind_from(place at, const ast_from *from);

/* match.c */
relation bind_match(place at, const ast_from *from);
/* Binds `e`, if it means something else in a pattern's clauses than in a select. */
bool bind_in_pattern(select_state *s, const ast_expr *e, term *out);

/* window.c */
/* Puts the window of a FROM item, which may be NULL, over the stream `item->node`. */
void bind_window(place at, const ast_window *window, from_result *item);
/* A duration, in the clock's units. */
int64_t bind_duration(planner *p, ast_amount amount, time_scale scale);
/* Notes that `n` is needed as a stream; refuses it if it is fixed after all. */
void need_stream(planner *p, const node *n, span at);
/* Notes that any input of `n` may take a lone column of timestamps as its time. */
void seek_times(planner *p, const node *n, bool needs_durations);

/* names.c */
/* The matching column of this FROM, or NULL. */
const scope_column *find_column(planner *p, const from_result *from, const char *table,
                                const char *name, span at);
bool has_table(const from_result *from, const char *table);
/* If the column `e` is in the select list, the earlier item that has it as its alias; or NULL. */
const ast_item *find_earlier_item(const select_state *s, const ast_expr *e);
term bind_column(select_state *s, const ast_expr *e);
/* Whether `e` is in double quotes and names nothing. */
bool is_unknown_quoted(select_state *s, const ast_expr *e);
term column_term(planner *p, int id);

/* expression.c */
term bind_expr(select_state *s, const ast_expr *e);
term bind_for(select_state *s, const ast_expr *e, argument_use use);
/* What is compared with `other`, and so may be a string in double quotes. */
term bind_beside(select_state *s, const ast_expr *e, term other);
expr_op operator_of(ast_expr_kind kind);
const expr *compare_terms(select_state *s, expr_op op, term a, term b, span at);
/* As a boolean; NULL for a missing clause. */
const expr *bind_condition(select_state *s, const ast_expr *e);
/* An expression that reads no column; NULL after refusing any other. */
const expr *bind_constant(place at, const ast_expr *e, const char *clause);

/* calls.c */
bool is_aggregate_call(planner *p, const ast_expr *e);
term bind_call(select_state *s, const ast_expr *e);
/* Binds the arguments, if `e` is an aggregate. `result` gets its type and origins. */
bool bind_aggregate_call(select_state *s, const ast_expr *e, call_node *call, column_facts *result);

bool has_arguments(planner *p, const ast_expr *call, int least, int most);
/* As the `wanted` type; for TYPE_NULL, as an integer or a real. */
term as_number(planner *p, term x, value_type wanted, const ast_expr *call);
void add_argument(select_state *s, call_node *call, term value, span at);

/* builtin.c */
void bind_builtin_arguments(select_state *s, const ast_expr *e, call_node *call,
                            column_facts *result);

/* defs.c */
term bind_scalar_def(select_state *s, const ast_expr *e, const ast_def *def);

/* over.c */
term bind_over(select_state *s, const ast_expr *e);

/* frames.c */
bool starts_with_time(const node *input, ordering order);
ordering without_date(const planner *p, const node *input, ordering order);
const node *apply_overs(select_state *s, const node *input);
/* Adds the column `*id`: each row's number in its partition, by arrival. */
const node *number_rows(planner *p, const node *input, index_list partition, int *id);
/* Makes the column its input's time, if that has none and no other column of timestamps. */
void offer_as_time(planner *p, const node *input, int id);
/* Whether `n` reads a finished file that is known to be out of time order, and may be sorted. */
bool is_better_sorted(const planner *p, const node *n);
/* Whether sorting `input` would keep every row of a stream whose end nobody is waiting for. */
bool would_keep_all(const planner *p, const node *input);

/* asof.c */
const node *bind_asof(planner *p, const ast_from *from, const node *left, const node *right,
                      expr_list conditions);

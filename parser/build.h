/* build.h: what the grammar's actions call to make a syntax tree.
 *
 * The first failure sticks in the builder. From then on, and in a trial run, every function here
 * does nothing and returns NULL or an empty list, so the actions need no checks. A node ends at
 * the token before `next`, because each rule is reduced just after its last token. */
#pragma once

#include "parser/ast.h"
#include "parser/lexer.h"

typedef struct {
    arena *arena;
    failure *err;
    ast_statement *statement;
    bool trial; /* Only find out how far the tokens fit the grammar. */
    /* These change as the grammar runs. */
    const token *next;
    status status;
    bool stuck;         /* `next` does not fit. */
    bool says_relation; /* Where it could have said `table`. */
} builder;

/* Feeds the tokens and the end, tokens[count], to the grammar. Returns how many it took. */
int grammar_run(builder *b, const token *tokens, int count);

/* ---- build.c: what all builders use, and statements ---- */

static inline bool building(const builder *b) {
    return b->status == OK && !b->trial;
}

/* From `first` to the end of the rule that is being reduced. */
static inline span build_span(const builder *b, span first) {
    return span_join(first, b->next[-1].at);
}

/* Records `s`, and returns whether all is still well. */
bool build_check(builder *b, status s);
void *build_alloc(builder *b, size_t size);
#define BUILD_NEW(b, type) ((type *)build_alloc(b, sizeof(type)))
#define BUILD_APPEND(b, items, count, item)                                                        \
    (building(b) && build_check(b, APPEND((b)->arena, items, count, item)))
/* Records an error. `hint` may be NULL. Returns NULL, for the caller to pass on. */
void *build_fail(builder *b, span at, const char *hint, const char *format, ...) PRINTF_LIKE(4);
void *build_refuse(builder *b, span at, const char *construct);
/* Whether a tree of this depth is within the limit; if not, records the error. */
bool build_depth(builder *b, int depth, span at);

const char *build_text(builder *b, const token *t);
const char *build_typed_text(builder *b, span at);
value_type build_type(builder *b, span words);
const char *build_option_key(builder *b, const char *start, const token *word);
ast_names names_add(builder *b, ast_names list, const token *name);

void statement_query(builder *b, ast_statement_kind kind, const ast_query *query);
void statement_name(builder *b, const token *name);
/* `standard` is the one bare word that may stand for a path. */
void statement_path(builder *b, const token *path, const char *standard);
void statement_program(builder *b, const token *word, const token *command);
void statement_column(builder *b, const token *name, value_type type);
void statement_option(builder *b, const char *key, const char *text);
void statement_row(builder *b, const token *open, ast_exprs row);
void statement_declare(builder *b);
void statement_table(builder *b, const token *word);
void statement_derive(builder *b, const ast_query *query);

/* ---- build_expr.c ---- */

static inline int expr_depth(const ast_expr *x) {
    return x ? x->depth : 0;
}

int exprs_depth(ast_exprs list);
int orders_depth(ast_orders list);
int over_depth(const ast_over *over);
ast_exprs exprs_add(builder *b, ast_exprs list, const ast_expr *x);
ast_orders orders_add(builder *b, ast_orders list, ast_order order);

ast_expr *node_null(builder *b);
ast_expr *node_literal(builder *b, const token *t);
/* Its `name` is "month" or "nanosecond" if its literal counts those, and "day" if its microseconds
 * were written as days, which a zone may stretch. */
ast_expr *node_interval(builder *b, const ast_amount *amount);
ast_expr *node_column(builder *b, const token *table, const token *name);
/* The same node, with its span from `first` to the end of the rule. */
ast_expr *node_widen(builder *b, const token *first, ast_expr *x);
/* A node that starts where `x` does. `y` and `z` may be NULL. */
ast_expr *node_of(builder *b, ast_expr_kind kind, const ast_expr *x, const ast_expr *y,
                  const ast_expr *z);
ast_expr *node_binary(builder *b, const token *symbol, const ast_expr *x, const ast_expr *y);
ast_expr *node_negate(builder *b, const token *minus, ast_expr *x);
ast_expr *node_not(builder *b, bool negated, ast_expr *x);
ast_expr *node_is(builder *b, const ast_expr *x, const ast_expr *y);
ast_expr *node_in(builder *b, const ast_expr *x, ast_exprs list);
/* A row value, a list or `all`. */
ast_expr *node_several(builder *b, ast_expr_kind kind, const token *first, ast_exprs list);
/* `symbol` is followed by `any`, `some` or `all`. */
ast_expr *node_quantified(builder *b, const token *symbol, const ast_expr *x,
                          const ast_query *query);
ast_expr *node_subquery(builder *b, ast_expr_kind kind, const ast_expr *x, const ast_query *query);
/* An operator that is a call of the function `name`. */
ast_expr *node_operator(builder *b, const char *name, const ast_expr *x, const ast_expr *y,
                        const ast_expr *z);
ast_expr *node_cast(builder *b, const token *first, const ast_expr *x, value_type type);
ast_expr *node_case(builder *b, const token *first, const ast_expr *operand, ast_exprs whens,
                    const ast_expr *otherwise);
/* The call of `function` that some syntax stands for. */
ast_expr *node_syntax_call(builder *b, const char *function, span first, const ast_expr *x,
                           const ast_expr *y);
/* position(a in x), substring(a from x [for y]) or trim([side] [a] from x). */
ast_expr *node_worded_call(builder *b, const token *name, ast_exprs first, const ast_expr *x,
                           const ast_expr *y);
/* interval (x) unit */
ast_expr *node_interval_of(builder *b, const token *first, const ast_expr *x, const token *unit);
ast_expr *node_grouping_sets(builder *b, const token *first, ast_exprs sets);
ast_expr *node_within_group(builder *b, ast_expr *call, ast_orders order);
ast_expr *node_word(builder *b, const token *word); /* As a string. */
ast_expr *node_call(builder *b, const token *name, ast_exprs args, bool distinct, bool star);
/* `rule` is the first word of `ignore nulls` or `respect nulls`. */
ast_expr *node_null_rule(ast_expr *call, const token *rule);
ast_expr *node_order_call(builder *b, ast_expr *call, ast_orders order);
ast_expr *node_finish_call(builder *b, ast_expr *call, const ast_expr *filter,
                           const ast_over *over);

/* ---- build_window.c: amounts, stream windows and `over` ---- */

typedef struct {
    ast_bound_kind kind;
    const ast_amount *amount;
} frame_bound;

typedef struct {
    ast_over *items;
    int count;
} over_list;

/* The amount is negative if its text is; only an interval in an expression may stay so. */
const ast_amount *build_amount(builder *b, const token *size, const token *unit);
const ast_amount *build_unit(builder *b, const token *unit); /* One of it. */
ast_window *window_offset(ast_window *window, const ast_amount *offset);
ast_window *window_new(builder *b, ast_window_kind kind, const ast_amount *size,
                       const ast_amount *slide);
ast_window *window_finish(builder *b, const token *open, ast_exprs partition, ast_window *window);
ast_over *over_frame(builder *b, const token *unit, frame_bound start, frame_bound end);
/* Completes `frame`, or makes a window without one. */
ast_over *over_new(builder *b, const token *first, const token *base, ast_exprs partition,
                   ast_orders order, ast_over *frame);
over_list overs_add(builder *b, over_list list, const token *name, ast_over *over);

/* ---- build_query.c ---- */

typedef struct {
    ast_item *items;
    int count;
} item_list;

typedef struct {
    const token *star;
    const ast_expr *expr;
    const token *name; /* The alias, or the table before a star. */
    ast_exprs excluded;
    item_list replacements;
} select_item;

typedef struct {
    const token *select, *stream_operator;
    item_list items;
    bool distinct;
    ast_exprs distinct_on;
} select_head;

typedef struct {
    const ast_from *from;
    const ast_expr *where;
    ast_exprs group;
    const ast_expr *having;
    over_list windows;
    const ast_expr *qualify;
} select_clauses;

typedef struct {
    ast_orders order;
    const ast_expr *limit, *offset;
} query_ending;

typedef struct {
    ast_with *items;
    int count;
} with_list;

typedef struct {
    ast_join_kind kind;
    bool natural, asof;
} join_operator;

item_list items_add(builder *b, item_list list, select_item item);
with_list with_add(builder *b, with_list list, const token *name, ast_names columns,
                   const ast_query *query);
ast_query *query_select(builder *b, select_head head, const select_clauses *clauses);
/* `rows` are row values, of any one length. */
ast_query *query_values(builder *b, const token *word, ast_exprs rows);
ast_query *query_named(builder *b, const token *name, const ast_window *window);
ast_query *query_stream(builder *b, const token *word, const ast_query *query);
ast_query *query_set(builder *b, const token *word, const ast_query *left, const ast_query *right);
/* `bare` says that no parenthesis stands between the query and its ending. */
ast_query *query_tail(builder *b, ast_query *query, query_ending ending, bool bare);
ast_query *query_with(builder *b, const token *first, with_list list, ast_query *query);

ast_from *from_name(builder *b, const token *name);
ast_from *from_file(builder *b, span path);
ast_from *from_query(builder *b, const ast_query *query);
ast_from *from_call(builder *b, const ast_expr *call);
ast_from *from_columns(builder *b, ast_from *source, ast_names columns);
ast_from *from_label(builder *b, ast_from *source, const token *alias, const ast_window *window);
ast_from *from_join(builder *b, const ast_from *left, join_operator join, const ast_from *right,
                    const ast_expr *on, ast_names using);

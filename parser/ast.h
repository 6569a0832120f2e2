/* ast.h: the syntax tree of statements and queries.
 *
 * A tree lives in one arena, and its spans point into the script, which must outlive it. Names
 * are unquoted, NUL-terminated and in the case that was typed. What is absent is NULL or has a
 * count of 0. No tree is deeper than MAX_NESTING, so a pass over one may recurse. */
#pragma once

#include "core/type/value.h"
#include "parser/ast_def.h"

enum { MAX_NESTING = 1000, MAX_STATEMENT_BYTES = 1 << 20 };

typedef struct ast_expr ast_expr;
typedef struct ast_query ast_query;
typedef struct ast_from ast_from;
typedef struct ast_match ast_match;

typedef struct {
    const ast_expr **items;
    int count;
} ast_exprs;

typedef struct {
    const char **items;
    int count;
    span at;
} ast_names;

/* `number` units of `unit` microseconds each, or a bare number if `unit` is 0. Never negative. */
typedef struct {
    double number;
    bool is_integer; /* Then `integer` is the number, exactly. */
    int64_t integer;
    int64_t unit;
    int64_t months; /* In all, if it counts those; `unit` is then their mean length. */
    span at;
} ast_amount;

typedef struct {
    const ast_expr *expr;
    bool descending;
    bool nulls_first; /* As written; else true when ascending, as in SQLite. */
} ast_order;

typedef struct {
    ast_order *items;
    int count;
} ast_orders;

typedef enum {
    BOUND_UNBOUNDED_PRECEDING,
    BOUND_PRECEDING,
    BOUND_CURRENT_ROW,
    BOUND_FOLLOWING,
    BOUND_UNBOUNDED_FOLLOWING
} ast_bound_kind;

typedef struct {
    ast_bound_kind kind;
    ast_amount amount; /* BOUND_PRECEDING and BOUND_FOLLOWING. */
} ast_bound;

typedef enum { FRAME_NONE, FRAME_ROWS, FRAME_RANGE, FRAME_GROUPS } ast_frame_kind;

/* What follows `over`, or one definition of a `window` clause. */
typedef struct {
    span at;
    const char *name; /* The name that a `window` clause gives it. */
    const char *base; /* The named window that it is, or extends. */
    ast_exprs partition;
    ast_orders order;
    ast_frame_kind frame;
    ast_bound start, end; /* `end` is the current row unless written. */
} ast_over;

/* The negated forms (`not in`, `is not`, `not like`, `notnull`, ...) are an AST_NOT around the
 * plain one, and `isnull` is `is null`. Parentheses and unary plus leave no node, and a signed
 * number is one literal. */
typedef enum {
    AST_LITERAL,  /* `literal`, of any type but timestamp: timestamp '...' is a cast of text. */
    AST_INTERVAL, /* `literal.i64` microseconds, perhaps negative; but see node_interval. */
    AST_COLUMN,   /* [table.]name */
    AST_NEGATE,
    AST_NOT,
    AST_ADD,
    AST_SUBTRACT,
    AST_MULTIPLY,
    AST_DIVIDE,
    AST_MODULO,
    AST_CONCAT,
    AST_EQUAL,
    AST_NOT_EQUAL,
    AST_LESS,
    AST_LESS_EQUAL,
    AST_GREATER,
    AST_GREATER_EQUAL,
    AST_IS, /* Equality in which NULL equals NULL. */
    AST_AND,
    AST_OR,
    AST_IS_TRUE,  /* `x is true`: args[0] is not NULL, and is true. */
    AST_IS_FALSE, /* Likewise. */
    AST_BETWEEN,  /* value, low, high */
    AST_LIKE,     /* text, pattern[, escape] */
    AST_REGEXP,   /* text, pattern */
    AST_IN,       /* args[0] in (args[1], ...); the list may be empty. */
    AST_IN_QUERY, /* args[0] `comparison` any `query`; `all` is the negation of the opposite. */
    AST_EXISTS,   /* `query` */
    AST_SUBQUERY, /* `query`, as a scalar. */
    AST_CASE,     /* condition, result, ..., else: an odd count; a missing else is a NULL. */
    AST_CASE_OF,  /* operand, value, result, ..., else: an even count. */
    AST_CAST,     /* args[0] as `type`; with a `name`, it is try_cast. */
    AST_CALL,     /* name(args) */
    AST_ROW,      /* (args), two or more. */
    AST_LIST,     /* [args] */
    AST_ALL       /* The only term of `group by all` or `order by all`. */
} ast_expr_kind;

struct ast_expr {
    ast_expr_kind kind;
    span at;
    const ast_expr **args;
    int count;
    int depth; /* Of the tree below, for the parser's limit. */
    value literal;
    value_type type;
    bool to_date; /* A cast that leaves out the time of day. */
    const char *table, *name;
    bool quoted; /* A column in double quotes, which may be meant as a string. */
    const ast_query *query;
    ast_expr_kind comparison;
    /* AST_CALL. `star` is f(*), which has no arguments. */
    bool ignores_nulls, distinct, star;
    ast_orders order;
    bool is_builtin; /* No `def` hides this function. */
    bool final;      /* In `match_recognize`. */
    const ast_expr *filter;
    const ast_over *over;
};

typedef enum {
    WINDOW_UNBOUNDED,
    WINDOW_NOW,
    WINDOW_RANGE,
    WINDOW_ROWS,
    WINDOW_SESSION
} ast_window_kind;

/* Sizes and slides are positive, and those of WINDOW_ROWS are whole and bare. */
typedef struct {
    ast_window_kind kind;
    span at;
    ast_exprs partition; /* Only for rows and session windows. */
    ast_amount size;     /* The range, the rows, or the session's gap. */
    bool has_slide;
    ast_amount slide, offset;
} ast_window;

typedef enum { FROM_NAME, FROM_PATH, FROM_QUERY, FROM_JOIN, FROM_CALL, FROM_MATCH } ast_from_kind;
/* A comma and a cross join are inner joins. All joins associate to the left, as in SQLite. */
typedef enum { JOIN_INNER, JOIN_LEFT, JOIN_RIGHT, JOIN_FULL, JOIN_SEMI, JOIN_ANTI } ast_join_kind;

struct ast_from {
    ast_from_kind kind;
    span at;          /* Of the name, the path or the subquery alone; of the whole of a join. */
    const char *name; /* Or the path. */
    const ast_query *query;
    const ast_expr *call; /* Of unnest, range or generate_series. */
    ast_names columns;    /* The names after the alias. */
    /* A join has neither: `(a join b) as x` is made `(select * from a join b) as x`. */
    const char *alias;
    const ast_window *window;
    /* FROM_JOIN; it has at most one of `natural`, `on` and `using`. */
    ast_join_kind join;
    const ast_from *left, *right;
    bool natural, asof;
    const ast_expr *on;
    ast_names using;
    const ast_match *match; /* FROM_MATCH, of the rows of `left`. */
    int depth;
};

typedef struct ast_item {
    span at;              /* The expression as typed, without the alias. */
    const ast_expr *expr; /* NULL for `*` and `table.*`. */
    const char *table;
    const char *alias;
    /* After a star: the columns that it leaves out, and what takes the place of others. */
    ast_exprs excluded;
    const struct ast_item *replacements;
    int replacement_count;
} ast_item;

/* One definition of a `with` clause. */
typedef struct {
    span at;
    const char *name;
    ast_names columns;
    const ast_query *query;
} ast_with;

typedef enum {
    QUERY_SELECT,
    QUERY_UNION, /* Set operations join `left` and `right`. */
    QUERY_EXCEPT,
    QUERY_INTERSECT,
    QUERY_ISTREAM, /* Stream operators are around `left`. */
    QUERY_DSTREAM,
    QUERY_RSTREAM
} ast_query_kind;

/* `select istream(a) from s order by a limit 1` is istream(select a from s order by a limit 1),
 * and a bare name that stands for a query is `select * from name`. */
struct ast_query {
    ast_query_kind kind;
    span at;
    int depth;
    /* Any kind. */
    ast_with *with;
    int with_count;
    ast_orders order;
    const ast_expr *limit, *offset;
    /* Set operations and stream operators. */
    const ast_query *left, *right;
    bool all;
    /* QUERY_SELECT. */
    bool distinct;
    ast_exprs distinct_on;
    ast_item *items;
    int item_count;
    const ast_from *from;
    const ast_expr *where, *having, *qualify;
    ast_exprs group;
    ast_over *windows;
    int window_count;
};

typedef struct {
    span at;
    const char *name;
    value_type type; /* TYPE_NULL if none was written. */
} ast_column;

/* One of `with (key = value, ...)`. A key is in lower case, with hyphens for underscores. A
 * value is a string's content, or else the text as typed; a key alone has the value "true". */
typedef struct {
    span at;
    const char *key, *value;
} ast_option;

typedef enum {
    STATEMENT_QUERY,
    STATEMENT_EXPLAIN,
    STATEMENT_COPY,
    STATEMENT_CREATE, /* With `query`, it is `create ... as`; the columns then have no types. */
    STATEMENT_INSERT, /* `rows`, or else `query`. */
    STATEMENT_DROP,
    STATEMENT_DEF,
    STATEMENT_NOTHING /* Accepted, with no effect: `create index`, `drop index`. */
} ast_statement_kind;

typedef enum { OBJECT_STREAM, OBJECT_TABLE, OBJECT_VIEW } ast_object;
typedef enum { EXPLAIN_PLAN, EXPLAIN_BROOKLET, EXPLAIN_DOT, EXPLAIN_ANALYZE } ast_explain;

typedef struct {
    ast_statement_kind kind;
    span at; /* Without the semicolon. */
    const ast_query *query;
    ast_explain explain;
    ast_object object;
    const char *name;
    span name_at;
    bool if_exists;  /* `if exists`, or for create, `if not exists`. */
    bool or_replace; /* `create or replace`. */
    ast_column *columns;
    int column_count;
    const char *path; /* `from 'path'`, or copy's `to 'path'`; "-" for stdin and stdout. */
    span path_at;
    bool to_program; /* Copy's path is a command. */
    ast_option *options;
    int option_count;
    ast_exprs *rows; /* All of one length. */
    int row_count;
    const ast_def *def;
} ast_statement;

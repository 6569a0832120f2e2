/* ast_def.h: the syntax tree of `def`s and of Brooklet programs. It follows the rules of ast.h.
 *
 * Statements are expressions too, whose value is null. Local names are case-sensitive; the names
 * of `def`s and of fields are not, because queries and files spell them. */
#pragma once

#include "core/failure.h"
#include "core/type/value.h"

typedef struct {
    const char *name;
    span at;
} def_name;

typedef enum {
    DEF_LITERAL, /* `literal`: null, a boolean, an integer, a real or text. */
    DEF_NAME,    /* `name` */
    DEF_NEGATE,
    DEF_NOT,
    DEF_ADD,
    DEF_SUBTRACT,
    DEF_MULTIPLY,
    DEF_DIVIDE,
    DEF_MODULO,
    DEF_EQUAL,
    DEF_NOT_EQUAL,
    DEF_LESS,
    DEF_LESS_EQUAL,
    DEF_GREATER,
    DEF_GREATER_EQUAL,
    DEF_AND,
    DEF_OR,
    DEF_COALESCE, /* a ?? b */
    DEF_TUPLE,    /* Two or more args. */
    DEF_LIST,
    DEF_RECORD, /* names[i]: args[i] */
    DEF_FIELD,  /* args[0].name */
    DEF_INDEX,  /* args[0][args[1]] */
    DEF_METHOD, /* args[0].name(args[1], ...) */
    DEF_CALL,   /* name(args), of another `def`. */
    DEF_FUN,    /* fun(names) = args[0] */
    DEF_IF,     /* condition, then[, else]. The branches are blocks, or `else` is another if. */
    DEF_BLOCK,  /* args in turn; the value is the last one's, or null if there is none. */
    DEF_VAL,    /* val names = args[0]; several names take a tuple apart. */
    DEF_VAR,    /* Likewise. */
    DEF_ASSIGN, /* name = args[0]. `x += e` is parsed as `x = x + e`, and so on. */
    DEF_FOR     /* for names in args[0] args[1]; several names take each element apart. */
} def_node_kind;

typedef struct def_node {
    def_node_kind kind;
    span at;
    const struct def_node **args;
    int count;
    int depth;
    value literal;
    const char *name;
    span name_at;
    def_name *names;
    int name_count;
} def_node;

/* A type as written: `f64` has only a name, and `Vec[Bid]` has the element "Bid". The name is
 * NULL if no type was written. A tuple type, or an element that is no plain name, is its text. */
typedef struct {
    const char *name, *element;
    span at;
} def_type;

typedef struct {
    const char *name;
    span at;
    def_type type;
} def_parameter;

typedef struct ast_def {
    const char *name;
    span at, name_at;
    def_parameter *parameters;
    int parameter_count;
    def_type result;
    const def_node *body;
} ast_def;

/* One side of a Brooklet operator. Variables are named without their dollar sign. */
typedef struct {
    def_name *queues, *variables;
    int queue_count, variable_count;
} ast_ports;

typedef struct {
    span at;
    def_name function;
    ast_ports out, in;
} ast_operator;

typedef struct {
    span at;
    def_name *outputs, *inputs;
    int output_count, input_count;
    ast_operator *operators;
    int operator_count;
    const ast_def **defs;
    int def_count;
} ast_brooklet;

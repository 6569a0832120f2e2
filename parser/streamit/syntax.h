/* syntax.h: a StreamIt program as a tree. Every node has the same parts, so one walk serves all;
 * each kind says which it uses. No tree is deeper than SI_MAX_DEPTH. */
#pragma once

#include "core/arena.h"
#include "core/failure.h"

enum { SI_MAX_DEPTH = 1000 };

typedef enum {
    SI_NOTHING,
    SI_TYPE, /* `name`, then a size in each of `items`; SI_NOTHING for [] */
    /* Expressions. */
    SI_INTEGER,   /* `integer` */
    SI_REAL,      /* `real` */
    SI_IMAGINARY, /* `real` */
    SI_TRUTH,     /* `integer` */
    SI_TEXT,      /* `name`, of `integer` bytes */
    SI_NAME,      /* `name` */
    SI_LIST,      /* { items } */
    SI_CALL,      /* name(items) */
    SI_INDEX,     /* left[right] */
    SI_MEMBER,    /* left.name */
    SI_CAST,      /* (type)left */
    SI_UNARY,     /* op left */
    SI_BINARY,    /* left op right */
    SI_CHOICE,    /* test ? left : right */
    SI_PREFIX,    /* ++left, where `op` is SI_PLUS or SI_MINUS */
    SI_POSTFIX,   /* left++ */
    /* Statements. */
    SI_VARIABLE,  /* name = right; as a parameter, it has a `type` */
    SI_VARIABLES, /* type items */
    SI_ASSIGN,    /* left op= right */
    SI_BLOCK,     /* items */
    SI_IF,        /* if (test) left else right */
    SI_FOR,       /* for (left; test; right) body, which is also `while` */
    SI_DO,        /* do body while (test) */
    SI_BREAK,
    SI_CONTINUE,
    SI_RETURN, /* left */
    SI_ADD,    /* These three have an SI_USE or a stream in `left`. */
    SI_BODY,
    SI_LOOP,
    SI_SPLIT, /* `left` is SI_DUPLICATE or SI_ROUNDROBIN. */
    SI_JOIN,
    SI_ENQUEUE, /* left */
    SI_DUPLICATE,
    SI_ROUNDROBIN, /* items */
    SI_USE,        /* name<type>(items) */
    /* Declarations. A stream is left->right name(items) body. */
    SI_FILTER,
    SI_PIPELINE,
    SI_SPLITJOIN,
    SI_FEEDBACKLOOP,
    SI_STRUCT, /* name body */
    SI_STATIC, /* body */
    SI_INIT,   /* body */
    SI_WORK,   /* The rates are the items of `left`; then `body`. */
    SI_PREWORK,
    SI_HELPER, /* The same, after type name(items). */
    SI_PEEK,   /* A rate: `left`, which is NULL if it is dynamic. */
    SI_POP,
    SI_PUSH
} si_kind;

typedef enum {
    SI_NO_OPERATOR,
    SI_PLUS,
    SI_MINUS,
    SI_TIMES,
    SI_DIVIDE,
    SI_MODULO,
    SI_LEFT,
    SI_RIGHT,
    SI_BIT_AND,
    SI_BIT_OR,
    SI_BIT_XOR,
    SI_EQUAL,
    SI_UNEQUAL,
    SI_LESS,
    SI_AT_MOST,
    SI_GREATER,
    SI_AT_LEAST,
    SI_AND,
    SI_OR,
    SI_NOT,
    SI_COMPLEMENT
} si_operator;

typedef struct si_syntax si_syntax;

typedef struct {
    const si_syntax **at;
    int count;
} si_list;

struct si_syntax {
    si_kind kind;
    span at; /* Its name, keyword or operator. */
    const char *name;
    si_operator op;
    const si_syntax *type, *test, *left, *right, *body;
    si_list items;
    int64_t integer;
    float real;
    int depth;
};

/* Gives the declarations of `text`, which must outlive them. */
status streamit_parse(const char *text, arena *a, si_list *out, failure *err);

/* Whether `holds` is true of `x`, which may be NULL, or of anything within it. */
bool si_syntax_any(const si_syntax *x, bool holds(const si_syntax *, const void *),
                   const void *context);

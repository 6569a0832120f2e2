/* syntax.h: a Sawzall script as a tree. Types, expressions and statements are all nodes, and no
 * tree is deeper than MAX_SZL_DEPTH. */
#pragma once

#include "core/arena.h"
#include "core/failure.h"

enum { MAX_SZL_DEPTH = 1000 };

/* Each comment lists the node's kids. Those in brackets may be NULL. */
typedef enum {
    SYNTAX_LIST,
    /* Types. A name is one too. */
    SYNTAX_PART,          /* type; with a `text` if it has a name */
    SYNTAX_ARRAY_TYPE,    /* part */
    SYNTAX_MAP_TYPE,      /* part, part */
    SYNTAX_TUPLE_TYPE,    /* parts... */
    SYNTAX_FUNCTION_TYPE, /* list of parts, [part] */
    SYNTAX_TABLE_TYPE,    /* [size], list of parts, part, [part], list of clauses; `text` */
    SYNTAX_FILE,          /* arguments... */
    SYNTAX_FORMAT,        /* arguments... */
    /* Expressions. */
    SYNTAX_NAME,
    SYNTAX_LITERAL,
    SYNTAX_LENGTH,
    SYNTAX_COMPOSITE, /* elements and pairs... */
    SYNTAX_NO_PAIRS,
    SYNTAX_PAIR,     /* key, value */
    SYNTAX_FUNCTION, /* type, block */
    SYNTAX_VALUED,   /* block */
    SYNTAX_UNARY,    /* operand */
    SYNTAX_BINARY,   /* left, right */
    SYNTAX_FIELD,    /* tuple; `text` */
    SYNTAX_INDEX,    /* container, index */
    SYNTAX_SLICE,    /* container, from, to */
    SYNTAX_CALL,     /* function, list of arguments */
    SYNTAX_MARKED,   /* an argument of saw, after the word in `text` */
    /* Statements. */
    SYNTAX_BLOCK,      /* statements... */
    SYNTAX_TYPE,       /* type; `text` */
    SYNTAX_VARIABLE,   /* [type], [value]; `text` */
    SYNTAX_ASSIGN,     /* target, value */
    SYNTAX_STEP,       /* target */
    SYNTAX_EVALUATE,   /* expression */
    SYNTAX_IF,         /* condition, statement, [statement] */
    SYNTAX_FOR,        /* [statement], [condition], [statement], statement */
    SYNTAX_DO,         /* statement, condition */
    SYNTAX_SWITCH,     /* value, list of cases */
    SYNTAX_CASE,       /* [list of labels], block */
    SYNTAX_WHEN,       /* list of quantifiers, condition, statement */
    SYNTAX_QUANTIFIER, /* type; `text` */
    SYNTAX_EMIT,       /* target, value, [weight] */
    SYNTAX_RETURN,     /* [value] */
    SYNTAX_RESULT,     /* value */
    SYNTAX_BREAK,
    SYNTAX_CONTINUE
} szl_syntax;

/* Which operator, literal or quantifier a token or a node is. */
typedef enum {
    FORM_NONE,
    FORM_PLUS,
    FORM_MINUS,
    FORM_TIMES,
    FORM_DIVIDE,
    FORM_REMAINDER,
    FORM_LEFT,
    FORM_RIGHT,
    FORM_BIT_AND,
    FORM_BIT_OR,
    FORM_BIT_XOR,
    FORM_EQUAL,
    FORM_UNEQUAL,
    FORM_LESS,
    FORM_AT_MOST,
    FORM_GREATER,
    FORM_AT_LEAST,
    FORM_AND,
    FORM_OR,
    FORM_AND_THEN,
    FORM_OR_ELSE,
    FORM_NOT,
    FORM_COMPLEMENT,
    FORM_INT,
    FORM_LEAST_INT, /* 2^63, which needs a minus sign. */
    FORM_UINT,
    FORM_FINGERPRINT,
    FORM_TIME,
    FORM_FLOAT,
    FORM_STRING,
    FORM_BYTES,
    FORM_TIME_TEXT,
    FORM_SOME,
    FORM_EACH,
    FORM_ALL,
    FORM_STATIC
} szl_form;

typedef struct szl_node {
    szl_syntax kind;
    szl_form form;
    span at;
    const char *text; /* A name, or a literal's bytes; a NUL follows. */
    size_t length;
    uint64_t bits; /* Of a literal number. */
    struct szl_node **kids;
    int count, depth;
    /* Left by the checker's first pass. Of what declares a variable: */
    bool is_captured, is_assigned, is_assigned_within;
    bool is_patched; /* It is text, and one of its elements is assigned to. */
    bool has_frame;  /* Of what is compiled as a function. */
} szl_node;

typedef struct {
    const char *path, *text;
} szl_included;

typedef struct {
    szl_node *block;
    szl_included *included;
    int included_count;
    bool refuses_includes; /* Set by the caller, if no file may be opened. */
} szl_script;

/* `file`, which may be NULL, is what includes are relative to. `out` starts as zeros, and lists the
 * included files even after an error. The tree lives in `a`, and points into `text`. */
status szl_parse(const char *text, const char *file, arena *a, szl_script *out, failure *err);

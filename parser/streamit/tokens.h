/* tokens.h: what the tokenizer, the grammar and the parser's driver share. */
#pragma once

#include "parser/streamit/syntax.h"

typedef struct {
    int code; /* One of the grammar's; 0 at the end. */
    span at;
    si_operator op;
    si_kind kind; /* Of the node that a literal or a keyword makes. */
} si_token;

typedef struct {
    si_token *at; /* A block of mem_alloc. */
    size_t capacity;
    int count; /* The end follows these. */
} si_tokens;

/* tokens.c. The caller frees `out->at`, even after a failure. */
status si_tokenize(const char *text, memory *mem, si_tokens *out, failure *err);

/* literals.c: fills in the value of a node that has its kind and place. */
status si_read_literal(si_syntax *x, arena *a, failure *err);

/* The first error sticks, and the functions below then give NULL or an empty list. */
typedef struct {
    arena *arena;
    failure *err;
    status status;
    bool stuck; /* The last token does not fit. */
    si_list declarations;
} si_builder;

/* parse.c */
/* `made`, placed at the token, and named by it if it is a word. Without a kind, it takes the
 * token's; and it always takes its operator. */
const si_syntax *si_make(si_builder *b, const si_token *t, si_syntax made);
si_list si_append(si_builder *b, si_list list, const si_syntax *x);
status si_fail_too_deep(span at, failure *err);

/* grammar.y: gives how many of the `count` tokens it took. */
int si_grammar_run(si_builder *b, const si_token *tokens, int count);

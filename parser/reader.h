/* reader.h: a cursor over the tokens of `def`s and Brooklet programs.
 *
 * These are read by recursive descent, not by lemon: where a line break or a brace ends a
 * statement, and whether `{` opens a block or a record, is easier to say in code. */
#pragma once

#include "parser/ast.h"
#include "parser/lexer.h"

typedef struct {
    arena *arena;
    failure *err;
    lexer lex;
    token next, last; /* `last` has been taken, and `next` has not. */
    uint32_t start;   /* Of the statement, for the limit on its length. */
    int depth;
} reader;

reader reader_at(const char *script, size_t offset, arena *a, failure *err);
token reader_next(reader *r);
/* The token after `next`, or the one after that. */
token reader_peek(const reader *r, int ahead);
/* Takes the next token if it is this word or symbol. */
bool reader_accept(reader *r, const char *text);
status reader_expect(reader *r, const char *text);
/* Fails with "expected `wanted`, but found ...". */
status reader_fail(reader *r, const char *wanted);
/* A word, or a name in backticks. `wanted` says what it names. */
status reader_name(reader *r, const char *wanted, def_name *out);

/* Whether the tokens that `lex` gives next start a `def`. */
bool starts_def(lexer lex);
/* Reads from the word `def` to the end of the body, and any semicolon after it. */
status read_def(reader *r, const ast_def **out);

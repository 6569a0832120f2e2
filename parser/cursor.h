/* cursor.h: a cursor over the tokens of `def`s and Brooklet programs.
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
} cursor;

cursor cursor_at(const char *script, size_t offset, arena *a, failure *err);
token cursor_next(cursor *c);
/* The token after `next`, or the one after that. */
token cursor_peek(const cursor *c, int ahead);
/* Takes the next token if it is this word or symbol. */
bool cursor_accept(cursor *c, const char *text);
status cursor_expect(cursor *c, const char *text);
/* Fails with "expected `wanted`, but found ...". */
status cursor_fail(cursor *c, const char *wanted);
/* A word, or a name in backticks. `wanted` says what it names. */
status cursor_name(cursor *c, const char *wanted, def_name *out);

/* Whether the tokens that `lex` gives next start a `def`. */
bool starts_def(lexer lex);
/* Reads from the word `def` to the end of the body, and any semicolon after it. */
status read_def(cursor *c, const ast_def **out);

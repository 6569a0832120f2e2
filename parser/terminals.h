/* terminals.h: which of the grammar's terminals each token of a statement is. */
#pragma once

#include "parser/grammar.h" /* Made by lemon. */
#include "parser/lexer.h"

typedef enum {
    WORD_RESERVED, /* Never a name, unless quoted or after a dot. Symbols are these too. */
    WORD_SOFT,     /* A name wherever the grammar has no use for the keyword. */
    WORD_OPENER    /* Soft, and also a name before a comma or `from`, which cannot follow it. */
} word_class;

typedef struct {
    const char *text;
    short code;
    word_class class;
} terminal;

/* The keywords, then the symbols; NULL once `index` is past the last. */
const terminal *terminal_at(int index);
/* The keyword or symbol that `t` spells, if any. */
const terminal *terminal_of(const token *t);
/* Whether `t` is a quoted name, or a word that is not reserved. */
bool could_be_name(const token *t);

/* Sets the code of each token. tokens[count] is the end, and gets the code 0. */
void assign_terminals(token *tokens, int count);

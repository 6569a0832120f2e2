/* script.h: a parsed script. Trees and error positions point into its text, so whatever keeps a
 * tree (a view, a `def`, a standing query) keeps a reference to the script. */
#pragma once

#include "parser/parser.h"

typedef struct {
    arena arena;
    int references;
    const char *text;
    const ast_statement **statements; /* Those before the first syntax error. */
    int count;
    bool is_program; /* It is Brooklet, and has no statements. */
} script;

/* Copies `text`. NULL if there is no memory. */
script *script_new(const char *text, memory *mem);
/* After a syntax error, the statements before it are still there to be run. */
status script_parse(script *s, failure *err);
/* Keeps `s` until `a` is freed. */
status script_keep(script *s, arena *a);
void script_release(script *s);

/* Every word that could name a column or an input. */
status script_words(const script *s, arena *a, ast_names *out);

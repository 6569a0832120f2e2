/* parser.h: from text to syntax trees.
 *
 * Every text is NUL-terminated. Trees are allocated in the given arena and point into the text,
 * so keep the text as long as the trees. A fault in the text gives ERR_QUERY. */
#pragma once

#include "parser/ast.h"

/* Parses the statement at script + *offset, and moves *offset past it and its semicolon, which
 * the last statement may lack. Sets `*out` to NULL when no statement is left. After an error,
 * *offset is past the faulty statement, so a shell can go on. */
status parse_statement(const char *script, size_t *offset, arena *a, const ast_statement **out,
                       failure *err);

typedef struct {
    const ast_statement **statements;
    int count;
} ast_script;

/* After an error, `out` has the statements before it. */
status parse_script(const char *script, arena *a, ast_script *out, failure *err);

/* Whether `text` has a statement, and ends where one ends: at a semicolon or a `def`'s closing
 * brace, outside any string or comment. It does not parse. */
bool statement_is_complete(const char *text);
/* Whether `text` has nothing but spaces, comments and semicolons. */
bool text_is_blank(const char *text);

/* The keywords, in lower case, for completion: NULL once `index` is past the last. */
const char *keyword_at(int index);

/* Every word or quoted name in `text` that could name a column, unquoted; some may repeat. */
status list_identifiers(span text, arena *a, ast_names *out);

/* Whether `text` is a Brooklet program, perhaps with `explain [brooklet | dot | analyze]` before
 * it, and not statements. Its `def`s may stand before, among or after the operators. */
bool text_is_brooklet(const char *text);

typedef struct {
    ast_brooklet program;
    bool explained;
    ast_explain explain;
} ast_brooklet_script;

status parse_brooklet(const char *text, arena *a, ast_brooklet_script *out, failure *err);

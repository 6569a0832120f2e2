/* build_match.h: the builders of `match_recognize`. */
#pragma once

#include "parser/ast_match.h"
#include "parser/build.h"

/* Gives terminals to what means something only in the clause that `word` starts: the tokens of its
 * pattern, and `running` and `final`. Returns its last token. */
token *assign_match_terminals(token *word);

typedef struct {
    ast_skip skip;
    const char *skip_name;
    span skip_at;
} match_skipping;

match_skipping match_skip_to(builder *b, ast_skip skip, const token *variable);
item_list defines_add(builder *b, item_list list, const token *variable, const ast_expr *condition);
/* Reads the tokens after `open`, by recursive descent. */
const ast_pattern *build_pattern(builder *b, const token *open);
/* count(X.*) has one argument: the column "*" of X. */
ast_expr *node_count_of(builder *b, const token *name, const token *variable);
ast_expr *node_in_match(builder *b, const token *running_or_final, ast_expr *call);
ast_from *from_match(builder *b, const ast_from *source, ast_match match);

/* diagnose.h: says why a statement does not fit the grammar. */
#pragma once

#include "parser/lexer.h"

/* The grammar stopped at tokens[stuck]; tokens[count] is the end. Returns the error's status. */
status diagnose_syntax(const token *tokens, int count, int stuck, memory *mem, failure *err);

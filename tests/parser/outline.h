/* outline.h: syntax trees as short S-expressions, so that a test states a whole tree in a line. */
#pragma once

#include "core/buffer.h"
#include "parser/ast.h"

void outline_statement(buffer *out, const ast_statement *s);
void outline_brooklet(buffer *out, const ast_brooklet *program);

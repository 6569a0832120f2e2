/* tokens.h: a script as tokens, with those of its included files in their places. */
#pragma once

#include "core/buffer.h"
#include "parser/sawzall/grammar.h"
#include "parser/sawzall/syntax.h"

typedef struct {
    int kind; /* 0 at the end. */
    szl_form form;
    span at;
    const char *text; /* As in a node. */
    size_t length;
    uint64_t bits;
} szl_token;

/* Appends szl_tokens to `tokens`; the last is the end. Their text lives in `a`. */
status szl_tokenize(const char *text, const char *file, arena *a, szl_script *script,
                    buffer *tokens, failure *err);

/* literals.c. The first says whether a literal starts at `p`. The second reads the one at the start
 * of `t->at`, and fills in the rest of `t`. */
bool szl_starts_literal(const char *p);
status szl_read_literal(szl_token *t, arena *a, failure *err);

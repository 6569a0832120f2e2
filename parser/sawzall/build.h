/* build.h: what the grammar's actions call. The first error sticks, and they then give NULL. */
#pragma once

#include "parser/sawzall/tokens.h"

typedef struct {
    arena *arena;
    failure *err;
    status status;
    bool stuck; /* The last token cannot come here. */
    const szl_token *last;
    szl_node *script;
} szl_builder;

/* The node has the place, form and text of `t`, unless that is NULL. */
szl_node *szl_make(szl_builder *b, szl_syntax kind, const szl_token *t, szl_node *const *kids,
                   int count);
/* Returns `list`. */
szl_node *szl_push(szl_builder *b, szl_node *list, szl_node *kid);
/* Gives a list its kind and its place. */
szl_node *szl_become(szl_node *list, szl_syntax kind, const szl_token *t);
szl_node *szl_make_static(szl_node *variable);
szl_node *szl_leave_out(szl_builder *b, const szl_token *t, const char *fact);

#define SZL_KIDS(...)                                                                              \
    (szl_node *const[]) {                                                                          \
        __VA_ARGS__                                                                                \
    }
#define MAKE(kind, t, ...)                                                                         \
    szl_make(b, SYNTAX_##kind, t, SZL_KIDS(__VA_ARGS__), COUNT_OF((SZL_KIDS(__VA_ARGS__))))
#define LEAF(kind, t) szl_make(b, SYNTAX_##kind, t, NULL, 0)

/* grammar.y: feeds `count` tokens, or fewer if it fails or is stuck. */
void szl_feed(szl_builder *b, const szl_token *tokens, size_t count);

/* bind.h: from a syntax tree to a logical plan, with names resolved and types checked. */
#pragma once

#include "planner/node.h"

/* What a query gives. */
typedef struct {
    const node *node;
    index_list columns;
    const char **names;
    ordering order; /* Its keys need not be among the columns. */
    bool is_stream; /* `node` is a stream operator. */
} relation;

relation bind_statement(planner *p, const ast_query *query);
/* A stream operator around `r`. */
relation relation_to_stream(planner *p, relation r, stream_kind kind);

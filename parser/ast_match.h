/* ast_match.h: the syntax tree of `match_recognize`. */
#pragma once

#include "parser/ast.h"

typedef enum {
    PATTERN_VARIABLE,
    PATTERN_SEQUENCE,
    PATTERN_EITHER,
    PATTERN_REPEAT
} ast_pattern_kind;

enum { REPEAT_ANY = -1, MAX_PATTERN_SIZE = 1000 };

typedef struct ast_pattern {
    ast_pattern_kind kind;
    span at;
    const char *name;
    const struct ast_pattern **parts; /* A repeat has one. */
    int count;
    int least, most;
    bool reluctant;
} ast_pattern;

/* In the order of match_skip. */
typedef enum { AFTER_LAST_ROW, AFTER_FIRST_ROW, AT_FIRST_OF, AT_LAST_OF } ast_skip;

struct ast_match {
    span at;
    ast_exprs partition;
    ast_orders order;
    ast_item *measures, *defines; /* A definition's alias is its variable, and `at` that name. */
    int measure_count, define_count;
    bool all_rows;
    ast_skip skip;
    const char *skip_name;
    span skip_at;
    const ast_pattern *pattern;
    const ast_amount *within;
};

/* references.h: what a query reads, found from its syntax alone.
 *
 * Planning opens inputs and waits for their first rows. Some choices must come before that:
 * which run a query joins, which name stands for standard input, and which line is a header. */
#pragma once

#include "engine/catalog/catalog.h"

typedef struct {
    const ast_from **names; /* Each name or path in FROM, but for those that `with` defines. */
    int name_count;
    object **views; /* The views and derived streams that were looked into, each once. */
    int view_count;
    bool timed_window; /* It has a range or session window. */
} references;

status references_of(const ast_query *query, const catalog *c, arena *a, references *out);

/* The names that the script's statements, views expanded, may mean as columns of `input`, which
 * is a name or a path. Some may repeat. Of a Brooklet program it gives every word. */
status columns_asked_of(const char *input, script *s, const catalog *c, arena *a, ast_names *out);

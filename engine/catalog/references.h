/* references.h: what a query reads, found from its syntax alone.
 *
 * Planning opens inputs and waits for their first rows. Some choices must come before that:
 * which run a query joins, and which name stands for standard input. */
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

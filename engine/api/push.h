/* push.h: what `insert` shares with cql_push. */
#pragma once

#include "core/rows/ring.h"
#include "engine/handle.h"

/* Fails unless `name` is declared with columns and no source. */
status push_find_target(cql *db, const char *name, span at, object **out);
/* Gives `count` whole rows to the standing queries that read `o`, or keeps them if none does. */
status push_rows(cql *db, object *o, const value *values, size_t count, span at);
/* Converts `values`, whose `valid` must last as long as `b`, into its column `c`. */
status push_fill_column(cql *db, batch *b, const object *o, int c, const vector *values);
/* Adds a ring of batches of the declared columns, as one step. */
status push_parts(cql *db, object *o, const ring *parts);

/* push.h: what `insert` shares with cql_push. */
#pragma once

#include "engine/handle.h"

/* Fails unless `name` is declared with columns and no source. */
status push_find_target(cql *db, const char *name, span at, object **out);
/* Gives `count` whole rows to the standing queries that read `o`, or keeps them if none does. */
status push_rows(cql *db, object *o, const value *values, size_t count, span at);

/* standing.h: the queries that stay with a handle between calls. Each is a run of its own, so
 * that it can end or fail alone. */
#pragma once

#include "engine/run/run.h"

/* Opens the run of the next standing query, resumed if cql_restore has a snapshot for it. Close
 * `*out` after a failure. */
status standing_open(cql *db, script *from, span text, run **out);
/* Takes over `r`, even on failure; starts it, and delivers the results that it has already. */
status standing_add(cql *db, run *r);

/* Ends the pushed streams of the queries numbered above `last`, and runs those to their end. If
 * `outcome` is an error, it only closes them. */
status standing_conclude(cql *db, int last, status outcome);
void standing_abandon_all(cql *db);

/* What standing_apply does to a pushed source. */
typedef status source_action(source *s, void *context, failure *err);
/* Acts on each standing query that reads `stream`, and delivers its results. `*taken`, unless it
 * is NULL, tells whether there were any. */
status standing_apply(cql *db, const object *stream, source_action *action, void *context,
                      bool *taken);

/* The run that cql_divide left standing, or NULL; and an end to it, after it has failed. */
run *standing_part(const cql *db);
void standing_retire_part(cql *db);

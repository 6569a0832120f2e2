/* standing.h: the queries that stay with a handle between calls. Each is a run of its own, so
 * that it can end or fail alone. */
#pragma once

#include "engine/run/run.h"

/* Opens the run of the next standing query, resumed if cql_restore has a snapshot for it. Close
 * `*out` after a failure. */
status standing_open(cql *db, script *from, span text, run **out);
/* Takes over `r`, even on failure; starts it, and delivers the results that it has already. */
status standing_add(cql *db, run *r);

/* Gives `part` to the standing queries that read `stream`, and delivers their results. `*taken`
 * tells whether there were any. */
status standing_push(cql *db, const object *stream, batch *part, bool *taken);
/* Ends the pushed streams of the queries numbered above `last`, and runs those to their end. If
 * `outcome` is an error, it only closes them. */
status standing_conclude(cql *db, int last, status outcome);
void standing_abandon_all(cql *db);

/* What standing_apply does to a pushed source. */
typedef status source_action(source *s, void *context, failure *err);
/* Like standing_push, for any action. `taken` may be NULL. */
status standing_apply(cql *db, const object *stream, source_action *action, void *context,
                      bool *taken);

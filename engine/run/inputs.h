/* inputs.h: from names to a run's sources.
 *
 * Queries that use one name share one source. A table's source has the rows that the table had
 * when the query was planned, so a later `insert` gives the next query a source of its own. */
#pragma once

#include "engine/run/run.h"

/* Resolves a name for `q`: see plan_options.find. */
status run_find(run *r, run_query *q, const char *name, bool is_path, span at,
                catalog_entry *entry);
/* Opens a file, or "-", for `q` to read as raw lines. Unless those that were added before it are
 * followed, it waits for them to end. Nothing is read until the run starts. */
status run_add_lines(run *r, run_query *q, const char *path, source **out);

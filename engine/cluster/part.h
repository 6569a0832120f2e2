/* part.h: a standing query as one part of a query that runs on a cluster. */
#pragma once

#include "engine/run/run.h"

/* Fails unless the handle is free for a part, and the script is declarations and then a query. */
status part_check_script(cql *db, const script *in);
/* Before planning. A role of 0 changes nothing. */
void part_assign(run_plan *p, cql_role role);
/* Between run_plan_query and run_add: puts the part that the run's role has in the query's place.
 */
status part_plan(run *r, run_query *q);
/* Gives all the parcels or results that the part holds. `reached` is as for cql_deliver. */
status part_deliver(run *r, int64_t *reached);

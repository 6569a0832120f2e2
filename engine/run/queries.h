/* queries.h: adding queries to a run that has not started. */
#pragma once

#include "engine/run/run.h"

/* Plans a query, which opens its inputs and waits for their first rows. */
status run_plan_query(run *r, const ast_query *query, result_use use, run_query **out);
/* Fills in `options` so that the result goes to the host. */
status run_print_to(run *r, run_query *q, listener to, span at, sink_options *options);
/* Adds the plan's operators to the program, sends their result to a sink, and makes `q` part of the
 * run. */
status run_add(run *r, run_query *q, const sink_options *options, span at);
/* The same, for a result that is formatted and thrown away. */
status run_add_unseen(run *r, run_query *q);

/* For a caller that does its own planning, from a zeroed `q` in the run's arena. */
/* Options whose `find` opens inputs for `q`. */
status run_plan_options(run *r, run_query *q, const plan_options **out);
/* Gives `q`, whose inputs are known, the shape that was planned for it. */
status run_set_shape(run *r, run_query *q, const result_shape *planned);

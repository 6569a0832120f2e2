/* worker.h: the key groups that one worker of a cluster runs.
 *
 * The groups share one program, and each has an executor of its own. So a group's state is just its
 * variables, whatever the operators, and can move to another worker as it is. Their results are
 * merged by time, and go to the run's own program, which has only the sink. */
#pragma once

#include "engine/run/plan.h"

/* The worker lives in the plan's arena. `results` is an input queue of the run's program. */
status worker_open(run_plan *p, plan *query, int results);

/* Starts a group: from what worker_save_group gave, or if `bytes` is NULL, afresh. */
status worker_open_group(worker *w, int group, const void *bytes, size_t size);
status worker_save_group(worker *w, int group, buffer *out);

status worker_receive(worker *w, int sender, const void *bytes, size_t size);
/* For an input that senders give; `time` is in microseconds. */
status worker_advance(worker *w, const source *input, int64_t time);
/* Passes on the results that it holds. No later one is before `*reached`, in microseconds. */
status worker_deliver(worker *w, int64_t *reached);
/* Ends every input of every group, and then the result. */
status worker_end(worker *w);

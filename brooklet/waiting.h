/* waiting.h: rows that a wrapper holds until their time has come. */
#pragma once

#include "brooklet/wrappers.h"

/* Keeps the rows of `item`, if it has any. */
status waiting_hold(wrapper_state *w, int port, batch *item, memory *mem);
/* The first batch held, or NULL. */
batch *waiting_first(const waiting_input *in);
/* Hands over the next `rows` rows of the first batch. NULL on failure. */
batch *waiting_take(wrapper_state *w, int port, uint32_t rows);

/* R2R's step for an operator that waits: takes in `item`, sets the step's progress and ticks,
 * and gives the function all that is READY. */
status waiting_step(call *c, batch *item, int port);
/* Fires on the held rows through `closed`, in batches that split no instant. */
status waiting_release_instants(call *c, int port, int64_t closed);

/* bundle.h: all that a copy made by fission emits for one item, travelling as one item. */
#pragma once

#include "brooklet/operator.h"
#include "core/rows/ring.h"

typedef struct {
    ring results; /* See batch_queue_push. */
    int copies; /* Of an operator with keys: how many take this step. They are the first so many. */
    status status;
    failure err;
} bundle;

extern const payload_kind bundle_payload;

/* An item whose payload is `size` zero bytes that start with an empty bundle; NULL on failure. */
batch *bundle_new(memory *mem, size_t size);
/* Emits its results in turn, and gives its outcome. */
status bundle_emit(bundle *b, step *s);
/* The status of the step that made it, whose failure becomes that of `s`. */
status bundle_outcome(const bundle *b, step *s);

/* The variable of an operator that reads bundles: a queue of them for each input. Its parameter is
 * the number of inputs, an int. */
typedef struct {
    ring *inputs;
    int count;
    int turn;
} bundle_queues;

status bundle_queues_open(step *s);
void bundle_queues_release(void *variable);

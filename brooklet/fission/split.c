/* split.c: Split and Join. */
#include "brooklet/fission/bundle.h"
#include "brooklet/fission/fission.h"

static status split_fire(step *s, batch *item, int port) {
    int *turn = s->state;
    port = *turn;
    *turn = (port + 1) % *(const int *)s->params;
    return step_emit(s, port, batch_retain(item));
}

const operator_class split_class = {.name = "Split", .state.size = sizeof(int), .fire = split_fire};

static status join_fire(step *s, batch *item, int port) {
    bundle_queues *q = s->state;
    TRY(batch_queue_push(&q->inputs[port], batch_retain(item), s->mem));
    for (; q->inputs[q->turn].count; q->turn = (q->turn + 1) % q->count) {
        TRY(bundle_emit(batch_payload(batch_queue_at(&q->inputs[q->turn], 0), &bundle_payload), s));
        batch_release(batch_queue_take(&q->inputs[q->turn]));
    }
    return OK;
}

const operator_class join_class = {
    .name = "Join",
    .state = {sizeof(bundle_queues), bundle_queues_open, .release = bundle_queues_release},
    .fire = join_fire,
};

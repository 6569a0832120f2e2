#include "brooklet/fission/bundle.h"

const payload_kind bundle_payload = {"a copy's results"};

static void release_results(void *results) {
    batch_queue_free(results);
}

batch *bundle_new(memory *mem, size_t size) {
    batch *item = batch_new(mem, 0);
    bundle *b =
        item ? batch_set_payload(item, &bundle_payload, arena_zalloc(&item->arena, size)) : NULL;
    if (b && arena_defer(&item->arena, release_results, &b->results) == OK)
        return item;
    batch_release(item);
    return NULL;
}

status bundle_outcome(const bundle *b, step *s) {
    if (b->status != OK && b->status != ERR_STOPPED &&
        (b->status != ERR_MEMORY || b->err.explains_memory))
        *s->err = b->err;
    return b->status;
}

status bundle_emit(bundle *b, step *s) {
    while (b->results.count)
        TRY(step_emit(s, 0, batch_queue_take(&b->results)));
    return bundle_outcome(b, s);
}

status bundle_queues_open(step *s) {
    bundle_queues *q = s->state;
    q->inputs = arena_zalloc(s->lasting, (size_t) * (const int *)s->params * sizeof *q->inputs);
    q->count = q->inputs ? *(const int *)s->params : 0;
    return q->inputs ? OK : ERR_MEMORY;
}

void bundle_queues_release(void *variable) {
    bundle_queues *q = variable;
    for (int i = 0; i < q->count; i++)
        batch_queue_free(&q->inputs[i]);
}

/* limit.c: `limit` and `offset` on a stream. It has no wrapper, because it ends before its input.
 */
#include "relops/stream/streams.h"

typedef struct {
    int64_t seen;
    bool ended;
} limit_state;

static status limit_fire(step *s, batch *item, int port) {
    (void)port;
    const limit_params *params = s->params;
    limit_state *st = s->state;
    if (st->ended)
        return OK;
    int64_t first = MIN(MAX(params->after - st->seen, 0), item->rows);
    int64_t end = MAX(MIN(params->through - st->seen, item->rows), first);
    batch *out = batch_slice(item, (uint32_t)first, (uint32_t)(end - first));
    if (!out)
        return ERR_MEMORY;
    st->seen += end;
    st->ended = st->seen >= params->through;
    out->progress = st->ended ? progress_ended(TIME_LAST) : item->progress;
    return step_emit(s, 0, out);
}

/* A run that is resumed after the end must announce the end again, so that is not saved. */
static void limit_persist(step *s, void *variable, archive *a) {
    (void)s;
    limit_state *st = variable;
    archive_i64(a, &st->seen);
}

const operator_class limit_class = {
    .name = "Limit",
    .state = {sizeof(limit_state), .persist = limit_persist},
    .fire = limit_fire,
};

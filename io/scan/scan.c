/* scan.c: the Scan operator. It keeps nothing, so any thread may run it. */
#include "io/scan/operators.h"
#include "io/source/class.h"

static status scan_chunk(step *s, scan_builder *b, batch *item) {
    const scan_plan *plan = s->params;
    const chunk *c = batch_payload(item, &chunk_payload);
    TRY(builder_open(b, plan, c, s->batch_mem));
    TRY(batch_borrow(b->batch, item));
    if (c->length)
        TRY(plan->source->class->scan(b, c, s->scratch, s->err));
    return builder_finish(b, c->position);
}

static status fire(step *s, batch *item, int port) {
    (void)port;
    scan_builder b;
    status filled = scan_chunk(s, &b, item);
    return step_emit_filled(s, b.batch, filled);
}

const operator_class scan_class = {.name = "Scan", .fire = fire};

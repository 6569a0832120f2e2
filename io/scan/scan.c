/* scan.c: the Scan operator. It keeps nothing, so any thread may run it.
 *
 * A chunk is converted once for all the plans, which then borrow its columns. But a value is bad
 * only for the queries that use it, so a chunk that has one is converted again for each. */
#include "io/scan/member.h"
#include "io/scan/operators.h"

const payload_kind scan_payload = {"scanned chunks"};

static void release_batch(void *b) {
    batch_release(b);
}

/* The builder's batch lives as long as `owner`, and keeps `lender` alive. */
static status open_part(step *s, scan_builder *b, const scan_plan *plan, const chunk *c,
                        batch *lender, batch *owner) {
    status opened = builder_open(b, plan, c, s->batch_mem);
    TRY(arena_defer(&owner->arena, release_batch, b->batch));
    return opened == OK ? batch_borrow(b->batch, lender) : opened;
}

static status convert(step *s, scan_builder *b, const scan_plan *plan, batch *item, batch *owner) {
    const chunk *c = batch_payload(item, &chunk_payload);
    TRY(open_part(s, b, plan, c, item, owner));
    if (c->length) {
        TRY(builder_enter_member(b, s->err));
        TRY(b->plan->source->class->scan(b, c, s->scratch, s->err));
        TRY(builder_leave_member(b, plan));
    }
    return builder_reserve(b, b->rows);
}

static status borrow(step *s, scan_builder *b, const scan_plan *plan, const scan_builder *all,
                     batch *owner) {
    TRY(open_part(s, b, plan, all->scanned->chunk, all->batch, owner));
    for (int i = 0; i < plan->conversion_count; i++)
        b->vectors[i] = all->vectors[plan->in_group[i]];
    *b->scanned = *all->scanned;
    b->rows = all->rows;
    b->capacity = all->capacity;
    return OK;
}

static status scan_chunk(step *s, batch *item, batch *out) {
    const scan_group *group = s->params;
    batch **parts =
        batch_set_payload(out, &scan_payload, ARENA_ARRAY(&out->arena, batch *, group->count));
    if (!parts)
        return ERR_MEMORY;
    scan_builder all, b;
    bool shares = group->count > 1;
    if (shares) {
        TRY(convert(s, &all, &group->all, item, out));
        /* Whether a line can be split may depend on the names that are looked for, too. */
        shares =
            !all.has_bad_value && !(all.scanned->reject_count && all.scanned->plan->name_count);
    }
    for (int i = 0; i < group->count; i++) {
        const scan_plan *plan = group->plans[i];
        TRY(shares ? borrow(s, &b, plan, &all, out) : convert(s, &b, plan, item, out));
        TRY(builder_finish(&b, b.scanned->chunk->position));
        parts[i] = b.batch;
        out->rows = MAX(out->rows, b.rows);
    }
    return OK;
}

static status fire(step *s, batch *item, int port) {
    (void)port;
    batch *out = batch_new(s->batch_mem, 0);
    return step_emit_filled(s, out, out ? scan_chunk(s, item, out) : ERR_MEMORY);
}

const operator_class scan_class = {.name = "Scan", .fire = fire};

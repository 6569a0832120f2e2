/* scan_stage.c: the Scan operator: gets a chunk's text or rows, and emits one batch for it. */
#include "io/delimited/scan.h"
#include "io/source/state.h"

/* Text that no value points into is freed at once, and so is still in cache for the next chunk. */
static status scan_file_part(scan_builder *d, const chunk *c, step *s) {
    char *text = mem_alloc(s->batch_mem, c->length + ARENA_PADDING);
    if (!text)
        return ERR_MEMORY;
    status outcome = source_read_chunk(d->plan->source, c, text, s->err);
    if (outcome == OK)
        outcome = scan_text(d, (scan_input){.text = text, .length = c->length}, s->scratch);
    if (outcome == OK && d->borrows)
        return arena_defer(&d->batch->arena, mem_free, text);
    mem_free(text);
    return outcome;
}

static status scan_pushed_row(scan_builder *d, const batch *rows, uint32_t row) {
    for (int i = 0; i < d->plan->conversion_count; i++) {
        const conversion *t = &d->plan->conversions[i];
        value given = vector_get(&rows->columns[t->column], row);
        value x = given;
        fault cause = t->role == AS_VALUE ? FAULT_NONE : convert_value(t, &given, &x);
        if (cause) {
            bool is_text = given.type == TYPE_TEXT && !given.null;
            record_field shown = {text_data(&given.text), is_text ? given.text.length : 0};
            const char *why = explain_fault(t, cause, shown, &d->batch->arena);
            return builder_reject(d, (reject){.why = why, .remedy = fault_remedy(cause)}, 1);
        }
        TRY(builder_set(d, i, d->rows, &x));
    }
    return builder_accept(d, 1, 1);
}

static status scan_chunk(scan_builder *d, batch *item, step *s) {
    const chunk *c = batch_payload(item, &chunk_payload);
    TRY(batch_borrow(d->batch, item));
    if (c->rows) {
        TRY(builder_reserve(d, c->rows->rows));
        for (uint32_t row = 0; row < c->rows->rows; row++)
            TRY(scan_pushed_row(d, c->rows, row));
    } else if (c->text) {
        TRY(scan_text(d, (scan_input){c->text, c->length, .final = c->ends_file}, s->scratch));
    } else if (c->length) {
        TRY(scan_file_part(d, c, s));
    }
    return builder_finish(d, c->position);
}

static status scan(step *s, batch *item, int port) {
    (void)port;
    scan_builder d;
    status outcome = builder_open(&d, s->params, batch_payload(item, &chunk_payload), s->batch_mem);
    if (outcome == OK)
        outcome = scan_chunk(&d, item, s);
    if (outcome == OK)
        return step_emit(s, 0, d.batch);
    batch_release(d.batch);
    return outcome;
}

const operator_class scan_class = {.name = "Scan", .fire = scan};

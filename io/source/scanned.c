#include "io/source/scanned.h"

const payload_kind scanned_payload = {"scanned chunk"};

status builder_open(scan_builder *d, const scan_plan *r, const chunk *c, memory *mem) {
    *d = (scan_builder){.plan = r, .batch = batch_new(mem, r->conversion_count)};
    d->code_page.is_usual = r->schema->is_windows_1252;
    if (!d->batch || !(d->scanned = ARENA_NEW(&d->batch->arena, scanned_chunk)))
        return ERR_MEMORY;
    batch_set_payload(d->batch, &scanned_payload, d->scanned);
    d->scanned->chunk = c;
    d->scanned->plan = r;
    d->vectors = d->batch->columns;
    return OK;
}

status builder_reserve(scan_builder *d, size_t rows) {
    if (rows <= d->capacity && d->capacity)
        return OK;
    uint32_t capacity = (uint32_t)MAX(rows, 2 * (size_t)d->capacity + 1);
    for (int t = 0; t < d->plan->conversion_count; t++) {
        vector old = d->vectors[t];
        vector *v = &d->vectors[t];
        TRY(vector_alloc(v, d->plan->conversions[t].type, capacity, &d->batch->arena));
        if (d->rows)
            memcpy(v->data, old.data, d->rows * type_width(v->type));
        if (old.valid) {
            TRY(vector_allow_nulls(v, capacity, &d->batch->arena));
            memcpy(v->valid, old.valid, d->rows);
        }
    }
    d->capacity = capacity;
    return OK;
}

status builder_set(scan_builder *d, int t, uint32_t row, value *x) {
    vector *v = &d->vectors[t];
    if (x->null) {
        TRY(vector_allow_nulls(v, d->capacity, &d->batch->arena));
    } else if (type_is_text(x->type)) {
        const char *bytes = text_data(&x->text);
        uint32_t length = x->text.length;
        TRY(utf8_repair(&bytes, &length, &d->code_page, &d->batch->arena));
        x->text = text_borrow(bytes, length);
        d->borrows |= length > TEXT_INLINE;
    }
    vector_set(v, row, x);
    return OK;
}

void builder_move(scan_builder *d, uint32_t to, uint32_t from) {
    for (int t = 0; to != from && t < d->plan->conversion_count; t++) {
        value x = vector_get(&d->vectors[t], from);
        vector_set(&d->vectors[t], to, &x);
    }
}

status builder_accept(scan_builder *d, uint32_t rows, uint32_t lines) {
    d->rows += rows;
    return lines_add_rows(&d->scanned->lines, d->rows - rows, lines, &d->batch->arena);
}

status builder_reject(scan_builder *d, reject bad, uint32_t lines) {
    bad.row = d->rows;
    bad.line = d->scanned->lines.count;
    d->scanned->lines.count += lines;
    d->borrows = true;
    return bad.why ? APPEND(&d->batch->arena, d->scanned->rejects, d->scanned->reject_count, bad)
                   : ERR_MEMORY;
}

status builder_reject_value(scan_builder *d, const conversion *t, fault cause, record_field field,
                            record_field text, uint32_t lines) {
    d->has_bad_value = true;
    const char *why = explain_fault(t, cause, field, &d->batch->arena);
    return builder_reject(d, (reject){.text = text, .why = why, .remedy = fault_remedy(cause)},
                          lines);
}

status builder_add_values(scan_builder *d, const value *cells) {
    for (int i = 0; i < d->plan->conversion_count; i++) {
        const conversion *t = &d->plan->conversions[i];
        const value *cell = &cells[t->slot];
        char room[NUMBER_TEXT_MAX];
        value x;
        fault cause = convert_value(t, cell, room, &x);
        if (cause)
            return builder_reject_value(d, t, cause, spell_value(cell, room), (record_field){0}, 1);
        if (type_is_text(x.type) && !type_is_text(cell->type))
            TRY(value_keep(&x, &d->batch->arena));
        TRY(builder_set(d, i, d->rows, &x));
    }
    return builder_accept(d, 1, 1);
}

status count_times(batch *b, int64_t first, int64_t step) {
    typedef uint64_t pair __attribute__((vector_size(16)));
    size_t count = (b->rows + 1) / 2;
    pair *pairs = ARENA_ARRAY(&b->arena, pair, count);
    b->time = (int64_t *)pairs;
    if (!pairs)
        return ERR_MEMORY;
    pair next = {(uint64_t)first, (uint64_t)(first + step)};
    for (size_t i = 0; i < count; i++, next += 2 * (uint64_t)step)
        pairs[i] = next;
    return OK;
}

static bool is_ordered(const int64_t *time, uint32_t rows, int64_t max_gap) {
#pragma GCC unroll 4
    for (size_t i = 1; i < rows; i++)
        if (UNLIKELY((uint64_t)time[i] - (uint64_t)time[i - 1] > (uint64_t)max_gap))
            return false;
    return true;
}

static status set_times(scan_builder *d, int64_t position) {
    const scan_plan *r = d->plan;
    batch *b = d->batch;
    uint32_t rows = d->rows;
    int64_t *clock = r->clock < 0 ? NULL : d->vectors[r->clock].i64;
    if (r->date >= 0 && !(clock = ARENA_ARRAY(&b->arena, int64_t, rows)))
        return ERR_MEMORY;
    if (r->date >= 0) {
        bool date_leads = r->conversions[r->clock].is_date;
        const int64_t *date = d->vectors[date_leads ? r->clock : r->date].i64;
        const int64_t *time = d->vectors[date_leads ? r->date : r->clock].i64;
        for (uint32_t i = 0; i < rows; i++) /* The sum has the mark of the time of day. */
            clock[i] = (int64_t)((uint64_t)without_mark(date[i]) + (uint64_t)time[i]);
    }
    TRY(r->schema->zone ? builder_resolve_times(d, &clock) : OK);
    d->scanned->clock = clock;
    if (r->timing == TIMING_ROW || r->timing == TIMING_ARRIVAL)
        return OK;
    if (r->timing == TIMING_COLUMN) {
        b->time = clock;
        d->scanned->ordered = is_ordered(clock, rows, r->long_gap);
        return OK;
    }
    /* A row takes at least a byte, so untimed rows rise from chunk to chunk too. */
    return r->timing == TIMING_NONE ? count_times(b, r->base + position, 1)
                                    : count_times(b, TIME_START, 0);
}

static status set_weights(scan_builder *d) {
    batch *b = d->batch;
    b->weight = ARENA_ARRAY(&b->arena, int8_t, d->rows);
    if (!b->weight)
        return ERR_MEMORY;
    for (uint32_t i = 0; i < d->rows; i++)
        b->weight[i] = (int8_t)d->vectors[d->plan->weight].i64[i];
    return OK;
}

status builder_finish(scan_builder *d, int64_t position) {
    const scan_plan *r = d->plan;
    TRY(builder_reserve(d, d->rows));
    d->batch->rows = d->rows;
    d->batch->column_count = r->types.count;
    TRY(set_times(d, position));
    if (r->clock >= 0 && r->clock < r->types.count)
        d->vectors[r->clock].type = r->types.types[r->clock];
    return r->weight >= 0 ? set_weights(d) : OK;
}

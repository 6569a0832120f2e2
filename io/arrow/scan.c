/* scan.c: a slice of an Arrow table as the rows that a plan asks for.
 *
 * A column that is wanted as it is passes through untouched, and any other is converted in a loop
 * of its own. Only a slice that has a bad value is taken row by row. */
#include "io/arrow/source.h"

/* In an input that has a zone, a time that has none is marked, as one that is read from text is. */
static bool is_to_be_marked(const conversion *t, const arrow_column *column) {
    return column->is_local && t->schema->zone &&
           (t->role == AS_CLOCK || type_is_timestamp(t->type));
}

/* A mark survives no change of unit, so that is made first. */
static status mark_as_local(arrow_values *read, value_type wanted, uint32_t rows, arena *a) {
    const vector *v = &read->values;
    int64_t *marked = ARENA_ARRAY(a, int64_t, rows);
    uint8_t *unfit = read->unfit ? read->unfit : arena_zalloc(a, rows);
    if (!marked || !unfit)
        return ERR_MEMORY;
    int64_t from = type_per_second(v->type), to = type_per_second(wanted);
    for (uint32_t row = 0; row < rows; row++) {
        int64_t time = v->i64[row];
        unfit[row] |= from != to && (!time_rescale(time, from, to, &time) || is_marked_local(time));
        marked[row] = vector_is_null(v, row) ? 0 : time ^ LOCAL_MARK;
    }
    read->values = (vector){wanted, v->valid, .i64 = marked};
    read->unfit = memchr(unfit, 1, rows) ? unfit : NULL;
    return OK;
}

static bool passes_through(const conversion *t, const arrow_values *read) {
    const vector *v = &read->values;
    if (t->schema->nulls || t->is_marked || read->has_bad_text)
        return false;
    if (t->role == AS_CLOCK)
        return !v->valid && type_is_timestamp(v->type) &&
               type_per_second(v->type) == t->scale.per_second;
    return t->role == AS_VALUE && v->type == t->type;
}

/* Leaves `*fits` false if some value does not convert. */
static status convert_column(scan_builder *b, int i, const vector *from, uint32_t rows,
                             bool *fits) {
    const conversion *t = &b->plan->conversions[i];
    TRY(vector_alloc(&b->vectors[i], t->type, rows, &b->batch->arena));
    for (uint32_t row = 0; row < rows; row++) {
        char room[NUMBER_TEXT_MAX];
        value cell = vector_get(from, row), x;
        if (!(*fits = convert_value(t, &cell, room, &x) == FAULT_NONE))
            return OK;
        if (type_is_text(x.type) && !type_is_text(cell.type))
            TRY(value_keep(&x, &b->batch->arena));
        TRY(builder_set(b, i, row, &x));
    }
    return OK;
}

/* What the file of rejects gets: the row's number, since most of its columns may not have been
 * read. */
static status name_row(const chunk *c, uint32_t line, arena *a, record_field *out) {
    const char *text = arena_printf(a, "row %lld\n", (long long)c->position + line + 1);
    *out = text ? field_of_text(text) : (record_field){0};
    return text ? OK : ERR_MEMORY;
}

static status reject_unfit(scan_builder *b, const conversion *t) {
    const char *why =
        arena_printf(&b->batch->arena, "the value in column \"%s\" is %s", t->field->name,
                     type_is_text(t->field->type)        ? "longer than 2 GiB"
                     : type_is_timestamp(t->field->type) ? "out of range for a time"
                                                         : "too large for an integer");
    b->has_bad_value = true;
    return builder_reject(b, (reject){.why = why}, 1);
}

static status add_row(scan_builder *b, const arrow_values *read, uint32_t row, value *cells) {
    for (int i = 0; i < b->plan->conversion_count; i++) {
        if (read[i].unfit && read[i].unfit[row])
            return reject_unfit(b, &b->plan->conversions[i]);
        cells[i] = vector_get(&read[i].values, row);
    }
    return builder_add_values(b, cells);
}

/* Two conversions of one field may be given different values, so each gets a slot of its own. */
static status add_rows(scan_builder *b, const chunk *c, const arrow_values *read, arena *scratch) {
    const scan_plan *plan = b->plan;
    scan_plan apart = *plan;
    size_t count = (size_t)plan->conversion_count;
    value *cells = ARENA_ARRAY(scratch, value, count);
    if (!cells ||
        !(apart.conversions = arena_copy(scratch, plan->conversions, count * sizeof(conversion))))
        return ERR_MEMORY;
    for (size_t i = 0; i < count; i++) {
        apart.conversions[i].slot = (int)i;
        b->vectors[i] = (vector){0};
    }
    b->capacity = 0;
    b->plan = &apart;
    status outcome = builder_reserve(b, c->length);
    for (uint32_t row = 0; row < c->length && outcome == OK; row++)
        outcome = add_row(b, read, row, cells);
    b->plan = plan;
    for (reject *bad = b->scanned->rejects;
         outcome == OK && bad < b->scanned->rejects + b->scanned->reject_count; bad++)
        outcome = name_row(c, bad->line, &b->batch->arena, &bad->text);
    return outcome;
}

static status read_for(scan_builder *b, const conversion *t, const arrow_chunk *rows,
                       arrow_values *out, failure *err) {
    const arrow_column *column = &rows->columns[t->slot];
    const arrow_slice *slice = &rows->slice;
    arena *a = &b->batch->arena;
    if (column->other)
        return arrow_refuse(b->plan->source->report.label, column->name, column->other, err);
    TRY(arrow_read(column, slice->table, slice->first, slice->rows, a, out, err));
    value_type wanted = t->role == AS_CLOCK ? column->type : t->type;
    return is_to_be_marked(t, column) ? mark_as_local(out, wanted, slice->rows, a) : OK;
}

status arrow_scan(scan_builder *b, const chunk *c, arena *scratch, failure *err) {
    const scan_plan *plan = b->plan;
    uint32_t rows = (uint32_t)c->length;
    arrow_values *read = ARENA_ARRAY(scratch, arrow_values, plan->conversion_count);
    bool fits = true;
    if (!read)
        return ERR_MEMORY;
    for (int i = 0; i < plan->conversion_count; i++) {
        TRY(read_for(b, &plan->conversions[i], c->rows, &read[i], err));
        fits &= !read[i].unfit;
    }
    b->capacity = rows;
    b->borrows = true;
    for (int i = 0; fits && i < plan->conversion_count; i++) {
        const conversion *t = &plan->conversions[i];
        b->vectors[i] = (vector){t->type, read[i].values.valid, .data = read[i].values.data};
        if (!passes_through(t, &read[i]))
            TRY(convert_column(b, i, &read[i].values, rows, &fits));
    }
    return fits ? builder_accept(b, rows, rows) : add_rows(b, c, read, scratch);
}

status arrow_list_records(const scan_plan *plan, const scanned_chunk *scanned, uint32_t rows,
                          arena *scratch, record_field *text) {
    (void)plan;
    for (uint32_t row = 0; row < rows; row++)
        TRY(name_row(scanned->chunk, line_of_row(&scanned->lines, row), scratch, &text[row]));
    return OK;
}

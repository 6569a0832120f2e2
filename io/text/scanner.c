#include "io/text/scanner.h"

status scanner_make_room(text_scanner *s, uint32_t more) {
    scan_builder *b = s->builder;
    if (b->rows + more <= b->capacity)
        return OK;
    size_t row_bytes = b->rows ? s->at / b->rows : (size_t)s->plan->schema->row_bytes;
    size_t likely = (s->in.length - s->at) / MAX(row_bytes, 1);
    return builder_reserve(b, b->rows + MAX(more, likely + likely / 16));
}

static status convert_record(text_scanner *s, const record *r, record_field text) {
    scan_builder *b = s->builder;
    TRY(scanner_make_room(s, 1));
    for (int i = 0; i < s->plan->conversion_count; i++) {
        const conversion *t = &s->plan->conversions[i];
        value x;
        fault cause = convert_text(t, r->fields[t->slot], &x);
        if (cause)
            return builder_reject_value(b, t, cause, r->fields[t->slot], text, r->lines);
        TRY(builder_set(b, i, b->rows, &x));
    }
    return builder_accept(b, 1, r->lines);
}

/* Whether the lines after the first are rows, so that a quote which it opens is only a slip. */
static bool is_followed_by_rows(const input_schema *l, const char *text, size_t length) {
    int lines = 0, rows = 0;
    for (size_t at = line_length(text, length), size; at < length && lines < 100; at += size) {
        size = line_length(text + at, length - at);
        rows += size > 1 && text_format_of(l)->is_row(l, text + at, size);
        lines++;
    }
    return 4 * rows >= lines;
}

status scanner_take_record(text_scanner *s) {
    const scan_plan *plan = s->plan;
    if (!s->splitter.schema)
        TRY(splitter_open(&s->splitter, plan->schema, plan->names, plan->name_count, s->scratch));
    record r;
    const char *remedy = NULL;
    size_t left = s->in.length - s->at;
    TRY(splitter_next(&s->splitter, s->in.text + s->at, left, &s->builder->batch->arena, &r));
    if (r.kind == RECORD_OPEN && !s->in.final && !(s->in.drops_first && !s->at)) {
        r.why = "a quote is not closed within the limit of 16 MiB for a record";
        if ((s->stuck = left <= MAX_RECORD))
            return OK;
        if (!is_followed_by_rows(plan->schema, s->in.text + s->at, left))
            remedy = "Close the quote, or shorten the field.";
    }
    record_field text = {s->in.text + s->at, (uint32_t)r.length};
    if (r.kind == RECORD_NOISE)
        s->builder->scanned->lines.count += r.lines;
    else if (r.kind == RECORD_ROW)
        TRY(convert_record(s, &r, text));
    else
        TRY(builder_reject(s->builder, (reject){.text = text, .why = r.why, .remedy = remedy},
                           r.lines));
    s->at += text.length;
    return OK;
}

status scan_text(scan_builder *b, scan_input in, arena *scratch) {
    const text_format *format = text_format_of(b->plan->schema);
    text_scanner s = {.builder = b, .plan = b->plan, .in = in, .scratch = scratch};
    if (format->scan && !in.general && !in.first_only && in.length &&
        b->plan->schema->field_count && !memchr(in.text, 0, in.length))
        TRY(format->scan(&s));
    while (s.at < in.length && !s.stuck && !(in.first_only && s.at))
        TRY(scanner_take_record(&s));
    b->scanned->length = s.at;
    b->scanned->open_length = in.length - s.at;
    b->borrows |= s.at < in.length || b->plan->keeps_text;
    b->scanned->text = b->borrows ? in.text : NULL;
    return OK;
}

static status infer_from(inference *v, const char *text, size_t length, arena *a) {
    const input_schema *l = v->schema;
    const char **names = ARENA_ARRAY(a, const char *, l->field_count);
    for (int i = 0; names && i < l->field_count; i++)
        names[i] = l->fields[i].name;
    splitter s;
    TRY(names ? splitter_open(&s, l, names, l->field_count, a) : ERR_MEMORY);
    record r;
    for (size_t at = 0; at < length && inference_needs_rows(v); at += r.length) {
        TRY(splitter_next(&s, text + at, length - at, a, &r));
        if (r.kind == RECORD_ROW)
            inference_note_row(v, r.fields, r.length);
    }
    return OK;
}

status text_infer(inference *v, const char *text, size_t length, memory *mem) {
    arena scratch = {.mem = mem};
    status outcome = infer_from(v, text, length, &scratch);
    arena_free(&scratch);
    return outcome;
}

status text_read_chunk(const chunk *c, char *to, failure *err) {
    memset(to + c->length, 0, ARENA_PADDING);
    if (c->text)
        memcpy(to, c->text, c->length);
    if (!c->file)
        return OK;
    TRY(raw_read_at(c->file, to, c->length, c->offset, err));
    if (to[c->length - 1] != '\n')
        return fail(err, ERR_IO, "%s changed while it was being read", c->file->label);
    return OK;
}

/* Text that no value points into is freed at once, and so is still in cache for the next chunk. */
status text_scan(scan_builder *b, const chunk *c, arena *scratch, failure *err) {
    if (c->text)
        return scan_text(b, (scan_input){c->text, c->length, .final = c->ends_file}, scratch);
    char *text = mem_alloc(b->batch->arena.mem, c->length + ARENA_PADDING);
    status outcome = text ? text_read_chunk(c, text, err) : ERR_MEMORY;
    if (outcome == OK)
        outcome = scan_text(b, (scan_input){.text = text, .length = c->length}, scratch);
    if (outcome == OK && b->borrows)
        return arena_defer(&b->batch->arena, mem_free, text);
    mem_free(text);
    return outcome;
}

status text_list_records(const scan_plan *plan, const scanned_chunk *scanned, uint32_t rows,
                         arena *scratch, record_field *text) {
    splitter s;
    TRY(splitter_open(&s, plan->schema, plan->names, plan->name_count, scratch));
    size_t at = 0;
    for (uint32_t row = 0, line = 0; scanned->text && row < rows; row++) {
        for (uint32_t first = line_of_row(&scanned->lines, row); line < first; line++)
            at += line_length(scanned->text + at, scanned->length - at);
        record r;
        TRY(splitter_next(&s, scanned->text + at, scanned->length - at, scratch, &r));
        text[row] = (record_field){scanned->text + at, (uint32_t)r.length};
    }
    return OK;
}

/* pushed.c: the class of sources that the host pushes to: rows, bytes and promises, each queued as
 * chunks. The state is a line_buffer, with the start of a line whose end has not come. */
#include "io/bytes/utf8_check.h"
#include "io/text/line_buffer.h"
#include "io/text/scanner.h"

status source_push_rows(source *s, batch *rows, failure *err) {
    if (rows->column_count != s->options.declared_count)
        return fail(err, ERR_USAGE, "%s takes rows of %d columns", s->report.label,
                    s->options.declared_count);
    if (!rows->rows)
        return OK;
    batch *item;
    chunk *c;
    status made = source_new_chunk(s, rows->rows, &item, &c);
    if (made == OK)
        c->rows = rows;
    return source_queue(s, item, made == OK ? batch_borrow(item, rows) : made);
}

status source_push_bytes(source *s, const void *bytes, size_t size, failure *err) {
    (void)err;
    line_buffer *lines = s->state;
    buffer_append(&lines->text, bytes, size);
    TRY(buffer_status(&lines->text));
    s->report.to->bytes += (int64_t)size;
    for (;;) {
        batch *item = NULL;
        status made = lines_cut(lines, s, &item);
        if (made == OK && !item)
            break;
        TRY(source_queue(s, item, made));
    }
    lines_drop_given(lines);
    return OK;
}

status source_push_time(source *s, int64_t time, failure *err) {
    (void)err;
    batch *item;
    chunk *c;
    status made = source_new_chunk(s, 0, &item, &c);
    if (made == OK)
        c->promise = time;
    source_push_pause(s);
    return source_queue(s, item, made);
}

static status open_pushed(source *s, failure *err) {
    (void)err;
    ((line_buffer *)s->state)->text.mem = s->mem;
    s->info.live = !s->options.finished;
    return OK;
}

static void close_pushed(source *s) {
    buffer_free(&((line_buffer *)s->state)->text);
}

/* The first number among pushed rows gives the unit of their times, as it does in text. */
static void note_units(input_schema *l, const batch *rows) {
    for (int c = 0; c < rows->column_count && c < l->field_count; c++) {
        input_field *f = &l->fields[c];
        value x = vector_get(&rows->columns[c], 0);
        if (!f->nanos_per_number && !x.null && (x.type == TYPE_INT || x.type == TYPE_REAL))
            f->nanos_per_number = nanos_by_size(x.type == TYPE_INT ? (double)x.i64 : x.f64);
    }
}

/* The fields are the declared ones, whatever has been pushed so far. */
static status describe(source *s, failure *err) {
    static const char nothing[ARENA_PADDING];
    inference v;
    TRY(text_find_fields(&s->schema, &(sample){&s->options, s->report.label, nothing, 0},
                         &(preamble){0}, err));
    TRY(inference_open(&v, &s->schema, &s->options, &s->schema.arena));
    for (size_t i = 0; i < s->queued.count; i++) {
        const chunk *c = batch_payload(*(batch **)ring_at(&s->queued, 1, i), &chunk_payload);
        if (c->rows)
            note_units(&s->schema, c->rows);
        else if (c->length && inference_needs_rows(&v))
            TRY(text_infer(&v, c->text, c->length, s->mem));
    }
    source_conclude(s, &v);
    return OK;
}

static status cut(source *s, batch **item, failure *err) {
    (void)err;
    ((line_buffer *)s->state)->is_over = s->stopped;
    TRY(lines_cut(s->state, s, item));
    return s->stopped && !*item ? lines_cut_end(s->state, s, true, true, item) : OK;
}

static bool at_end(const source *s) {
    return s->stopped;
}

static bool is_good_text(const vector *v, uint32_t rows) {
    for (const text_ref *t = v->text; t < v->text + rows; t++) {
        bool is_ascii = t->length <= TEXT_INLINE &&
                        !((t->words[0] | t->words[1]) & UINT64_C(0x8080808080808080));
        if (!is_ascii && !utf8_is_valid(text_data(t), t->length))
            return false;
    }
    return true;
}

static bool are_in_range(const int64_t *times, uint32_t rows) {
    bool fits = true;
    for (uint32_t i = 0; i < rows; i++)
        fits &= times[i] > -TIME_RANGE / 2 && times[i] < TIME_RANGE / 2;
    return fits;
}

/* Whether converting the column would change nothing, and reject no row. */
static bool is_wanted_as_it_is(const conversion *t, const vector *v, uint32_t rows) {
    if (t->schema->nulls || t->is_marked)
        return false;
    if (t->role == AS_CLOCK)
        return !v->valid && type_is_timestamp(v->type) &&
               type_per_second(v->type) == t->scale.per_second && are_in_range(v->i64, rows);
    return t->role == AS_VALUE && v->type == t->type &&
           (!type_is_text(v->type) || is_good_text(v, rows));
}

static status pass_through(scan_builder *b, const batch *rows) {
    for (int i = 0; i < b->plan->conversion_count; i++) {
        const conversion *t = &b->plan->conversions[i];
        b->vectors[i] = rows->columns[t->column];
        b->vectors[i].type = t->type;
    }
    b->capacity = rows->rows;
    return builder_accept(b, rows->rows, rows->rows);
}

static status scan(scan_builder *b, const chunk *c, arena *scratch, failure *err) {
    if (!c->rows)
        return text_scan(b, c, scratch, err);
    const batch *rows = c->rows;
    const conversion *first = b->plan->conversions, *end = first + b->plan->conversion_count;
    bool is_ready = true;
    for (const conversion *t = first; t < end && is_ready; t++)
        is_ready = is_wanted_as_it_is(t, &rows->columns[t->column], rows->rows);
    if (is_ready)
        return pass_through(b, rows);
    value *cells = ARENA_ARRAY(scratch, value, b->plan->schema->field_count);
    TRY(cells ? builder_reserve(b, c->length) : ERR_MEMORY);
    for (uint32_t row = 0; row < c->length; row++) {
        for (const conversion *t = first; t < end; t++)
            cells[t->slot] = vector_get(&rows->columns[t->column], row);
        TRY(builder_add_values(b, cells));
    }
    return OK;
}

static status persist(source *s, archive *a, failure *err) {
    (void)err;
    archive_buffer(a, &((line_buffer *)s->state)->text);
    archive_check(a, text_format_of(&s->schema) ? OK : ERR_DATA);
    return OK;
}

const source_class pushed_source = {.size = sizeof(line_buffer),
                                    .is_pushed = true,
                                    .open = open_pushed,
                                    .close = close_pushed,
                                    .describe = describe,
                                    .cut = cut,
                                    .at_end = at_end,
                                    .scan = scan,
                                    .list_records = text_list_records,
                                    .persist = persist};

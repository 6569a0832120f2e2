/* source.c: the class of sources that are an Arrow stream of the host's, and what it shares with
 * files of Arrow tables. A column binds like a declared one. */
#include "io/arrow/source.h"

#include "io/registry.h"

enum { SLICE_ROWS = 2 * CHUNK_ROWS };

status arrow_add_fields(source *s, int format, arrow_columns columns) {
    input_schema *l = &s->schema;
    schema_reset(l, format, &s->options);
    for (int i = 0; i < columns.count; i++) {
        const arrow_column *c = &columns.at[i];
        TRY(schema_add_field(l, field_of_text(c->name), true));
        l->fields[i].type = c->type;
        l->fields[i].typed = c->type != TYPE_NULL;
        l->fields[i].unreadable = c->other;
    }
    return OK;
}

/* With no time column by name, the only column of timestamps may become it. */
bool arrow_needs_sample(const source *s, int field) {
    const input_schema *l = &s->schema;
    int time = schema_time_field(l, &s->options);
    if (l->fields[field].unreadable)
        return false;
    return time < 0 ? type_is_timestamp(l->fields[field].type)
                    : field == time || field == schema_field(l, "date") ||
                          field == schema_field(l, "time");
}

static status note_rows(source *s, inference *v, const struct ArrowArray *table,
                        const arrow_column *columns, arena *a, failure *err) {
    int width = s->schema.field_count;
    uint32_t rows = (uint32_t)MIN(table->length, FIRST_ROWS - v->rows);
    arrow_values *read = arena_zalloc(a, (size_t)width * sizeof *read);
    record_field *fields = arena_zalloc(a, (size_t)width * sizeof *fields);
    value *cells = ARENA_ARRAY(a, value, width);
    char *room = arena_alloc(a, (size_t)width * FORMATTED_MAX);
    if (!read || !fields || !cells || !room)
        return ERR_MEMORY;
    for (int i = 0; i < width; i++)
        if (arrow_needs_sample(s, i))
            TRY(arrow_read(&columns[i], table, 0, rows, a, &read[i], err));
    for (uint32_t row = 0; row < rows; row++) {
        for (int i = 0; i < width; i++) {
            if (read[i].values.data) {
                cells[i] = vector_get(&read[i].values, row);
                fields[i] = spell_value(&cells[i], room + i * FORMATTED_MAX);
            }
        }
        inference_note_row(v, fields, 0);
    }
    return OK;
}

status arrow_infer(source *s, arrow_feed *sample, const arrow_column *columns, failure *err) {
    inference v;
    TRY(inference_open(&v, &s->schema, &s->options, &s->schema.arena));
    TRY(arrow_feed_fill(sample, 1, err));
    for (size_t i = 0; i < sample->tables.count && v.rows < FIRST_ROWS; i++) {
        arena scratch = {.mem = s->mem};
        const void *table = batch_payload(batch_queue_at(&sample->tables, i), &arrow_table_payload);
        status noted = note_rows(s, &v, table, columns, &scratch, err);
        arena_free(&scratch);
        TRY(noted);
    }
    source_conclude(s, &v);
    for (input_field *f = s->schema.fields; f < s->schema.fields + s->schema.field_count; f++) {
        if (type_is_timestamp(f->type) || f->type == TYPE_INT || f->type == TYPE_REAL)
            f->time_type = f->type == TYPE_REAL && f->time_type ? f->time_type : f->type;
        f->searched = true;
    }
    return OK;
}

status arrow_cut(source *s, arrow_feed *f, const arrow_column *columns, batch **item,
                 failure *err) {
    arrow_chunk rows = {.columns = columns};
    chunk *c;
    TRY(s->stopped ? OK : arrow_feed_next(f, SLICE_ROWS, &rows.slice, err));
    TRY(source_new_chunk(s, rows.slice.rows, item, &c));
    if ((c->ends_file = c->ends_input = !rows.slice.owner))
        return OK;
    c->rows = arena_copy(&(*item)->arena, &rows, sizeof rows);
    return c->rows ? batch_borrow(*item, rows.slice.owner) : ERR_MEMORY;
}

/* ---- The host's stream ---- */

static status open_stream(source *s, failure *err) {
    if (!s->options.arrow->is_spent)
        return OK;
    return with_hint(
        err, fail(err, ERR_QUERY, "the Arrow stream \"%s\" has already been read", s->report.label),
        "A stream is read once, by queries that follow one another in one script. Bind it again.");
}

/* The feed is the catalog's. */
static void close_stream(source *s) {
    (void)s;
}

static status describe(source *s, failure *err) {
    arrow_feed *f = s->options.arrow;
    TRY(arrow_add_fields(s, FORMAT_DEFAULT, f->columns));
    return arrow_infer(s, f, f->columns.at, err);
}

/* The end is known one chunk ahead, so that a checkpoint can come before it. */
static status cut(source *s, batch **item, failure *err) {
    arrow_feed *f = s->options.arrow;
    TRY(arrow_cut(s, f, f->columns.at, item, err));
    return s->options.resumable && !s->stopped ? arrow_feed_fill(f, 1, err) : OK;
}

static bool at_end(const source *s) {
    return s->stopped || arrow_feed_is_over(s->options.arrow);
}

/* A run that resumes is given the same rows again, and passes over those that it has had. */
static status persist(source *s, archive *a, failure *err) {
    arrow_feed *f = s->options.arrow;
    bool is_same = s->schema.field_count == f->columns.count;
    for (int i = 0; is_same && i < f->columns.count; i++)
        is_same = s->schema.fields[i].type == f->columns.at[i].type;
    if (!is_same)
        return fail(err, ERR_DATA, "%s has other columns than it had", s->report.label);
    arrow_slice slice;
    for (int64_t left = a->loading ? s->position : 0; left > 0; left -= slice.rows) {
        TRY(arrow_feed_next(f, (uint32_t)MIN(left, INT32_MAX), &slice, err));
        if (!slice.owner)
            return fail(err, ERR_IO, "%s is shorter than it was", s->report.label);
    }
    return a->loading ? arrow_feed_fill(f, 1, err) : OK;
}

const source_class arrow_stream_source = {.open = open_stream,
                                          .close = close_stream,
                                          .describe = describe,
                                          .cut = cut,
                                          .at_end = at_end,
                                          .scan = arrow_scan,
                                          .list_records = arrow_list_records,
                                          .persist = persist};

/* source.c: the class of sources that are SQLite tables. A chunk's rows are an array of cells. */
#include <csv.h>

#include "io/registry.h"
#include "io/source/class.h"
#include "io/sqlite/table.h"

static bool recognises(const source_options *o) {
    static const char magic[] = "SQLite format 3";
    return file_starts_with(o->path, o->fd, magic, sizeof magic);
}

static status open_table(source *s, failure *err) {
    const source_options *o = &s->options;
    raw_input file;
    status opened = raw_open(&file, o->path, o->fd, s->report.label, false, err);
    raw_close(&file);
    TRY(opened);
    if (!o->path || !file.regular)
        return fail(err, ERR_IO, "cannot read %s: a SQLite database must be given by its path",
                    s->report.label);
    s->size = file.size;
    return cursor_open(s->state, o->path, o->table, &s->arena, err);
}

static void close_table(source *s) {
    cursor_close(s->state);
}

/* ---- Types ---- */

static status infer_some(table_cursor *t, inference *v, arena *a, failure *err) {
    int width = t->columns.count;
    table_rows rows;
    TRY(cursor_read(t, FIRST_ROWS, LARGEST_CHUNK, a, &rows, err));
    record_field *fields = ARENA_ARRAY(a, record_field, width);
    char *room = arena_alloc(a, (size_t)width * NUMBER_TEXT_MAX);
    if (!fields || !room)
        return ERR_MEMORY;
    for (size_t row = 0; row < rows.count; row++) {
        for (int i = 0; i < width; i++)
            fields[i] = spell_value(&rows.cells[row * width + i], room + i * NUMBER_TEXT_MAX);
        inference_note_row(v, fields, 0);
    }
    return OK;
}

/* A column may hold anything, and times are often text or numbers, so its values have a say. */
static status infer(source *s, inference *v, failure *err) {
    table_cursor ahead = *(table_cursor *)s->state;
    while (!ahead.ended && inference_needs_rows(v)) {
        arena scratch = {.mem = s->mem};
        status outcome = infer_some(&ahead, v, &scratch, err);
        arena_free(&scratch);
        TRY(outcome);
    }
    return OK;
}

static status describe(source *s, failure *err) {
    const record_columns *columns = &((table_cursor *)s->state)->columns;
    input_schema *l = &s->schema;
    schema_reset(l, format_named("sqlite"), &s->options);
    for (int i = 0; i < columns->count; i++) {
        TRY(schema_add_field(l, field_of_text(columns->names[i]), true));
        l->fields[i].type = columns->types[i];
        l->fields[i].typed = columns->types[i] != TYPE_NULL;
    }
    inference v;
    TRY(inference_open(&v, l, &s->options, &l->arena));
    TRY(infer(s, &v, err));
    source_conclude(s, &v);
    return OK;
}

static status search(source *s, field_search *k, failure *err) {
    TRY(k->is_new ? OK : infer(s, &k->inference, err));
    k->found = k->inference.rows > 0;
    return OK;
}

/* ---- Rows ---- */

static bool at_end(const source *s) {
    return s->stopped || ((const table_cursor *)s->state)->ended;
}

static status cut(source *s, batch **item, failure *err) {
    chunk *c;
    TRY(source_new_chunk(s, 0, item, &c));
    if ((c->ends_file = c->ends_input = at_end(s)))
        return OK;
    table_rows rows;
    TRY(cursor_read(s->state, CHUNK_ROWS, LARGEST_CHUNK, &(*item)->arena, &rows, err));
    c->rows = rows.cells;
    c->length = rows.count;
    s->position += rows.count;
    s->report.to->bytes += (int64_t)rows.bytes;
    return OK;
}

/* A row as the file of rejects has it: a line of CSV, in which all text is quoted. */
static status write_row(const value *cells, int width, arena *a, record_field *out) {
    size_t size = 0;
    for (int i = 0; i < width; i++)
        size +=
            NUMBER_TEXT_MAX + (type_is_text(cells[i].type) ? 2 * (size_t)cells[i].text.length : 0);
    char *line = arena_alloc(a, size), *p = line;
    if (!line)
        return ERR_MEMORY;
    for (int i = 0; i < width; i++) {
        record_field f = spell_value(&cells[i], p);
        size_t room = size - (size_t)(p - line);
        p += type_is_text(cells[i].type) ? csv_write(p, room, f.bytes, f.length) : f.length;
        *p++ = i + 1 < width ? ',' : '\n';
    }
    *out = (record_field){line, (uint32_t)(p - line)};
    return OK;
}

static status scan(scan_builder *b, const chunk *c, arena *scratch, failure *err) {
    (void)scratch, (void)err;
    int width = b->plan->schema->field_count;
    const value *cells = c->rows;
    TRY(builder_reserve(b, c->length));
    for (size_t row = 0; row < c->length; row++)
        TRY(builder_add_values(b, cells + row * width));
    for (int i = 0; i < b->scanned->reject_count; i++) {
        reject *bad = &b->scanned->rejects[i];
        TRY(write_row(cells + (size_t)bad->line * width, width, &b->batch->arena, &bad->text));
    }
    return OK;
}

static status list_records(const scan_plan *plan, const scanned_chunk *scanned, uint32_t rows,
                           arena *scratch, record_field *text) {
    int width = plan->schema->field_count;
    const value *cells = scanned->chunk->rows;
    for (uint32_t row = 0; row < rows; row++)
        TRY(write_row(cells + (size_t)line_of_row(&scanned->lines, row) * width, width, scratch,
                      &text[row]));
    return OK;
}

/* ---- Saving and loading ---- */

/* Passes over one row, and takes its length as written from `*offset`. */
static status skip_row(source *s, int64_t *offset, failure *err) {
    arena scratch = {.mem = s->mem};
    table_rows rows;
    record_field text = {0};
    status outcome = cursor_read(s->state, 1, SIZE_MAX, &scratch, &rows, err);
    if (outcome == OK && !rows.count)
        outcome = fail(err, ERR_IO, "%s is shorter than it was", s->report.label);
    if (outcome == OK)
        outcome = write_row(rows.cells, s->schema.field_count, &scratch, &text);
    *offset -= text.length;
    arena_free(&scratch);
    return outcome;
}

/* Version 0 has an offset into the rows as write_row gives them, and seven unused numbers. */
static status load_offset(source *s, archive *a, failure *err) {
    int64_t offset = 0;
    archive_i64(a, &offset);
    for (int i = 0; i < 7; i++)
        archive_i64(a, &(int64_t){0});
    while (offset > 0)
        TRY(skip_row(s, &offset, err));
    return OK;
}

static status persist(source *s, archive *a, failure *err) {
    table_cursor *t = s->state;
    if (s->schema.field_count != t->columns.count)
        return fail(err, ERR_IO, "a table of %s was altered while it was read", s->report.label);
    if (a->loading && !a->version)
        return load_offset(s, a, err);
    int64_t next = t->next_rowid;
    archive_i64(a, &next);
    if (a->loading && next != INT64_MIN) {
        t->next_rowid = next - 1; /* There must still be a row from the last one on. */
        TRY(skip_row(s, &(int64_t){0}, err));
    }
    t->next_rowid = next;
    if (a->loading)
        t->ended = next == INT64_MIN && s->position; /* It has wrapped round. */
    return OK;
}

const source_class sqlite_source = {.size = sizeof(table_cursor),
                                    .recognises = recognises,
                                    .open = open_table,
                                    .close = close_table,
                                    .describe = describe,
                                    .search = search,
                                    .cut = cut,
                                    .at_end = at_end,
                                    .scan = scan,
                                    .list_records = list_records,
                                    .persist = persist};

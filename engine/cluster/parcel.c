#include "engine/cluster/parcel.h"

enum { PARCEL_FORMAT = 1 };

void parcel_persist_label(parcel_label *label, archive *a) {
    int64_t format = PARCEL_FORMAT;
    archive_i64(a, &format);
    archive_check(a, format == PARCEL_FORMAT ? OK : ERR_DATA);
    archive_i64(a, &label->input);
    archive_i64(a, &label->group);
    archive_i64(a, &label->latest);
    archive_progress(a, &label->progress);
}

/* ---- Writing ---- */

/* Weights or validity: a byte for each row, or none at all. */
static void write_flags(archive *a, const void *flags, uint32_t rows) {
    archive_bool(a, &(bool){flags != NULL});
    if (flags)
        buffer_append(a->out, flags, rows);
}

/* All the lengths, and then all the bytes. */
static void write_texts(buffer *out, const text_ref *texts, uint32_t rows) {
    size_t size = rows * sizeof texts->length;
    for (uint32_t i = 0; i < rows; i++)
        size += texts[i].length;
    char *lengths = buffer_reserve(out, size + TEXT_INLINE);
    if (!lengths)
        return;
    char *bytes = lengths + rows * sizeof texts->length;
    for (const text_ref *t = texts; t < texts + rows; bytes += t++->length) {
        lengths = mempcpy(lengths, &t->length, sizeof t->length);
        if (t->length <= TEXT_INLINE)
            memcpy(bytes, t->bytes, TEXT_INLINE);
        else
            memcpy(bytes, t->pointer, t->length);
    }
    out->length += size;
}

status parcel_write(parcel_label label, const batch *rows, buffer *out) {
    archive a = archive_for_saving(out);
    parcel_persist_label(&label, &a);
    archive_count(&a, &(size_t){rows ? rows->rows : 0});
    if (!rows || !rows->rows)
        return a.status;
    buffer_append(out, rows->time, rows->rows * sizeof *rows->time);
    write_flags(&a, rows->weight, rows->rows);
    for (const vector *v = rows->columns; v < rows->columns + rows->column_count; v++) {
        write_flags(&a, v->valid, rows->rows);
        if (type_is_text(v->type))
            write_texts(out, v->text, rows->rows);
        else
            buffer_append(out, v->data, rows->rows * sizeof *v->i64);
    }
    return buffer_status(out);
}

/* ---- Reading ---- */

/* NULL after any error. */
static void *read_copy(archive *a, size_t size, batch *into) {
    const char *bytes = archive_take_bytes(a, size);
    char *copy = bytes ? arena_copy(&into->arena, bytes, size) : NULL;
    archive_check(a, copy ? OK : ERR_MEMORY);
    return copy;
}

static void *read_flags(archive *a, batch *into) {
    bool has_flags = false;
    archive_bool(a, &has_flags);
    return has_flags ? read_copy(a, into->rows, into) : NULL;
}

static void read_texts(archive *a, batch *into, vector *v) {
    const char *lengths = archive_take_bytes(a, into->rows * sizeof(uint32_t));
    size_t size = 0;
    for (uint32_t i = 0; lengths && i < into->rows; i++)
        size += load_bytes(lengths + i * sizeof(uint32_t), sizeof(uint32_t));
    const char *bytes = read_copy(a, size, into);
    v->text = ARENA_ARRAY(&into->arena, text_ref, into->rows);
    if (!archive_check(a, v->text ? OK : ERR_MEMORY) || !v->text || !lengths || !bytes)
        return;
    for (uint32_t i = 0; i < into->rows; bytes += v->text[i++].length)
        v->text[i] =
            text_borrow(bytes, load_bytes(lengths + i * sizeof(uint32_t), sizeof(uint32_t)));
}

static void read_columns(archive *a, schema types, batch *into) {
    into->time = read_copy(a, into->rows * sizeof *into->time, into);
    into->weight = read_flags(a, into);
    for (int c = 0; c < types.count; c++) {
        vector *v = &into->columns[c];
        *v = (vector){types.types[c], .valid = read_flags(a, into)};
        if (type_is_text(v->type))
            read_texts(a, into, v);
        else
            v->data = read_copy(a, into->rows * sizeof *v->i64, into);
    }
}

status parcel_read_rows(archive *a, schema types, memory *mem, batch **out) {
    size_t rows = 0;
    archive_count(a, &rows);
    *out = rows ? batch_new(mem, types.count) : batch_alloc(mem, types, 0);
    if (!*out)
        return ERR_MEMORY;
    (*out)->rows = (uint32_t)rows;
    if (rows)
        read_columns(a, types, *out);
    if (archive_check(a, a->next == a->end ? OK : ERR_DATA))
        return OK;
    batch_release(*out);
    *out = NULL;
    return a->status;
}

/* export.c: every child owns its own memory, since a consumer may move one out of its table. */
#include "io/arrow/export.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/time/calendar.h"

/* `_time` and `_op` come first, if they are shown. */
enum { TIME_COLUMN = -2, OP_COLUMN = -1 };

static int count_columns(const result_shape *shape) {
    return shape ? shape->show_time + shape->show_op + shape->types.count : 0;
}

static int column_at(const result_shape *shape, int position) {
    int c = position - shape->show_time - shape->show_op;
    return c >= 0 ? c : shape->show_time && !position ? TIME_COLUMN : OP_COLUMN;
}

static value_type type_of(const result_shape *shape, int c) {
    return c == TIME_COLUMN ? shape->scale.type
           : c == OP_COLUMN ? TYPE_TEXT
                            : shape->types.types[c];
}

/* ---- Schemas ---- */

/* A table's children lie behind its pointers to them, in its `private_data`. */
static void release_schema(struct ArrowSchema *schema) {
    for (int i = 0; i < schema->n_children; i++)
        ARROW_RELEASE(schema->children[i]);
    free(schema->private_data);
    schema->release = NULL;
}

static status export_column(const result_shape *shape, int c, struct ArrowSchema *out) {
    static const char *const formats[TYPE_COUNT] = {
        "n", "b", "l", "g", "tsu:", "u", "tsn:", "tsu:", "tsn:"};
    value_type type = type_of(shape, c);
    bool has_zone = shape->zone && type_is_timestamp(type) && !type_is_local(type);
    const char *name = c == TIME_COLUMN ? "_time" : c == OP_COLUMN ? "_op" : shape->names[c];
    char *text = NULL;
    if (asprintf(&text, "%s%s%c%s", formats[type],
                 has_zone ? zone_name(shape->zone, (char[ZONE_NAME_MAX]){0}) : "", 0, name) < 0)
        return ERR_MEMORY;
    *out = (struct ArrowSchema){text, text + strlen(text) + 1, .flags = ARROW_FLAG_NULLABLE,
                                .release = release_schema, text};
    return OK;
}

status arrow_export_schema(const result_shape *shape, struct ArrowSchema *out) {
    int count = count_columns(shape);
    struct ArrowSchema **children = calloc((size_t)count + 1, sizeof *children + sizeof **children);
    *out =
        (struct ArrowSchema){"+s", "", .children = children, .release = release_schema, children};
    status outcome = children ? OK : ERR_MEMORY;
    for (int i = 0; i < count && outcome == OK; i++, out->n_children++) {
        children[i] = (struct ArrowSchema *)(children + count) + i;
        outcome = export_column(shape, column_at(shape, i), children[i]);
    }
    if (outcome != OK)
        release_schema(out);
    return outcome;
}

/* ---- Tables ---- */

enum { VALIDITY, VALUES, BYTES, BUFFERS };

/* An array's `private_data`. A table's is followed by its children, as for a schema. */
typedef struct {
    const void *buffers[BUFFERS];
    size_t sizes[BUFFERS];
} array_memory;

static void release_array(struct ArrowArray *array) {
    array_memory *own = array->private_data;
    for (int i = 0; i < array->n_children; i++)
        ARROW_RELEASE(array->children[i]);
    for (int i = 0; i < BUFFERS; i++)
        free((void *)own->buffers[i]);
    free(own);
    array->release = NULL;
}

static status start_array(struct ArrowArray *array, int buffers, int children) {
    array_memory *own = calloc(1, sizeof *own + (size_t)children * (sizeof array + sizeof *array));
    if (!own)
        return ERR_MEMORY;
    struct ArrowArray **pointers = (struct ArrowArray **)(own + 1);
    *array = (struct ArrowArray){.n_buffers = buffers,
                                 children,
                                 own->buffers,
                                 children ? pointers : NULL,
                                 .release = release_array,
                                 own};
    for (int i = 0; i < children; i++)
        pointers[i] = (struct ArrowArray *)(pointers + children) + i;
    return OK;
}

/* Makes a buffer hold `size` bytes; NULL if there is no memory. */
static void *reserve(struct ArrowArray *array, int which, size_t size) {
    array_memory *own = array->private_data;
    if (size >= own->sizes[which]) {
        size = MAX(size + 1, 2 * own->sizes[which]);
        void *grown = realloc((void *)own->buffers[which], size);
        if (!grown)
            return NULL;
        own->buffers[which] = grown;
        own->sizes[which] = size;
    }
    return (void *)own->buffers[which];
}

static status start_column(struct ArrowArray *array, value_type type, size_t expected) {
    bool is_text = type_is_text(type);
    TRY(start_array(array, type == TYPE_NULL ? 0 : 2 + is_text, 0));
    if (!expected || type == TYPE_NULL || type == TYPE_BOOL)
        return OK;
    return reserve(array, VALUES, (expected + 1) * (is_text ? 4 : 8)) &&
                   (!is_text || reserve(array, BYTES, expected * TEXT_INLINE))
               ? OK
               : ERR_MEMORY;
}

static status start_table(arrow_builder *b) {
    int count = count_columns(b->shape);
    TRY(start_array(&b->table, 1, count));
    for (int i = 0; i < count; i++)
        TRY(start_column(b->table.children[i], type_of(b->shape, column_at(b->shape, i)),
                         b->expected));
    return OK;
}

/* Bits are added in order, so those above it in its byte can be cleared. */
static inline void put_bit(uint8_t *bits, size_t place, bool x) {
    unsigned below = place & 7 ? bits[place >> 3] & ((1U << (place & 7)) - 1) : 0;
    bits[place >> 3] = (uint8_t)(below | (unsigned)x << (place & 7));
}

/* There is no bitmap until there is a NULL. */
static status add_validity(struct ArrowArray *array, const vector *v, size_t rows) {
    size_t had = (size_t)array->length;
    if (!array->null_count && (!v->valid || !memchr(v->valid, 0, rows)))
        return OK;
    uint8_t *bits = reserve(array, VALIDITY, (had + rows) / 8 + 1);
    if (!bits)
        return ERR_MEMORY;
    if (!array->null_count)
        memset(bits, 0xFF, had / 8 + 1);
    for (size_t row = 0; row < rows; row++) {
        put_bit(bits, had + row, !vector_is_null(v, row));
        array->null_count += vector_is_null(v, row);
    }
    return OK;
}

/* Room for short texts is taken at once, so only a long one has to ask for more. */
static status add_text(struct ArrowArray *array, const vector *v, size_t rows, size_t *bytes) {
    size_t had = (size_t)array->length;
    int32_t *offsets = reserve(array, VALUES, (had + rows + 1) * sizeof *offsets);
    if (!offsets)
        return ERR_MEMORY;
    const size_t start = (size_t)(offsets[had] = had ? offsets[had] : 0);
    const text_ref *text = v->text;
    const uint8_t *valid = v->valid;
    size_t end = start;
    char *data = reserve(array, BYTES, end + rows * TEXT_INLINE);
    for (size_t row = 0; data && row < rows; row++) {
        size_t length = valid && !valid[row] ? 0 : text[row].length;
        if (length <= TEXT_INLINE)
            memcpy(data + end, text[row].bytes, TEXT_INLINE);
        else if (end + length > INT32_MAX)
            return ERR_DATA;
        else if ((data = reserve(array, BYTES, end + length + (rows - row) * TEXT_INLINE)))
            memcpy(data + end, text[row].pointer, length);
        offsets[had + row + 1] = (int32_t)(end += length);
    }
    *bytes += end - start;
    return !data ? ERR_MEMORY : end > INT32_MAX ? ERR_DATA : OK;
}

static status add_values(struct ArrowArray *array, const vector *v, size_t rows, size_t *bytes) {
    size_t had = (size_t)array->length;
    if (type_is_text(v->type))
        return add_text(array, v, rows, bytes);
    void *values =
        reserve(array, VALUES, v->type == TYPE_BOOL ? (had + rows) / 8 + 1 : (had + rows) * 8);
    if (!values)
        return ERR_MEMORY;
    if (v->type != TYPE_BOOL)
        memcpy((int64_t *)values + had, v->data, rows * 8);
    for (size_t row = 0; v->type == TYPE_BOOL && row < rows; row++)
        put_bit(values, had + row, v->i64[row]);
    return OK;
}

static bool are_timestamps(const result_shape *shape, const batch *rows) {
    bool all = shape->timed && type_per_second(shape->scale.type) == shape->scale.per_second;
    for (size_t row = 0, count = all ? rows->rows : 0; row < count; row++)
        all &= (rows->time[row] > TIME_START) & (rows->time[row] < TIME_LAST);
    return all;
}

static status make_column(const result_shape *shape, const batch *rows, int c, arena *a,
                          vector *out) {
    if (c == TIME_COLUMN && are_timestamps(shape, rows)) {
        out->i64 = rows->time;
        return OK;
    }
    TRY(vector_alloc(out, type_of(shape, c), rows->rows, a));
    TRY(vector_allow_nulls(out, rows->rows, a));
    for (uint32_t row = 0; row < rows->rows; row++) {
        value x = {TYPE_TEXT, .text = text_borrow(batch_weight(rows, row) > 0 ? "+" : "-", 1)};
        int64_t time = c == TIME_COLUMN ? rows->time[row] : 0;
        if (c == TIME_COLUMN)
            x = shape->timed && time > TIME_START && time < TIME_LAST
                    ? clock_time_value(time, &shape->scale)
                    : (value){.null = true};
        vector_set(out, row, &x);
    }
    return OK;
}

static status add_column(arrow_builder *b, const batch *rows, int position, arena *scratch) {
    struct ArrowArray *array = b->table.children[position];
    int c = column_at(b->shape, position);
    vector v = c >= 0 ? rows->columns[c] : (vector){0};
    v.type = type_of(b->shape, c);
    TRY(c >= 0 ? OK : make_column(b->shape, rows, c, scratch, &v));
    if (v.type == TYPE_NULL) {
        array->null_count += rows->rows;
    } else {
        TRY(add_validity(array, &v, rows->rows));
        TRY(add_values(array, &v, rows->rows, &b->bytes));
    }
    array->length += rows->rows;
    b->bytes += 8 * (size_t)rows->rows;
    return OK;
}

status arrow_builder_add(arrow_builder *b, const batch *rows) {
    if (!rows->rows)
        return OK;
    arena scratch = {.mem = rows->arena.mem};
    status outcome = b->table.release ? OK : start_table(b);
    for (int i = 0; outcome == OK && i < b->table.n_children; i++)
        outcome = add_column(b, rows, i, &scratch);
    arena_free(&scratch);
    b->table.length += rows->rows;
    return outcome;
}

void arrow_builder_take(arrow_builder *b, struct ArrowArray *out) {
    *out = b->table;
    *b = (arrow_builder){.shape = b->shape, .expected = (size_t)(out->length + out->length / 8)};
}

void arrow_builder_free(arrow_builder *b) {
    ARROW_RELEASE(&b->table);
}

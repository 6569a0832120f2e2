/* printer.c: the loop that prints rows.
 *
 * What to do for each column is settled before the loop, and so is the most room that a row can
 * take, apart from long text. A cell is then written with a few wide stores and no check. */
#include "io/sinks/printer.h"

#include <math.h>

#include "core/number/number.h"
#include "core/time/calendar.h"
#include "io/sinks/columns.h"

/* Room for any cell but text longer than TEXT_INLINE, with what writing it may scribble on. */
enum { CELL_ROOM = 96, KEY_STEP = 16 };

typedef enum {
    CELL_NULL,
    CELL_BOOL,
    CELL_INT,
    CELL_REAL,
    CELL_TIME,
    CELL_TEXT,
    CELL_CLOCK,
    CELL_OP
} cell_kind;

typedef struct {
    cell_kind kind;
    bool carried;
    const char *key; /* In JSON, what comes before the value: `"name":`. */
    size_t key_length;
    /* In the copy that is made for a batch. */
    vector values;
    minute_cache minute;
} cell;

struct printer {
    const text_format *format;
    char delimiter;
    bool quote_times;
    time_scale scale;
    output_columns columns;
    cell *cells;
    size_t row_room;
};

static cell_kind kind_of(const output_column *column, const time_scale *scale) {
    static const cell_kind by_type[] = {
        [TYPE_NULL] = CELL_NULL, [TYPE_BOOL] = CELL_BOOL, [TYPE_INT] = CELL_INT,
        [TYPE_REAL] = CELL_REAL, [TYPE_TIME] = CELL_TIME, [TYPE_TEXT] = CELL_TEXT};
    if (column->source == COLUMN_TIME)
        return scale->type == TYPE_TIME && scale->per_second == MICROS_PER_SECOND ? CELL_TIME
                                                                                  : CELL_CLOCK;
    return column->source == COLUMN_OP ? CELL_OP : by_type[column->type];
}

static status make_key(cell *c, const char *name, arena *a) {
    char *key = arena_alloc(a, escaped_size(strlen(name)) + 1);
    if (!key)
        return ERR_MEMORY;
    char *end = json_format.escape(key, name, strlen(name), ',');
    *end++ = ':';
    c->key = key;
    c->key_length = (size_t)(end - key);
    return OK;
}

const printer *printer_new(const result_shape *shape, const text_format *format, char delimiter,
                           arena *a) {
    bool json = format->objects;
    printer *l = ARENA_NEW(a, printer);
    if (!l || output_columns_list(shape, json, a, &l->columns) != OK ||
        !(l->cells = ARENA_ARRAY(a, cell, l->columns.count)))
        return NULL;
    l->format = format;
    l->delimiter = delimiter && !json ? delimiter : format->delimiter;
    l->quote_times = json || l->delimiter == ':';
    l->scale = shape->scale;
    l->row_room = CELL_ROOM;
    for (int i = 0; i < l->columns.count; i++) {
        const output_column *column = &l->columns.at[i];
        l->cells[i] = (cell){.kind = kind_of(column, &l->scale), .carried = column->carried};
        if (json && make_key(&l->cells[i], column->name, a) != OK)
            return NULL;
        l->row_room += l->cells[i].key_length + CELL_ROOM;
    }
    return l;
}

/* The general path for text. */
static char *put_escaped(const printer *l, char *out, const char *text, size_t length) {
    return l->format->escape(out, text, length, l->delimiter);
}

status print_header(const printer *l, buffer *out) {
    for (int i = 0; !l->format->objects && i < l->columns.count; i++) {
        const char *name = l->columns.at[i].name;
        char *room = buffer_reserve(out, escaped_size(strlen(name)));
        if (!room)
            return ERR_MEMORY;
        out->length += (size_t)(put_escaped(l, room, name, strlen(name)) - room);
        buffer_append(out, i + 1 < l->columns.count ? &l->delimiter : "\n", 1);
    }
    return buffer_status(out);
}

typedef uint8_t bytes16 __attribute__((vector_size(16)));
typedef uint64_t words2 __attribute__((vector_size(16)));

/* Marks the bytes that may need escaping. */
ALWAYS_INLINE words2 find_special(bytes16 b, bytes16 delimiter, bool json) {
    if (json)
        return (words2)((b == '"') | (b == '\\') | (b < ' ') | (b >= 0x80));
    return (words2)((b == '"') | (b == delimiter) | (b < ' '));
}

/* Copies `t`, which is not empty, and returns whether it has no special byte. */
ALWAYS_INLINE bool copy_if_plain(char *out, const text_ref *t, bytes16 delimiter, bool json) {
    static const uint8_t edge[32] = {255, 255, 255, 255, 255, 255, 255, 255,
                                     255, 255, 255, 255, 255, 255, 255, 255};
    if (LIKELY(t->length <= TEXT_INLINE)) {
        bytes16 inlined;
        words2 in_use;
        memcpy(&inlined, t, sizeof inlined);
        memcpy(&in_use, edge + TEXT_INLINE - t->length, sizeof in_use);
        words2 found = find_special(inlined, delimiter, json) & in_use;
        memcpy(out, t->bytes, TEXT_INLINE);
        return !(found[0] >> 32 | found[1]); /* The first four bytes are the length. */
    }
    words2 found = {0, 0};
    for (size_t i = 0, last = t->length - 8; i < t->length; i += 16) {
        uint64_t low, high;
        memcpy(&low, t->pointer + MIN(i, last), 8);
        memcpy(&high, t->pointer + MIN(i + 8, last), 8);
        found |= find_special((bytes16)(words2){low, high}, delimiter, json);
    }
    memcpy(out, t->pointer, t->length);
    return !(found[0] | found[1]);
}

ALWAYS_INLINE char *put_text(const printer *l, char *out, const text_ref *t, bool carried,
                             bytes16 delimiter, bool json) {
    const char *text = text_data(t);
    size_t length = t->length;
    if (json) {
        if (carried && is_json_number(text, length))
            return mempcpy(out, text, length);
        if (LIKELY(length && copy_if_plain(out + 1, t, delimiter, true))) {
            out[0] = out[length + 1] = '"';
            return out + length + 2;
        }
    } else if (!l->format->escapes_all) {
        if (LIKELY(length && text[0] != ' ' && text[length - 1] != ' ' &&
                   copy_if_plain(out, t, delimiter, false)))
            return out + length;
    }
    return put_escaped(l, out, text, length);
}

ALWAYS_INLINE char *put_word(char *out, const char *word) {
    return mempcpy(out, word, strlen(word));
}

ALWAYS_INLINE char *put_quote_if(char *out, bool wanted) {
    *out = '"';
    return out + wanted;
}

ALWAYS_INLINE char *put_cell(const printer *l, char *out, cell *c, const batch *rows, size_t row,
                             bytes16 delimiter, bool json) {
    const vector *v = &c->values;
    cell_kind kind = vector_is_null(v, row) ? CELL_NULL : c->kind;
    if (kind == CELL_TEXT)
        return put_text(l, out, &v->text[row], c->carried, delimiter, json);
    if (kind == CELL_REAL) {
        if (json && isinf(v->f64[row])) /* JSON has no word for it. */
            return put_word(out, v->f64[row] < 0 ? "-1e999" : "1e999");
        return format_real(out, v->f64[row]);
    }
    if (kind == CELL_INT)
        return format_integer(out, v->i64[row]);
    if (kind == CELL_TIME) {
        out = format_timestamp_cached(put_quote_if(out, l->quote_times), v->i64[row], &c->minute);
        return put_quote_if(out, l->quote_times);
    }
    if (kind == CELL_CLOCK) {
        bool quoted = l->quote_times && l->scale.type == TYPE_TIME;
        return put_quote_if(format_clock_time(put_quote_if(out, quoted), v->i64[row], &l->scale),
                            quoted);
    }
    if (kind == CELL_OP) {
        *out = batch_weight(rows, row) > 0 ? '+' : '-';
        return !json && !l->format->escapes_all ? out + 1 : put_escaped(l, out, (char[]){*out}, 1);
    }
    if (kind == CELL_BOOL)
        return v->i64[row] ? put_word(out, "true") : put_word(out, "false");
    return json ? put_word(out, "null") : out;
}

/* Makes room for `size` bytes at `at`, which is in `out`, and returns where that now is. */
static char *make_room(buffer *out, const char *at, size_t size) {
    out->length = (size_t)(at - out->data);
    return buffer_reserve(out, size);
}

/* `json` is a constant. `out` has room for one row. */
ALWAYS_INLINE status print_rows_as(const printer *l, cell *cells, const batch *rows, buffer *out,
                                   bool json) {
    const char separator = l->delimiter;
    const bytes16 delimiter = (bytes16){0} + (uint8_t)separator;
    const cell *end = cells + l->columns.count;
    char *p = out->data + out->length;
    for (size_t row = 0, count = rows->rows; row < count; row++) {
        if (UNLIKELY((size_t)(out->data + out->capacity - p) <= l->row_room) &&
            !(p = make_room(out, p, l->row_room)))
            return ERR_MEMORY;
        if (json)
            *p++ = '{';
        for (cell *c = cells; c < end; c++) {
            if (c->kind == CELL_TEXT && UNLIKELY(c->values.text[row].length > TEXT_INLINE) &&
                !(p = make_room(out, p, escaped_size(c->values.text[row].length) + l->row_room)))
                return ERR_MEMORY;
            for (size_t i = 0; json && i < c->key_length; i += KEY_STEP)
                memcpy(p + i, c->key + i, KEY_STEP);
            p = put_cell(l, json ? p + c->key_length : p, c, rows, row, delimiter, json);
            *p++ = separator;
        }
        p = put_word(p - (cells < end), json ? "}\n" : "\n");
    }
    out->length = (size_t)(p - out->data);
    return OK;
}

status print_rows(const printer *l, const batch *rows, arena *scratch, buffer *out) {
    cell *cells = arena_copy(scratch, l->cells, sizeof *cells * (size_t)l->columns.count);
    if (!cells)
        return ERR_MEMORY;
    size_t likely_width = 0;
    for (int i = 0; i < l->columns.count; i++) {
        int source = l->columns.at[i].source;
        cells[i].values = source < 0 ? (vector){.i64 = rows->time} : rows->columns[source];
        likely_width += cells[i].key_length + (cells[i].kind == CELL_TIME ? 28 : 14);
    }
    if (!buffer_reserve(out, rows->rows * likely_width + l->row_room))
        return ERR_MEMORY;
    return l->format->objects ? print_rows_as(l, cells, rows, out, true)
                              : print_rows_as(l, cells, rows, out, false);
}

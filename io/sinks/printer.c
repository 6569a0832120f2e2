/* printer.c: rows become lines in two passes over a strip that fits the cache.
 *
 * The first turns one column at a time into cells, in a loop that is made for its type. The second
 * joins the cells, with one wide copy for each and no regard to types, rows or format. A JSON
 * line's braces and keys are cells too, which are filled once. */
#include "io/sinks/printer.h"

#include <math.h>

#include "core/number/number.h"
#include "core/type/timestamp.h"
#include "io/json/json_walk.h"
#include "io/sinks/cells.h"
#include "io/sinks/columns.h"

enum { STRIP_CELLS = 256, FEWEST_STRIP_ROWS = 16, WRITE_AHEAD = 1024 };

typedef int8_t bytes16 __attribute__((vector_size(16)));
typedef uint32_t quarters __attribute__((vector_size(16)));
typedef uint64_t words2 __attribute__((vector_size(16)));

struct printer {
    const text_format *format;
    char delimiter;
    bool portable;
    time_scale scale;
    const time_zone *zone;
    output_columns columns;
    cell *line; /* The cells of a line, with all but the values filled in. */
    size_t width;
    bytes16 floors[TEXT_INLINE + 1];
};

/* ---- Text ---- */

/* Whether any byte of `b` is a double quote, is `other`, or is below its floor. */
ALWAYS_INLINE bool has_special(bytes16 b, int8_t other, bytes16 floors, bool json) {
    /* The comparison is signed, so in JSON it also takes what is not ASCII. */
    bytes16 found = (b == '"') | (b == other) | ((json ? b : b ^ INT8_MIN) < floors);
#ifdef __SSE2__
    return __builtin_ia32_pmovmskb128((char __attribute__((vector_size(16))))found);
#else
    return ((words2)found)[0] | ((words2)found)[1];
#endif
}

/* For text of each inline length. A floor of INT8_MIN lets everything pass. */
static void set_floors(printer *p) {
    bool json = p->format->objects;
    for (int length = 0; length <= TEXT_INLINE; length++) {
        for (int i = 0; i < (int)sizeof(bytes16); i++) {
            bool is_end = i == 0 || i == length - 1;
            int floor = json ? ' ' : INT8_MIN + ' ' + is_end;
            p->floors[length][i] = (int8_t)(i < MAX(length, !json) ? floor : INT8_MIN);
        }
    }
}

/* Copies `t`, and returns whether it can stand as it is. It reads nothing past the text. */
ALWAYS_INLINE bool copy_if_plain(const printer *p, char *out, const text_ref *t, int8_t other,
                                 bool json) {
    size_t length = t->length;
    bytes16 b;
    if (LIKELY(length <= TEXT_INLINE)) {
        memcpy(&b, t, sizeof b);
        b = (bytes16)__builtin_shufflevector((quarters)b, (quarters){0}, 1, 2, 3, 4);
        memcpy(out, &b, sizeof b);
        return !has_special(b, other, p->floors[length], json);
    }
    const char *text = t->pointer;
    const bytes16 floors = (bytes16){0} + (int8_t)(json ? ' ' : INT8_MIN + ' ');
    bool special = !json && (text[0] == ' ' || text[length - 1] == ' ');
    if (length < sizeof b) {
        uint64_t start, end;
        memcpy(&start, text, 8);
        memcpy(&end, text + length - 8, 8);
        memcpy(out, &start, 8);
        memcpy(out + length - 8, &end, 8);
        return !special && !has_special((bytes16)(words2){start, end}, other, floors, json);
    }
    for (size_t i = 0, last = length - sizeof b; i < length; i += sizeof b) {
        memcpy(&b, text + MIN(i, last), sizeof b);
        memcpy(out + MIN(i, last), &b, sizeof b);
        special |= has_special(b, other, floors, json);
    }
    return !special;
}

/* Writes `t`, unless it must be escaped. `other` is the delimiter, or in JSON the backslash. */
ALWAYS_INLINE bool put_if_plain(const printer *p, char *out, const text_ref *t, int8_t other,
                                bool json) {
    bool plain = copy_if_plain(p, out + json, t, other, json);
    if (json)
        out[0] = out[t->length + 1] = '"';
    return plain;
}

/* `json` is a constant. */
ALWAYS_INLINE void cells_of_text(const printer *p, cell_column to, const text_ref *t, bool json) {
    size_t too_long = p->format->escapes_all ? 0 : CELL_SHORT + 1;
    int8_t other = (int8_t)(json ? '\\' : p->delimiter);
    for (const text_ref *last = t + to.rows; t < last; t++, to.at += to.stride) {
        to.at->length = (uint8_t)(t->length + 2 * json);
        if (UNLIKELY(t->length >= too_long || !put_if_plain(p, to.at->bytes, t, other, json))) {
            to.at->length = CELL_UNESCAPED;
            memcpy(to.at->bytes, t, sizeof *t);
        }
    }
}

static void fill_text(const printer *p, cell_column to, const text_ref *t) {
    if (p->format->objects)
        cells_of_text(p, to, t, true);
    else
        cells_of_text(p, to, t, false);
}

static char *put_text(const printer *p, char *out, const text_ref *t) {
    bool json = p->format->objects;
    if (!p->format->escapes_all &&
        put_if_plain(p, out, t, (int8_t)(json ? '\\' : p->delimiter), json))
        return out + t->length + 2 * json;
    return p->format->escape(out, text_data(t), t->length, p->delimiter);
}

/* ---- Columns into cells ---- */

static void set_cell(cell *c, const char *text, size_t length) {
    cell_end(c, mempcpy(c->bytes, text, length));
}

/* What a column's last time had, and the next is likely to share. */
typedef struct {
    day_cache day;
    zone_clock clock;
} time_cache;

static void fill_times(const printer *p, cell_column to, const int64_t *x, const time_scale *scale,
                       time_cache *cache) {
    bool is_timestamp = type_is_timestamp(scale->type);
    bool quoted = is_timestamp && (p->format->objects || p->delimiter == ':');
    bool is_as_shown = is_timestamp && scale->per_second == type_per_second(scale->type);
    bool is_plain = is_as_shown && scale->per_second == MICROS_PER_SECOND && !p->zone;
    if (!cache->clock.per_second)
        cache->clock = timestamp_clock(scale->type, p->zone);
    for (size_t i = 0; i < to.rows; i++, to.at += to.stride) {
        char *out = to.at->bytes;
        *out = '"';
        out = is_plain      ? format_timestamp_cached(out + quoted, x[i], &cache->day)
              : is_as_shown ? format_time_cached(out + quoted, x[i], &cache->clock, &cache->day)
                            : format_clock_time(out + quoted, x[i], scale, p->zone);
        *out = '"';
        cell_end(to.at, out + quoted);
    }
}

static void fill_values(const printer *p, cell_column to, const vector *v, time_cache *cache) {
    const type_descriptor *type = descriptor_of(v->type);
    if (type_is_text(v->type)) {
        fill_text(p, to, v->text);
    } else if (v->type == TYPE_REAL) {
        cells_of_reals(to, v->f64, p->portable);
    } else if (type->per_second) {
        time_scale scale = {.type = v->type, .per_second = type->per_second};
        fill_times(p, to, v->i64, &scale, cache);
    } else if (v->type == TYPE_INT) {
        for (size_t i = 0; i < to.rows; i++, to.at += to.stride)
            cell_end(to.at, format_integer(to.at->bytes, v->i64[i]));
    } else {
        for (size_t i = 0, length; i < to.rows; i++, to.at += to.stride) {
            type->format(type, (const char *)v->data + i * type->width, to.at->bytes, &length);
            to.at->length = (uint8_t)length;
        }
    }
}

/* JSON has no word for infinity. */
static void mend_json_reals(cell_column to, const double *x) {
    for (size_t i = 0; i < to.rows; i++)
        if (UNLIKELY(isinf(x[i])))
            set_cell(&to.at[i * to.stride], x[i] < 0 ? "-1e999" : "1e999", 5 + (x[i] < 0));
}

static void set_verbatim(cell *c, const char *text, size_t length) {
    text_ref t = text_borrow(text, length);
    if (length > CELL_SHORT) {
        c->length = CELL_VERBATIM;
        memcpy(c->bytes, &t, sizeof t);
    } else if (length && text[length - 1] == 'y') { /* Python's Infinity. */
        set_cell(c, *text == '-' ? "-1e999" : "1e999", 5 + (*text == '-'));
    } else {
        set_cell(c, text, length);
    }
}

static bool is_bare_json(const char *text, size_t length, unsigned kinds) {
    if (!length || *text <= '9')
        return is_json_number(text, length);
    return kinds & CARRIES_BARE && json_is_bare_word_or_nested(text, length);
}

/* Carried text is what it was in its input. */
static void fill_carried_json(const printer *p, cell_column to, const text_ref *t, unsigned kinds) {
    for (const text_ref *last = t + to.rows; t < last; t++, to.at += to.stride) {
        size_t mark = kinds == CARRIES_MARKED && t->length, length = t->length - mark;
        const char *text = text_data(t) + mark;
        if (mark ? text[-1] != '"' : is_bare_json(text, length, kinds)) {
            set_verbatim(to.at, text, length);
        } else {
            text_ref string = mark ? text_borrow(text, length) : *t;
            cells_of_text(p, (cell_column){to.at, 1, 1}, &string, true);
        }
    }
}

static void fill_column(const printer *p, cell_column to, const output_column *column,
                        const batch *rows, size_t first, time_cache *cache) {
    bool json = p->format->objects;
    if (column->source == COLUMN_TIME) {
        fill_times(p, to, rows->time + first, &p->scale, cache);
    } else if (column->source == COLUMN_OP) {
        cell signs[2];
        fill_text(p, (cell_column){signs, 1, 2},
                  (text_ref[]){text_borrow("-", 1), text_borrow("+", 1)});
        for (size_t i = 0; i < to.rows; i++)
            memcpy(&to.at[i * to.stride], &signs[batch_weight(rows, first + i) > 0],
                   offsetof(cell, after));
    } else {
        vector v = vector_from(&rows->columns[column->source], first);
        if (json && column->carried & ~CARRIES_STRINGS && type_is_text(v.type))
            fill_carried_json(p, to, v.text, column->carried);
        else
            fill_values(p, to, &v, cache);
        if (json && v.type == TYPE_REAL)
            mend_json_reals(to, v.f64);
        for (size_t i = 0; (v.valid || v.type == TYPE_NULL) && i < to.rows; i++)
            if (v.type == TYPE_NULL || !v.valid[i])
                set_cell(&to.at[i * to.stride], "null", json ? 4 : 0);
    }
}

/* ---- Cells into lines ---- */

/* Appends a cell that is not short, and makes `room` after it. Returns its end, or NULL. */
static char *put_long_cell(const printer *p, const cell *c, buffer *out, size_t room) {
    text_ref t;
    memcpy(&t, c->bytes, sizeof t);
    if (c->length < CELL_VERBATIM)
        t = text_borrow(c->bytes, c->length);
    char *at = buffer_reserve(out, escaped_size(t.length) + CELL_SHORT + room);
    if (!at)
        return NULL;
    return c->length == CELL_UNESCAPED ? put_text(p, at, &t) : mempcpy(at, text_data(&t), t.length);
}

static status join_cells(const printer *p, const cell *c, size_t count, buffer *out) {
    size_t room = count * (CELL_SHORT + 1);
    char *at = buffer_reserve(out, room);
    if (!at)
        return ERR_MEMORY;
    for (const cell *end = c + count; c < end; c++) {
        if (LIKELY(c->length <= CELL_SHORT)) {
            __builtin_prefetch(at + WRITE_AHEAD, 1);
            memcpy(at, c->bytes, CELL_SHORT);
            at += c->length;
        } else {
            out->length = (size_t)(at - out->data);
            if (!(at = put_long_cell(p, c, out, room)))
                return ERR_MEMORY;
        }
        *at++ = c->after;
    }
    out->length = (size_t)(at - out->data);
    return OK;
}

/* Where a column's value is among the cells of a line. */
static size_t place_of(const printer *p, int column) {
    return p->format->objects ? 2 * (size_t)column + 2 : (size_t)column;
}

status print_rows(const printer *p, const batch *rows, arena *scratch, buffer *out) {
    size_t strip = MIN(MAX(STRIP_CELLS / p->width / 4 * 4, FEWEST_STRIP_ROWS), rows->rows);
    cell *cells = ARENA_ARRAY(scratch, cell, strip * p->width);
    time_cache *caches = arena_zalloc(scratch, (size_t)p->columns.count * sizeof *caches);
    if (!cells || !caches)
        return ERR_MEMORY;
    for (size_t i = 0; i < strip; i++)
        memcpy(cells + i * p->width, p->line, p->width * sizeof *cells);
    for (size_t first = 0, start = out->length; first < rows->rows; first += strip) {
        size_t count = MIN(strip, rows->rows - first);
        for (int c = 0; c < p->columns.count; c++)
            fill_column(p, (cell_column){cells + place_of(p, c), p->width, count},
                        &p->columns.at[c], rows, first, &caches[c]);
        TRY(join_cells(p, cells, count * p->width, out));
        /* The first strip tells about how much room the others need. */
        size_t likely = (out->length - start) / count * (rows->rows - count) / 8 * 9;
        if (!first && likely && !buffer_reserve(out, likely + strip * p->width * (CELL_SHORT + 1)))
            return ERR_MEMORY;
    }
    return OK;
}

status print_header(const printer *p, buffer *out) {
    for (int i = 0; !p->format->objects && i < p->columns.count; i++) {
        text_ref name = text_borrow(p->columns.at[i].name, strlen(p->columns.at[i].name));
        cell c = p->line[i];
        fill_text(p, (cell_column){&c, 1, 1}, &name);
        TRY(join_cells(p, &c, 1, out));
    }
    return OK;
}

static void lay_out_line(printer *p) {
    bool json = p->format->objects;
    p->line[0].after = '{';
    for (int i = 0; i < p->columns.count; i++) {
        cell *value = &p->line[place_of(p, i)];
        value->after = i + 1 < p->columns.count ? p->delimiter : '}';
        if (json) {
            text_ref name = text_borrow(p->columns.at[i].name, strlen(p->columns.at[i].name));
            fill_text(p, (cell_column){value - 1, 1, 1}, &name);
            value[-1].after = ':';
        }
    }
    p->line[p->width - 1].after = '\n';
}

status printer_new(const result_shape *shape, const text_format *format, char delimiter,
                   bool portable, arena *a, const printer **out) {
    printer *p = ARENA_NEW(a, printer);
    if (!(*out = p))
        return ERR_MEMORY;
    *p = (printer){format, delimiter && !format->objects ? delimiter : format->delimiter, portable,
                   .scale = shape->scale, .zone = shape->zone};
    TRY(output_columns_list(shape, format->objects, a, &p->columns));
    p->width = MAX(place_of(p, p->columns.count), 1);
    if (!(p->line = arena_zalloc(a, p->width * sizeof *p->line)))
        return ERR_MEMORY;
    set_floors(p);
    lay_out_line(p);
    return OK;
}

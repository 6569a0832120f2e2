#include "engine/catalog/convert.h"

#include <math.h>

#include "core/number/number.h"
#include "core/time/calendar.h"

enum { PRINTED_MAX = MAX((int)NUMBER_TEXT_MAX, (int)TIME_TEXT_MAX) };

/* `room` has PRINTED_MAX bytes. */
static text_ref as_text(const value *x, char *room) {
    char *end;
    switch (x->type) {
    case TYPE_TEXT: return x->text;
    case TYPE_REAL: end = format_real(room, x->f64); break;
    case TYPE_TIME: end = format_timestamp(room, x->i64); break;
    case TYPE_BOOL: end = stpcpy(room, x->i64 ? "true" : "false"); break;
    default: end = format_integer(room, x->i64); break;
    }
    return text_borrow(room, end - room);
}

static bool real_is_whole(double x, int64_t *whole) {
    if (!(x >= -0x1p63 && x < 0x1p63) || x != trunc(x))
        return false;
    *whole = (int64_t)x;
    return true;
}

static bool read_text(text_ref text, value *out) {
    const char *bytes = text_data(&text);
    double real = 0;
    bool truth = false;
    parsed_time time = {0};
    switch (out->type) {
    case TYPE_REAL: return parse_real(bytes, text.length, &out->f64);
    case TYPE_INT:
        return parse_integer(bytes, text.length, &out->i64) ||
               (parse_real(bytes, text.length, &real) && fabs(real) < 0x1p53 &&
                real_is_whole(real, &out->i64));
    case TYPE_BOOL:
        if (!parse_boolean(bytes, text.length, &truth))
            return false;
        out->i64 = truth;
        return true;
    default:
        if (!parse_timestamp(bytes, text.length, ORDER_UNKNOWN, &time) || time.ambiguous)
            return false;
        out->i64 = time.micros;
        return true;
    }
}

/* Converts `x`, which is not NULL, to `out->type`. Text may point into `room`. */
static bool convert(const value *x, char *room, value *out) {
    if (x->type == out->type) {
        *out = *x;
        return true;
    }
    if (out->type == TYPE_TEXT) {
        out->text = as_text(x, room);
        return true;
    }
    if (x->type == TYPE_TEXT)
        return read_text(x->text, out);
    if (x->type == TYPE_TIME || out->type == TYPE_TIME)
        return false;
    if (out->type == TYPE_REAL) {
        out->f64 = (double)x->i64;
        return true;
    }
    out->i64 = x->i64;
    if (x->type == TYPE_REAL && !real_is_whole(x->f64, &out->i64))
        return false;
    return out->type == TYPE_INT || out->i64 == 0 || out->i64 == 1;
}

static status store_value(batch *b, const object *o, int c, size_t row, const value *x, span at,
                          failure *err) {
    vector *column = &b->columns[c];
    char room[PRINTED_MAX];
    value converted = {.type = column->type, .null = x->null, .text = text_borrow("", 0)};
    if (x->null) {
        TRY(vector_allow_nulls(column, b->rows, &b->arena));
    } else if (!convert(x, room, &converted)) {
        text_ref shown = as_text(x, room);
        return fail_at(err, ERR_DATA, at, "column \"%s\" of \"%s\" is %s, and cannot hold \"%.*s\"",
                       o->columns[c].name, o->name, type_name(column->type),
                       (int)MIN(shown.length, 80), text_data(&shown));
    } else if (converted.type == TYPE_TEXT) {
        TRY(text_keep(&converted.text, &b->arena));
    }
    vector_set(column, row, &converted);
    return OK;
}

static status fill(batch *b, const object *o, const value *values, span at, failure *err) {
    b->time = arena_zalloc(&b->arena, b->rows * sizeof *b->time);
    if (!b->time)
        return ERR_MEMORY;
    for (int c = 0; c < o->column_count; c++) {
        TRY(vector_alloc(&b->columns[c], o->columns[c].type, b->rows, &b->arena));
        for (size_t row = 0; row < b->rows; row++)
            TRY(store_value(b, o, c, row, &values[row * o->column_count + c], at, err));
    }
    return OK;
}

status convert_rows(const object *o, const value *values, uint32_t count, span at, batch **out,
                    failure *err) {
    batch *b = batch_new(o->arena.mem, o->column_count);
    if (!b)
        return ERR_MEMORY;
    b->rows = count;
    status outcome = fill(b, o, values, at, err);
    if (outcome == OK)
        *out = b;
    else
        batch_release(b);
    return outcome;
}

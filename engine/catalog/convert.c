#include "engine/catalog/convert.h"

#include <math.h>

static bool real_is_integer(double x, int64_t *integer) {
    if (!(x >= -0x1p63 && x < 0x1p63) || x != trunc(x))
        return false;
    *integer = (int64_t)x;
    return true;
}

/* Converts `x`, which is not NULL, to `out->type`. Text may point into `room`. */
static bool convert(const value *x, char *room, value *out) {
    if (x->type == out->type) {
        *out = *x;
        return true;
    }
    if (type_is_text(out->type)) {
        out->text = value_format(x, room);
        return true;
    }
    if (type_is_text(x->type))
        return value_parse(out, text_data(&x->text), x->text.length);
    if (type_is_timestamp(x->type) || type_is_timestamp(out->type))
        return false;
    if (out->type == TYPE_REAL) {
        out->f64 = (double)x->i64;
        return true;
    }
    out->i64 = x->i64;
    if (x->type == TYPE_REAL && !real_is_integer(x->f64, &out->i64))
        return false;
    return out->type == TYPE_INT || out->i64 == 0 || out->i64 == 1;
}

static status store_value(batch *b, const object *o, int c, size_t row, const value *x, span at,
                          failure *err) {
    vector *column = &b->columns[c];
    char room[FORMATTED_MAX];
    value converted = {.type = column->type, .null = x->null, .text = text_borrow("", 0)};
    if (x->null) {
        TRY(vector_allow_nulls(column, b->rows, &b->arena));
    } else if (!convert(x, room, &converted)) {
        text_ref printed = value_format(x, room);
        return fail_at(err, ERR_DATA, at, "column \"%s\" of \"%s\" is %s, and cannot hold \"%.*s\"",
                       o->columns[c].name, o->name, type_name(column->type),
                       (int)MIN(printed.length, 80), text_data(&printed));
    }
    TRY(value_keep(&converted, &b->arena));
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

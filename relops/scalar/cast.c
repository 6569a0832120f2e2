/* cast.c: the kernels of `cast`.
 *
 * Text becomes a number as in SQLite, by its longest prefix that is one. A real becomes the text
 * that it prints as. A timestamp and a number convert through seconds since 1970. */
#include <math.h>

#include "core/type/timestamp.h"
#include "relops/scalar/kernel.h"

static void widen(operand from, uint32_t rows, double *restrict out) {
    for (uint32_t i = 0; i < rows; i++)
        out[i] = (double)operand_integer(&from, i);
}

status operand_widen(const frame *f, operand *x) {
    if (x->v.type == TYPE_REAL)
        return OK;
    uint32_t rows = x->mask ? f->rows : 1;
    double *reals = ARENA_ARRAY(f->arena, double, rows);
    if (!reals)
        return ERR_MEMORY;
    widen(*x, rows, reals);
    x->v.type = TYPE_REAL;
    x->v.f64 = reals;
    return OK;
}

static bool is_space(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

const char *text_trimmed(const text_ref *text, size_t *length) {
    const char *start = text_data(text);
    const char *end = start + text->length;
    while (start < end && is_space(*start))
        start++;
    while (start < end && is_space(end[-1]))
        end--;
    *length = (size_t)(end - start);
    return start;
}

number text_to_number(const text_ref *text) {
    size_t length;
    const char *start = text_trimmed(text, &length);
    bool is_word = length && start[length - 1] > '9'; /* SQLite does not read "inf". */
    return is_word ? (number){.kind = NUMBER_NONE} : number_parse(start, length, NUMBER_PLAIN);
}

bool text_to_time(const text_ref *text, parsed_time *time) {
    size_t length;
    const char *start = text_trimmed(text, &length);
    return parse_timestamp(start, length, ORDER_UNKNOWN, time);
}

static bool text_to_boolean(const text_ref *text) {
    size_t length;
    const char *start = text_trimmed(text, &length);
    bool truth;
    return parse_boolean(start, length, &truth) ? truth : parse_real_prefix(start, length) != 0;
}

static status cast_to_text(const expr *e, const frame *f, const operand *from, uint32_t row,
                           text_ref *out) {
    char room[FORMATTED_MAX];
    value x = {from->v.type == TYPE_BOOL ? TYPE_INT : from->v.type,
               .i64 = operand_integer(from, row)};
    *out = value_format_in(&x, e->zone, room);
    return text_keep(out, f->arena);
}

static status cast_text_to_time(const expr *e, const frame *f, const text_ref *text, uint32_t row,
                                operand *out) {
    parsed_time time;
    if (!text_to_time(text, &time))
        return result_set_null(f, out, row);
    if (time.ambiguous) {
        return with_hint(f->err,
                         fail_at(f->err, ERR_DATA, e->at,
                                 "'%.*s' could have the day or the month first",
                                 quoted_length(text), text_data(text)),
                         "Declare the column as a timestamp, and give --time-format.");
    }
    zone_clock clock = zone_clock_for(e->zone, MICROS_PER_SECOND);
    return parsed_time_value(time, e->type, &clock, &out->v.i64[row])
               ? OK
               : result_set_null(f, out, row);
}

static status cast_text(const expr *e, const frame *f, const text_ref *text, uint32_t row,
                        operand *out) {
    if (type_is_timestamp(e->type))
        return cast_text_to_time(e, f, text, row, out);
    if (e->type == TYPE_REAL)
        out->v.f64[row] = parse_real_prefix(text_data(text), text->length) + 0.0;
    else if (e->type == TYPE_INT)
        out->v.i64[row] = parse_integer_prefix(text_data(text), text->length);
    else
        out->v.i64[row] = text_to_boolean(text);
    return OK;
}

/* As in a time column, a large number counts in milliseconds, microseconds or nanoseconds. */
static int64_t units_per_second(double x) {
    return fabs(x) < 1e11 ? 1 : fabs(x) < 1e14 ? 1000 : fabs(x) < 1e17 ? 1000000 : NANOS_PER_SECOND;
}

/* The fraction is scaled apart from the seconds, so that neither loses digits. */
static status cast_to_time(const expr *e, const frame *f, double x, int64_t *out) {
    int64_t per_second = type_per_second(e->type);
    double seconds = x / (double)units_per_second(x);
    if (fabs(seconds) >= (double)TIMESTAMP_LIMIT / (double)per_second) {
        char text[NUMBER_TEXT_MAX + 1];
        *format_real(text, x) = '\0';
        return fail_at(f->err, ERR_DATA, e->at, "%s is out of range for a timestamp", text);
    }
    int64_t integral = (int64_t)seconds;
    *out = integral * per_second + llround((seconds - (double)integral) * (double)per_second);
    return OK;
}

static status cast_between_times(const expr *e, const frame *f, value_type from, int64_t time,
                                 int64_t *out) {
    zone_clock clock = zone_clock_for(e->zone, type_per_second(from));
    if (type_is_local(from) != type_is_local(e->type))
        time = (type_is_local(from) ? zone_from_local : zone_to_local)(&clock, time);
    return time_rescale(time, clock.per_second, type_per_second(e->type), out)
               ? OK
               : fail_at(f->err, ERR_DATA, e->at, "the timestamp is out of range");
}

static status cast_row(const expr *e, const frame *f, const operand *from, uint32_t row,
                       operand *out) {
    if (type_is_text(from->v.type))
        return cast_text(e, f, operand_text(from, row), row, out);
    if (type_is_text(e->type))
        return cast_to_text(e, f, from, row, &out->v.text[row]);
    int64_t per_second = type_per_second(from->v.type);
    if (per_second && type_is_timestamp(e->type))
        return cast_between_times(e, f, from->v.type, operand_integer(from, row), &out->v.i64[row]);
    double x =
        from->v.type == TYPE_REAL ? operand_real(from, row) : (double)operand_integer(from, row);
    if (type_is_timestamp(e->type))
        return cast_to_time(e, f, x, &out->v.i64[row]);
    if (e->type == TYPE_BOOL)
        out->v.i64[row] = x != 0;
    else if (e->type == TYPE_REAL)
        out->v.f64[row] = x / (double)per_second;
    else
        out->v.i64[row] = floor_div(operand_integer(from, row), MAX(per_second, 1));
    return OK;
}

status cast_run(const expr *e, const frame *f, const operand *arg, operand *out) {
    if (e->type == TYPE_REAL && arg->v.type <= TYPE_INT) {
        widen(*arg, f->rows, out->v.f64);
    } else if (e->type == TYPE_INT && arg->v.type == TYPE_REAL) {
        for (uint32_t i = 0; i < f->rows; i++)
            out->v.i64[i] = real_to_integer(operand_real(arg, i));
    } else {
        for (uint32_t i = 0; i < f->rows; i++)
            TRY(vector_is_null(&arg->v, i) ? result_set_null(f, out, i)
                                           : cast_row(e, f, arg, i, out));
    }
    return OK;
}

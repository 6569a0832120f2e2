#include "io/schema/conversion.h"

#include <math.h>
#include <time.h>

#include "core/number/digits.h"
#include "io/bytes/utf8.h"
#include "io/schema/amount.h"
#include "io/schema/inference.h"

enum { QUOTED_BYTES = 40 };

static bool is_fields_unit(const conversion *t, uint64_t unit) {
    uint64_t known = *t->unit;
    if (!known && atomic_compare_exchange_strong(t->unit, &known, unit))
        return true;
    return known == unit;
}

static fault read_number(const conversion *t, record_field f, number *n) {
    number_style style = t->field->style;
    amount a = amount_of(f);
    *n = amount_value(&a, style);
    if (n->kind == NUMBER_NONE && style == NUMBER_PLAIN) {
        decimal_mark mark = number_decimal_mark(a.digits.bytes, a.digits.length);
        if (mark == MARK_AMBIGUOUS)
            return FAULT_DECIMAL_MARK;
        *n = amount_value(&a, mark == MARK_COMMA ? NUMBER_COMMA : NUMBER_POINT);
    }
    if (n->kind == NUMBER_NONE)
        return FAULT_TYPE;
    return !a.unit || is_fields_unit(t, a.unit) ? FAULT_NONE : FAULT_UNIT;
}

/* Booleans count as 1 and 0, though not as strays in a column of numbers. */
static fault read_amount(const conversion *t, record_field f, number *n) {
    fault cause = read_number(t, f, n);
    if (cause != FAULT_TYPE || t->field->type == TYPE_REAL || t->field->type == TYPE_INT)
        return cause;
    bool truth = spells(f.bytes, f.length, "true");
    *n = (number){NUMBER_INTEGER, truth, truth};
    return truth || spells(f.bytes, f.length, "false") ? FAULT_NONE : FAULT_TYPE;
}

static fault read_real(const conversion *t, record_field f, double *out) {
    number n;
    fault cause = read_amount(t, f, &n);
    *out = n.real;
    bool large = n.kind == NUMBER_LARGE_INTEGER || n.kind == NUMBER_HUGE_INTEGER;
    return !cause && large && !t->declared ? FAULT_INEXACT : cause;
}

static bool is_whole(const number *n) {
    return n->kind == NUMBER_INTEGER || n->kind == NUMBER_LARGE_INTEGER;
}

static fault read_integer(const conversion *t, record_field f, int64_t *out) {
    number n;
    fault cause = read_amount(t, f, &n);
    if (cause)
        return cause;
    if (!is_whole(&n) && (fabs(n.real) >= 0x1p53 || n.real != floor(n.real)))
        return FAULT_TYPE;
    *out = is_whole(&n) ? n.integer : (int64_t)n.real;
    return FAULT_NONE;
}

/* ---- Times ---- */

static fault scale_whole(int64_t x, int64_t factor, int64_t *out) {
    bool fits = !__builtin_mul_overflow(x, factor, out) && *out > -TIME_RANGE && *out < TIME_RANGE;
    return fits ? FAULT_NONE : FAULT_RANGE;
}

/* The fraction is scaled apart, so that the product loses none of its digits. */
fault scale_real(double x, int64_t factor, int64_t *out) {
    if (fabs(x) >= 0x1p62 || scale_whole((int64_t)x, factor, out))
        return FAULT_RANGE;
    double part = (x - (double)(int64_t)x) * (double)factor;
    return scale_whole(*out + (int64_t)(part + copysign(0.5, part)), 1, out);
}

static fault scale_number(const number *n, int64_t factor, int64_t *out) {
    return is_whole(n) ? scale_whole(n->integer, factor, out) : scale_real(n->real, factor, out);
}

static fault number_to_time(const conversion *t, const number *n, int64_t per_second,
                            int64_t *out) {
    int64_t nanos =
        t->field->nanos_per_number ? t->field->nanos_per_number : nanos_by_size(n->real);
    int64_t step = NANOS_PER_SECOND / per_second;
    if (nanos >= step)
        return scale_number(n, nanos / step, out);
    fault cause = scale_number(n, nanos, out);
    *out = floor_div(*out, step);
    return cause;
}

/* 20100121, which anywhere but beside a time of day is a number. */
static fault read_compact_date(record_field f, int64_t per_second, int64_t *out) {
    parsed_time date;
    if (f.length != strlen("20100121") || !parse_timestamp_as("%Y%m%d", f.bytes, f.length, &date))
        return FAULT_TYPE;
    return parsed_time_count(&date, per_second, out) ? FAULT_NONE : FAULT_TYPE;
}

static int64_t time_of_writing(const input_schema *l) {
    int64_t written = l->written;
    return written ? written : time(NULL) * MICROS_PER_SECOND;
}

static fault read_timestamp(const conversion *t, record_field f, value_type type, int64_t *out) {
    int64_t per_second = type_per_second(type);
    const input_schema *l = t->schema;
    parsed_time time;
    number n;
    if ((l->time_format && parse_timestamp_as(l->time_format, f.bytes, f.length, &time)) ||
        parse_timestamp(f.bytes, f.length, l->order, &time) ||
        parse_yearless(f.bytes, f.length, &time) ||
        (t->field->time_of_day && parse_time_of_day(f.bytes, f.length, &time))) {
        if (time.yearless.month)
            give_year(&time, time_of_writing(l));
        if (!parsed_time_count(&time, per_second, out) || is_marked_local(*out))
            return FAULT_RANGE;
        *out ^= l->zone && !time.has_zone ? LOCAL_MARK : 0;
        return time.ambiguous ? FAULT_DATE_ORDER : FAULT_NONE;
    }
    if (t->is_date && f.length <= strlen("20100121"))
        return read_compact_date(f, per_second, out);
    if (type_is_timestamp(t->field->time_type) || read_number(t, f, &n))
        return FAULT_TYPE;
    return number_to_time(t, &n, per_second, out);
}

static fault timestamp_to_clock(const conversion *t, value_type type, int64_t time, int64_t *out) {
    int64_t mark = t->schema->zone ? time ^ without_mark(time) : 0;
    fault cause = scale_whole(time ^ mark, t->scale.per_second / type_per_second(type), out);
    *out ^= mark;
    return cause;
}

static fault read_clock(const conversion *t, record_field f, int64_t *out) {
    number n;
    if (type_is_timestamp(t->scale.type)) {
        fault cause = read_timestamp(t, f, t->scale.type, out);
        return cause ? cause : timestamp_to_clock(t, t->scale.type, *out, out);
    }
    fault cause = read_number(t, f, &n);
    return cause ? cause : scale_number(&n, t->scale.per_number, out);
}

/* ---- Any conversion ---- */

fault convert_text(const conversion *t, record_field f, value *out) {
    if (t->role != AS_WEIGHT && t->schema->nulls && is_given_null(t->schema->nulls, f))
        f = (record_field){0};
    *out = (value){.type = t->type, .null = !f.bytes};
    if (type_is_text(t->type)) {
        out->text = t->is_marked && f.bytes ? text_borrow(f.bytes - 1, f.length + 1)
                                            : text_borrow(f.bytes, f.length);
        return FAULT_NONE;
    }
    f = field_trim(f);
    if (t->role == AS_WEIGHT) {
        out->i64 = spells(f.bytes, f.length, "+") - spells(f.bytes, f.length, "-");
        return out->i64 ? FAULT_NONE : FAULT_TYPE;
    }
    out->null = is_null_spelling(f.bytes, f.length) || t->type == TYPE_NULL;
    if (t->role == AS_CLOCK)
        return out->null ? FAULT_NO_TIME : read_clock(t, f, &out->i64);
    if (out->null)
        return FAULT_NONE;
    if (type_is_timestamp(t->type))
        return read_timestamp(t, f, t->type, &out->i64);
    switch (t->type) {
    case TYPE_REAL: return read_real(t, f, &out->f64);
    case TYPE_INT: return read_integer(t, f, &out->i64);
    default: return value_parse(out, f.bytes, f.length) ? FAULT_NONE : FAULT_TYPE;
    }
}

record_field spell_value(const value *x, char *room) {
    if (x->null)
        return (record_field){0};
    size_t length;
    const type_descriptor *type = descriptor_of(x->type);
    const char *bytes = type->format(type, &x->i64, room, &length);
    return (record_field){bytes, (uint32_t)length};
}

fault convert_value(const conversion *t, const value *x, char *room, value *out) {
    bool is_number = !x->null && !type_is_text(x->type);
    if (t->schema->nulls && is_given_null(t->schema->nulls, spell_value(x, room)))
        return convert_text(t, (record_field){0}, out);
    *out = *x;
    out->type = t->type;
    if (t->role == AS_VALUE && (x->null || x->type == t->type))
        return FAULT_NONE;
    if (t->role == AS_CLOCK && is_number && type_is_timestamp(x->type))
        return timestamp_to_clock(t, x->type, x->i64, &out->i64);
    if (t->role == AS_CLOCK && is_number && !type_is_timestamp(t->scale.type))
        return x->type == TYPE_REAL ? scale_real(x->f64, t->scale.per_number, &out->i64)
                                    : scale_whole(x->i64, t->scale.per_number, &out->i64);
    if (is_number && type_is_timestamp(x->type) && type_is_timestamp(t->type))
        return time_rescale(x->i64, type_per_second(x->type), type_per_second(t->type), &out->i64)
                   ? FAULT_NONE
                   : FAULT_RANGE;
    if (is_number && x->type == TYPE_INT && t->type == TYPE_REAL && fabs((double)x->i64) < 0x1p53) {
        out->f64 = (double)x->i64;
        return FAULT_NONE;
    }
    /* Any other change of type means what the spelling does: 20100121 may be a date. */
    return convert_text(t, spell_value(x, room), out);
}

/* ---- Words ---- */

static const char *what_is_wanted(const conversion *t) {
    if (t->role == AS_WEIGHT)
        return "is not + or -";
    if (t->role == AS_CLOCK)
        return type_is_timestamp(t->scale.type) ? "is not a timestamp"
                                                : "is not a number, as times here are";
    switch (t->type) {
    case TYPE_INT: return "is not an integer";
    case TYPE_BOOL: return "is not true or false";
    default: return type_is_timestamp(t->type) ? "is not a timestamp" : "is not a number";
    }
}

static const char *what_is_wrong(const conversion *t, fault cause) {
    switch (cause) {
    case FAULT_INEXACT: return "is too large to be exact as a real; declare the column's type";
    case FAULT_RANGE: return "is out of range for a time";
    case FAULT_DATE_ORDER: return "could have the day or the month first";
    case FAULT_DECIMAL_MARK: return "could have a decimal comma or a thousands separator";
    case FAULT_UNIT: return "has another currency or unit than the values before it";
    default: return what_is_wanted(t);
    }
}

const char *explain_fault(const conversion *t, fault cause, record_field f, arena *a) {
    if (cause == FAULT_NO_TIME)
        return arena_printf(a, "the row has no time in column \"%s\"", t->field->name);
    if (utf8_repair(&f.bytes, &f.length, &(code_page){0}, a) != OK)
        return NULL;
    char quoted[QUOTED_BYTES];
    uint32_t length = MIN(f.length, QUOTED_BYTES);
    while (length < f.length && (f.bytes[length] & 0xC0) == 0x80)
        length--;
    for (uint32_t i = 0; i < length; i++)
        quoted[i] = (unsigned char)f.bytes[i] < ' ' || f.bytes[i] == 0x7F ? ' ' : f.bytes[i];
    return arena_printf(a, "\"%.*s%s\" in column \"%s\" %s", (int)length, quoted,
                        length < f.length ? "..." : "", t->field->name, what_is_wrong(t, cause));
}

const char *fault_remedy(fault cause) {
    if (cause == FAULT_UNIT)
        return "Two currencies cannot be added or compared. Take each apart, as in "
               "cast(replace(x, '$', '') as real) with where x like '$%'.";
    if (cause == FAULT_DATE_ORDER)
        return "Say which with --time-format '%d/%m/%Y' or --time-format '%m/%d/%Y'.";
    return cause == FAULT_DECIMAL_MARK ? "Name the decimal mark with --decimal , or --decimal ."
                                       : NULL;
}

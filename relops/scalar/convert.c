/* convert.c: which conversions an operand gets before it is used.
 *
 * SQLite decides these for each value, by affinity. Here the same rules are applied once, to the
 * types, so that a kernel meets only the types that it was written for. But computed text, which
 * SQLite holds greater than any number, is read as one. */
#include <inttypes.h>
#include <math.h>

#include "core/time/calendar.h"
#include "relops/scalar/function.h"
#include "relops/scalar/node.h"

value_type timestamp_type_for(value_type a, value_type b) {
    if (!type_is_timestamp(a) || !type_is_timestamp(b))
        return type_is_timestamp(a) ? a : type_is_timestamp(b) ? b : TYPE_TIME;
    return timestamp_type_of(MAX(type_per_second(a), type_per_second(b)),
                             type_is_local(a) && type_is_local(b));
}

value_type type_common(value_type a, value_type b) {
    if (a == b || b == TYPE_NULL)
        return a;
    if (a == TYPE_NULL)
        return b;
    if (type_is_timestamp(a) && type_is_timestamp(b))
        return timestamp_type_for(a, b);
    return is_number_type(a) && is_number_type(b) ? MAX(a, b) : TYPE_TEXT;
}

static bool spells_timestamp(const expr *e, parsed_time *time) {
    return is_constant(e) && type_is_text(e->type) && text_to_time(&e->constant.text, time);
}

value_type expr_timestamp_type(const expr *e) {
    parsed_time time;
    bool is_fine = spells_timestamp(e, &time) && imaxabs(time.micros) < TIMESTAMP_LIMIT / 1000 &&
                   has_fine_fraction(text_data(&e->constant.text), e->constant.text.length);
    return is_fine ? TYPE_TIME_NS : timestamp_type_for(e->type, TYPE_NULL);
}

/* A literal that is no timestamp is a slip in the query, so it does not become NULL. */
static const expr *timestamp_literal(expr_maker *m, const expr *e, value_type type, span at) {
    parsed_time time;
    value x = {.type = type};
    zone_clock clock = zone_clock_for(m->zone, MICROS_PER_SECOND);
    bool parsed = spells_timestamp(e, &time);
    if (parsed && !time.ambiguous && parsed_time_value(time, type, &clock, &x.i64))
        return expr_constant(m, x);
    const text_ref *text = &e->constant.text;
    return maker_refuse(m, at, "Write it like '2010-01-21' or '2010-01-21 09:30:00'.",
                        parsed && time.ambiguous ? "'%.*s' could have the day or the month first"
                                                 : "'%.*s' is not a timestamp",
                        quoted_length(text), text_data(text));
}

const expr *convert_to(expr_maker *m, const expr *e, value_type type, span at) {
    if (!e || (e->type == type && !e->mixed))
        return e;
    if (is_always_null(e) || type == TYPE_NULL)
        return expr_null(m, type);
    if (is_constant(e) && type_is_text(e->type) && type_is_timestamp(type))
        return timestamp_literal(m, e, type, at);
    if (MIN(e->type, type) == TYPE_BOOL && type_is_timestamp(MAX(e->type, type)))
        return maker_refuse(m, at, NULL, "a %s cannot be used as a %s", type_name(e->type),
                            type_name(type));
    return node_make(m, (expr){.op = EXPR_CAST, .type = type, .args = &e, .count = 1, .at = at});
}

const expr *expr_cast(expr_maker *m, const expr *e, value_type type) {
    return e ? convert_to(m, e, type, e->at) : NULL;
}

const expr *expr_truth(expr_maker *m, const expr *e) {
    if (e && type_is_text(e->type))
        e = expr_cast(m, e, TYPE_REAL);
    return expr_cast(m, e, TYPE_BOOL);
}

static const expr *read_number(expr_maker *m, const expr *text, const scalar_function *conversion) {
    int64_t integer; /* A mixed real would round one past 2^53. */
    const text_ref *spelling = &text->constant.text;
    if (is_constant(text) && parse_integer(text_data(spelling), spelling->length, &integer))
        return expr_integer(m, integer);
    return node_make_strict(m, (expr){.op = EXPR_CALL,
                                      .type = TYPE_REAL,
                                      .mixed = true,
                                      .function = conversion,
                                      .args = &text,
                                      .count = 1});
}

const expr *convert_to_number(expr_maker *m, const expr *e, const scalar_function *conversion,
                              span at) {
    if (!e || e->type == TYPE_REAL)
        return e;
    if (type_is_timestamp(e->type))
        return maker_refuse(m, at,
                            "Add an interval, as in ts + interval '5' second, or take its "
                            "seconds with epoch(ts).",
                            "a timestamp cannot be used as a number");
    return type_is_text(e->type) ? read_number(m, e, conversion) : convert_to(m, e, TYPE_INT, at);
}

static bool has_affinity(const expr *e) {
    return e->op == EXPR_COLUMN || e->op == EXPR_CAST;
}

/* Text that is not converted sorts after every number, as infinity does. */
static void align_text_and_number(expr_maker *m, const expr **text, bool text_affinity,
                                  const expr **num, bool number_affinity) {
    if (expr_is_computed(*text)) {
        *text = read_number(m, *text, &number_or_null);
    } else if (number_affinity || (*text)->mixed) {
        *text = read_number(m, *text, &number_or_infinity);
    } else if (text_affinity) {
        *num = expr_cast(m, *num, TYPE_TEXT);
    } else {
        const expr *args[] = {expr_unary(m, EXPR_IS_NULL, *text), expr_null(m, TYPE_REAL),
                              expr_constant(m, (value){.type = TYPE_REAL, .f64 = INFINITY})};
        *text = expr_make(m, EXPR_CASE, args, 3, (*text)->at);
    }
}

/* A constant takes the other side's type if that loses nothing: the kernel is then faster. */
static const expr *align_number(expr_maker *m, const expr *e, value_type other) {
    if (e->type == other)
        return e;
    if (e->type == TYPE_BOOL)
        return expr_cast(m, e, other);
    if (!is_constant(e) || other == TYPE_BOOL)
        return e;
    double x = e->type == TYPE_REAL ? e->constant.f64 : (double)e->constant.i64;
    return fabs(x) < 0x1p53 && x == trunc(x) ? expr_cast(m, e, other) : e;
}

static status nearest_nanos_column(const call *c) {
    for (uint32_t row = 0; row < c->f->rows; row++)
        c->out->v.i64[row] = time_clamped((__int128)operand_integer(c->args, row) * 1000);
    return OK;
}

/* A time that nanoseconds cannot hold, such as '9999-12-31', can still be compared with them. */
static const expr *compared_as(expr_maker *m, const expr *e, value_type type, span at) {
    static const scalar_function nearest = {"nearest_nanos", "T", .cheap = true,
                                            .column = nearest_nanos_column};
    if (type_per_second(type) != NANOS_PER_SECOND ||
        type_per_second(expr_timestamp_type(e)) == NANOS_PER_SECOND ||
        (!is_constant(e) && type_is_text(e->type)))
        return convert_to(m, e, type, at);
    e = convert_to(m, e, timestamp_type_of(MICROS_PER_SECOND, type_is_local(type)), at);
    return node_make_strict(m, (expr){EXPR_CALL, type, 1, &e, .function = &nearest, .at = at});
}

status convert_comparands(expr_maker *m, const expr **a, const expr **b, bool listed, span at) {
    value_type left = (*a)->type;
    value_type right = (*b)->type;
    if (left == right)
        return OK;
    bool has_time = type_is_timestamp(left) || type_is_timestamp(right);
    bool a_affinity = has_affinity(*a);
    bool b_affinity = has_affinity(*b) && !listed;
    if (is_always_null(*b)) {
        *b = expr_null(m, left);
    } else if (is_always_null(*a)) {
        *a = expr_null(m, right);
    } else if (has_time && (is_number_type(left) || is_number_type(right))) {
        maker_refuse(m, at, "Convert one of them, with epoch() or to_timestamp().",
                     "a timestamp cannot be compared with a number");
    } else if (has_time) {
        *a = compared_as(m, *a, timestamp_type_for(left, right), at);
        *b = compared_as(m, *b, timestamp_type_for(left, right), at);
    } else if (type_is_text(left)) {
        align_text_and_number(m, a, a_affinity, b, b_affinity);
    } else if (type_is_text(right)) {
        align_text_and_number(m, b, b_affinity, a, a_affinity);
    }
    if (m->status == OK)
        *b = align_number(m, *b, (*a)->type);
    if (m->status == OK)
        *a = align_number(m, *a, (*b)->type);
    return m->status;
}

/* NULLs have a say only if there is nothing else. Beside timestamps, a literal that spells one
 * is one. */
static value_type type_of_results(const expr *const *results, int count) {
    value_type of_nulls = TYPE_NULL;
    value_type of_values = TYPE_NULL;
    bool spelt_time = false;
    for (int i = 0; i < count; i++) {
        parsed_time time;
        if (is_always_null(results[i]))
            of_nulls = type_common(of_nulls, results[i]->type);
        else if (spells_timestamp(results[i], &time))
            spelt_time = true;
        else
            of_values = type_common(of_values, results[i]->type);
    }
    if (spelt_time && !type_is_timestamp(of_values))
        return TYPE_TEXT;
    return of_values == TYPE_NULL ? of_nulls : of_values;
}

status convert_results(expr_maker *m, expr *shape, const expr **results, int count) {
    shape->type = type_of_results(results, count);
    for (int i = 0; i < count; i++) {
        const expr *e = results[i];
        bool differs = e->type != shape->type && is_number_type(e->type) && !is_always_null(e);
        shape->mixed |= e->mixed || (differs && shape->type != TYPE_INT);
        if (e->type != shape->type)
            results[i] = convert_to(
                m, e, differs && shape->type == TYPE_REAL ? TYPE_INT : shape->type, shape->at);
    }
    return m->status;
}

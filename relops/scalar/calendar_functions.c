/* calendar_functions.c: the parts of a timestamp, and arithmetic in their units.
 *
 * Rows come nearly in order of time, so a result is computed once for all those in one period. */
#include <stdlib.h>

#include "core/type/timestamp.h"
#include "core/word_list.h"
#include "relops/scalar/function.h"
#include "relops/scalar/node.h"

#define NANOS_PER_DAY (SECONDS_PER_DAY * NANOS_PER_SECOND)

/* ---- Units ---- */

typedef enum {
    PART_OF_CYCLE, /* How many of the unit have passed in its cycle. */
    PART_DAY,
    PART_WEEKDAY,
    PART_ISO_WEEKDAY,
    PART_YEAR_DAY,
    PART_WEEK,
    PART_ISO_YEAR,
    PART_YEAR_WEEK,
    PART_ORDINAL, /* Centuries, which start with the year 1. */
    PART_EPOCH,
    PART_OFFSET
} part_kind;

/* A unit is a number of nanoseconds or of months. */
typedef struct {
    const char *names;
    int64_t nanos;
    int months;
    part_kind part;
    int64_t cycle; /* In units; 0 for none. */
} time_unit;

static const time_unit *unit_find(slice name) {
    static const time_unit units[] = {
        {"nanosecond nanoseconds ns", 1, .cycle = 60 * NANOS_PER_SECOND},
        {"microsecond microseconds us usec", 1000, .cycle = 60 * MICROS_PER_SECOND},
        {"millisecond milliseconds ms msec", 1000000, .cycle = 60000},
        {"second seconds s sec secs", NANOS_PER_SECOND, .cycle = 60},
        {"minute minutes m min mins", 60 * NANOS_PER_SECOND, .cycle = 60},
        {"hour hours h hr hrs", 3600 * NANOS_PER_SECOND, .cycle = 24},
        {"day days d dayofmonth", NANOS_PER_DAY, .part = PART_DAY},
        {"dayofweek dow weekday", NANOS_PER_DAY, .part = PART_WEEKDAY},
        {"isodow", NANOS_PER_DAY, .part = PART_ISO_WEEKDAY},
        {"dayofyear doy", NANOS_PER_DAY, .part = PART_YEAR_DAY},
        {"week weeks w weekofyear", 7 * NANOS_PER_DAY, .part = PART_WEEK},
        {"yearweek", 7 * NANOS_PER_DAY, .part = PART_YEAR_WEEK},
        {"month months mon mons", .months = 1, .cycle = 12},
        {"quarter quarters", .months = 3, .cycle = 4},
        {"year years y yr yrs", .months = 12},
        {"decade decades", .months = 120},
        {"century centuries", .months = 1200, .part = PART_ORDINAL},
        {"millennium millennia", .months = 12000, .part = PART_ORDINAL},
        {"isoyear", .part = PART_ISO_YEAR},
        {"epoch", .part = PART_EPOCH},
        {"timezone", .part = PART_OFFSET},
    };
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (word_list_has(units[i].names, name.bytes, name.length))
            return &units[i];
    return NULL;
}

static status find_unit(const expr *e, const text_ref *name, status code, failure *err,
                        const time_unit **out) {
    const time_unit *unit = *out = unit_find(slice_of(name));
    if (unit && (unit->nanos || unit->months || !strcmp(e->function->name, "date_part")))
        return OK;
    return with_hint(err,
                     fail_at(err, code, e->at, "%s() has no unit '%.*s'", e->function->name,
                             quoted_length(name), text_data(name)),
                     "Try second, minute, hour, day, week, month, quarter or year.");
}

static status prepare_unit(expr *e, arena *a, failure *err) {
    (void)a;
    const text_ref *name = constant_text(e, 0);
    return name ? find_unit(e, name, ERR_QUERY, err, (const time_unit **)&e->prepared) : OK;
}

/* The rows of a call whose first argument is a unit, and whose last is a timestamp. */
typedef struct {
    const call *c;
    const time_unit *unit;
    zone_clock clock;
    period same; /* The times that have the last result, which is: */
    int64_t result;
} unit_rows;

ALWAYS_INLINE status run_with_unit(const call *c,
                                   status compute(unit_rows *, uint32_t row, int64_t time)) {
    const operand *times = &c->args[c->e->count - 1];
    unit_rows u = {c, c->e->prepared, .clock = timestamp_clock(times->v.type, c->e->zone)};
    for (uint32_t row = 0; row < c->f->rows; row++) {
        int64_t time = operand_integer(times, row);
        if (!(c->e->prepared && period_holds(u.same, time)) && !vector_is_null(&c->out->v, row)) {
            if (!c->e->prepared)
                TRY(find_unit(c->e, operand_text(c->args, row), ERR_DATA, c->f->err, &u.unit));
            TRY(compute(&u, row, time));
        }
        c->out->v.i64[row] = u.result;
    }
    return OK;
}

/* In the clock's own unit; at least 1. */
static int64_t unit_length(const unit_rows *u) {
    return MAX(u->unit->nanos / (NANOS_PER_SECOND / u->clock.per_second), 1);
}

static int64_t day_of(const unit_rows *u, int64_t local) {
    return floor_div(local, SECONDS_PER_DAY * u->clock.per_second);
}

/* ---- Truncating ---- */

/* Weeks start on a Monday, as 1970-01-05 was. */
static status truncate_time(unit_rows *u, uint32_t row, int64_t time) {
    (void)row;
    int64_t step = unit_length(u), per_second = u->clock.per_second;
    cadence every = {step, .offset = u->unit->nanos > NANOS_PER_DAY ? step / 7 * 4 : 0,
                     .months = u->unit->months, per_second,
                     u->unit->months || step > per_second ? u->clock.zone : NULL};
    u->same = cadence_around(&every, time);
    u->result = u->same.start;
    return OK;
}

static status date_trunc_column(const call *c) {
    return run_with_unit(c, truncate_time);
}

static const expr *make_like_second(expr_maker *m, expr shape) {
    shape.type = shape.args[1]->type;
    return node_make_strict(m, shape);
}

/* Reads '3 months' or '1h30m', with any sign, in the unit of `every`. One result is left 0. */
static bool read_interval(const text_ref *text, const cadence *every, int64_t *length,
                          int64_t *months) {
    const char *p = text_data(text), *end = p + text->length;
    int sign = p < end && *p == '-' ? -1 : 1;
    const char *name = p += sign < 0;
    while (name < end && is_digit(*name))
        name++;
    bool is_whole = parse_integer(p, (size_t)(name - p), months) && *months < 1000000;
    name += name < end && *name == ' ';
    *months = is_whole ? sign * *months * calendar_unit(name, (size_t)(end - name)) : 0;
    bool known = parse_duration(p, (size_t)(end - p), length, NULL);
    *length = known ? sign * *length / (NANOS_PER_SECOND / every->per_second) : 0;
    return known || *months;
}

/* An offset, an origin or a zone. */
static bool read_alignment(const text_ref *text, cadence *every) {
    int64_t length, months;
    parsed_time origin;
    zone_clock clock = zone_clock_for(every->zone, MICROS_PER_SECOND);
    if (read_interval(text, every, &length, &months)) {
        every->month_offset += months;
        every->offset = time_clamped((__int128)every->offset + length);
        return every->months || !months;
    }
    if (!text_to_time(text, &origin))
        return zone_find(text_data(text), text->length, &every->zone);
    if (origin.ambiguous ||
        !parsed_time_value(origin, timestamp_type_of(every->per_second, true), &clock, &length))
        return false;
    every->month_offset = month_number(length, every->per_second);
    every->offset = every->months ? 0 : length % every->step;
    return true;
}

/* Buckets count from Monday, 2000-01-03; those of months from the start of that year. */
static status prepare_bucket(expr *e, arena *a, failure *err) {
    zone_clock clock = timestamp_clock(e->type, e->zone);
    cadence every = {.month_offset = 2000 * 12, .per_second = clock.per_second, clock.zone};
    const text_ref *width = constant_text(e, 0), *third = e->count > 2 ? constant_text(e, 2) : NULL;
    if (!width || !read_interval(width, &every, &every.step, &every.months) ||
        every.step + every.months <= 0)
        return with_hint(
            err, fail_at(err, ERR_QUERY, e->at, "time_bucket() needs a width that is more than 0"),
            "Write it like time_bucket(interval '5' minute, ts).");
    int64_t monday = days_from_civil((civil_date){2000, 1, 3}) * SECONDS_PER_DAY * clock.per_second;
    every.offset = every.months ? 0 : monday % every.step;
    if (e->count > 2 && !(third && read_alignment(third, &every)))
        return with_hint(
            err, fail_at(err, ERR_QUERY, e->at, "time_bucket() cannot align its buckets by this"),
            "Its third argument is a constant: an interval, a timestamp or a zone.");
    return (e->prepared = arena_copy(a, &every, sizeof every)) ? OK : ERR_MEMORY;
}

static status time_bucket_column(const call *c) {
    period same = {0, 0};
    for (uint32_t row = 0; row < c->f->rows; row++) {
        int64_t time = operand_integer(&c->args[1], row);
        if (!period_holds(same, time))
            same = cadence_around(c->e->prepared, time);
        c->out->v.i64[row] = same.start;
    }
    return OK;
}

/* ---- Parts ---- */

static int64_t days_into_year(int64_t day) {
    return day - days_from_civil((civil_date){civil_from_days(day).year, 1, 1});
}

static int64_t part_of_date(const time_unit *unit, int64_t day) {
    civil_date date = civil_from_days(day);
    int64_t from_monday = day + 3 - floor_div(day + 3, 7) * 7;
    int64_t thursday = day - from_monday + 3; /* A week belongs to the year of that day. */
    int64_t week = days_into_year(thursday) / 7 + 1;
    switch (unit->part) {
    case PART_DAY: return date.day;
    case PART_WEEKDAY: return (from_monday + 1) % 7;
    case PART_ISO_WEEKDAY: return from_monday + 1;
    case PART_YEAR_DAY: return days_into_year(day) + 1;
    case PART_WEEK: return week;
    case PART_ISO_YEAR: return civil_from_days(thursday).year;
    case PART_YEAR_WEEK: return civil_from_days(thursday).year * 100 + week;
    case PART_ORDINAL: return floor_div(date.year - 1, unit->months / 12) + 1;
    default:
        return unit->cycle ? (date.month - 1) / unit->months + 1 : date.year / (unit->months / 12);
    }
}

static status take_part(unit_rows *u, uint32_t row, int64_t time) {
    (void)row;
    const time_unit *unit = u->unit;
    int64_t local = zone_to_local(&u->clock, time), per_second = u->clock.per_second;
    int64_t day = SECONDS_PER_DAY * per_second, into = (local % day + day) % day, lasts = day;
    if (unit->part == PART_EPOCH || unit->part == PART_OFFSET) {
        u->result = floor_div(unit->part == PART_EPOCH ? time : local - time, lasts = per_second);
    } else if (unit->nanos && unit->cycle) {
        u->result = into * (NANOS_PER_SECOND / per_second) / unit->nanos % unit->cycle;
        lasts = unit_length(u);
    } else {
        u->result = part_of_date(unit, day_of(u, local));
    }
    int64_t start = time_clamped((__int128)time - into % lasts);
    u->same =
        (period){MAX(start, u->clock.span.start), MIN(time_after(start, lasts), u->clock.span.end)};
    return OK;
}

static status date_part_column(const call *c) {
    return run_with_unit(c, take_part);
}

/* Of a duration: its whole days, or how many of a shorter unit are left over. */
static const expr *part_of_seconds(expr_maker *m, const time_unit *unit, const expr *seconds,
                                   span at) {
    if (!unit || !(unit->part == PART_DAY || (unit->nanos && unit->cycle)))
        return maker_refuse(m, at, "Use date_diff.",
                            "the difference of two times has no such part");
    value per_unit = {TYPE_REAL, .f64 = (double)NANOS_PER_SECOND};
    const expr *nanos = expr_binary(m, EXPR_MULTIPLY, seconds, expr_constant(m, per_unit));
    const expr *count =
        expr_binary(m, EXPR_DIVIDE, expr_cast(m, expr_call(m, "round", &nanos, 1, at), TYPE_INT),
                    expr_integer(m, unit->nanos));
    return unit->cycle ? expr_binary(m, EXPR_MODULO, count, expr_integer(m, unit->cycle)) : count;
}

static const expr *make_date_part(expr_maker *m, expr shape) {
    const text_ref *name = constant_text(&shape, 0);
    const expr *time = shape.args[1], *seconds = time->op == EXPR_CAST ? time->args[0] : time;
    if (name && is_time_difference(seconds))
        return spells(text_data(name), name->length, "epoch")
                   ? seconds
                   : part_of_seconds(m, unit_find(slice_of(name)), seconds, shape.at);
    if (name && spells(text_data(name), name->length, "epoch"))
        return convert_to(m, shape.args[1], TYPE_REAL, shape.at);
    return node_make_strict(m, shape);
}

/* year(t) is date_part('year', t). */
static const expr *make_named_part(expr_maker *m, expr shape) {
    const char *name = shape.function->name;
    const expr *unit =
        expr_constant(m, (value){TYPE_TEXT, .text = text_borrow(name, strlen(name))});
    return expr_call(m, "date_part", (const expr *[]){unit, shape.args[0]}, 2, shape.at);
}

/* ---- Arithmetic ---- */

static status refuse_range(const call *c) {
    return fail_at(c->f->err, ERR_DATA, c->e->at, "the timestamp is out of range");
}

/* The number of the month or the day that `time` is in; or for a shorter unit, when that began. */
static int64_t place_of(unit_rows *u, int64_t time) {
    int64_t local = zone_to_local(&u->clock, time), length = unit_length(u);
    if (u->unit->months)
        return floor_div(month_number(local, u->clock.per_second), u->unit->months);
    return u->unit->nanos >= NANOS_PER_DAY ? day_of(u, local)
                                           : time - (local % length + length) % length;
}

static status count_boundaries(unit_rows *u, uint32_t row, int64_t time) {
    int64_t nanos = u->unit->nanos;
    __int128 apart =
        (__int128)place_of(u, time) - place_of(u, operand_integer(&u->c->args[1], row));
    if (nanos >= NANOS_PER_DAY)
        apart /= nanos / NANOS_PER_DAY;
    else if (nanos)
        apart = apart * (NANOS_PER_SECOND / u->clock.per_second) / nanos;
    u->result = (int64_t)apart;
    return u->result == apart ? OK : refuse_range(u->c);
}

static status date_diff_column(const call *c) {
    return run_with_unit(c, count_boundaries);
}

static const expr *make_date_diff(expr_maker *m, expr shape) {
    value_type type = timestamp_type_for(shape.args[1]->type, shape.args[2]->type);
    for (int i = 1; i < 3; i++)
        shape.args[i] = convert_to(m, shape.args[i], type, shape.at);
    return node_make_strict(m, shape);
}

static status add_units(unit_rows *u, uint32_t row, int64_t time) {
    __int128 count = operand_integer(&u->c->args[1], row);
    int64_t per_second = u->clock.per_second, months = u->unit->months;
    bool is_local = count && (months || u->unit->nanos >= NANOS_PER_DAY);
    time = is_local ? zone_to_local(&u->clock, time) : time;
    time = months ? add_months(time, time_clamped(count * months), per_second)
                  : time_clamped(time + count * u->unit->nanos / (NANOS_PER_SECOND / per_second));
    if (time > TIMESTAMP_LIMIT || time < -TIMESTAMP_LIMIT)
        return refuse_range(u->c);
    u->result = is_local ? zone_from_local(&u->clock, time) : time;
    return OK;
}

static status dateadd_column(const call *c) {
    return run_with_unit(c, add_units);
}

static const expr *make_dateadd(expr_maker *m, expr shape) {
    const text_ref *name = constant_text(&shape, 0);
    const time_unit *unit = name ? unit_find(slice_of(name)) : NULL;
    shape.type = shape.args[2]->type;
    if (unit && unit->nanos == 1)
        shape.type = timestamp_type_of(NANOS_PER_SECOND, type_is_local(shape.type));
    shape.args[2] = convert_to(m, shape.args[2], shape.type, shape.at);
    return node_make_strict(m, shape);
}

/* ---- Zones ---- */

static status find_zone(const expr *e, const text_ref *name, status code, failure *err,
                        const time_zone **out) {
    if (zone_find(text_data(name), name->length, out))
        return OK;
    return with_hint(err,
                     fail_at(err, code, e->at, "there is no time zone '%.*s'", quoted_length(name),
                             text_data(name)),
                     "Give an IANA name, such as 'Europe/Berlin' or 'UTC'.");
}

static status prepare_zone(expr *e, arena *a, failure *err) {
    (void)a;
    const text_ref *name = constant_text(e, 0);
    return name ? find_zone(e, name, ERR_QUERY, err, (const time_zone **)&e->prepared) : OK;
}

static status timezone_column(const call *c) {
    zone_clock clock = zone_clock_for(c->e->prepared, type_per_second(c->e->type));
    const text_ref *last = NULL;
    for (uint32_t row = 0; row < c->f->rows; row++) {
        const text_ref *name = operand_text(c->args, row);
        if (!c->e->prepared && !vector_is_null(&c->out->v, row) &&
            !(last && text_equal(name, last))) {
            clock = zone_clock_for(NULL, clock.per_second);
            TRY(find_zone(c->e, last = name, ERR_DATA, c->f->err, &clock.zone));
        }
        c->out->v.i64[row] = zone_to_local(&clock, operand_integer(&c->args[1], row));
    }
    return OK;
}

/* In a run that has no zone, a local time is a timestamp like any other. */
static const expr *make_timezone(expr_maker *m, expr shape) {
    int64_t per_second = type_per_second(shape.args[1]->type);
    shape.type = timestamp_type_of(per_second, m->zone != NULL);
    shape.args[1] = convert_to(m, shape.args[1], timestamp_type_of(per_second, false), shape.at);
    return node_make_strict(m, shape);
}

#define WITH_UNIT .cheap = true, .can_fail = true, .prepare = prepare_unit
#define PART(name, what, of_leap_day)                                                              \
    {                                                                                              \
        name, "T", TYPE_INT, .make = make_named_part, .help = "(t): " what,                        \
                             .example = name "('2024-02-29 17:45:30') => " of_leap_day             \
    }

const scalar_function calendar_functions[] = {
    {"date_trunc", "tT", .make = make_like_second, WITH_UNIT, .column = date_trunc_column,
     .help = "(unit, t): the start of the unit that `t` is in; a week starts on Monday",
     .example = "date_trunc('month', '2024-02-29 17:45') => 2024-02-01T00:00:00"},
    {.name = "datetrunc"},
    {"time_bucket", "tT|t", .make = make_like_second, .cheap = true, .prepare = prepare_bucket,
     .column = time_bucket_column,
     .help = "(interval, t [, offset, origin or zone]): the start of a bucket of that width, "
             "counted from 2000-01-03",
     .example = "time_bucket(interval '10' minute, '2024-02-29 17:45') => 2024-02-29T17:40:00"},
    {"date_part", "tT", TYPE_INT, .make = make_date_part, WITH_UNIT, .column = date_part_column,
     .help = "(unit, t): that part of `t`; also `extract(unit from t)`",
     .example = "date_part('doy', '2024-02-29') => 60"},
    {.name = "datepart"},
    PART("year", "the year", "2024"),
    PART("quarter", "from 1 to 4", "1"),
    PART("month", "from 1 to 12", "2"),
    PART("week", "the ISO week, from 1 to 53", "9"),
    {.name = "weekofyear"},
    PART("isoyear", "the year of that week", "2024"),
    PART("yearweek", "both, as one number", "202409"),
    PART("day", "the day of the month", "29"),
    {.name = "dayofmonth"},
    PART("dayofweek", "from 0 for Sunday to 6", "4"),
    {.name = "weekday"},
    PART("isodow", "from 1 for Monday to 7", "4"),
    PART("dayofyear", "from 1 to 366", "60"),
    PART("hour", "from 0 to 23", "17"),
    PART("minute", "from 0 to 59", "45"),
    PART("second", "whole seconds, from 0 to 59", "30"),
    PART("millisecond", "of the minute", "30000"),
    PART("microsecond", "of the minute", "30000000"),
    {"date_diff", "tTT", TYPE_INT, .make = make_date_diff, WITH_UNIT, .column = date_diff_column,
     .help = "(unit, from, to): how many of the unit's boundaries lie between them; for weeks, "
             "whole weeks",
     .example = "date_diff('month', '2024-01-31', '2024-02-01') => 1"},
    {.name = "datediff"},
    {"dateadd", "tiT", .make = make_dateadd, WITH_UNIT, .column = dateadd_column,
     .help = "(unit, n, t): `t` plus an interval of `n` units",
     .example = "dateadd('month', 1, '2024-01-31') => 2024-02-29T00:00:00"},
    {"timezone", "tT", .make = make_timezone, .cheap = true, .can_fail = true,
     .prepare = prepare_zone, .column = timezone_column,
     .help = "(zone, t): the local time there; also `t at time zone zone`",
     .example = "timezone('Asia/Tokyo', '2024-02-29 17:45') => 2024-03-01T02:45:00"},
    {0},
};

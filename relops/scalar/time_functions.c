/* time_functions.c: formatting, truncating and converting timestamps, all in UTC. */
#include <stdlib.h>
#include <time.h>

#include "relops/scalar/function.h"
#include "relops/scalar/node.h"

/* The times from `start` up to `end`, in the unit of the timestamps at hand. Rows come nearly in
 * order of time, so a result is computed once for all those in one period. */
typedef struct {
    int64_t start, end;
} period;

static bool period_holds(period p, int64_t time) {
    return time >= p.start && time < p.end;
}

static period period_around(int64_t time, int64_t length, int64_t offset) {
    int64_t start = floor_div(time - offset, length) * length + offset;
    return (period){start, time_after(start, length)};
}

/* The seconds through which a code's text stays the same: 0 for none, -1 for an unknown code. */
static int64_t code_resolution(char code) {
    static const struct {
        const char *codes;
        int64_t seconds;
    } groups[] = {
        {"YmdejFwuUWVGg%", SECONDS_PER_DAY}, {"HkIlpP", 3600}, {"MR", 60}, {"STs", 1}, {"fJ", 0}};
    for (size_t i = 0; code && i < COUNT_OF(groups); i++)
        if (strchr(groups[i].codes, code))
            return groups[i].seconds;
    return -1;
}

static int64_t format_resolution(slice format) {
    int64_t finest = SECONDS_PER_DAY;
    for (size_t i = 0; i < format.length; i++) {
        if (format.bytes[i] != '%')
            continue;
        int64_t seconds = ++i < format.length ? code_resolution(format.bytes[i]) : -1;
        finest = MIN(finest, seconds);
    }
    return finest;
}

enum { CODE_TEXT_MAX = 26 }; /* What one code can give: the longest real. */

typedef struct {
    int64_t count, per_second, days;
    civil_date date;
    int second; /* Of the day. */
} moment;

static char *put_digits(char *out, int64_t x, int width) {
    if (x < 0 || x > 9999)
        return format_integer(out, x);
    store_digits(out, eight_digits((uint32_t)x) >> 8 * (8 - width));
    return out + width;
}

/* strftime does not pad a year, or sign its last digits, as SQLite does. */
static char *put_by_strftime(char *out, char code, const moment *t) {
    struct tm fields = {.tm_year = t->date.year - 1900,
                        .tm_mday = t->date.day,
                        .tm_hour = t->second / 3600,
                        .tm_wday = (int)((t->days % 7 + 11) % 7),
                        .tm_yday =
                            (int)(t->days - days_from_civil((civil_date){t->date.year, 1, 1}))};
    size_t length =
        strftime(out, FORMATTED_MAX, (char[]){'%', code == 'g' ? 'G' : code, 0}, &fields);
    if (code != 'G' && code != 'g')
        return out + length;
    long year = strtol(out, NULL, 10);
    return code == 'G' ? put_digits(out, year, 4) : put_digits(out, year % 100, 2);
}

static char *put_code(char *out, char code, const moment *t);

static char *put_codes(char *out, const char *codes, char separator, const moment *t) {
    for (; *codes; *out++ = separator)
        out = put_code(out, *codes++, t);
    return out - 1;
}

/* A plain field, a code of SQLite's own, and one that a locale would change skip the library. */
static char *put_code(char *out, char code, const moment *t) {
    switch (code) {
    case 'Y': return put_digits(out, t->date.year, 4);
    case 'm': return put_digits(out, t->date.month, 2);
    case 'd': return put_digits(out, t->date.day, 2);
    case 'H': return put_digits(out, t->second / 3600, 2);
    case 'M': return put_digits(out, t->second / 60 % 60, 2);
    case 'S': return put_digits(out, t->second % 60, 2);
    case 'F': return put_codes(out, "Ymd", '-', t);
    case 'T': return put_codes(out, "HMS", ':', t);
    case 'R': return put_codes(out, "HM", ':', t);
    case 'p': return stpcpy(out, t->second < SECONDS_PER_DAY / 2 ? "AM" : "PM");
    case 'P': return stpcpy(out, t->second < SECONDS_PER_DAY / 2 ? "am" : "pm");
    case 's': return format_integer(out, t->days * SECONDS_PER_DAY + t->second);
    case 'J':
        return format_real(out, 2440587.5 +
                                    (double)t->count / (double)(SECONDS_PER_DAY * t->per_second));
    case 'f': {
        int64_t fraction = (t->count % t->per_second + t->per_second) % t->per_second;
        int64_t millis = t->second % 60 * 1000 + (fraction * 2000 / t->per_second + 1) / 2;
        millis = MIN(millis, 59999);
        out = put_digits(out, millis / 1000, 2);
        *out = '.';
        return put_digits(out + 1, millis % 1000, 3);
    }
    default: return put_by_strftime(out, code, t);
    }
}

static status format_moment(buffer *out, slice format, int64_t count, int64_t per_second) {
    int64_t seconds = floor_div(count, per_second), days = floor_div(seconds, SECONDS_PER_DAY);
    moment t = {count, per_second, days, civil_from_days(days),
                (int)(seconds - days * SECONDS_PER_DAY)};
    out->length = 0;
    char *at = buffer_reserve(out, format.length * CODE_TEXT_MAX / 2 + FORMATTED_MAX);
    if (!at)
        return ERR_MEMORY;
    for (size_t i = 0; i < format.length; i++) {
        *at = format.bytes[i];
        at = *at == '%' ? put_code(at, format.bytes[++i], &t) : at + 1;
    }
    out->length = (size_t)(at - out->data);
    return OK;
}

static status strftime_rows(const call *c, buffer *text) {
    int64_t per_second = type_per_second(c->args[1].v.type);
    period same = {0, 0};
    int64_t resolution = 0;
    text_ref result = {0};
    for (uint32_t row = 0; row < c->f->rows; row++) {
        int64_t time = operand_integer(&c->args[1], row);
        if (!period_holds(same, time)) {
            slice format = call_text(c, 0, row);
            if (!row || c->args[0].mask)
                resolution = format_resolution(format);
            if (resolution < 0) {
                TRY(result_set_null(c->f, c->out, row));
                continue;
            }
            TRY(format_moment(text, format, time, per_second));
            result = text_borrow(text->data, text->length);
            TRY(text_keep(&result, c->f->arena));
            if (resolution && !c->args[0].mask)
                same = period_around(time, resolution * per_second, 0);
        }
        c->out->v.text[row] = result;
    }
    return OK;
}

static status strftime_column(const call *c) {
    buffer text = {.mem = c->f->arena->mem};
    status result = strftime_rows(c, &text);
    buffer_free(&text);
    return result;
}

/* A number is always taken as seconds since 1970, so SQLite's modifier for that changes nothing. */
static status check_strftime(expr *e, arena *a, failure *err) {
    (void)a;
    const text_ref *modifier = e->count > 2 ? constant_text(e, 2) : NULL;
    if (e->count > 2 && !(modifier && spells(text_data(modifier), modifier->length, "unixepoch"))) {
        return with_hint(
            err, fail_at(err, ERR_QUERY, e->at, "strftime() takes no modifier but 'unixepoch'"),
            "Use date_trunc(), or add an interval: ts + interval '1' day.");
    }
    const text_ref *format = constant_text(e, 0);
    if (!format || format_resolution(slice_of(format)) >= 0)
        return OK;
    return with_hint(err,
                     fail_at(err, ERR_QUERY, e->at, "the format '%.*s' has an unknown %% code",
                             quoted_length(format), text_data(format)),
                     "The codes are Y m d e j F H k I l p P M S f T R s J w u U W V G g and %%.");
}

#define NANOS_PER_DAY (SECONDS_PER_DAY * NANOS_PER_SECOND)

/* A unit is a number of nanoseconds or of months. Weeks start on a Monday, as 1970-01-05 was. */
typedef struct {
    const char *name, *plural;
    int64_t nanos, offset;
    int months;
} time_unit;

static const time_unit *unit_find(slice name) {
    static const time_unit units[] = {
        {"microsecond", "microseconds", .nanos = 1000},
        {"millisecond", "milliseconds", .nanos = 1000000},
        {"second", "seconds", .nanos = NANOS_PER_SECOND},
        {"minute", "minutes", .nanos = 60 * NANOS_PER_SECOND},
        {"hour", "hours", .nanos = 3600 * NANOS_PER_SECOND},
        {"day", "days", .nanos = NANOS_PER_DAY},
        {"week", "weeks", .nanos = 7 * NANOS_PER_DAY, .offset = 4 * NANOS_PER_DAY},
        {"month", "months", .months = 1},
        {"quarter", "quarters", .months = 3},
        {"year", "years", .months = 12},
        {"decade", "decades", .months = 120},
        {"century", "centuries", .months = 1200},
        {"millennium", "millennia", .months = 12000},
    };
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (spells(name.bytes, name.length, units[i].name) ||
            spells(name.bytes, name.length, units[i].plural))
            return &units[i];
    return NULL;
}

static status refuse_unit(const expr *e, const text_ref *name, status code, failure *err) {
    return with_hint(err,
                     fail_at(err, code, e->at, "date_trunc() has no unit '%.*s'",
                             quoted_length(name), text_data(name)),
                     "Try second, minute, hour, day, week, month, quarter or year.");
}

static status prepare_date_trunc(expr *e, arena *a, failure *err) {
    (void)a;
    const text_ref *name = constant_text(e, 0);
    if (name && !(e->prepared = unit_find(slice_of(name))))
        return refuse_unit(e, name, ERR_QUERY, err);
    return OK;
}

static period unit_around(int64_t time, int64_t per_second, const time_unit *unit) {
    int64_t step = NANOS_PER_SECOND / per_second, day = SECONDS_PER_DAY * per_second;
    if (unit->nanos)
        return period_around(time, MAX(unit->nanos / step, 1), unit->offset / step);
    civil_date date = civil_from_days(floor_div(time, day));
    int64_t month = floor_div(date.year * 12 + date.month - 1, unit->months) * unit->months;
    civil_date first = {(int)floor_div(month, 12), 0, 1};
    first.month = (int)(month - first.year * 12) + 1;
    int64_t start = days_from_civil(first);
    first.month += unit->months;
    return (period){start * day, time_after(start * day, (days_from_civil(first) - start) * day)};
}

static status date_trunc_column(const call *c) {
    int64_t per_second = type_per_second(c->e->type);
    const time_unit *fixed = c->e->prepared;
    period same = {0, 0};
    for (uint32_t row = 0; row < c->f->rows; row++) {
        int64_t time = operand_integer(&c->args[1], row);
        if ((!fixed || !period_holds(same, time)) && !vector_is_null(&c->out->v, row)) {
            const time_unit *unit = fixed ? fixed : unit_find(call_text(c, 0, row));
            if (!unit)
                return refuse_unit(c->e, operand_text(c->args, row), ERR_DATA, c->f->err);
            same = unit_around(time, per_second, unit);
        }
        c->out->v.i64[row] = same.start;
    }
    return OK;
}

static const expr *make_date_trunc(expr_maker *m, expr shape) {
    shape.type = shape.args[1]->type;
    return node_make_strict(m, shape);
}

static const expr *make_cast(expr_maker *m, expr shape) {
    return convert_to(m, shape.args[0], shape.type, shape.at);
}

const scalar_function time_functions[] = {
    {"strftime", "tT|t", TYPE_TEXT, .prepare = check_strftime, .column = strftime_column},
    {"date_trunc", "tT", .make = make_date_trunc, .cheap = true, .can_fail = true,
     .prepare = prepare_date_trunc, .column = date_trunc_column},
    {"epoch", "T", TYPE_REAL, .make = make_cast},
    {"to_timestamp", "n", TYPE_TIME, .make = make_cast},
    {0},
};

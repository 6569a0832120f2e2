/* time_functions.c: formatting, truncating and converting timestamps, all in UTC. */
#include "relops/scalar/function.h"
#include "relops/scalar/node.h"

/* A timestamp, taken apart. */
typedef struct {
    int64_t micros, days, of_day;
    civil_date date;
    int hour;
} moment;

static moment moment_at(int64_t micros) {
    moment t = {.micros = micros, .days = floor_div(micros, MICROS_PER_DAY)};
    t.of_day = micros - t.days * MICROS_PER_DAY;
    t.date = civil_from_days(t.days);
    t.hour = (int)(t.of_day / (3600 * MICROS_PER_SECOND));
    return t;
}

static int64_t days_into_year(const moment *t) {
    return t->days - days_from_civil((civil_date){t->date.year, 1, 1});
}

static int days_since_monday(int64_t days) {
    return (weekday_from_days(days) + 6) % 7;
}

/* An ISO week belongs to the year of its Thursday. */
static moment thursday_of(const moment *t) {
    return moment_at((t->days - days_since_monday(t->days) + 3) * MICROS_PER_DAY);
}

static void put_padded(buffer *out, int64_t x, int width, char pad) {
    char digits[NUMBER_TEXT_MAX];
    ptrdiff_t length = format_integer(digits, x) - digits;
    for (ptrdiff_t i = length; x >= 0 && i < width; i++)
        buffer_append(out, &pad, 1);
    buffer_append(out, digits, (size_t)length);
}

static void put_seconds_and_millis(buffer *out, const moment *t) {
    int64_t millis = MIN((t->of_day % (60 * MICROS_PER_SECOND) + 500) / 1000, 59999);
    put_padded(out, millis / 1000, 2, '0');
    buffer_puts(out, ".");
    put_padded(out, millis % 1000, 3, '0');
}

static void put_julian_day(buffer *out, const moment *t) {
    char digits[NUMBER_TEXT_MAX];
    double day = 2440587.5 + (double)t->micros / MICROS_PER_DAY;
    buffer_append(out, digits, (size_t)(format_real(digits, day) - digits));
}

static bool put_time(buffer *out, slice format, const moment *t);

static bool put_week_code(buffer *out, char code, const moment *t) {
    int weekday = weekday_from_days(t->days);
    int since_monday = days_since_monday(t->days);
    moment thursday = thursday_of(t);
    switch (code) {
    case 'w': put_padded(out, weekday, 1, '0'); break;
    case 'u': put_padded(out, since_monday + 1, 1, '0'); break;
    case 'U': put_padded(out, (days_into_year(t) + 7 - weekday) / 7, 2, '0'); break;
    case 'W': put_padded(out, (days_into_year(t) + 7 - since_monday) / 7, 2, '0'); break;
    case 'V': put_padded(out, days_into_year(&thursday) / 7 + 1, 2, '0'); break;
    case 'G': put_padded(out, thursday.date.year, 4, '0'); break;
    case 'g': put_padded(out, thursday.date.year % 100, 2, '0'); break;
    default: return false;
    }
    return true;
}

/* False if `code` is not one of SQLite's. */
static bool put_code(buffer *out, char code, const moment *t) {
    int64_t second = t->of_day / MICROS_PER_SECOND;
    switch (code) {
    case 'Y': put_padded(out, t->date.year, 4, '0'); break;
    case 'm': put_padded(out, t->date.month, 2, '0'); break;
    case 'd': put_padded(out, t->date.day, 2, '0'); break;
    case 'e': put_padded(out, t->date.day, 2, ' '); break;
    case 'j': put_padded(out, days_into_year(t) + 1, 3, '0'); break;
    case 'H': put_padded(out, t->hour, 2, '0'); break;
    case 'k': put_padded(out, t->hour, 2, ' '); break;
    case 'I': put_padded(out, (t->hour + 11) % 12 + 1, 2, '0'); break;
    case 'l': put_padded(out, (t->hour + 11) % 12 + 1, 2, ' '); break;
    case 'p': buffer_puts(out, t->hour < 12 ? "AM" : "PM"); break;
    case 'P': buffer_puts(out, t->hour < 12 ? "am" : "pm"); break;
    case 'M': put_padded(out, second / 60 % 60, 2, '0'); break;
    case 'S': put_padded(out, second % 60, 2, '0'); break;
    case 'f': put_seconds_and_millis(out, t); break;
    case 's': put_padded(out, floor_div(t->micros, MICROS_PER_SECOND), 1, '0'); break;
    case 'J': put_julian_day(out, t); break;
    case 'F': return put_time(out, (slice){"%Y-%m-%d", 8}, t);
    case 'T': return put_time(out, (slice){"%H:%M:%S", 8}, t);
    case 'R': return put_time(out, (slice){"%H:%M", 5}, t);
    case '%': buffer_puts(out, "%"); break;
    default: return put_week_code(out, code, t);
    }
    return true;
}

static bool put_time(buffer *out, slice format, const moment *t) {
    for (size_t i = 0; i < format.length; i++) {
        if (format.bytes[i] != '%')
            buffer_append(out, &format.bytes[i], 1);
        else if (++i == format.length || !put_code(out, format.bytes[i], t))
            return false;
    }
    return true;
}

static status strftime_row(const call *c, uint32_t row, buffer *text) {
    if (vector_is_null(&c->out->v, row))
        return result_set_null(c->f, c->out, row);
    moment t = moment_at(operand_integer(&c->args[1], row));
    text->length = 0;
    if (!put_time(text, call_text(c, 0, row), &t))
        return result_set_null(c->f, c->out, row);
    TRY(buffer_status(text));
    call_return_text(c, row, text->data, text->length);
    return text_keep(&c->out->v.text[row], c->f->arena);
}

static status strftime_column(const call *c) {
    buffer text = {.mem = c->f->arena->mem};
    status result = OK;
    for (uint32_t i = 0; result == OK && i < c->f->rows; i++)
        result = strftime_row(c, i, &text);
    buffer_free(&text);
    return result;
}

/* A number is always taken as seconds since 1970, so SQLite's modifier for that changes nothing. */
static status check_strftime(expr *e, arena *a, failure *err) {
    const text_ref *modifier = e->count > 2 ? constant_text(e, 2) : NULL;
    if (e->count > 2 && !(modifier && spells(text_data(modifier), modifier->length, "unixepoch"))) {
        fail_at(err, ERR_QUERY, e->at, "strftime() takes no modifier but 'unixepoch'");
        failure_hint(err, "Use date_trunc(), or add an interval: ts + interval '1' day.");
        return ERR_QUERY;
    }
    const text_ref *format = constant_text(e, 0);
    buffer sample = {.mem = a->mem};
    moment t = moment_at(0);
    bool known = !format || put_time(&sample, slice_of(format), &t);
    buffer_free(&sample);
    if (known)
        return OK;
    fail_at(err, ERR_QUERY, e->at, "the format '%.*s' has an unknown %% code",
            quoted_length(format), text_data(format));
    failure_hint(err, "The codes are Y m d e j F H k I l p P M S f T R s J w u U W V G g and %%.");
    return ERR_QUERY;
}

/* A unit is a number of microseconds or of months. Weeks start on a Monday, as 1970-01-05 was. */
typedef struct {
    const char *name, *plural;
    int64_t micros, origin;
    int months;
} time_unit;

static const time_unit *unit_find(slice name) {
    static const time_unit units[] = {
        {"microsecond", "microseconds", .micros = 1},
        {"millisecond", "milliseconds", .micros = 1000},
        {"second", "seconds", .micros = MICROS_PER_SECOND},
        {"minute", "minutes", .micros = 60 * MICROS_PER_SECOND},
        {"hour", "hours", .micros = 3600 * MICROS_PER_SECOND},
        {"day", "days", .micros = MICROS_PER_DAY},
        {"week", "weeks", .micros = 7 * MICROS_PER_DAY, .origin = 4 * MICROS_PER_DAY},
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
    fail_at(err, code, e->at, "date_trunc() has no unit '%.*s'", quoted_length(name),
            text_data(name));
    failure_hint(err, "Try second, minute, hour, day, week, month, quarter or year.");
    return code;
}

static status prepare_date_trunc(expr *e, arena *a, failure *err) {
    (void)a;
    const text_ref *name = constant_text(e, 0);
    if (name && !(e->prepared = unit_find(slice_of(name))))
        return refuse_unit(e, name, ERR_QUERY, err);
    return OK;
}

static int64_t truncate_time(int64_t micros, const time_unit *unit) {
    if (unit->micros)
        return floor_div(micros - unit->origin, unit->micros) * unit->micros + unit->origin;
    civil_date date = civil_from_days(floor_div(micros, MICROS_PER_DAY));
    int64_t month = floor_div(date.year * 12 + date.month - 1, unit->months) * unit->months;
    int64_t year = floor_div(month, 12);
    return days_from_civil((civil_date){(int)year, (int)(month - year * 12) + 1, 1}) *
           MICROS_PER_DAY;
}

static status date_trunc_row(const call *c, uint32_t row) {
    const time_unit *unit = c->e->prepared ? c->e->prepared : unit_find(call_text(c, 0, row));
    if (!unit)
        return refuse_unit(c->e, operand_text(c->args, row), ERR_DATA, c->f->err);
    c->out->v.i64[row] = truncate_time(operand_integer(&c->args[1], row), unit);
    return OK;
}

static const expr *make_cast(expr_maker *m, expr shape) {
    return convert_to(m, shape.args[0], shape.type, shape.at);
}

const scalar_function time_functions[] = {
    {"strftime", "tT|t", TYPE_TEXT, .prepare = check_strftime, .column = strftime_column},
    {"date_trunc", "tT", TYPE_TIME, .cheap = true, .can_fail = true, .prepare = prepare_date_trunc,
     .row = date_trunc_row},
    {"epoch", "T", TYPE_REAL, .make = make_cast},
    {"to_timestamp", "n", TYPE_TIME, .make = make_cast},
    {0},
};

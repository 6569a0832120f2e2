/* time_functions.c: timestamps to and from text and numbers. */
#include <math.h>
#include <stdlib.h>
#include <time.h>

#include "core/type/timestamp.h"
#include "relops/scalar/function.h"
#include "relops/scalar/node.h"

/* The seconds through which a code's text stays the same: 0 for none, -1 for an unknown code. */
static int64_t code_resolution(char code) {
    static const struct {
        const char *codes;
        int64_t seconds;
    } groups[] = {{"YymbBdeaAjFwuUWVGgz%", SECONDS_PER_DAY},
                  {"HkIlpP", 3600},
                  {"MR", 60},
                  {"STs", 1},
                  {"fJ369", 0}};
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
        i += i + 1 < format.length && format.bytes[i + 1] == '-';
        int64_t seconds = ++i < format.length ? code_resolution(format.bytes[i]) : -1;
        finest = MIN(finest, seconds);
    }
    return finest;
}

enum { CODE_TEXT_MAX = 26 }; /* What one code can give: the longest real. */

typedef struct {
    int64_t count, per_second, offset, days; /* The last is local, as the rest are. */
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

static char *put_name(char *out, const char *name, bool is_short) {
    char *end = mempcpy(out, name, is_short ? 3 : strlen(name));
    *out -= 'a' - 'A';
    return end;
}

static int64_t fraction_of(const moment *t) {
    return (t->count % t->per_second + t->per_second) % t->per_second;
}

static char *put_code(char *out, char code, const moment *t);

static char *put_unpadded(char *out, char code, const moment *t) {
    char *end = put_code(out, code, t), *first = out;
    while (first + 1 < end && (*first == '0' || *first == ' ') && is_digit(first[1]))
        first++;
    memmove(out, first, (size_t)(end - first));
    return out + (end - first);
}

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
    case 'y': return put_digits(out, abs(t->date.year % 100), 2);
    case 'b':
    case 'B': return put_name(out, month_names[t->date.month - 1], code == 'b');
    case 'a':
    case 'A': return put_name(out, day_names[(t->days % 7 + 11) % 7], code == 'a');
    case 'd': return put_digits(out, t->date.day, 2);
    case 'H': return put_digits(out, t->second / 3600, 2);
    case 'M': return put_digits(out, t->second / 60 % 60, 2);
    case 'S': return put_digits(out, t->second % 60, 2);
    case 'F': return put_codes(out, "Ymd", '-', t);
    case 'T': return put_codes(out, "HMS", ':', t);
    case 'R': return put_codes(out, "HM", ':', t);
    case 'p': return stpcpy(out, t->second < SECONDS_PER_DAY / 2 ? "AM" : "PM");
    case 'P': return stpcpy(out, t->second < SECONDS_PER_DAY / 2 ? "am" : "pm");
    case 's': return format_integer(out, floor_div(t->count, t->per_second));
    case 'z': return format_offset(out, t->offset);
    case 'J':
        return format_real(out, 2440587.5 +
                                    (double)t->count / (double)(SECONDS_PER_DAY * t->per_second));
    case '3':
    case '6':
    case '9': {
        int64_t nanos = fraction_of(t) * (NANOS_PER_SECOND / t->per_second);
        for (int64_t scale = 1000000, left = code - '0'; left; left -= 3, scale /= 1000)
            out = put_digits(out, nanos / scale % 1000, 3);
        return out;
    }
    case 'f': {
        int64_t fraction = fraction_of(t);
        int64_t millis = t->second % 60 * 1000 + (fraction * 2000 / t->per_second + 1) / 2;
        millis = MIN(millis, 59999);
        out = put_digits(out, millis / 1000, 2);
        *out = '.';
        return put_digits(out + 1, millis % 1000, 3);
    }
    default: return put_by_strftime(out, code, t);
    }
}

static status format_moment(buffer *out, slice format, int64_t count, zone_clock *clock) {
    int64_t per_second = clock->per_second, offset = zone_offset(clock, count) / per_second;
    int64_t seconds = floor_div(count, per_second) + offset,
            days = floor_div(seconds, SECONDS_PER_DAY);
    moment t = {count,
                per_second,
                offset,
                days,
                civil_from_days(days),
                (int)(seconds - days * SECONDS_PER_DAY)};
    out->length = 0;
    char *at = buffer_reserve(out, format.length * CODE_TEXT_MAX / 2 + FORMATTED_MAX);
    if (!at)
        return ERR_MEMORY;
    for (size_t i = 0; i < format.length; i++) {
        *at = format.bytes[i];
        if (*at != '%')
            at++;
        else if (format.bytes[++i] == '-')
            at = put_unpadded(at, format.bytes[++i], &t);
        else
            at = put_code(at, format.bytes[i], &t);
    }
    out->length = (size_t)(at - out->data);
    return OK;
}

/* Rows come nearly in order of time, so one text serves for all those in a period. */
static status strftime_rows(const call *c, buffer *text) {
    zone_clock clock = timestamp_clock(c->args[1].v.type, c->e->zone);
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
            TRY(format_moment(text, format, time, &clock));
            result = text_borrow(text->data, text->length);
            TRY(text_keep(&result, c->f->arena));
            if (resolution && !c->args[0].mask) {
                cadence every = {resolution * clock.per_second, .offset = -clock.span.offset};
                same = cadence_around(&every, time);
                same = (period){MAX(same.start, clock.span.start), MIN(same.end, clock.span.end)};
            }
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
                     "The codes are Y y m b B d e a A j F H k I l p P M S f T R s J w u U W V G g "
                     "z 3 6 9 and %%.");
}

/* DuckDB's codes for milliseconds and nanoseconds are read as any fraction. */
static status prepare_strptime(expr *e, arena *a, failure *err) {
    const text_ref *given = constant_text(e, 1);
    if (!given)
        return fail_at(err, ERR_QUERY, e->at, "the format of %s() must be a constant",
                       e->function->name);
    char *format = arena_strndup(a, text_data(given), given->length);
    if (!(e->prepared = format))
        return ERR_MEMORY;
    for (char *code = format; (code = strchr(code, '%')) && *++code; code++)
        *code = strchr("gn", *code) ? 'f' : *code;
    const char *fault = time_format_fault(format);
    if (!fault)
        return OK;
    return with_hint(
        err, fail_at(err, ERR_QUERY, e->at, "%s() has no code \"%.2s\"", e->function->name, fault),
        "The usual codes are Y y m b B d j a A H I p M S f z and s.");
}

/* A time that has no year is in 1900. */
static status strptime_column(const call *c) {
    zone_clock clock = zone_clock_for(c->e->zone, MICROS_PER_SECOND);
    for (uint32_t row = 0; row < c->f->rows; row++) {
        const text_ref *text = operand_text(c->args, row);
        parsed_time time;
        if (vector_is_null(&c->out->v, row) ||
            !parse_timestamp_as(c->e->prepared, text_data(text), text->length, &time)) {
            if (c->e->function->can_fail && !vector_is_null(&c->out->v, row))
                return with_hint(c->f->err,
                                 fail_at(c->f->err, ERR_DATA, c->e->at,
                                         "'%.*s' does not fit the format", quoted_length(text),
                                         text_data(text)),
                                 "try_strptime() gives NULL for such text.");
            TRY(result_set_null(c->f, c->out, row));
            continue;
        }
        if (!time.has_year)
            time.micros =
                add_months(time.micros, (1900 - (time.yearless.month ? LEAP_YEAR : 1970)) * 12,
                           MICROS_PER_SECOND);
        c->out->v.i64[row] = time.has_zone ? time.micros : zone_from_local(&clock, time.micros);
    }
    return OK;
}

static status refuse_numbers(const call *c) {
    return fail_at(c->f->err, ERR_DATA, c->e->at, "%s() was given a time that is out of range",
                   c->e->function->name);
}

/* A timestamp as a count of the unit that ends the function's name, or such a count as one. */
static status epoch_count_column(const call *c) {
    int64_t unit = NANOS_PER_SECOND / duration_unit(c->e->function->name + strlen("epoch_"), 2);
    int64_t own = type_per_second(c->args->v.type), from = own ? own : unit;
    int64_t to = own ? unit : MICROS_PER_SECOND, times = MAX(to / from, 1),
            over = MAX(from / to, 1);
    for (uint32_t row = 0; row < c->f->rows; row++) {
        __int128 count = (__int128)(operand_integer(c->args, row) / over) * times;
        c->out->v.i64[row] = (int64_t)count;
        if ((count > TIMESTAMP_LIMIT || count < -TIMESTAMP_LIMIT) &&
            !vector_is_null(&c->out->v, row))
            return refuse_numbers(c);
    }
    return OK;
}

static const expr *make_epoch_ms(expr_maker *m, expr shape) {
    const expr *x =
        is_time_difference(shape.args[0]) ? expr_cast(m, shape.args[0], TYPE_TIME) : shape.args[0];
    if (!x)
        return NULL;
    bool is_time = type_is_timestamp(x->type) || (is_constant(x) && type_is_text(x->type));
    shape.type = is_time ? TYPE_INT : TYPE_TIME;
    if (!is_time)
        x = convert_to_number(m, x, &number_or_null, shape.at);
    shape.args[0] = convert_to(m, x, is_time ? expr_timestamp_type(x) : TYPE_INT, shape.at);
    return node_make_strict(m, shape);
}

static status make_timestamp_column(const call *c) {
    static const double most[] = {99999, 12, 31, 23, 59, 60};
    zone_clock clock = zone_clock_for(c->e->zone, MICROS_PER_SECOND);
    for (uint32_t row = 0; row < c->f->rows; row++) {
        double x[COUNT_OF(most)] = {0};
        bool fits = true;
        c->out->v.i64[row] = 0;
        if (vector_is_null(&c->out->v, row))
            continue;
        for (int i = 0; i < c->e->count; i++) {
            x[i] = operand_real(&c->args[i], row);
            fits &= x[i] >= 0 && x[i] <= most[i] && (i == 5 || x[i] == floor(x[i]));
        }
        civil_date date = fits ? (civil_date){(int)x[0], (int)x[1], (int)x[2]} : (civil_date){0};
        if (!civil_date_exists(date))
            return refuse_numbers(c);
        int64_t minutes = (days_from_civil(date) * 24 + (int)x[3]) * 60 + (int)x[4];
        c->out->v.i64[row] =
            zone_from_local(&clock, minutes * 60 * MICROS_PER_SECOND + llround(x[5] * 1e6));
    }
    return OK;
}

/* One argument is microseconds since 1970. */
static const expr *make_from_parts(expr_maker *m, expr shape) {
    if (shape.count == 1) {
        const expr *args[] = {expr_constant(m, (value){TYPE_TEXT, .text = text_borrow("us", 2)}),
                              shape.args[0], expr_constant(m, (value){.type = TYPE_TIME})};
        return expr_call(m, "dateadd", args, COUNT_OF(args), shape.at);
    }
    if (shape.count != 6)
        return maker_refuse(m, shape.at, "Give year, month, day, hour, minute and seconds.",
                            "make_timestamp() takes 1 or 6 arguments, not %d", shape.count);
    return node_make_strict(m, shape);
}

static const expr *make_now(expr_maker *m, expr shape) {
    return expr_constant(m, (value){shape.type, .i64 = m->now});
}

static const expr *make_cast(expr_maker *m, expr shape) {
    return convert_to(m, shape.args[0], shape.type, shape.at);
}

#define EPOCH_COUNT .cheap = true, .can_fail = true, .column = epoch_count_column

const scalar_function time_functions[] = {
    {"now", "", TYPE_TIME, .make = make_now,
     .help = "(): when the run first started; the moving time is `_time`",
     .example = "now() > '2020-01-01' => true"},
    {"strftime", "tT|t", TYPE_TEXT, .prepare = check_strftime, .column = strftime_column,
     .help = "(format, t): `t` as text, by the codes below",
     .example = "strftime('%H:%M', '2024-02-29 17:45:30') => 17:45"},
    {"strptime", "tt", TYPE_TIME, .can_fail = true, .prepare = prepare_strptime,
     .column = strptime_column,
     .help = "(s, format): the time that `s` spells, by the codes of `--time-format`; an error if "
             "it does not fit",
     .example = "strptime('29 Feb 24', '%d %b %y') => 2024-02-29T00:00:00"},
    {"try_strptime", "tt", TYPE_TIME, .prepare = prepare_strptime, .column = strptime_column,
     .help = "(s, format): the same, but NULL if it does not fit",
     .example = "try_strptime('soon', '%d %b %y') => NULL"},
    {"epoch", "T", TYPE_REAL, .make = make_cast, .help = "(t): seconds since 1970",
     .example = "epoch('1970-01-01 00:01:00.5') => 60.5"},
    {"epoch_ms", "N", TYPE_INT, .make = make_epoch_ms, EPOCH_COUNT,
     .help = "(x): a timestamp as milliseconds since 1970, or such a number as a timestamp",
     .example = "epoch_ms(60500) => 1970-01-01T00:01:00.500"},
    {"epoch_us", "T", TYPE_INT, EPOCH_COUNT, .help = "(t): microseconds since 1970",
     .example = "epoch_us('1970-01-01 00:00:01') => 1000000"},
    {"epoch_ns", "T", TYPE_INT, EPOCH_COUNT, .help = "(t): nanoseconds since 1970",
     .example = "epoch_ns('1970-01-01 00:00:01.000000002') => 1000000002"},
    {"to_timestamp", "n", TYPE_TIME, .make = make_cast,
     .help = "(x): the time `x` seconds after 1970; a large number counts as in a time column",
     .example = "to_timestamp(60.5) => 1970-01-01T00:01:00.500"},
    {"make_timestamp", "r+", TYPE_TIME, .make = make_from_parts, .can_fail = true,
     .column = make_timestamp_column,
     .help = "(year, month, day, hour, minute, seconds): that time; one argument is microseconds "
             "since 1970",
     .example = "make_timestamp(2024, 2, 29, 17, 45, 30.5) => 2024-02-29T17:45:30.500"},
    {"make_date", "rrr", TYPE_TIME, .can_fail = true, .column = make_timestamp_column,
     .help = "(year, month, day): the start of that day",
     .example = "make_date(2024, 2, 29) => 2024-02-29T00:00:00"},
    {0},
};

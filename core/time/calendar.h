/* calendar.h: dates, timestamps and durations, to and from text, whatever the locale.
 *
 * Times count from 1970 in UTC. Parsers take a pointer and a length, read nothing outside them,
 * and return whether all of the text spells what they read. */
#pragma once

#include "core/time/cadence.h"

enum { LEAP_YEAR = 1972 };

/* In lower case. The days start with Sunday. */
extern const char *const month_names[12], *const day_names[7];

/* How to read 01/02/2010. */
typedef enum { ORDER_UNKNOWN, ORDER_DAY_FIRST, ORDER_MONTH_FIRST } date_order;

typedef struct {
    int64_t micros;
    int nanos;     /* 0 to 999: the three digits after the microseconds. */
    bool has_time; /* False for a date alone. */
    bool has_zone;
    bool has_year; /* Set only when it is read by a format. */
    /* The order that this value proves, as 21/01/2010 does; else ORDER_UNKNOWN. */
    date_order proves;
    /* No order was given, and the two give different dates; `micros` then has the month first. */
    bool ambiguous;
    bool year_may_lead; /* As in 17/06/09, which was read with its year last. */
    /* If it was written with a date but no year, that date in LEAP_YEAR; else zeros. */
    civil_date yearless;
} parsed_time;

/* A count of `from` to the second as one of `to`, rounded down; one divides the other. Returns
 * whether it fits 64 bits. */
static inline bool time_rescale(int64_t count, int64_t from, int64_t to, int64_t *out) {
    if (to >= from)
        return !__builtin_mul_overflow(count, to / from, out);
    *out = floor_div(count, from / to);
    return true;
}

/* The same for a time that has been read. */
static inline bool parsed_time_count(const parsed_time *time, int64_t per_second, int64_t *out) {
    return time_rescale(time->micros, MICROS_PER_SECOND, per_second, out) &&
           !__builtin_add_overflow(*out, time->nanos * per_second / NANOS_PER_SECOND, out);
}

/* The same as a value of a timestamp type, where a time with no zone is local to `clock`, which
 * counts microseconds. */
bool parsed_time_value(parsed_time time, value_type type, zone_clock *clock, int64_t *out);
/* Whether the text of a time has more than six digits of fraction. */
bool has_fine_fraction(const char *text, size_t length);

/* Reads ISO 8601 with T or a space and any fraction or zone; 2010/01/21; day-first or month-first
 * with / . or -; month names; AM and PM; RFC 2822; ctime; and 21/Jan/2010:04:30:03 -0500. A bare
 * number is never a timestamp. A value that contradicts a given `order` is refused. */
bool parse_timestamp(const char *text, size_t length, date_order order, parsed_time *out);
/* A time of day alone, such as 9:30, 09:30:00.25 or 9:30 PM. `micros` counts from midnight UTC,
 * so a zone may take it outside the day. */
bool parse_time_of_day(const char *text, size_t length, parsed_time *out);

/* Reads by strptime's codes, in English, %f for a fraction and %L for a count of milliseconds. What
 * the format leaves out comes from 1970-01-01T00:00:00Z, but see `yearless`. %S also takes a
 * fraction, unless the format has one. */
bool parse_timestamp_as(const char *format, const char *text, size_t length, parsed_time *out);
/* Jan 21 09:30:00, as syslog has it. */
bool parse_yearless(const char *text, size_t length, parsed_time *out);
/* Moves a yearless time to the latest year that puts it at most a day after `written`. */
void give_year(parsed_time *time, int64_t written);
/* How many bytes at the start of the text have the shape of `format`, whatever their values. */
size_t timestamp_length(const char *format, const char *text, size_t length);
/* How many bytes that follow a time of day in running text are its AM or PM, and its zone. */
size_t zone_length(const char *text, size_t length);
/* The first % code of `format` that is not supported, or NULL. */
const char *time_format_fault(const char *format);

/* The nanoseconds in a unit: ns, us, ms, s, m, h, d, w, sec, min, or a full name, singular or
 * plural, in any case. 0 if it is unknown. */
int64_t duration_unit(const char *name, size_t length);
/* The months in a month, a quarter or a year, named likewise; else 0. */
int calendar_unit(const char *name, size_t length);
/* Reads 500ms, 1.5 s, 2 minutes or 1h30m as nanoseconds; false if negative or past 64 bits. A
 * number alone is read as seconds, and sets `*bare` (which may be NULL). */
bool parse_duration(const char *text, size_t length, int64_t *nanos, bool *bare);

/* The formatters write at `out`, which has room for TIME_TEXT_MAX bytes and may be scribbled on
 * that far. They return the end of the text, and add no NUL. */
enum { TIME_TEXT_MAX = 48 };
/* 2010-01-21T09:30:00, with three or six more digits where they are needed. */
char *format_timestamp(char *out, int64_t micros);
/* The same for a count of the clock's unit, with nine digits where they are needed. In a zone it is
 * the local time, and the offset. */
char *format_time_count(char *out, int64_t count, zone_clock clock);
/* +01:00, or with seconds if it has any. */
char *format_offset(char *out, int64_t seconds);

/* The text of the last day formatted, which the next row nearly always shares. Start zeroed. */
typedef struct {
    int64_t start, end;
    char text[16];
    size_t length;
} day_cache;

char *format_timestamp_cached(char *out, int64_t micros, day_cache *cache);
char *format_time_cached(char *out, int64_t count, zone_clock *clock, day_cache *cache);

/* A time of the statement's clock as `_time` shows it: a timestamp, or a number in its unit. */
char *format_clock_time(char *out, int64_t time, const time_scale *scale, const time_zone *zone);
/* The same as a value of `scale->type`. */
value clock_time_value(int64_t time, const time_scale *scale);
/* A duration as parse_duration reads it back, in the largest unit that divides it: 90s, 250ms. */
char *format_duration(char *out, int64_t nanos);

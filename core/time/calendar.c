/* calendar.c: times and durations as text. */
#include "core/time/calendar.h"

#include "core/number/digits.h"
#include "core/number/number.h"

#define MICROS_IN_A_DAY (86400 * MICROS_PER_SECOND)

static char *put_pair(char *out, int x, char after) {
    out[0] = (char)('0' + x / 10);
    out[1] = (char)('0' + x % 10);
    out[2] = after;
    return out + 3;
}

static char *put_year(char *out, int year) {
    if (year < 0)
        *out++ = '-';
    year = year < 0 ? -year : year;
    if (year > 9999)
        return format_integer(out, year);
    store_digits(out, eight_digits(year) >> 32);
    return out + 4;
}

/* Caches the day that `micros` is in, and returns how far into it that is. */
static int64_t enter_day(day_cache *cache, int64_t micros) {
    int64_t days = floor_div(micros, MICROS_IN_A_DAY);
    civil_date date = civil_from_days(days);
    char *p = put_year(cache->text, date.year);
    *p++ = '-';
    cache->length = (size_t)(put_pair(put_pair(p, date.month, '-'), date.day, 'T') - cache->text);
    /* The first and the last day do not fit 64 bits, and are never found in the cache. */
    if (__builtin_mul_overflow(days, MICROS_IN_A_DAY, &cache->start) ||
        __builtin_add_overflow(cache->start, MICROS_IN_A_DAY, &cache->end))
        cache->start = cache->end = 0;
    return (micros % MICROS_IN_A_DAY + MICROS_IN_A_DAY) % MICROS_IN_A_DAY;
}

/* hh:mm:ss as bytes of 0 to 9, with 10 for each colon. The three pairs are divided at once. */
static uint64_t clock_digits(uint32_t seconds) {
    uint64_t minutes = seconds / 60, hours = seconds / 3600;
    uint64_t pairs = hours | (minutes - hours * 60) << 24 | (seconds - minutes * 60) << 48;
    uint64_t tens = (pairs * 103 >> 10) & 0x000f00000f00000f;
    return tens | (pairs - tens * 10) << 8 | 0x00000a00000a0000;
}

char *format_timestamp_cached(char *out, int64_t micros, day_cache *cache) {
    bool is_cached = micros >= cache->start && micros < cache->end;
    uint64_t into_day = LIKELY(is_cached) ? micros - cache->start : enter_day(cache, micros);
    uint64_t fraction = eight_digits(into_day % MICROS_PER_SECOND) >> 16;
    size_t length = cache->length;
    memcpy(out, cache->text, sizeof cache->text);
    out += length;
    store_digits(out, clock_digits(into_day / MICROS_PER_SECOND));
    out[8] = '.';
    store_digits(out + 9, fraction);
    return out + 8 + 4 * (fraction != 0) + 3 * (fraction >> 24 != 0);
}

char *format_timestamp(char *out, int64_t micros) {
    day_cache cache = {0};
    return format_timestamp_cached(out, micros, &cache);
}

char *format_offset(char *out, int64_t seconds) {
    *out++ = seconds < 0 ? '-' : '+';
    store_digits(out, clock_digits((uint32_t)(seconds < 0 ? -seconds : seconds)));
    return out + (seconds % 60 ? 8 : 5);
}

char *format_time_cached(char *out, int64_t count, zone_clock *clock, day_cache *cache) {
    bool is_fine = clock->per_second == NANOS_PER_SECOND;
    int64_t local = clock->zone ? zone_to_local(clock, count) : count;
    if (is_fine && local % 1000) {
        int64_t seconds = floor_div(local, NANOS_PER_SECOND);
        uint32_t nanos = (uint32_t)(local - (__int128)seconds * NANOS_PER_SECOND);
        out = format_timestamp_cached(out, seconds * MICROS_PER_SECOND, cache);
        *out++ = '.';
        *out++ = (char)('0' + nanos / 100000000);
        store_digits(out, eight_digits(nanos % 100000000));
        out += 8;
    } else {
        out = format_timestamp_cached(out, is_fine ? local / 1000 : local, cache);
    }
    int64_t offset = clock->span.offset;
    return clock->zone ? format_offset(out, is_fine ? offset / NANOS_PER_SECOND
                                                    : offset / MICROS_PER_SECOND)
                       : out;
}

char *format_time_count(char *out, int64_t count, zone_clock clock) {
    return format_time_cached(out, count, &clock, &(day_cache){0});
}

bool parsed_time_value(parsed_time time, value_type type, zone_clock *clock, int64_t *out) {
    if (time.has_zone == type_is_local(type))
        time.micros = (time.has_zone ? zone_to_local : zone_from_local)(clock, time.micros);
    return parsed_time_count(&time, type_per_second(type), out);
}

bool has_fine_fraction(const char *text, size_t length) {
    for (size_t i = 0, digits = 0; i < length; i++) {
        digits = is_digit(text[i]) ? digits + 1 : 0;
        if (digits == 7 && i > 7 && (text[i - 7] == '.' || text[i - 7] == ','))
            return true;
    }
    return false;
}

/* In the unit of the timestamp type that shows it. */
static int64_t clock_timestamp(int64_t time, const time_scale *scale) {
    time_rescale(time, scale->per_second, type_per_second(scale->type), &time);
    return time;
}

/* Exact, where a real might round: per_number is a power of ten. */
char *format_clock_time(char *out, int64_t time, const time_scale *scale, const time_zone *zone) {
    if (type_is_timestamp(scale->type))
        return format_time_count(out, clock_timestamp(time, scale),
                                 zone_clock_for(zone, type_per_second(scale->type)));
    int64_t integral = time / scale->per_number, rest = time % scale->per_number;
    if (!integral && rest < 0)
        *out++ = '-';
    out = format_integer(out, integral);
    if (rest)
        *out++ = '.';
    rest = rest < 0 ? -rest : rest;
    for (int places = 0; rest && places < 9; places++) {
        *out++ = (char)('0' + rest * 10 / scale->per_number);
        rest = rest * 10 % scale->per_number;
    }
    return out;
}

value clock_time_value(int64_t time, const time_scale *scale) {
    value x = {.type = scale->type};
    if (type_is_timestamp(scale->type)) {
        x.i64 = clock_timestamp(time, scale);
    } else if (scale->type != TYPE_REAL) {
        x.i64 = floor_div(time, scale->per_number);
    } else if (time > -(INT64_C(1) << 53) && time < INT64_C(1) << 53) {
        x.f64 = (double)time / (double)scale->per_number;
    } else {
        char text[TIME_TEXT_MAX];
        parse_real(text, (size_t)(format_clock_time(text, time, scale, NULL) - text), &x.f64);
    }
    return x;
}

/* Longest first. The first name is the one printed; the others also take a plural. */
static const struct {
    int64_t nanos;
    const char *names[4];
} units[] = {
    {604800 * NANOS_PER_SECOND, {"w", "week"}},
    {86400 * NANOS_PER_SECOND, {"d", "day"}},
    {3600 * NANOS_PER_SECOND, {"h", "hr", "hour"}},
    {60 * NANOS_PER_SECOND, {"m", "min", "minute"}},
    {NANOS_PER_SECOND, {"s", "sec", "second"}},
    {1000000, {"ms", "msec", "milli", "millisecond"}},
    {1000, {"us", "usec", "micro", "microsecond"}},
    {1, {"ns", "nsec", "nano", "nanosecond"}},
};

int64_t duration_unit(const char *name, size_t length) {
    size_t singular = length - (length > 2 && (name[length - 1] | 0x20) == 's');
    for (size_t u = 0; u < COUNT_OF(units); u++)
        for (size_t n = 0; n < COUNT_OF(units[u].names) && units[u].names[n]; n++)
            if (spells(name, n ? singular : length, units[u].names[n]))
                return units[u].nanos;
    return 0;
}

int calendar_unit(const char *name, size_t length) {
    length -= length > 2 && (name[length - 1] | 0x20) == 's';
    if (spells(name, length, "year") || spells(name, length, "yr"))
        return 12;
    return spells(name, length, "quarter") ? 3 : spells(name, length, "month");
}

/* Adds to `*total` so many units, written as digits with at most one point. */
static bool add_amount(const char *p, const char *end, int64_t unit, int64_t *total) {
    const char *point = memchr(p, '.', (size_t)(end - p));
    int64_t integral = 0, part = 0;
    if (!point)
        point = end;
    if (point > p ? !parse_integer(p, (size_t)(point - p), &integral) : end - point < 2)
        return false;
    for (const char *digit = end - 1; digit > point; digit--) {
        if (!is_digit(*digit))
            return false;
        part = (part + (*digit - '0') * unit) / 10;
    }
    return !__builtin_mul_overflow(integral, unit, &integral) &&
           !__builtin_add_overflow(*total, integral, total) &&
           !__builtin_add_overflow(*total, part, total);
}

static bool is_in_amount(char c) {
    return is_digit(c) || c == '.';
}

static bool is_blank(char c) {
    return c == ' ';
}

static const char *skip_all(bool test(char), const char *p, const char *end) {
    while (p < end && test(*p))
        p++;
    return p;
}

bool parse_duration(const char *text, size_t length, int64_t *nanos, bool *bare) {
    const char *p = text, *end = text + length;
    *nanos = 0;
    do {
        const char *amount_end = skip_all(is_in_amount, p, end);
        const char *name = skip_all(is_blank, amount_end, end);
        const char *name_end = skip_all(is_letter, name, end);
        bool alone = p == text && amount_end == end;
        int64_t unit = alone ? NANOS_PER_SECOND : duration_unit(name, (size_t)(name_end - name));
        if (!unit || !add_amount(p, amount_end, unit, nanos))
            return false;
        if (bare)
            *bare = alone;
        p = skip_all(is_blank, name_end, end);
    } while (p < end);
    return true;
}

char *format_duration(char *out, int64_t nanos) {
    size_t u = 1; /* Days read better than weeks. */
    while (nanos ? nanos % units[u].nanos != 0 : units[u].nanos != NANOS_PER_SECOND)
        u++;
    out = format_integer(out, nanos / units[u].nanos);
    return mempcpy(out, units[u].names[0], strlen(units[u].names[0]));
}

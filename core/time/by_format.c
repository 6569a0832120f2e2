/* by_format.c: text to timestamps, by a format of strptime's codes. */
#include "core/time/fields.h"

static bool read_format(time_fields *r, const char *format, bool has_fraction);

/* Skips the flags that only change how a field is padded. */
static const char *code_after(const char *percent) {
    return percent + 1 + strspn(percent + 1, "-_0:EO");
}

static bool read_field(time_fields *r, int most, int *x) {
    take_spaces(r);
    return take_digits(r, most, x);
}

static bool read_epoch(time_fields *r) {
    const char *start = r->p;
    while (r->p - start < 12 && is_digit(peek(r)))
        r->epoch = r->epoch * 10 + (*r->p++ - '0');
    r->found.has_zone = r->found.has_year = true;
    return r->p > start;
}

static bool read_code(time_fields *r, char code, bool has_fraction) {
    int number;
    r->found.has_time |= strchr("HkIlMSs", code) != NULL;
    r->has_month |= strchr("mbBh", code) != NULL;
    switch (code) {
    case 'Y': return r->found.has_year = read_field(r, 4, &r->date.year);
    case 'y':
        if (!(r->found.has_year = read_field(r, 2, &number)))
            return false;
        r->date.year = full_year(number);
        return true;
    case 'm': return read_field(r, 2, &r->date.month);
    case 'd':
    case 'e': return read_field(r, 2, &r->date.day);
    case 'j': return read_field(r, 3, &r->day_of_year) && r->day_of_year > 0;
    case 'b':
    case 'B':
    case 'h': return take_month_name(r);
    case 'a':
    case 'A': return take_day_name(r);
    case 'u':
    case 'w': return read_field(r, 1, &number) && number <= 7;
    case 'H':
    case 'k':
    case 'I':
    case 'l': return read_field(r, 2, &r->hour);
    case 'M': return read_field(r, 2, &r->minute);
    case 'S':
    case 's':
        if (!(code == 'S' ? read_field(r, 2, &r->second) : read_epoch(r)))
            return false;
        if (!has_fraction)
            take_fraction(r);
        return true;
    case 'f': return take_fraction_digits(r);
    case 'L':
        if (!read_field(r, 3, &number))
            return false;
        r->nanos = number * 1000000;
        return true;
    case 'p':
    case 'P': return take_half(r);
    case 'z':
    case 'Z': return take_zone(r);
    case 'F': return read_format(r, "%Y-%m-%d", has_fraction);
    case 'D':
    case 'x': return read_format(r, "%m/%d/%y", has_fraction);
    case 'T':
    case 'X': return read_format(r, "%H:%M:%S", has_fraction);
    case 'R': return read_format(r, "%H:%M", has_fraction);
    case 'r': return read_format(r, "%I:%M:%S %p", has_fraction);
    case 'c': return read_format(r, "%a %b %e %T %Y", has_fraction);
    case 'n':
    case 't': return read_format(r, " ", has_fraction);
    default: return code == '%' && take(r, '%');
    }
}

static bool read_format(time_fields *r, const char *format, bool has_fraction) {
    for (const char *f = format; *f; f++) {
        if (*f == '%') {
            f = code_after(f);
            if (!read_code(r, *f, has_fraction))
                return false;
        } else if (*f == ' ') {
            take_spaces(r);
        } else if (!take(r, *f)) {
            return false;
        }
    }
    return true;
}

static bool has_fraction_code(const char *format) {
    return strstr(format, "%f") || strstr(format, "%L");
}

bool parse_timestamp_as(const char *format, const char *text, size_t length, parsed_time *out) {
    if (!length)
        return false;
    time_fields r = fields_start(text, length);
    if (!read_format(&r, format, has_fraction_code(format)))
        return false;
    if (r.has_month && !r.found.has_year) {
        r.date.year = LEAP_YEAR;
        r.found.yearless = r.date;
    }
    return settle(&r, out);
}

bool parse_yearless(const char *text, size_t length, parsed_time *out) {
    return length && is_letter(*text) && parse_timestamp_as("%b %d %H:%M:%S", text, length, out);
}

void give_year(parsed_time *time, int64_t written) {
    const int64_t day = SECONDS_PER_DAY * MICROS_PER_SECOND, minute = 60 * MICROS_PER_SECOND;
    civil_date date = time->yearless;
    int64_t into_day = time->micros - days_from_civil(date) * day;
    /* All of a minute is in one year, as readers that remember the minute need. */
    int64_t limit = (floor_div(written, minute) + 1) * minute + day;
    date.year = civil_from_days(floor_div(limit, day) + 1).year;
    while (!civil_date_exists(date) || days_from_civil(date) * day + into_day >= limit)
        date.year--;
    time->micros = days_from_civil(date) * day + into_day;
}

size_t timestamp_length(const char *format, const char *text, size_t length) {
    time_fields r = fields_start(text, length);
    return read_format(&r, format, has_fraction_code(format)) ? (size_t)(r.p - text) : 0;
}

/* Set off by a space, only capitals or an offset such as +02 or -0500 count. */
static bool may_be_zone(const char *p, const char *end) {
    if (end - p >= 3 && (*p == '+' || *p == '-'))
        return p[1] == '0' || (p[1] == '1' && end - p >= 5 && is_digit(p[2]) && p[3] != ' ');
    const char *after = p;
    while (after < end && *after >= 'A' && *after <= 'Z')
        after++;
    return after - p >= 2 && (after[-1] == 'T' || after[-1] == 'C' || after[-1] == 'M');
}

size_t zone_length(const char *text, size_t length) {
    time_fields r = fields_start(text, length);
    const char *known = text;
    while (!r.found.has_zone && (!take(&r, ' ') || may_be_zone(r.p, r.end)) &&
           ((!r.half && is_letter(peek(&r)) && take_half(&r)) || take_zone(&r)) &&
           !is_letter(peek(&r)) && !is_digit(peek(&r)) && peek(&r) != '.')
        known = r.p;
    return (size_t)(known - text);
}

const char *time_format_fault(const char *format) {
    for (const char *f = strchr(format, '%'); f; f = strchr(code_after(f) + 1, '%'))
        if (!*code_after(f) || !strchr("YymdejbBhaAuwHkIlMSsfLpPzZFDxTXRrcnt%", *code_after(f)))
            return f;
    return NULL;
}

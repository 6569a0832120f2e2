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
    r->found.has_zone = true;
    return r->p > start;
}

static bool read_code(time_fields *r, char code, bool has_fraction) {
    int number;
    r->found.has_time |= strchr("HkIlMSs", code) != NULL;
    switch (code) {
    case 'Y': return read_field(r, 4, &r->date.year);
    case 'y':
        if (!read_field(r, 2, &number))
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

bool parse_timestamp_as(const char *format, const char *text, size_t length, parsed_time *out) {
    if (!length)
        return false;
    time_fields r = fields_start(text, length);
    return read_format(&r, format, strstr(format, "%f")) && settle(&r, out);
}

const char *time_format_fault(const char *format) {
    for (const char *f = strchr(format, '%'); f; f = strchr(code_after(f) + 1, '%'))
        if (!*code_after(f) || !strchr("YymdejbBhaAuwHkIlMSsfpPzZFDxTXRrcnt%", *code_after(f)))
            return f;
    return NULL;
}

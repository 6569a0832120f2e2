/* calendar_parse.c: text to timestamps, by the text's own shape or by a format.
 *
 * Both ways fill in the fields of a `reading`, and `settle` alone checks them and makes a time.
 * A `take_` function that returns false has moved nothing; a `read_` function may have. */
#include "core/calendar.h"
#include "core/digits.h"

typedef struct {
    const char *p, *end;
    civil_date date;
    int day_of_year; /* From 1, in place of the month and the day; else 0. */
    int hour, minute, second, nanos;
    int offset; /* Seconds east of UTC. */
    enum { CLOCK_24, CLOCK_AM, CLOCK_PM } half;
    int64_t epoch; /* Seconds that %s gave. */
    parsed_time found;
} reading;

static const char *const month_names[] = {"january",   "february", "march",    "april",
                                          "may",       "june",     "july",     "august",
                                          "september", "october",  "november", "december"};
static const char *const day_names[] = {"sunday",   "monday", "tuesday", "wednesday",
                                        "thursday", "friday", "saturday"};

/* RFC 2822's zones, and others whose names have one meaning. */
static const struct {
    const char *name;
    int hours;
} zones[] = {{"z", 0},    {"utc", 0},  {"gmt", 0},   {"ut", 0},    {"est", -5},  {"edt", -4},
             {"cst", -6}, {"cdt", -5}, {"mst", -7},  {"mdt", -6},  {"pst", -8},  {"pdt", -7},
             {"wet", 0},  {"west", 1}, {"cet", 1},   {"cest", 2},  {"eet", 2},   {"eest", 3},
             {"jst", 9},  {"kst", 9},  {"aest", 10}, {"aedt", 11}, {"nzst", 12}, {"nzdt", 13}};

static reading start_reading(const char *text, size_t length) {
    return (reading){.p = text, .end = text + length, .date = {1970, 1, 1}};
}

static char peek(const reading *r) {
    return r->p < r->end ? *r->p : '\0';
}

static bool take(reading *r, char c) {
    bool found = r->p < r->end && *r->p == c;
    r->p += found;
    return found;
}

/* Newer systems put a narrow no-break space before AM and PM. */
static bool take_spaces(reading *r) {
    const char *start = r->p;
    while (take(r, ' ') || take(r, '\t'))
        continue;
    if (r->end - r->p >= 3 && !memcmp(r->p, "\u202f", 3))
        r->p += 3;
    return r->p > start;
}

/* Takes up to `most` digits, and returns how many there were. */
static int take_digits(reading *r, int most, int *x) {
    int count = 0, sum = 0;
    for (; count < most && is_digit(peek(r)); count++)
        sum = sum * 10 + (*r->p++ - '0');
    *x = sum;
    return count;
}

static size_t word_length(const reading *r) {
    const char *p = r->p;
    while (p < r->end && is_letter(*p))
        p++;
    return (size_t)(p - r->p);
}

static bool take_word(reading *r, const char *word) {
    size_t length = word_length(r);
    bool found = spells(r->p, length, word);
    r->p += found ? length : 0;
    return found;
}

/* Takes one of `names`, or three letters or more of it. Returns its number from 1, or 0. */
static int take_name(reading *r, const char *const *names, int count) {
    size_t length = word_length(r);
    for (int i = 0; length >= 3 && i < count; i++) {
        if (abbreviates(r->p, length, names[i])) {
            r->p += length;
            return i + 1;
        }
    }
    return 0;
}

static bool take_month_name(reading *r) {
    int month = take_name(r, month_names, COUNT_OF(month_names));
    if (month)
        r->date.month = month;
    return month;
}

static bool take_day_name(reading *r) {
    return take_name(r, day_names, COUNT_OF(day_names));
}

static bool take_half(reading *r) {
    static const char *const halves[] = {"am", "pm", "a.m.", "p.m."};
    for (size_t i = 0; i < COUNT_OF(halves); i++) {
        size_t length = strlen(halves[i]);
        if ((size_t)(r->end - r->p) >= length && spells(r->p, length, halves[i])) {
            r->p += length;
            r->half = i % 2 ? CLOCK_PM : CLOCK_AM;
            return true;
        }
    }
    return false;
}

/* Digits after the ninth are dropped. */
static bool take_fraction_digits(reading *r) {
    int count = take_digits(r, 9, &r->nanos);
    for (int i = count; i < 9; i++)
        r->nanos *= 10;
    while (is_digit(peek(r)))
        r->p++;
    return count;
}

static void take_fraction(reading *r) {
    if (r->end - r->p >= 2 && (*r->p == '.' || *r->p == ',') && is_digit(r->p[1])) {
        r->p++;
        take_fraction_digits(r);
    }
}

/* +2, +02, +0200 or +02:00 */
static bool take_offset(reading *r) {
    const char *start = r->p;
    int sign = take(r, '+') ? 1 : -take(r, '-'), hours, minutes = 0;
    int count = sign ? take_digits(r, 4, &hours) : 0;
    if (count > 2) {
        minutes = hours % 100;
        hours /= 100;
    } else if (count && take(r, ':') && take_digits(r, 2, &minutes) != 2) {
        count = 0;
    }
    if (!count || hours > 23 || minutes > 59) {
        r->p = start;
        return false;
    }
    r->offset = sign * (hours * 3600 + minutes * 60);
    return r->found.has_zone = true;
}

/* An offset, a name, or GMT+0100. */
static bool take_zone(reading *r) {
    if (!is_letter(peek(r)))
        return take_offset(r);
    for (size_t i = 0; i < COUNT_OF(zones); i++) {
        if (take_word(r, zones[i].name)) {
            r->offset = zones[i].hours * 3600;
            if (!r->offset)
                take_offset(r);
            return r->found.has_zone = true;
        }
    }
    return false;
}

/* An offset may be followed by its name, which adds nothing: CET, (CET) or [Europe/Paris]. */
static void take_zone_remark(reading *r) {
    bool after_offset = is_digit(r->p[-1]);
    take_spaces(r);
    if ((peek(r) == '(' && r->end[-1] == ')') || (peek(r) == '[' && r->end[-1] == ']'))
        r->p = r->end;
    else if (after_offset && word_length(r) >= 3 && word_length(r) <= 5)
        r->p += word_length(r);
}

/* 9:30, 09:30:00.25 or 9 PM, with any zone; if `compact`, also 09, 0930 and 093000. */
static bool read_time(reading *r, bool compact) {
    int count = take_digits(r, 2, &r->hour);
    bool colon = take(r, ':');
    compact = compact && count == 2 && !colon;
    if (colon || (compact && is_digit(peek(r)))) {
        if (!count || take_digits(r, 2, &r->minute) != 2)
            return false;
        if (colon ? take(r, ':') : is_digit(peek(r))) {
            if (take_digits(r, 2, &r->second) != 2)
                return false;
            take_fraction(r);
        }
    }
    take_spaces(r);
    if (is_letter(peek(r)) && take_half(r))
        take_spaces(r);
    if (take_zone(r))
        take_zone_remark(r);
    return r->found.has_time = count && (colon || compact || r->half != CLOCK_24);
}

static int full_year(int two_digits) {
    return two_digits + (two_digits < 69 ? 2000 : 1900);
}

static bool read_year(reading *r, bool may_be_short) {
    int count = take_digits(r, 5, &r->date.year);
    if (count == 2)
        r->date.year = full_year(r->date.year);
    return count == 4 || (count == 2 && may_be_short);
}

static void take_ordinal(reading *r) {
    (void)(take_word(r, "st") || take_word(r, "nd") || take_word(r, "rd") || take_word(r, "th"));
}

/* What may stand on either side of a month's name. */
static void take_gap(reading *r) {
    take(r, '.');
    (void)(take(r, '-') || take(r, '/') || take(r, ','));
    take_spaces(r);
}

/* After the month's name: "21, 2010", or as ctime has it, "21 09:30:05 2010". */
static bool read_month_first(reading *r) {
    take_gap(r);
    if (take_digits(r, 2, &r->date.day) == 0 || is_digit(peek(r)))
        return false;
    take_ordinal(r);
    take_gap(r);
    bool time_next = r->end - r->p > 2 && (r->p[1] == ':' || r->p[2] == ':');
    if (time_next && !read_time(r, false))
        return false;
    take_spaces(r);
    return read_year(r, !time_next);
}

static bool take_date_separator(reading *r) {
    return take(r, '-') || take(r, '/') || take(r, '.');
}

/* After the year: "-01-21" or "-Jan-21". */
static bool read_year_first(reading *r) {
    char separator = peek(r);
    bool numeric = take_date_separator(r);
    if (!numeric && !take(r, ' '))
        return false;
    return (take_month_name(r) || (numeric && take_digits(r, 2, &r->date.month))) &&
           take(r, separator) && take_digits(r, 2, &r->date.day);
}

/* Decides which of `first` and `second` is the day. */
static bool choose_order(reading *r, int first, int second, date_order order) {
    if (first > 12 || second > 12)
        r->found.proves = first > 12 ? ORDER_DAY_FIRST : ORDER_MONTH_FIRST;
    if (order == ORDER_UNKNOWN)
        order = r->found.proves;
    r->found.ambiguous = order == ORDER_UNKNOWN && first != second;
    r->date.day = order == ORDER_DAY_FIRST ? first : second;
    r->date.month = order == ORDER_DAY_FIRST ? second : first;
    return r->date.month <= 12;
}

/* After a number of `count` digits, one or two: "/01/2010" or " Jan 2010". */
static bool read_year_last(reading *r, int first, int count, date_order order) {
    char separator = peek(r);
    int second, more;
    if (take_date_separator(r) && (more = take_digits(r, 2, &second))) {
        /* 1.2.10 is more likely a version than a date. */
        bool may_be_short = separator != '.' || count + more == 4;
        return take(r, separator) && read_year(r, may_be_short) &&
               choose_order(r, first, second, order);
    }
    r->date.day = first;
    take_ordinal(r);
    take_spaces(r);
    if (!take_month_name(r))
        return false;
    take_gap(r);
    return read_year(r, true);
}

static bool read_date(reading *r, date_order order) {
    if (is_letter(peek(r))) {
        if (take_day_name(r))
            take_gap(r);
        if (take_month_name(r))
            return read_month_first(r);
    }
    int first, count = take_digits(r, 8, &first);
    if (count == 8) {
        r->date = (civil_date){first / 10000, first / 100 % 100, first % 100};
        return peek(r) == 'T' || peek(r) == ' ';
    }
    if (count == 4) {
        r->date.year = first;
        return read_year_first(r);
    }
    return (count == 1 || count == 2) && read_year_last(r, first, count, order);
}

static bool read_time_after_date(reading *r) {
    if (take(r, 'T') || take(r, 't'))
        return read_time(r, true);
    bool apart = take(r, ':') || take(r, ',') || take(r, '_');
    apart |= take_spaces(r);
    if (is_letter(peek(r)) && take_word(r, "at"))
        take_spaces(r);
    return apart && is_digit(peek(r)) ? read_time(r, false) : is_letter(peek(r)) && take_zone(r);
}

/* Checks the fields. 24:00:00 and a leap second run on into what follows. */
static bool settle(const reading *r, parsed_time *out) {
    civil_date date = r->date;
    int hour = r->half == CLOCK_24 ? r->hour : r->hour % 12 + (r->half == CLOCK_PM ? 12 : 0);
    if (r->p != r->end || date.month < 1 || date.month > 12 || date.day < 1 ||
        date.day > days_in_month(date.year, date.month) ||
        r->day_of_year > 337 + days_in_month(date.year, 2) || r->minute > 59 || r->second > 60 ||
        r->hour > (r->half == CLOCK_24 ? 24 : 12) ||
        (hour == 24 && (r->minute || r->second || r->nanos)))
        return false;
    if (r->day_of_year)
        date = (civil_date){date.year, 1, r->day_of_year};
    int64_t seconds = days_from_civil(date) * 86400 + hour * 3600 + r->minute * 60 + r->second -
                      r->offset + r->epoch;
    *out = r->found;
    out->micros = seconds * MICROS_PER_SECOND + r->nanos / 1000;
    out->nanos = r->nanos % 1000;
    return true;
}

bool parse_timestamp(const char *text, size_t length, date_order order, parsed_time *out) {
    if (!length)
        return false;
    reading r = start_reading(text, length);
    return read_date(&r, order) && (r.p == r.end || r.found.has_time || read_time_after_date(&r)) &&
           settle(&r, out);
}

bool parse_time_of_day(const char *text, size_t length, parsed_time *out) {
    if (!length)
        return false;
    reading r = start_reading(text, length);
    return read_time(&r, false) && settle(&r, out);
}

/* Formats. */

static bool read_format(reading *r, const char *format, bool has_fraction);

/* Skips the flags that only change how a field is padded. */
static const char *code_after(const char *percent) {
    return percent + 1 + strspn(percent + 1, "-_0:EO");
}

static bool read_field(reading *r, int most, int *x) {
    take_spaces(r);
    return take_digits(r, most, x);
}

static bool read_epoch(reading *r) {
    const char *start = r->p;
    while (r->p - start < 12 && is_digit(peek(r)))
        r->epoch = r->epoch * 10 + (*r->p++ - '0');
    r->found.has_zone = true;
    return r->p > start;
}

static bool read_code(reading *r, char code, bool has_fraction) {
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

static bool read_format(reading *r, const char *format, bool has_fraction) {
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
    reading r = start_reading(text, length);
    return read_format(&r, format, strstr(format, "%f")) && settle(&r, out);
}

const char *time_format_fault(const char *format) {
    for (const char *f = strchr(format, '%'); f; f = strchr(code_after(f) + 1, '%'))
        if (!*code_after(f) || !strchr("YymdejbBhaAuwHkIlMSsfpPzZFDxTXRrcnt%", *code_after(f)))
            return f;
    return NULL;
}

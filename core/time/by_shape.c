/* by_shape.c: text to timestamps, where the text's own shape tells how it is written. */
#include "core/time/fields.h"

/* An offset may be followed by its name, which adds nothing: CET, (CET) or [Europe/Paris]. */
static void take_zone_remark(time_fields *r) {
    bool after_offset = is_digit(r->p[-1]);
    take_spaces(r);
    if ((peek(r) == '(' && r->end[-1] == ')') || (peek(r) == '[' && r->end[-1] == ']'))
        r->p = r->end;
    else if (after_offset && word_length(r) >= 3 && word_length(r) <= 5)
        r->p += word_length(r);
}

/* 9:30, 09:30:00.25 or 9 PM, with any zone; if `compact`, also 09, 0930 and 093000. */
static bool read_time(time_fields *r, bool compact) {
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

static bool read_year(time_fields *r, bool may_be_short) {
    int count = take_digits(r, 5, &r->date.year);
    if (count == 2)
        r->date.year = full_year(r->date.year);
    return count == 4 || (count == 2 && may_be_short);
}

static void take_ordinal(time_fields *r) {
    (void)(take_word(r, "st") || take_word(r, "nd") || take_word(r, "rd") || take_word(r, "th"));
}

/* What may stand on either side of a month's name. */
static void take_gap(time_fields *r) {
    take(r, '.');
    (void)(take(r, '-') || take(r, '/') || take(r, ','));
    take_spaces(r);
}

/* After the month's name: "21, 2010", or as ctime has it, "21 09:30:05 2010". */
static bool read_month_first(time_fields *r) {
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

static bool take_date_separator(time_fields *r) {
    return take(r, '-') || take(r, '/') || take(r, '.');
}

/* After the year: "-01-21" or "-Jan-21". */
static bool read_year_first(time_fields *r) {
    char separator = peek(r);
    bool numeric = take_date_separator(r);
    if (!numeric && !take(r, ' '))
        return false;
    return (take_month_name(r) || (numeric && take_digits(r, 2, &r->date.month))) &&
           take(r, separator) && take_digits(r, 2, &r->date.day);
}

/* Decides which of `first` and `second` is the day. */
static bool choose_order(time_fields *r, int first, int second, date_order order) {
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
static bool read_year_last(time_fields *r, int first, int count, date_order order) {
    char separator = peek(r);
    int second, more;
    if (take_date_separator(r) && (more = take_digits(r, 2, &second))) {
        /* 1.2.10 is more likely a version than a date. */
        bool may_be_short = separator != '.' || count + more == 4;
        const char *year = r->p + 1;
        if (!take(r, separator) || !read_year(r, may_be_short))
            return false;
        r->found.year_may_lead = count == 2 && r->p == year + 2 && second <= 12 &&
                                 r->date.year > 2000 && r->date.year <= 2031;
        return choose_order(r, first, second, order);
    }
    r->date.day = first;
    take_ordinal(r);
    take_spaces(r);
    if (!take_month_name(r))
        return false;
    take_gap(r);
    return read_year(r, true);
}

static bool read_date(time_fields *r, date_order order) {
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

static bool read_time_after_date(time_fields *r) {
    if (take(r, 'T') || take(r, 't'))
        return read_time(r, true);
    bool apart = take(r, ':') || take(r, ',') || take(r, '_');
    apart |= take_spaces(r);
    if (is_letter(peek(r)) && take_word(r, "at"))
        take_spaces(r);
    return apart && is_digit(peek(r)) ? read_time(r, false) : is_letter(peek(r)) && take_zone(r);
}

bool parse_timestamp(const char *text, size_t length, date_order order, parsed_time *out) {
    if (!length)
        return false;
    time_fields r = fields_start(text, length);
    return read_date(&r, order) && (r.p == r.end || r.found.has_time || read_time_after_date(&r)) &&
           settle(&r, out);
}

bool parse_time_of_day(const char *text, size_t length, parsed_time *out) {
    if (!length)
        return false;
    time_fields r = fields_start(text, length);
    return read_time(&r, false) && settle(&r, out);
}

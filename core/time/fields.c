#include "core/time/fields.h"

const char *const month_names[] = {"january",   "february", "march",    "april",
                                   "may",       "june",     "july",     "august",
                                   "september", "october",  "november", "december"};
const char *const day_names[] = {"sunday",   "monday", "tuesday", "wednesday",
                                 "thursday", "friday", "saturday"};

/* RFC 2822's zones, and others whose names have one meaning. */
static const struct {
    const char *name;
    int hours;
} zones[] = {{"z", 0},    {"utc", 0},  {"gmt", 0},   {"ut", 0},    {"est", -5},  {"edt", -4},
             {"cst", -6}, {"cdt", -5}, {"mst", -7},  {"mdt", -6},  {"pst", -8},  {"pdt", -7},
             {"wet", 0},  {"west", 1}, {"cet", 1},   {"cest", 2},  {"eet", 2},   {"eest", 3},
             {"jst", 9},  {"kst", 9},  {"aest", 10}, {"aedt", 11}, {"nzst", 12}, {"nzdt", 13}};

size_t word_length(const time_fields *r) {
    const char *p = r->p;
    while (p < r->end && is_letter(*p))
        p++;
    return (size_t)(p - r->p);
}

bool take_word(time_fields *r, const char *word) {
    size_t length = word_length(r);
    bool found = spells(r->p, length, word);
    r->p += found ? length : 0;
    return found;
}

/* Takes one of `names`, or three letters or more of it. Returns its number from 1, or 0. */
static int take_name(time_fields *r, const char *const *names, int count) {
    size_t length = word_length(r);
    for (int i = 0; length >= 3 && i < count; i++) {
        if (abbreviates(r->p, length, names[i])) {
            r->p += length;
            return i + 1;
        }
    }
    return 0;
}

bool take_month_name(time_fields *r) {
    int month = take_name(r, month_names, COUNT_OF(month_names));
    if (month)
        r->date.month = month;
    return month;
}

bool take_day_name(time_fields *r) {
    return take_name(r, day_names, COUNT_OF(day_names));
}

bool take_half(time_fields *r) {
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

bool take_fraction_digits(time_fields *r) {
    int count = take_digits(r, 9, &r->nanos);
    for (int i = count; i < 9; i++)
        r->nanos *= 10;
    while (is_digit(peek(r)))
        r->p++;
    return count;
}

void take_fraction(time_fields *r) {
    if (r->end - r->p >= 2 && (*r->p == '.' || *r->p == ',') && is_digit(r->p[1])) {
        r->p++;
        take_fraction_digits(r);
    }
}

/* +2, +02, +0200, +02:00, or +00:53:28 as zones had before standard time */
static bool take_offset(time_fields *r) {
    const char *start = r->p;
    int sign = take(r, '+') ? 1 : -take(r, '-'), hours, minutes = 0, seconds = 0;
    int count = sign ? take_digits(r, 4, &hours) : 0;
    if (count > 2) {
        minutes = hours % 100;
        hours /= 100;
    } else if (count && take(r, ':')) {
        count = take_digits(r, 2, &minutes) == 2 ? count : 0;
        if (r->end - r->p == 3 && is_digit(r->p[1]) && is_digit(r->p[2]) && take(r, ':'))
            take_digits(r, 2, &seconds);
    }
    if (!count || hours > 23 || minutes > 59 || seconds > 59) {
        r->p = start;
        return false;
    }
    r->offset = sign * (hours * 3600 + minutes * 60 + seconds);
    return r->found.has_zone = true;
}

bool take_zone(time_fields *r) {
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

bool settle(const time_fields *r, parsed_time *out) {
    civil_date date = r->date;
    int hour = r->half == CLOCK_24 ? r->hour : r->hour % 12 + (r->half == CLOCK_PM ? 12 : 0);
    if (r->p != r->end || !civil_date_exists(date) || r->minute > 59 || r->second > 60 ||
        r->hour > (r->half == CLOCK_24 ? 24 : 12) ||
        (hour == 24 && (r->minute || r->second || r->nanos)))
        return false;
    int64_t days =
        days_from_civil(r->day_of_year ? (civil_date){date.year, 1, r->day_of_year} : date);
    if (r->day_of_year && civil_from_days(days).year != date.year)
        return false;
    int64_t seconds = days * SECONDS_PER_DAY + hour * 3600 + r->minute * 60 + MIN(r->second, 59) -
                      r->offset + r->epoch;
    int nanos = r->second == 60 ? (int)NANOS_PER_SECOND - 1 : r->nanos;
    *out = r->found;
    out->micros = seconds * MICROS_PER_SECOND + nanos / 1000;
    out->nanos = nanos % 1000;
    return true;
}

/* fields.h: the parts that a written time is made of, for the two ways of reading one.
 *
 * strptime and cctz::parse cannot stand in: they read names in the host's locale, pass over a
 * zone's name, and refuse 24:00, "Sept" and a decimal comma, all of which real files have.
 * Both ways fill in the fields of a `time_fields`, and `settle` alone checks them and makes a time.
 * A `take_` function that returns false has moved nothing; a `read_` function may have. */
#pragma once

#include "core/number/digits.h"
#include "core/time/calendar.h"

typedef struct {
    const char *p, *end;
    civil_date date;
    bool has_month;  /* As a code of a format. */
    int day_of_year; /* From 1, in place of the month and the day; else 0. */
    int hour, minute, second, nanos;
    int offset; /* Seconds east of UTC. */
    enum { CLOCK_24, CLOCK_AM, CLOCK_PM } half;
    int64_t epoch; /* Seconds that %s gave. */
    parsed_time found;
} time_fields;

static inline time_fields fields_start(const char *text, size_t length) {
    return (time_fields){.p = text, .end = text + length, .date = {1970, 1, 1}};
}

static inline char peek(const time_fields *r) {
    return r->p < r->end ? *r->p : '\0';
}

static inline bool take(time_fields *r, char c) {
    bool found = r->p < r->end && *r->p == c;
    r->p += found;
    return found;
}

/* Newer systems put a narrow no-break space before AM and PM. */
static inline bool take_spaces(time_fields *r) {
    const char *start = r->p;
    while (take(r, ' ') || take(r, '\t'))
        continue;
    if (r->end - r->p >= 3 && !memcmp(r->p, "\u202f", 3))
        r->p += 3;
    return r->p > start;
}

/* Takes up to `most` digits, and returns how many there were. */
static inline int take_digits(time_fields *r, int most, int *x) {
    int count = 0, sum = 0;
    for (; count < most && is_digit(peek(r)); count++)
        sum = sum * 10 + (*r->p++ - '0');
    *x = sum;
    return count;
}

static inline int full_year(int two_digits) {
    return two_digits + (two_digits < 69 ? 2000 : 1900);
}

size_t word_length(const time_fields *r);
bool take_word(time_fields *r, const char *word);
bool take_month_name(time_fields *r);
bool take_day_name(time_fields *r);
/* AM or PM. */
bool take_half(time_fields *r);
/* Digits after the ninth are dropped. */
bool take_fraction_digits(time_fields *r);
/* The same after a point or a comma, if there is one. */
void take_fraction(time_fields *r);
/* An offset, a name, or GMT+0100. */
bool take_zone(time_fields *r);

/* Checks the fields. 24:00:00 starts the next day, and a leap second is the end of second 59. */
bool settle(const time_fields *r, parsed_time *out);

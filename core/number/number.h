/* number.h: numbers to and from text, exactly, and whatever the locale.
 *
 * Parsers take a pointer and a length, read nothing outside them, and accept only the whole
 * text: the caller trims spaces. No parser yields NaN. */
#pragma once

#include "core/type/value.h"

typedef enum {
    NUMBER_NONE,          /* Not a number. */
    NUMBER_INTEGER,       /* Plain digits, at most 2^53: exact as an integer and as a real. */
    NUMBER_LARGE_INTEGER, /* Plain digits past 2^53 that fit 64 bits: the real may be rounded. */
    NUMBER_HUGE_INTEGER,  /* Plain digits past 64 bits: there is only the rounded real. */
    NUMBER_REAL           /* It has a point or an exponent, or is infinite. */
} number_kind;

typedef struct {
    number_kind kind;
    int64_t integer; /* For NUMBER_INTEGER and NUMBER_LARGE_INTEGER. */
    double real;     /* For every kind but NUMBER_NONE, correctly rounded. */
} number;

/* Every style takes a sign (+ or -), an exponent, `.5` and `5.`, and `inf` or `infinity`. */
typedef enum {
    NUMBER_PLAIN, /* 1234.5 */
    NUMBER_POINT, /* Also 1,234.5 and 12,34,567; or groups set off by ' or by a space. */
    NUMBER_COMMA  /* 1234,5 and 1.234,5; or groups set off by ' or by a space. Not 1.5. */
} number_style;

number number_parse(const char *text, size_t length, number_style style);

/* Which decimal mark a spelling proves. `1,234` and `1.234` fit both styles, with different
 * values; `12` fits both with one value. */
typedef enum { MARK_NOT_A_NUMBER, MARK_ANY, MARK_AMBIGUOUS, MARK_POINT, MARK_COMMA } decimal_mark;
decimal_mark number_decimal_mark(const char *text, size_t length);

/* An optional sign and digits that fit 64 bits. */
bool parse_integer(const char *text, size_t length, int64_t *out);
/* Any NUMBER_PLAIN spelling. */
bool parse_real(const char *text, size_t length, double *out);
/* As SQLite casts text: skips spaces and reads the longest prefix that is a number, else 0.
 * An integer's prefix is digits only, and saturates. */
int64_t parse_integer_prefix(const char *text, size_t length);
double parse_real_prefix(const char *text, size_t length);
/* As SQLite reads text in arithmetic: the same prefix as a real's, with its kind. */
number number_parse_prefix(const char *text, size_t length);

/* Whether the text is a number by JSON's grammar, which 007, +1 and .5 are not. */
bool is_json_number(const char *text, size_t length);

/* true, t, yes, y, on, 1 and their opposites, in any case. */
bool parse_boolean(const char *text, size_t length, bool *out);
/* Whether a field that is not text is NULL: empty, -, NULL, NA, N/A or NaN in any case, or \N. */
bool is_null_spelling(const char *text, size_t length);

/* The formatters write at `out`, which has room for NUMBER_TEXT_MAX bytes and may be scribbled
 * on that far. They return the end of the text, and add no NUL. */
enum { NUMBER_TEXT_MAX = 48 };
char *format_integer(char *out, int64_t x);
/* The fewest digits that read back the same; no `.0`; no exponent from 1e-6 up to 1e21. Others
 * look like `1e+21` and `1.5e-7`. Zero has no sign, and infinity is `inf` or `-inf`. */
char *format_real(char *out, double x);

/* parse.c: text to numbers.
 *
 * One scanner reads the plain spelling. Other styles are rewritten to it, so that every number is
 * rounded in one place. */
#include <math.h>

#include "core/number/digits.h"
#include "core/number/float_text.h"
#include "core/number/number.h"

#define EXACT_LIMIT (UINT64_C(1) << 53)

enum { GROUPED_MAX = 400 };

/* Adds the digits at `p` to `*sum`, which sticks at UINT64_MAX; returns their end. */
static inline const char *scan_digits(const char *p, const char *end, uint64_t *sum) {
    uint64_t x = *sum;
    for (; p < end && is_digit(*p); p++)
        x = x < UINT64_MAX / 10 ? x * 10 + (uint64_t)(*p - '0') : UINT64_MAX;
    *sum = x;
    return p;
}

static inline const char *scan_sign(const char *p, const char *end, bool *negative) {
    *negative = p < end && *p == '-';
    return p + (p < end && (*p == '-' || *p == '+'));
}

static const char *skip_exponent(const char *p, const char *end) {
    if (p == end || (*p | 0x20) != 'e')
        return p;
    bool negative;
    uint64_t ignored = 0;
    const char *digits = scan_sign(p + 1, end, &negative);
    const char *after = scan_digits(digits, end, &ignored);
    return after > digits ? after : p;
}

static const char *skip_spaces(const char *p, const char *end) {
    while (p < end && (*p == ' ' || (*p >= '\t' && *p <= '\r')))
        p++;
    return p;
}

/* Saturates, and returns false, if the result does not fit. */
static inline bool apply_sign(uint64_t magnitude, bool negative, int64_t *out) {
    uint64_t limit = (uint64_t)INT64_MAX + negative, clamped = MIN(magnitude, limit);
    *out = (int64_t)(negative ? -clamped : clamped);
    return magnitude <= limit;
}

/* Reads the longest plain number at `text`, and returns its end. */
static inline const char *scan_number(const char *text, const char *end, number *out) {
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                    1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    bool negative;
    uint64_t digits = 0;
    const char *start = scan_sign(text, end, &negative);
    const char *point = scan_digits(start, end, &digits), *last = point;
    size_t places = 0;
    if (point < end && *point == '.') {
        last = scan_digits(point + 1, end, &digits);
        places = (size_t)(last - point - 1);
    }
    *out = (number){.kind = NUMBER_NONE};
    if (point == start && !places)
        return text;
    const char *after = skip_exponent(last, end);
    /* The quotient of two exact reals is correctly rounded. */
    double real;
    if (after == last && digits <= EXACT_LIMIT && places < COUNT_OF(powers))
        real = (double)(int64_t)digits / powers[places];
    else
        real_from_prefix(start, after, &real);
    out->real = negative ? -real : real;
    if (after != point)
        out->kind = NUMBER_REAL;
    else if (!apply_sign(digits, negative, &out->integer))
        out->kind = NUMBER_HUGE_INTEGER;
    else
        out->kind = digits <= EXACT_LIMIT ? NUMBER_INTEGER : NUMBER_LARGE_INTEGER;
    return after;
}

static number parse_plain(const char *text, size_t length) {
    number n;
    const char *end = text + length;
    if (scan_number(text, end, &n) == end)
        return n;
    bool negative;
    const char *word = scan_sign(text, end, &negative);
    if (spells(word, end - word, "inf") || spells(word, end - word, "infinity"))
        return (number){.kind = NUMBER_REAL, .real = negative ? -INFINITY : INFINITY};
    return (number){.kind = NUMBER_NONE};
}

/* The length of the group separator at `p`, or 0. `own` is the style's comma or point. */
static size_t separator_length(const char *p, const char *end, char own) {
    /* No-break space, narrow no-break space, thin space, the typographer's apostrophe, and
     * Windows-1252's no-break space. */
    static const char *const wide[] = {"\u00a0", "\u202f", "\u2009", "\u2019", "\xA0"};
    if (p < end && (*p == own || *p == '\'' || *p == ' '))
        return 1;
    for (size_t i = 0; p < end && *p & 0x80 && i < COUNT_OF(wide); i++) {
        size_t length = strlen(wide[i]);
        if ((size_t)(end - p) >= length && !memcmp(p, wide[i], length))
            return length;
    }
    return 0;
}

/* The end of a whole part that is properly grouped, or not at all; else NULL. The last group has
 * three digits, and those in the middle all have three or all have two. */
static const char *skip_groups(const char *start, const char *end, char own) {
    uint64_t ignored = 0;
    const char *first = scan_digits(start, end, &ignored), *p = first;
    size_t gap = separator_length(p, end, own);
    if (!gap)
        return p;
    if (p == start || p - start > 3 || *start == '0')
        return NULL;
    for (ptrdiff_t middle = 0;;) {
        const char *group = p + gap;
        p = scan_digits(group, end, &ignored);
        ptrdiff_t size = p - group;
        if ((size_t)(end - p) < gap || memcmp(p, first, gap) != 0)
            return size == 3 ? p : NULL;
        if (size < MAX(2, first - start) || size > 3 || (middle && size != middle))
            return NULL;
        middle = size;
    }
}

static number parse_grouped(const char *text, size_t length, char separator, char mark) {
    char plain[GROUPED_MAX];
    bool negative;
    const char *end = text + length, *p = scan_sign(text, end, &negative);
    const char *integral_end = skip_groups(p, end, separator);
    if (!integral_end || length >= sizeof plain)
        return (number){.kind = NUMBER_NONE};
    size_t used = 0;
    plain[used++] = negative ? '-' : '+';
    for (; p < integral_end; p++)
        if (is_digit(*p))
            plain[used++] = *p;
    for (; p < end; p++) {
        if (*p == separator)
            return (number){.kind = NUMBER_NONE};
        plain[used++] = *p == mark ? '.' : *p;
    }
    return parse_plain(plain, used);
}

number number_parse(const char *text, size_t length, number_style style) {
    if (!length)
        return (number){.kind = NUMBER_NONE};
    if (style == NUMBER_COMMA)
        return parse_grouped(text, length, '.', ',');
    number n = parse_plain(text, length);
    return n.kind != NUMBER_NONE || style == NUMBER_PLAIN ? n
                                                          : parse_grouped(text, length, ',', '.');
}

decimal_mark number_decimal_mark(const char *text, size_t length) {
    number point = number_parse(text, length, NUMBER_POINT);
    number comma = number_parse(text, length, NUMBER_COMMA);
    if (point.kind == NUMBER_NONE)
        return comma.kind == NUMBER_NONE ? MARK_NOT_A_NUMBER : MARK_COMMA;
    if (comma.kind == NUMBER_NONE)
        return MARK_POINT;
    return point.real == comma.real ? MARK_ANY : MARK_AMBIGUOUS;
}

bool parse_integer(const char *text, size_t length, int64_t *out) {
    if (!length)
        return false;
    bool negative;
    uint64_t digits = 0;
    const char *end = text + length, *start = scan_sign(text, end, &negative);
    return start < end && scan_digits(start, end, &digits) == end &&
           apply_sign(digits, negative, out);
}

bool parse_real(const char *text, size_t length, double *out) {
    number n = number_parse(text, length, NUMBER_PLAIN);
    *out = n.real;
    return n.kind != NUMBER_NONE;
}

int64_t parse_integer_prefix(const char *text, size_t length) {
    bool negative;
    uint64_t digits = 0;
    int64_t x;
    const char *end = text + length;
    scan_digits(scan_sign(skip_spaces(text, end), end, &negative), end, &digits);
    apply_sign(digits, negative, &x);
    return x;
}

number number_parse_prefix(const char *text, size_t length) {
    number n;
    scan_number(skip_spaces(text, text + length), text + length, &n);
    return n.kind == NUMBER_NONE ? (number){.kind = NUMBER_INTEGER} : n;
}

double parse_real_prefix(const char *text, size_t length) {
    return number_parse_prefix(text, length).real;
}

bool is_json_number(const char *text, size_t length) {
    uint64_t ignored = 0;
    const char *end = text + length, *start = text + (length && *text == '-');
    const char *p = scan_digits(start, end, &ignored);
    if (p == start || (*start == '0' && p - start > 1))
        return false;
    if (end - p > 1 && *p == '.' && is_digit(p[1]))
        p = scan_digits(p + 1, end, &ignored);
    return skip_exponent(p, end) == end;
}

bool parse_boolean(const char *text, size_t length, bool *out) {
    static const char *const words[] = {"false", "true", "f", "t", "no",  "yes",
                                        "n",     "y",    "0", "1", "off", "on"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (spells(text, length, words[i])) {
            *out = i % 2;
            return true;
        }
    }
    return false;
}

bool is_null_spelling(const char *text, size_t length) {
    return !length || (length == 1 && *text == '-') || spells(text, length, "null") ||
           spells(text, length, "na") || spells(text, length, "n/a") ||
           spells(text, length, "nan") || (length == 2 && text[0] == '\\' && text[1] == 'N');
}

/* literals.c: the values of numbers and of quoted text. */
#include <string.h>

#include "core/number/float_text.h"
#include "parser/streamit/tokens.h"

/* 16 if it is no digit. */
static int digit_value(char c) {
    if (c >= '0' && c <= '9')
        return c - '0';
    return (c | 32) >= 'a' && (c | 32) <= 'f' ? (c | 32) - 'a' + 10 : 16;
}

/* Reads digits until `end`, or until the number has passed 32 bits. */
static const char *read_digits(const char *c, const char *end, int base, int64_t *out) {
    for (*out = 0; c < end && digit_value(*c) < base && *out <= UINT32_MAX; c++)
        *out = *out * base + digit_value(*c);
    return c;
}

static status fail_as_number(const si_syntax *x, failure *err) {
    return fail_at(err, ERR_QUERY, x->at, "\"%.*s\" is not a number", (int)MIN(x->at.length, 60),
                   x->at.source + x->at.offset);
}

static status read_integer(si_syntax *x, const char *c, const char *end, failure *err) {
    bool is_hex = end - c > 2 && (c[1] | 32) == 'x';
    c = read_digits(is_hex ? c + 2 : c, end, is_hex ? 16 : 10, &x->integer);
    if (x->integer > UINT32_MAX)
        return with_hint(err, fail_at(err, ERR_QUERY, x->at, "this number does not fit an int"),
                         "An int has 32 bits. With a point, the number is a float.");
    return c == end ? OK : fail_as_number(x, err);
}

static status read_real(si_syntax *x, const char *c, const char *end, failure *err) {
    end -= x->kind == SI_IMAGINARY;
    end -= (end[-1] | 32) == 'f';
    return single_from_prefix(c, end, &x->real) == end ? OK : fail_as_number(x, err);
}

/* `c` follows a backslash. Gives the end of the escape. */
static const char *read_escape(const char *c, const char *end, char *out) {
    static const char letters[] = "abfnrtv", meanings[] = "\a\b\f\n\r\t\v";
    const char *letter = strchr(letters, *c), *after = c + 1;
    int64_t code = (unsigned char)(letter ? meanings[letter - letters] : *c);
    if (digit_value(*c) < 8)
        after = read_digits(c, MIN(c + 3, end), 8, &code);
    else if (*c == 'x' && digit_value(c[1]) < 16)
        after = read_digits(c + 1, MIN(c + 3, end), 16, &code);
    *out = (char)code;
    return after;
}

static status read_quoted(si_syntax *x, const char *c, const char *end, arena *a) {
    char *out = arena_zalloc(a, (size_t)(end - c) + 1);
    if (!out)
        return ERR_MEMORY;
    for (x->name = out; c < end; x->integer++) {
        if (*c == '\\')
            c = read_escape(c + 1, end, out++);
        else
            *out++ = *c++;
    }
    return OK;
}

status si_read_literal(si_syntax *x, arena *a, failure *err) {
    const char *start = x->at.source + x->at.offset, *end = start + x->at.length;
    switch (x->kind) {
    case SI_INTEGER: return read_integer(x, start, end, err);
    case SI_TEXT: return read_quoted(x, start + 1, end - 1, a);
    case SI_TRUTH: x->integer = *start == 't'; return OK;
    default: return read_real(x, start, end, err);
    }
}

/* literals.c: numbers, characters, strings and bytes. A string is valid UTF-8 with no NUL. */
#include <math.h>
#include <utf8proc.h>

#include "core/number/digits.h"
#include "core/number/number.h"
#include "parser/sawzall/tokens.h"

typedef struct {
    szl_token *token;
    const char *next;
    buffer bytes;
    failure *err;
} reader;

static status refuse(const reader *r, const char *fact) {
    return fail_at(r->err, ERR_QUERY, r->token->at, "%s", fact);
}

static unsigned digit_value(char c) {
    return is_digit(c) ? (unsigned)(c - '0') : is_letter(c) ? ascii_lower(c) - 'a' + 10U : 99;
}

/* ---- Numbers ---- */

static const char *past_digits(const char *p) {
    return p + strspn(p, "0123456789");
}

/* NULL if it is an integer. */
static const char *end_of_float(const char *start) {
    const char *whole = past_digits(start), *p = *whole == '.' ? past_digits(whole + 1) : whole;
    if (ascii_lower(*p) == 'e') {
        const char *exponent = p + 1 + (p[1] == '+' || p[1] == '-');
        p = is_digit(*exponent) ? past_digits(exponent) : p;
    }
    return p > whole ? p : NULL;
}

static status read_float(reader *r, const char *end) {
    double x;
    if (!parse_real(r->next, (size_t)(end - r->next), &x) || isinf(x))
        return refuse(r, "this number is too large for a float");
    memcpy(&r->token->bits, &x, sizeof x);
    r->token->form = FORM_FLOAT;
    r->next = end;
    return OK;
}

static status read_integer(reader *r) {
    szl_token *t = r->token;
    char mark = *r->next == '0' ? ascii_lower(r->next[1]) : '\0';
    unsigned base = mark == 'x' ? 16 : mark == 'b' ? 2 : *r->next == '0' ? 8 : 10;
    r->next += base == 16 || base == 2 ? 2 : 0;
    if (digit_value(*r->next) >= base)
        return refuse(r, "this number has no digits");
    for (; digit_value(*r->next) < base; r->next++)
        if (__builtin_mul_overflow(t->bits, base, &t->bits) ||
            __builtin_add_overflow(t->bits, digit_value(*r->next), &t->bits))
            return refuse(r, "this number does not fit 64 bits");
    char suffix = ascii_lower(*r->next);
    t->form = suffix == 'u'   ? FORM_UINT
              : suffix == 'p' ? FORM_FINGERPRINT
              : suffix == 't' ? FORM_TIME
                              : FORM_INT;
    r->next += t->form != FORM_INT;
    if (t->form != FORM_INT || base != 10 || t->bits <= INT64_MAX)
        return OK;
    t->form = FORM_LEAST_INT;
    return t->bits - 1 == INT64_MAX ? OK : refuse(r, "this number is too large for an int");
}

static status read_number(reader *r) {
    const char *end = end_of_float(r->next);
    TRY(end ? read_float(r, end) : read_integer(r));
    return is_digit(*r->next) || is_letter(*r->next) ? refuse(r, "this is not a number") : OK;
}

/* ---- Quotes ---- */

static status read_digits(reader *r, unsigned base, int least, int most, uint32_t limit,
                          int32_t *code) {
    uint64_t sum = 0;
    int count = 0;
    for (; count < most && digit_value(*r->next) < base; count++) {
        if (sum * base + digit_value(*r->next) > limit)
            break;
        sum = sum * base + digit_value(*r->next++);
    }
    *code = (int32_t)sum;
    return count < least ? refuse(r, "an escape here has too few digits, or is too large") : OK;
}

/* `*is_byte` if, in bytes, it stands for one byte and not for a character. */
static status read_escape(reader *r, int32_t *code, bool *is_byte) {
    static const char letters[] = "abfnrtv", meanings[] = "\a\b\f\n\r\t\v";
    uint32_t limit = r->token->form == FORM_BYTES ? 0xFF : 0x10FFFF;
    char c = *r->next;
    *is_byte = c != 'u' && c != 'U';
    if (digit_value(c) < 8)
        return read_digits(r, 8, 1, 3, limit, code);
    r->next++;
    if (c == 'x')
        return read_digits(r, 16, 1, 8, limit, code);
    if (!*is_byte)
        return read_digits(r, 16, c == 'u' ? 4 : 8, c == 'u' ? 4 : 8, 0x10FFFF, code);
    const char *letter = strchr(letters, c);
    *code = (unsigned char)(letter ? meanings[letter - letters] : c);
    return OK;
}

static status read_character(reader *r, char quote, int32_t *code, bool *is_byte) {
    *is_byte = false;
    if (!*r->next || (*r->next == '\n' && quote != '`'))
        return refuse(r, "this quote is never closed");
    if (*r->next == '\\' && quote != '`' && (signed char)*++r->next > 0)
        return read_escape(r, code, is_byte);
    ptrdiff_t length =
        utf8proc_iterate((const uint8_t *)r->next, (ptrdiff_t)strnlen(r->next, 4), code);
    if (length <= 0)
        return refuse(r, *r->next ? "this text is not UTF-8" : "this quote is never closed");
    r->next += length;
    return OK;
}

static status read_quoted(reader *r) {
    bool are_bytes = r->token->form == FORM_BYTES;
    char quote = *r->next++;
    while (*r->next != quote) {
        int32_t code = 0;
        bool is_byte;
        TRY(read_character(r, quote, &code, &is_byte));
        uint8_t encoded[4] = {(uint8_t)code};
        if ((!code && !are_bytes) || !utf8proc_codepoint_valid(code))
            return refuse(r, "a string cannot hold a NUL or a surrogate");
        buffer_append(&r->bytes, encoded,
                      are_bytes && is_byte ? 1 : (size_t)utf8proc_encode_char(code, encoded));
    }
    r->next++;
    return OK;
}

static status read_hex(reader *r) {
    char quote = *r->next++;
    for (; *(r->next += strspn(r->next, " ")) != quote; r->next += 2) {
        if (digit_value(r->next[0]) > 15 || digit_value(r->next[1]) > 15)
            return refuse(r, "expected pairs of hexadecimal digits between these quotes");
        uint8_t byte = (uint8_t)(digit_value(r->next[0]) << 4 | digit_value(r->next[1]));
        buffer_append(&r->bytes, &byte, 1);
    }
    r->next++;
    return OK;
}

static status read_code(reader *r) {
    int32_t code = 0;
    bool is_byte, is_empty = *++r->next == '\'';
    TRY(read_character(r, '\'', &code, &is_byte));
    if (is_empty || *r->next != '\'')
        return refuse(r, "expected one character between single quotes");
    r->next++;
    r->token->form = FORM_INT;
    r->token->bits = (uint64_t)code;
    return OK;
}

static status read_any(reader *r) {
    char c = *r->next;
    if (is_digit(c) || c == '.')
        return read_number(r);
    if (c == '\'')
        return read_code(r);
    r->token->form = c == 'T' ? FORM_TIME_TEXT : is_letter(c) ? FORM_BYTES : FORM_STRING;
    r->next += is_letter(c);
    return c == 'X' ? read_hex(r) : read_quoted(r);
}

bool szl_starts_literal(const char *p) {
    const char *quote = p + (*p == 'B' || *p == 'X' || *p == 'T');
    return is_digit(p[*p == '.']) || *p == '\'' || *quote == '"' || *quote == '`';
}

status szl_read_literal(szl_token *t, arena *a, failure *err) {
    const char *start = t->at.source + t->at.offset;
    reader r = {t, start, {.mem = a->mem}, err};
    status outcome = read_any(&r);
    t->kind = SZ_LITERAL;
    t->at.length = (uint32_t)(r.next - start);
    t->length = r.bytes.length;
    t->text = r.bytes.failed ? NULL : arena_strndup(a, r.bytes.data, t->length);
    buffer_free(&r.bytes);
    return outcome == OK && !t->text ? ERR_MEMORY : outcome;
}

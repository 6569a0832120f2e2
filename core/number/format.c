/* format.c: numbers to text.
 *
 * Real data mixes short and long numbers at random, so a branch on a number's length is usually
 * mispredicted. The common paths write a fixed number of digits, and work out where the text ends.
 */
#include <math.h>

#include "core/number/digits.h"
#include "core/number/float_text.h"
#include "core/number/number.h"

#define TEN_TO_8 UINT64_C(100000000)

ALWAYS_INLINE char *put_small(char *out, uint32_t x) {
    uint64_t digits = eight_digits(x);
    unsigned zeros = leading_zero_digits(digits | UINT64_C(1) << 56);
    store_digits(out, digits >> 8 * zeros);
    return out + 8 - zeros;
}

static char *put_large(char *out, uint64_t x) {
    uint64_t high = x / TEN_TO_8;
    out = high < TEN_TO_8 ? put_small(out, high) : put_large(out, high);
    store_digits(out, eight_digits(x % TEN_TO_8));
    return out + 8;
}

ALWAYS_INLINE char *put_unsigned(char *out, uint64_t x) {
    return LIKELY(x < TEN_TO_8) ? put_small(out, x) : put_large(out, x);
}

char *format_integer(char *out, int64_t x) {
    *out = '-';
    return put_unsigned(out + (x < 0), x < 0 ? -(uint64_t)x : (uint64_t)x);
}

static char *put_bytes(char *out, const char *bytes, int count) {
    return (char *)memcpy(out, bytes, count) + count;
}

static char *put_zeros(char *out, int count) {
    return (char *)memset(out, '0', count) + count;
}

/* `x` is above zero. */
static char *put_any_real(char *out, double x) {
    if (isinf(x))
        return put_bytes(out, "inf", 3);
    decimal d = shortest_decimal(x);
    char digits[NUMBER_TEXT_MAX];
    int count = (int)(put_unsigned(digits, d.digits) - digits);
    int point = count + d.exponent; /* How many digits come before the point. */
    if (point > -6 && point <= 0)
        return put_bytes(put_zeros(put_bytes(out, "0.", 2), -point), digits, count);
    bool scientific = point <= 0 || point > 21;
    int integral = scientific ? 1 : point;
    if (integral >= count) {
        out = put_zeros(put_bytes(out, digits, count), integral - count);
    } else {
        out = put_bytes(put_bytes(out, digits, integral), ".", 1);
        out = put_bytes(out, digits + integral, count - integral);
    }
    if (!scientific)
        return out;
    return put_small(put_bytes(out, point > 0 ? "e+" : "e-", 2), point > 0 ? point - 1 : 1 - point);
}

char *format_real(char *out, double x) {
    *out = '-';
    out += x < 0;
    x = fabs(x);
    if (UNLIKELY(x >= 1e15))
        return put_any_real(out, x);
    if ((double)(int64_t)x == x)
        return put_unsigned(out, (int64_t)x);
    /* Most reals were read from a few decimals. Up to 15 digits, no other spelling is as short. */
    int64_t millionths = (int64_t)(MIN(x, 1e8) * 1e6 + 0.5);
    if ((double)millionths / 1e6 == x) {
        uint32_t integral = (uint32_t)x;
        uint64_t fraction =
            eight_digits((uint32_t)(millionths - integral * INT64_C(1000000))) >> 16;
        out = put_small(out, integral);
        *out = '.';
        store_digits(out + 1, fraction);
        return out + 9 - trailing_zero_digits(fraction);
    }
    return put_any_real(out, x);
}

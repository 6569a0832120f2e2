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
#define TEN_TO_16 (TEN_TO_8 * TEN_TO_8)

typedef unsigned __int128 uint128;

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

/* The general path, for any x above zero. */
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

#define FOUR_POWERS(first) (first), (first)*5, (first)*25, (first)*125
static const uint64_t powers_of_five[] = {
    FOUR_POWERS(1ULL),         FOUR_POWERS(625ULL),          FOUR_POWERS(390625ULL),
    FOUR_POWERS(244140625ULL), FOUR_POWERS(152587890625ULL), FOUR_POWERS(95367431640625ULL)};

/* The shortest decimal for m / 2^e, padded with zeros to 16 or 17 digits; 2^52 < m < 2^53, and
 * 3 <= e <= 72.
 *
 * Scale by the 10^k that puts the gap between neighbouring reals in [1, 10). What reads back is
 * within half a gap. That takes in the nearest integer and at most one multiple of ten, which is
 * shorter. Its ends are never integers, and all the arithmetic is exact. */
ALWAYS_INLINE decimal padded_decimal(uint64_t m, unsigned e) {
    unsigned k = (e * 1233 >> 12) + 1; /* 1233 / 4096 is log10(2). */
    unsigned shift = (e - k) & 63;
    uint64_t one = UINT64_C(1) << shift, gap = powers_of_five[k]; /* Fixed point, as is `scaled`. */
    uint128 scaled = (uint128)m * gap;
    /* The highest multiple of ten that is below the top of the range, and how far x is past it. */
    uint64_t tens = (uint64_t)((scaled + gap / 2) >> shift) / 10 * 10;
    int64_t past = (int64_t)((uint64_t)scaled - (tens << shift));
    uint64_t odd = (uint64_t)scaled >> shift & 1; /* A tie goes to the even digit. */
    uint64_t units = ((uint64_t)past + one / 2 - 1 + odd) >> shift;
    return (decimal){tens + (units & -(uint64_t)(past > (int64_t)(gap / 2))), -(int)k};
}

/* `d` is from padded_decimal, and is no integer. */
ALWAYS_INLINE char *put_padded(char *out, decimal d) {
    /* Make it 17 digits: one, then two words. */
    bool short_by_one = d.digits < TEN_TO_16;
    uint64_t all = d.digits * (1 + 9 * short_by_one), head = all / TEN_TO_8;
    int point = 17 + d.exponent - short_by_one;
    uint32_t first = (uint32_t)head / TEN_TO_8;
    uint64_t middle = eight_digits(head - first * TEN_TO_8);
    uint64_t last = eight_digits(all - head * TEN_TO_8);
    uint64_t in_last = -(uint64_t)(last != 0), ending = last | (middle & ~in_last);
    unsigned count = 9 + (8 & in_last) - trailing_zero_digits(ending | 1) - !ending;
    if (point <= 0) {
        put_bytes(out, "0.000000", 8);
        out += 2 - point;
    }
    out[0] = (char)('0' + first);
    store_digits(out + 1, middle);
    store_digits(out + 9, last);
    if (point <= 0)
        return out + count;
    /* Write the fraction again, one place on. */
    out[point] = '.';
    if (LIKELY(point <= 8)) {
        store_digits(out + point + 1, middle >> 8 * (point - 1));
        store_digits(out + 10, last);
    } else {
        store_digits(out + point + 1, last >> 8 * (point - 9));
    }
    return out + count + 1;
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
    uint64_t bits, implied = UINT64_C(1) << 52;
    memcpy(&bits, &x, sizeof bits);
    /* Below a power of two the reals are twice as close, which padded_decimal does not expect. */
    if (UNLIKELY(x < 1e-6 || bits % implied == 0))
        return put_any_real(out, x);
    return put_padded(out, padded_decimal(bits % implied + implied, 1075 - (bits >> 52)));
}

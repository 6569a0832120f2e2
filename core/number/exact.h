/* exact.h: sums of products of numbers, with no rounding until they are read.
 *
 * A sum of products of `degree` factors is a fixed-point number of 128 bits for each factor. Its
 * point starts where everyday numbers need it, and moves when a term does not fit. Only while the
 * bits that are set span more than that, or a term is infinite, does it own a wide accumulator.
 * So a sum depends on nothing but its terms, and one that is back at zero owns nothing.
 * Compensated summation would be as fast, but its result depends on the order of the terms. */
#pragma once

#include "core/archive.h"
#include "core/number/dyadic.h"

enum {
    EXACT_MAX_DEGREE = 8,
    EXACT_FIRST_SCALE = -80,  /* For each factor: suits magnitudes from 4e-9 to 3e10. */
    EXACT_MAX_SHIFT = 62,     /* For each factor: how far above the point a term may start. */
    EXACT_INFINITE = 1 << 20, /* The exponent of an infinite factor. */
    EXACT_WIDE = -(1 << 28)   /* The `moved` of a wide sum, which no term fits. */
};

/* EXACT_SIZE(degree) bytes; all zeros is zero. */
typedef struct {
    int64_t moved;    /* The last bit is worth 2^(degree * EXACT_FIRST_SCALE + moved). */
    uint64_t limbs[]; /* Two's complement, least first; or a pointer to the wide form. */
} exact_sum;

#define EXACT_SIZE(degree) (sizeof(exact_sum) + 2 * sizeof(uint64_t) * (size_t)(degree))

/* mantissa * 2^exponent. */
typedef struct {
    int64_t mantissa;
    int exponent;
} exact_factor;

static inline exact_factor exact_integer(int64_t x) {
    return (exact_factor){x, 0};
}

static inline exact_factor exact_real(double x) {
    const uint64_t exponent_bits = 0x7FFULL << 52;
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    /* With this exponent, the number is its own mantissa. */
    uint64_t integral_bits = (bits & ~exponent_bits) | 1075ULL << 52;
    double integral;
    memcpy(&integral, &integral_bits, sizeof integral);
    /* Zero takes the exponent of 1 and no branch: zeros often come mixed with other values. */
    int64_t zero = -(int64_t)(bits << 1 == 0);
    unsigned biased = (unsigned)(bits << 1 >> 53) | (zero & 1023);
    if (UNLIKELY(biased - 1 >= 0x7FE))
        return biased ? (exact_factor){(int64_t)integral, EXACT_INFINITE}
                      : (exact_factor){(int64_t)(integral - copysign(0x1p52, x)), -1074};
    return (exact_factor){(int64_t)integral & ~zero, (int)biased - 1075};
}

/* A row of a column of reals, or of integers. */
static inline exact_factor exact_cell(const void *column, bool real, size_t row) {
    return real ? exact_real(((const double *)column)[row])
                : exact_integer(((const int64_t *)column)[row]);
}

/* What exact_add does with a term that does not fit. */
status exact_add_slowly(exact_sum *sum, int degree, const exact_factor *factors, bool subtract,
                        memory *mem);
status exact_merge(exact_sum *sum, const exact_sum *other, int degree, memory *mem);
/* Makes `copy` a sum to be read only, whose wide form, if any, is in `a`. */
status exact_snapshot(exact_sum *copy, const exact_sum *sum, int degree, arena *a);
void exact_free_wide(exact_sum *sum);

static inline void exact_release(exact_sum *sum, int degree) {
    if (UNLIKELY(sum->moved == EXACT_WIDE))
        exact_free_wide(sum);
    memset(sum, 0, EXACT_SIZE(degree));
}

/* Saves the value, which says nothing of the point or the width. */
void exact_persist(exact_sum *sum, int degree, memory *mem, archive *a);

/* False if a term is infinite. */
bool exact_read(const exact_sum *sum, int degree, dyadic *out);
/* The nearest double. NaN if infinities cancel, or one was multiplied by zero. */
double exact_round_slowly(const exact_sum *sum, int degree);
/* count * xy - x * y, rounded once; `xy` has degree 2. The fraction is NaN if a term is infinite.
 * Over count^2, this is the covariance. */
scaled_real exact_comoment(int64_t count, const exact_sum *xy, const exact_sum *x,
                           const exact_sum *y);

static inline int exact_scale(const exact_sum *sum, int degree) {
    return degree * EXACT_FIRST_SCALE + (int)sum->moved;
}

/* Whether the top three bits agree, so that one more term cannot overflow. */
static inline bool exact_has_room(const exact_sum *sum, int degree) {
    return (uint64_t)(((int64_t)sum->limbs[2 * degree - 1] >> 61) + 1) < 2;
}

typedef int128 unaligned_int128 __attribute__((aligned(8)));
static inline uint64_t magnitude_of(int64_t x) {
    return x < 0 ? 0 - (uint64_t)x : (uint64_t)x;
}

/* Multiplies a magnitude, making it one limb longer. */
ALWAYS_INLINE void extend_product(uint64_t *limbs, int count, uint64_t factor) {
    uint64_t carry = 0;
#pragma GCC unroll 4
    for (int i = 0; i < count; i++) {
        uint128 p = (uint128)limbs[i] * factor;
        uint64_t low = (uint64_t)p, high = (uint64_t)(p >> 64);
        limbs[i] = low + carry;
        carry = high + (limbs[i] < low);
    }
    limbs[count] = carry;
}

/* Adds the product of the mantissas, `shift` bits up. The loops unroll for a constant degree. */
ALWAYS_INLINE void exact_add_product(exact_sum *sum, int degree, const exact_factor *factors,
                                     unsigned shift, bool subtract) {
    /* The product lies between two runs of zeros, so whole limbs shift by an offset. */
    uint64_t padded[3 * EXACT_MAX_DEGREE], *product = padded + degree;
#pragma GCC unroll 4
    for (int i = 0; i < degree; i++) {
        padded[i] = product[degree + i] = 0;
        subtract ^= factors[i].mantissa < 0;
    }
    product[0] = magnitude_of(factors[0].mantissa);
    for (int f = 1; f < degree; f++)
        extend_product(product, f, magnitude_of(factors[f].mantissa));
    extend_product(product, degree, 1ULL << shift % 64);
    const uint64_t *term = product - shift / 64;
    uint64_t flip = -(uint64_t)subtract, flipped[2 * EXACT_MAX_DEGREE];
#pragma GCC unroll 4
    for (int i = 0; i < 2 * degree; i++)
        flipped[i] = term[i] ^ flip;
    uint8_t carry = subtract;
#pragma GCC unroll 4
    for (int i = 0; i < 2 * degree; i++)
        sum->limbs[i] = add_with_carry(sum->limbs[i], flipped[i], &carry);
}

/* Adds or subtracts the product of `degree` factors. */
ALWAYS_INLINE status exact_add(exact_sum *sum, int degree, const exact_factor *factors,
                               bool subtract, memory *mem) {
    int shift = -exact_scale(sum, degree);
    for (int f = 0; f < degree; f++)
        shift += factors[f].exponent;
    if (UNLIKELY((unsigned)shift > (unsigned)degree * EXACT_MAX_SHIFT ||
                 !exact_has_room(sum, degree))) {
        /* Only this copy escapes, so the caller's factors can stay in registers. */
        exact_factor copy[EXACT_MAX_DEGREE];
        for (int f = 0; f < degree; f++)
            copy[f] = factors[f];
        return exact_add_slowly(sum, degree, copy, subtract, mem);
    }
    if (degree > 1) {
        exact_add_product(sum, degree, factors, shift, subtract);
        return OK;
    }
    int64_t power = (int64_t)((1 - 2 * (uint64_t)subtract) << shift);
    int128 term = (int128)factors[0].mantissa * power;
    *(unaligned_int128 *)sum->limbs += term;
    return OK;
}

static inline double exact_round(const exact_sum *sum, int degree) {
    int64_t high = (int64_t)sum->limbs[1];
    if (UNLIKELY(degree > 1 || sum->moved == EXACT_WIDE || high == 0 || high == -1))
        return degree == 1 && !high && !sum->limbs[0] ? 0 : exact_round_slowly(sum, degree);
    /* As round_limbs, which works on two's complement as it does on a magnitude. */
    int spare = __builtin_clrsbll(high);
    uint64_t top = shift_in(high, sum->limbs[0], spare) | (sum->limbs[0] << spare != 0);
    return scaled_value((scaled_real){(double)(int64_t)top, exact_scale(sum, 1) + 64 - spare});
}

/* dyadic.h: an integer of many words times a power of two. Sums and products are exact. */
#pragma once

#include <math.h>
#include <string.h>

#include "core/base.h"

typedef __int128 int128;
typedef unsigned __int128 uint128;

/* A double, or a sum of 2^63 of them, lies within 34 limbs. So there is room for any sum of
 * products of up to DYADIC_FACTORS such numbers; callers keep within that. */
enum {
    DYADIC_FACTORS = 20,
    LIMBS_PER_FACTOR = 34,
    DYADIC_LIMBS = DYADIC_FACTORS * LIMBS_PER_FACTOR + 4
};

/* The magnitude is the sum of limbs[i] * 2^(64 * (low + i)). Neither end limb is zero, and
 * nothing past `length` is ever touched, so a short number is cheap. */
typedef struct {
    int low, length;
    bool negative;
    uint64_t limbs[DYADIC_LIMBS];
} dyadic;

/* fraction * 2^exponent: a rounded number that may lie outside the range of doubles. */
typedef struct {
    double fraction;
    int exponent;
} scaled_real;

/* Sets `d` to a two's-complement integer, least limb first, times 2^exponent. */
void dyadic_set(dyadic *d, const uint64_t *limbs, int count, int exponent);
/* The reverse. `d` must be a multiple of 2^exponent, and must fit. */
void dyadic_get(const dyadic *d, uint64_t *limbs, int count, int exponent);
void dyadic_add(dyadic *sum, const dyadic *term);
/* `product` is neither `a` nor `b`. */
void dyadic_multiply(dyadic *product, const dyadic *a, const dyadic *b);
/* To nearest, ties to even. */
scaled_real dyadic_round(const dyadic *d);

static inline void dyadic_set_integer(dyadic *d, int64_t x, int exponent) {
    dyadic_set(d, &(uint64_t){(uint64_t)x}, 1, exponent);
}

/* The exponents of the lowest and the highest bit of a number that is not zero. */
static inline int dyadic_lowest_bit(const dyadic *d) {
    return 64 * d->low + __builtin_ctzll(d->limbs[0]);
}

static inline int dyadic_highest_bit(const dyadic *d) {
    return 64 * (d->low + d->length) - 1 - __builtin_clzll(d->limbs[d->length - 1]);
}

/* The upper word of (high, low) << bits, for 0 to 63 bits. */
static inline uint64_t shift_in(uint64_t high, uint64_t low, unsigned bits) {
    return (uint64_t)(((uint128)high << 64 | low) << (bits & 63) >> 64);
}

/* Returns a + b + *carry, and sets the carry, which is 0 or 1. */
static inline uint64_t add_with_carry(uint64_t a, uint64_t b, uint8_t *carry) {
    unsigned long long sum;
#ifdef __x86_64__
    *carry = __builtin_ia32_addcarryx_u64(*carry, a, b, &sum);
#else
    bool first = __builtin_add_overflow(a, b, &sum);
    *carry = first | __builtin_add_overflow(sum, *carry, &sum);
#endif
    return sum;
}

/* Rounds high * 2^64 + low, where `high` is not zero and `sticky` stands for any bits below. The
 * bits that are cut off are kept as one, which is all that the conversion needs to know. */
static inline scaled_real round_limbs(uint64_t high, uint64_t low, bool sticky) {
    int spare = __builtin_clzll(high);
    uint64_t top = shift_in(high, low, spare);
    uint64_t cut = (top & 1) | (low << spare != 0) | sticky;
    return (scaled_real){(double)(int64_t)(top >> 1 | cut), 65 - spare};
}

static inline double scaled_value(scaled_real x) {
    if (UNLIKELY(x.exponent < -1022 || x.exponent > 1023))
        return ldexp(x.fraction, x.exponent);
    uint64_t bits = (uint64_t)(x.exponent + 1023) << 52;
    double power;
    memcpy(&power, &bits, sizeof power);
    return x.fraction * power;
}

static inline scaled_real scaled_sqrt(scaled_real x) {
    int odd = x.exponent & 1;
    return (scaled_real){sqrt(x.fraction * (1 + odd)), (x.exponent - odd) / 2};
}

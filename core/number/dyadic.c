/* dyadic.c: schoolbook arithmetic on sign and magnitude. Exponents count whole limbs, so only
 * the conversions shift bits. Numbers here are a few limbs long, where nothing cleverer pays. */
#include "core/number/dyadic.h"

#include <assert.h>

static void negate(uint64_t *limbs, int count) {
    uint8_t carry = 1;
    for (int i = 0; i < count; i++)
        limbs[i] = add_with_carry(~limbs[i], 0, &carry);
}

static void trim(dyadic *d) {
    while (d->length && !d->limbs[d->length - 1])
        d->length--;
    int zeros = 0;
    while (zeros < d->length && !d->limbs[zeros])
        zeros++;
    d->low += zeros;
    d->length -= zeros;
    for (int i = 0; zeros && i < d->length; i++)
        d->limbs[i] = d->limbs[i + zeros];
}

/* The limb worth 2^(64 * position). */
static uint64_t limb_at(const dyadic *d, int position) {
    int i = position - d->low;
    return i >= 0 && i < d->length ? d->limbs[i] : 0;
}

void dyadic_set(dyadic *d, const uint64_t *limbs, int count, int exponent) {
    d->negative = (int64_t)limbs[count - 1] < 0;
    d->low = exponent >> 6;
    d->length = count + 1;
    uint64_t flip = -(uint64_t)d->negative, below = 0;
    uint8_t carry = d->negative;
    for (int i = 0; i < count; i++) {
        uint64_t limb = add_with_carry(limbs[i] ^ flip, 0, &carry);
        d->limbs[i] = shift_in(limb, below, exponent & 63);
        below = limb;
    }
    d->limbs[count] = shift_in(0, below, exponent & 63);
    trim(d);
}

void dyadic_get(const dyadic *d, uint64_t *limbs, int count, int exponent) {
    int first = -(-exponent >> 6);
    for (int i = 0; i < count; i++)
        limbs[i] = shift_in(limb_at(d, first + i), limb_at(d, first + i - 1), -exponent & 63);
    if (d->negative)
        negate(limbs, count);
}

/* Pads `d` with zeros to cover the positions from `low` up to `end`. */
static void widen(dyadic *d, int low, int end) {
    assert(end - low <= DYADIC_LIMBS);
    for (int i = end - low - 1; i >= 0; i--)
        d->limbs[i] = limb_at(d, low + i);
    d->low = low;
    d->length = end - low;
}

void dyadic_add(dyadic *sum, const dyadic *term) {
    if (!term->length)
        return;
    if (!sum->length) {
        sum->low = term->low;
        sum->negative = term->negative;
    }
    widen(sum, MIN(sum->low, term->low), MAX(sum->low + sum->length, term->low + term->length) + 1);
    bool subtract = sum->negative != term->negative;
    uint64_t flip = -(uint64_t)subtract;
    uint8_t carry = subtract;
    for (int i = term->low - sum->low; i < sum->length; i++)
        sum->limbs[i] = add_with_carry(sum->limbs[i], limb_at(term, sum->low + i) ^ flip, &carry);
    if (subtract && !carry) {
        negate(sum->limbs, sum->length);
        sum->negative = !sum->negative;
    }
    trim(sum);
}

void dyadic_multiply(dyadic *product, const dyadic *a, const dyadic *b) {
    product->negative = a->negative != b->negative;
    product->low = a->low + b->low;
    product->length = a->length && b->length ? a->length + b->length : 0;
    assert(product->length <= DYADIC_LIMBS);
    for (int i = 0; i < a->length; i++) {
        uint64_t carry = 0;
        for (int j = 0; j < b->length; j++) {
            uint128 p = (uint128)a->limbs[i] * b->limbs[j] + carry;
            p += i ? product->limbs[i + j] : 0;
            product->limbs[i + j] = (uint64_t)p;
            carry = (uint64_t)(p >> 64);
        }
        product->limbs[i + b->length] = carry;
    }
    trim(product);
}

scaled_real dyadic_round(const dyadic *d) {
    if (!d->length)
        return (scaled_real){0, 0};
    int top = d->low + d->length - 1;
    scaled_real x = round_limbs(limb_at(d, top), limb_at(d, top - 1), d->length > 2);
    return (scaled_real){d->negative ? -x.fraction : x.fraction, x.exponent + 64 * (top - 1)};
}

/* exact.c: the general path of exact sums. Whatever does not fit the fixed point is done in the
 * same three steps: unpack the sum, change it, and pack it in the form that now suits it. */
#include "core/number/exact.h"

enum { PLUS_INFINITY, MINUS_INFINITY, UNDEFINED, INFINITE_KINDS };

/* A wide sum owns a copy of this, cut short after the last limb in use. */
typedef struct {
    int64_t infinite[INFINITE_KINDS]; /* How many terms are of each kind. */
    dyadic finite;
} unpacked;

enum {
    HEADROOM = 12, /* Bits left free above a packed sum. */
    MARGIN = 8     /* For each factor: how far the point moves past where a term needs it. */
};

static size_t used_size(int length) {
    return offsetof(unpacked, finite.limbs) + (size_t)length * sizeof(uint64_t);
}

static void *wide_form(const exact_sum *sum) {
    void *wide = NULL;
    if (sum->moved == EXACT_WIDE)
        memcpy(&wide, sum->limbs, sizeof wide);
    return wide;
}

static size_t wide_size(const char *wide) {
    int length;
    memcpy(&length, wide + offsetof(unpacked, finite.length), sizeof length);
    return used_size(length);
}

static bool is_finite(const unpacked *u) {
    return !(u->infinite[PLUS_INFINITY] | u->infinite[MINUS_INFINITY] | u->infinite[UNDEFINED]);
}

static void unpack(const exact_sum *sum, int degree, unpacked *u) {
    const void *wide = wide_form(sum);
    if (wide) {
        memcpy(u, wide, wide_size(wide));
        return;
    }
    memset(u->infinite, 0, sizeof u->infinite);
    dyadic_set(&u->finite, sum->limbs, 2 * degree, exact_scale(sum, degree));
}

static status pack_wide(exact_sum *sum, const unpacked *u, memory *mem) {
    size_t size = used_size(u->finite.length);
    void *wide = mem_resize(mem, wide_form(sum), size);
    if (!wide)
        return ERR_MEMORY;
    memcpy(wide, u, size);
    memcpy(sum->limbs, &wide, sizeof wide);
    sum->moved = EXACT_WIDE;
    return OK;
}

/* Stores `u`, with the point as near to `scale` as its bits allow. */
static status pack(exact_sum *sum, int degree, const unpacked *u, int scale, memory *mem) {
    if (!is_finite(u))
        return pack_wide(sum, u, mem);
    if (u->finite.length) {
        int least = dyadic_highest_bit(&u->finite) + HEADROOM - 128 * degree;
        int most = dyadic_lowest_bit(&u->finite);
        if (least > most)
            return pack_wide(sum, u, mem);
        scale = MAX(least, MIN(scale, most));
    }
    mem_free(wide_form(sum));
    sum->moved = scale - degree * EXACT_FIRST_SCALE;
    dyadic_get(&u->finite, sum->limbs, 2 * degree, scale);
    return OK;
}

static int present_scale(const exact_sum *sum, int degree) {
    return wide_form(sum) ? degree * EXACT_FIRST_SCALE : exact_scale(sum, degree);
}

static void add_finite_term(dyadic *total, int degree, const exact_factor *factors, bool subtract) {
    dyadic products[2], factor;
    dyadic_set_integer(&products[0], factors[0].mantissa, factors[0].exponent);
    products[0].negative ^= subtract;
    for (int f = 1; f < degree; f++) {
        dyadic_set_integer(&factor, factors[f].mantissa, factors[f].exponent);
        dyadic_multiply(&products[f & 1], &products[~f & 1], &factor);
    }
    dyadic_add(total, &products[~degree & 1]);
}

status exact_add_slowly(exact_sum *sum, int degree, const exact_factor *factors, bool subtract,
                        memory *mem) {
    bool infinite = false, zero = false, negative = false;
    int exponent = 0;
    for (int f = 0; f < degree; f++) {
        infinite |= factors[f].exponent == EXACT_INFINITE;
        zero |= !factors[f].mantissa;
        negative ^= factors[f].mantissa < 0;
        exponent += factors[f].exponent;
    }
    if (zero && !infinite)
        return OK;
    unpacked u;
    unpack(sum, degree, &u);
    int scale = present_scale(sum, degree);
    if (infinite) {
        u.infinite[zero       ? UNDEFINED
                   : negative ? MINUS_INFINITY
                              : PLUS_INFINITY] += 1 - 2 * subtract;
    } else {
        add_finite_term(&u.finite, degree, factors, subtract);
        scale = MAX(scale, exponent - degree * (EXACT_MAX_SHIFT - MARGIN));
        scale = MIN(scale, exponent - degree * MARGIN);
    }
    return pack(sum, degree, &u, scale, mem);
}

status exact_merge(exact_sum *sum, const exact_sum *other, int degree, memory *mem) {
    if (sum->moved == other->moved && !wide_form(sum) && exact_has_room(sum, degree) &&
        exact_has_room(other, degree)) {
        uint8_t carry = 0;
        for (int i = 0; i < 2 * degree; i++)
            sum->limbs[i] = add_with_carry(sum->limbs[i], other->limbs[i], &carry);
        return OK;
    }
    unpacked u, added;
    unpack(sum, degree, &u);
    unpack(other, degree, &added);
    for (int kind = 0; kind < INFINITE_KINDS; kind++)
        u.infinite[kind] += added.infinite[kind];
    dyadic_add(&u.finite, &added.finite);
    return pack(sum, degree, &u, present_scale(other, degree), mem);
}

status exact_snapshot(exact_sum *copy, const exact_sum *sum, int degree, arena *a) {
    memcpy(copy, sum, EXACT_SIZE(degree));
    const void *wide = wide_form(sum);
    if (!wide)
        return OK;
    wide = arena_copy(a, wide, wide_size(wide));
    memcpy(copy->limbs, &wide, sizeof wide);
    return wide ? OK : ERR_MEMORY;
}

void exact_free_wide(exact_sum *sum) {
    mem_free(wide_form(sum));
}

/* The counts of infinite terms; then the sign, and the magnitude in base 2^64: the position of
 * its least digit, how many digits there are, and the digits, least first. */
void exact_persist(exact_sum *sum, int degree, memory *mem, archive *a) {
    unpacked u;
    unpack(sum, degree, &u);
    dyadic *d = &u.finite;
    int64_t low = d->length ? d->low : 0, reach = degree * LIMBS_PER_FACTOR / 2;
    size_t length = (size_t)d->length;
    for (int kind = 0; kind < INFINITE_KINDS; kind++)
        archive_i64(a, &u.infinite[kind]);
    archive_bool(a, &d->negative);
    archive_i64(a, &low);
    archive_count(a, &length);
    if (!archive_check(a, low >= -reach && low <= reach - (int64_t)length ? OK : ERR_DATA))
        return;
    for (size_t i = 0; i < length; i++)
        archive_i64(a, (int64_t *)&d->limbs[i]);
    d->low = (int)low;
    d->length = (int)length;
    bool trimmed = !length || (d->limbs[0] && d->limbs[length - 1]);
    if (a->loading && archive_check(a, trimmed ? OK : ERR_DATA))
        archive_check(a, pack(sum, degree, &u, degree * EXACT_FIRST_SCALE, mem));
}

bool exact_read(const exact_sum *sum, int degree, dyadic *out) {
    if (!wide_form(sum)) {
        dyadic_set(out, sum->limbs, 2 * degree, exact_scale(sum, degree));
        return true;
    }
    unpacked u;
    unpack(sum, degree, &u);
    memcpy(out, &u.finite, used_size(u.finite.length) - offsetof(unpacked, finite));
    return is_finite(&u);
}

double exact_round_slowly(const exact_sum *sum, int degree) {
    unpacked u;
    unpack(sum, degree, &u);
    if (is_finite(&u))
        return scaled_value(dyadic_round(&u.finite));
    if (u.infinite[UNDEFINED] || (u.infinite[PLUS_INFINITY] && u.infinite[MINUS_INFINITY]))
        return NAN;
    return u.infinite[PLUS_INFINITY] ? INFINITY : -INFINITY;
}

__attribute__((noinline)) static scaled_real
general_comoment(int64_t count, const exact_sum *xy, const exact_sum *x, const exact_sum *y) {
    dyadic a, b, total, product;
    if (!exact_read(x, 1, &a) || !exact_read(y, 1, &b))
        return (scaled_real){NAN, 0};
    a.negative = !a.negative;
    dyadic_multiply(&total, &a, &b);
    if (!exact_read(xy, 2, &a))
        return (scaled_real){NAN, 0};
    dyadic_set_integer(&b, count, 0);
    dyadic_multiply(&product, &a, &b);
    dyadic_add(&total, &product);
    return dyadic_round(&total);
}

/* The three sums usually have their points in step, and then 320 bits hold everything. Each
 * column of partial products is summed in 128 bits, so the carries are passed up just once. */
scaled_real exact_comoment(int64_t count, const exact_sum *xy, const exact_sum *x,
                           const exact_sum *y) {
    if (xy->moved != x->moved + y->moved || xy->moved <= EXACT_WIDE / 2 || count < 0)
        return general_comoment(count, xy, x, y);
    const uint64_t n = (uint64_t)count, x0 = x->limbs[0], y0 = y->limbs[0];
    const int64_t x1 = (int64_t)x->limbs[1], y1 = (int64_t)y->limbs[1];
    const uint128 n0 = (uint128)n * xy->limbs[0], n1 = (uint128)n * xy->limbs[1];
    const uint128 n2 = (uint128)n * xy->limbs[2], p0 = (uint128)x0 * y0;
    const int128 p1 = (int128)x0 * y1 + (int128)y0 * x1;
    uint64_t limbs[5];
    int128 column = (int128)(uint64_t)n0 - (uint64_t)p0;
    limbs[0] = (uint64_t)column;
    column = (column >> 64) + (int128)(n0 >> 64) - (int128)(p0 >> 64) + (uint64_t)n1 - (uint64_t)p1;
    limbs[1] = (uint64_t)column;
    column = (column >> 64) + (int128)(n1 >> 64) - (p1 >> 64) + (uint64_t)n2 - (int128)x1 * y1;
    limbs[2] = (uint64_t)column;
    column = (column >> 64) + (int128)(n2 >> 64) + (int128)count * (int64_t)xy->limbs[3];
    limbs[3] = (uint64_t)column;
    limbs[4] = (uint64_t)(column >> 64);

    bool negative = column < 0;
    uint8_t carry = 1;
    for (int i = 0; negative && i < 5; i++)
        limbs[i] = add_with_carry(~limbs[i], 0, &carry);
    int top = 4;
    while (top > 0 && !limbs[top])
        top--;
    if (!limbs[top])
        return (scaled_real){0, 0};
    uint64_t below = 0;
    for (int i = 0; i < top - 1; i++)
        below |= limbs[i];
    scaled_real r = round_limbs(limbs[top], top ? limbs[top - 1] : 0, below != 0);
    return (scaled_real){negative ? -r.fraction : r.fraction,
                         r.exponent + 64 * (top - 1) + exact_scale(xy, 2)};
}

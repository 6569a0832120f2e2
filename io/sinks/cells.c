/* cells.c: the shortest digits of four reals at a time, in exact floating-point arithmetic.
 *
 * Scale x by the 10^k that puts the gap between neighbouring reals in [1, 10). What reads back as
 * x is within half a gap of it. That takes in the nearest integer, and at most one multiple of ten,
 * which is shorter; its ends are never integers. From 1e-6 to 1e15, 10^k is a real, so a fused
 * multiply-add gives the product exactly as the sum of two. The gap below a power of two is
 * narrower, but in that range such a number is itself a multiple of ten once it is scaled. */
#include "io/sinks/cells.h"

#include "core/number/number.h"
#include "io/text/simd.h"

#if HAS_X86_CODE
#include <immintrin.h>

#define AVX2_FMA __attribute__((target("avx2,bmi,bmi2,lzcnt,fma")))
#define LANES ALWAYS_INLINE AVX2_FMA

enum { STRIP = 64 };
/* Nothing below this rounds up to 17 digits. */
#define SEVENTEEN_DIGITS (1e16 - 8)

typedef struct {
    double high[STRIP], low[STRIP], half_gap[STRIP]; /* Scaled; the real is high + low. */
    /* It prints as 0.d1 d2 ... d17 times 10^point. */
    double head[STRIP], tail[STRIP]; /* The first nine digits, and the last eight. */
    int64_t point[STRIP];
} strip;

LANES __m256d all(double x) {
    return _mm256_set1_pd(x);
}

LANES __m256d nearest(__m256d x) {
    return _mm256_round_pd(x, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
}

/* `x` where `mask` is set, else 0. */
LANES __m256d only(__m256i mask, __m256d x) {
    return _mm256_and_pd((__m256d)mask, x);
}

/* A real that is out of range becomes 0. */
LANES void scale_reals(__m256d x, strip *out, size_t i) {
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                    1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    x = _mm256_andnot_pd(all(-0.0), x);
    __m256i in_range = (x >= all(1e-6)) & (x < all(1e15));
    x = _mm256_blendv_pd(all(1), x, (__m256d)in_range);
    /* The gap is 2^-e, and 1233 / 4096 is log10(2). */
    __m256i exponent = _mm256_srli_epi64((__m256i)x, 52), e = 1075 - exponent;
    __m256i k = _mm256_srli_epi64(_mm256_mul_epu32(e, _mm256_set1_epi64x(1233)), 12) + 1;
    __m256d scale = _mm256_i64gather_pd(powers, k, sizeof(double));
    __m256d high = only(in_range, x) * scale;
    _mm256_storeu_pd(out->high + i, high);
    _mm256_storeu_pd(out->low + i, _mm256_fmsub_pd(only(in_range, x), scale, high));
    _mm256_storeu_pd(out->half_gap + i, (__m256d)_mm256_slli_epi64(exponent - 53, 52) * scale);
    _mm256_storeu_si256((__m256i *)(out->point + i), 17 - k + (high < all(SEVENTEEN_DIGITS)));
}

/* A head that comes out below 10^8 leaves the real to format_real. */
LANES void round_reals(strip *out, size_t i) {
    __m256d high = _mm256_loadu_pd(out->high + i), low = _mm256_loadu_pd(out->low + i);
    __m256d half_gap = _mm256_loadu_pd(out->half_gap + i);
    /* With 16 digits, the tail takes one fewer and is padded. */
    __m256i is_short = high < all(SEVENTEEN_DIGITS);
    __m256d unit = all(1e8) - only(is_short, all(9e7));
    __m256d head = nearest(high * _mm256_blendv_pd(all(1e-8), all(1e-7), (__m256d)is_short));
    __m256d rest = _mm256_fnmadd_pd(head, unit, high);
    __m256d tens = nearest((rest + low) * all(0.1)) * all(10), past = rest - tens + low;
    __m256d tail = tens + only(_mm256_andnot_pd(all(-0.0), past) > half_gap, nearest(past));
    __m256i borrows = tail < all(0);
    tail += only(borrows, unit);
    _mm256_storeu_pd(out->head + i, head - only(borrows, all(1)));
    _mm256_storeu_pd(out->tail + i, _mm256_fmadd_pd(only(is_short, tail), all(9), tail));
}

/* As eight_digits, for each of four integers that are held as reals. */
LANES __m256i digits_of(__m256d x) {
    __m256i n = (__m256i)(x + all(0x1p52)) - (__m256i)all(0x1p52);
    __m256i high = _mm256_srli_epi64(_mm256_mul_epu32(n, _mm256_set1_epi64x(109951163)), 40);
    n = high | _mm256_slli_epi64(n - _mm256_mul_epu32(high, _mm256_set1_epi64x(10000)), 32);
    high = _mm256_srli_epi16(_mm256_mulhi_epu16(n, _mm256_set1_epi16(5243)), 3);
    n = high | _mm256_slli_epi32(n - _mm256_madd_epi16(high, _mm256_set1_epi32(100)), 16);
    high = _mm256_mulhi_epu16(n, _mm256_set1_epi16(6554));
    return high | _mm256_slli_epi16(n - _mm256_maddubs_epi16(high, _mm256_set1_epi16(10)), 8);
}

/* `rest` has the digits after the first, as bytes of 0 to 9. */
LANES char *put_decimal(char *out, int first, __m128i rest, int64_t point) {
    static const char places[32] = {0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    unsigned in_use = (unsigned)_mm_movemask_epi8(_mm_cmpgt_epi8(rest, _mm_setzero_si128()));
    int64_t count = 32 - __builtin_clz(in_use << 1 | 1);
    rest |= _mm_set1_epi8('0');
    if (point <= 0) {
        memset(out, '0', 8);
        out[1] = '.';
        out += 2 - point;
    }
    out[0] = (char)('0' + first);
    _mm_storeu_si128((__m128i *)(out + 1), rest);
    if (point <= 0)
        return out + count;
    /* Write the fraction again, one place on. */
    out[point] = '.';
    _mm_storeu_si128((__m128i *)(out + point + 1),
                     _mm_shuffle_epi8(rest, _mm_loadu_si128((const __m128i *)(places + point))));
    return out + MAX(count + (count > point), point);
}

/* Each step is a loop of its own: one long chain would leave the processor little to overlap. */
AVX2_FMA static void strip_of_reals(cell *to, size_t stride, const double *x, size_t count) {
    strip d;
    __m128i rests[STRIP];
    int32_t firsts[STRIP];
    for (size_t i = 0; i < count; i += 4) {
        __m256i present = _mm256_set_epi64x(3, 2, 1, 0) < (long long)(count - i);
        scale_reals(_mm256_maskload_pd(x + i, present), &d, i);
    }
    for (size_t i = 0; i < count; i += 4)
        round_reals(&d, i);
    for (size_t i = 0; i < count; i += 4) {
        __m256d head = _mm256_loadu_pd(d.head + i);
        __m256d first = _mm256_floor_pd((head + all(0.5)) * all(1e-8));
        __m256i middle = digits_of(_mm256_fnmadd_pd(first, all(1e8), head));
        __m256i last = digits_of(_mm256_loadu_pd(d.tail + i));
        _mm_storeu_si128((__m128i *)(firsts + i), _mm256_cvttpd_epi32(first));
        _mm256_storeu2_m128i(rests + i + 2, rests + i, _mm256_unpacklo_epi64(middle, last));
        _mm256_storeu2_m128i(rests + i + 3, rests + i + 1, _mm256_unpackhi_epi64(middle, last));
    }
    for (size_t i = 0; i < count; i++, to += stride) {
        to->bytes[0] = '-';
        cell_end(to, LIKELY(firsts[i])
                         ? put_decimal(to->bytes + (x[i] < 0), firsts[i], rests[i], d.point[i])
                         : format_real(to->bytes, x[i]));
    }
}
#endif

void cells_of_reals(cell_column to, const double *x, bool portable) {
    size_t done = 0;
#if HAS_X86_CODE
    if (!portable && simd_best() >= SIMD_AVX2 && __builtin_cpu_supports("fma"))
        for (; done < to.rows; done += STRIP)
            strip_of_reals(to.at + done * to.stride, to.stride, x + done,
                           MIN(to.rows - done, STRIP));
#else
    (void)portable;
#endif
    for (cell *c = to.at; done < to.rows; done++, c += to.stride)
        cell_end(c, format_real(c->bytes, x[done]));
}

/* words.h: many bytes at once: in a 64-bit word anywhere, and with AVX2 where that can run. */
#pragma once

#include <endian.h>
#include <string.h>

#include "io/text/simd.h"

#define EACH_BYTE(x) (UINT64_C(0x0101010101010101) * (uint8_t)(x))

/* The first byte is the lowest. */
ALWAYS_INLINE uint64_t word_at(const char *p) {
    uint64_t word;
    memcpy(&word, p, sizeof word);
    return le64toh(word);
}

/* The low `count` bytes, for a count of 0 to 8. */
ALWAYS_INLINE uint64_t low_bytes(unsigned count) {
    return (UINT64_C(1) << 4 * count << 4 * count) - 1;
}

/* The top bit of each byte that is `c`. */
ALWAYS_INLINE uint64_t bytes_equal(uint64_t word, char c) {
    uint64_t differs = word ^ EACH_BYTE(c);
    return ~(((differs & EACH_BYTE(0x7F)) + EACH_BYTE(0x7F)) | differs) & EACH_BYTE(0x80);
}

/* Whether a byte is past 9. */
ALWAYS_INLINE bool has_non_digit(uint64_t digits) {
    return ((digits + EACH_BYTE(0x76)) | digits) & EACH_BYTE(0x80);
}

/* The number whose eight digits are these bytes of 0 to 9. */
ALWAYS_INLINE uint32_t value_of_digits(uint64_t digits) {
    digits = (digits * (1 + (10 << 8)) >> 8) & UINT64_C(0x00FF00FF00FF00FF);
    digits = (digits * (1 + (100 << 16)) >> 16) & UINT64_C(0x0000FFFF0000FFFF);
    return (uint32_t)(digits * (1 + (UINT64_C(10000) << 32)) >> 32);
}

#if HAS_X86_CODE
#include <immintrin.h>

/* The values of the four words of digits in `a`, then of those in `b`, as eight 32-bit lanes. */
AVX2 static inline __m256i values_of_digits(__m256i a, __m256i b) {
    __m256i tens = _mm256_set1_epi16(10 + (1 << 8));
    __m256i hundreds = _mm256_set1_epi32(100 + (1 << 16));
    __m256i fours = _mm256_packus_epi32(_mm256_madd_epi16(_mm256_maddubs_epi16(a, tens), hundreds),
                                        _mm256_madd_epi16(_mm256_maddubs_epi16(b, tens), hundreds));
    __m256i eights = _mm256_madd_epi16(fours, _mm256_set1_epi32(10000 + (1 << 16)));
    return _mm256_permute4x64_epi64(eights, _MM_SHUFFLE(3, 1, 2, 0));
}

/* The words at four places. Broadcasts and blends, unlike inserts, use no shuffle unit. */
AVX2 static inline __m256i four_words(const void *a, const void *b, const void *c, const void *d) {
    __m256i low = _mm256_blend_epi32(_mm256_set1_epi64x((int64_t)word_at(a)),
                                     _mm256_set1_epi64x((int64_t)word_at(b)), 0x0C);
    __m256i high = _mm256_blend_epi32(_mm256_set1_epi64x((int64_t)word_at(c)),
                                      _mm256_set1_epi64x((int64_t)word_at(d)), 0xC0);
    return _mm256_blend_epi32(low, high, 0xF0);
}
#endif

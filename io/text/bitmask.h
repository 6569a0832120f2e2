/* bitmask.h: a block of 64 bytes as a bit for each, in a portable form and with AVX2.
 *
 * `find` gives the bytes that are `c`. Bit i of a `parity` is that of bits 0 to i. `write` stores
 * `base` plus the position of each bit, and perhaps junk after them. */
#pragma once

#include "io/text/words.h"

/* The bits of the block at `at` that are before `to`. */
ALWAYS_INLINE uint64_t bits_before(uint32_t to, uint32_t at) {
    return to - at >= 64 ? UINT64_MAX : (UINT64_C(1) << (to - at)) - 1;
}

static inline uint64_t find_portable(const char *block, char c) {
    uint64_t bits = 0;
    for (int i = 0; i < 64; i += 8)
        bits |= (bytes_equal(word_at(block + i), c) * UINT64_C(0x0002040810204081) >> 56) << i;
    return bits;
}

static inline uint64_t parity_portable(uint64_t bits) {
    for (int shift = 1; shift < 64; shift *= 2)
        bits ^= bits << shift;
    return bits;
}

static inline uint32_t *write_portable(uint32_t *marks, uint32_t base, uint64_t bits) {
    for (; bits; bits &= bits - 1)
        *marks++ = base + (uint32_t)__builtin_ctzll(bits);
    return marks;
}

#if HAS_X86_CODE
AVX2 static inline uint64_t top_bits(__m256i low, __m256i high) {
    return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)_mm256_movemask_epi8(high) << 32;
}

AVX2 static inline uint64_t find_avx2(const char *block, char c) {
    const __m256i *halves = (const __m256i *)block;
    return top_bits(_mm256_cmpeq_epi8(_mm256_loadu_si256(halves), _mm256_set1_epi8(c)),
                    _mm256_cmpeq_epi8(_mm256_loadu_si256(halves + 1), _mm256_set1_epi8(c)));
}

AVX2 static inline uint64_t parity_avx2(uint64_t bits) {
    __m128i product = _mm_clmulepi64_si128(_mm_cvtsi64_si128((int64_t)bits), _mm_set1_epi8(-1), 0);
    return (uint64_t)_mm_cvtsi128_si64(product);
}

/* Writes whole groups, since a loop over exactly the bits would mispredict in most blocks. The
 * stores are volatile to keep the compiler from gathering them into slower vector stores. */
AVX2 static inline uint32_t *write_avx2(uint32_t *marks, uint32_t base, uint64_t bits) {
    uint32_t *end = marks + __builtin_popcountll(bits);
    volatile uint32_t *next = marks;
    do {
#pragma GCC unroll 10
        for (int i = 0; i < 10; i++) {
            *next++ = base + (uint32_t)_tzcnt_u64(bits);
            bits = _blsr_u64(bits);
        }
    } while (bits);
    return end;
}
#endif

/* index.c: each block of 64 bytes becomes a bit mask for each character that matters. A running
 * parity of the quote bits then says which bytes are inside quotes, with no branch for a byte.
 * The logic is written once, and inlined into one function for each set of instructions. */
#include "io/delimited/index.h"

#include "io/text/words.h"

typedef struct {
    uint64_t separators, line_ends; /* Quoted ones too. */
    uint64_t quotes, non_ascii;
} block_bits;

typedef struct {
    block_bits (*classify)(const char *block, char delimiter);
    uint64_t (*find)(const char *block, char c);
    /* Bit i of the result is the parity of bits 0 to i. */
    uint64_t (*running_parity)(uint64_t bits);
} instructions;

/* Bit 0 of each says what the last byte of the block before was; `inside` is all ones or zero. */
typedef struct {
    uint64_t inside, separator, closing, trailing;
} carries;

/* Indexes blocks up to the first that has a quote or is not ASCII, and returns where that starts.
 */
ALWAYS_INLINE uint32_t index_plain(const instructions *use, const char *text, uint32_t at,
                                   uint32_t to, char delimiter, separator_index *out) {
    uint64_t *next = out->separators;
    uint32_t line_ends = 0;
    for (const char *p = text + at, *end = p + (to - at) / 64 * 64; p < end; p += 64) {
        block_bits bits = use->classify(p, delimiter);
        if (bits.quotes | bits.non_ascii)
            break;
        line_ends += (uint32_t)__builtin_popcountll(bits.line_ends);
        *next++ = bits.separators;
    }
    out->line_ends = line_ends;
    out->blocks = (uint32_t)(next - out->separators);
    return at + 64 * out->blocks;
}

/* Indexes up to `to`, or to irregular quoting. */
ALWAYS_INLINE void index_quoted(const instructions *use, const char *text, uint32_t at, uint32_t to,
                                char delimiter, carries carry, separator_index *out) {
    uint64_t *next = out->separators + out->blocks;
    uint32_t line_ends = out->line_ends;
    uint64_t quotes = 0, non_ascii = 0, doubled_quotes = 0, quoted_line_ends = 0; /* Any bit. */
    for (uint64_t faults = 0; at < to && !faults; at += 64) {
        block_bits bits = use->classify(text + at, delimiter);
        uint64_t inside = use->running_parity(bits.quotes) ^ carry.inside;
        uint64_t separators = bits.separators & ~inside;
        uint64_t opening = bits.quotes & inside;
        uint64_t after_closing = (bits.quotes & ~inside) << 1 | carry.closing;
        uint64_t trailing = after_closing & ~(separators | opening); /* Only a CRLF may be. */
        faults = opening & ~(separators << 1 | carry.separator | after_closing);
        if (trailing | carry.trailing)
            faults |= (trailing & ~use->find(text + at, '\r')) |
                      ((trailing << 1 | carry.trailing) & ~bits.line_ends);
        carry = (carries){0 - (inside >> 63), separators >> 63, (bits.quotes & ~inside) >> 63,
                          trailing >> 63};
        if (UNLIKELY(faults || to - at < 64))
            separators &= (faults - 1) & ~faults & UINT64_MAX >> (64 - MIN(to - at, 64));
        quotes |= bits.quotes;
        non_ascii |= bits.non_ascii;
        doubled_quotes |= opening & after_closing;
        quoted_line_ends |= bits.line_ends & inside;
        line_ends += (uint32_t)__builtin_popcountll(separators & bits.line_ends);
        *next++ = separators;
    }
    next[0] = next[1] = next[2] = 0;
    out->blocks = (uint32_t)(next - out->separators);
    out->line_ends = line_ends;
    out->text =
        (text_index){quotes != 0, doubled_quotes != 0, quoted_line_ends != 0, non_ascii != 0};
}

ALWAYS_INLINE void index_with(const instructions *use, const char *text, uint32_t from, uint32_t to,
                              char delimiter, separator_index *out) {
    uint32_t at = index_plain(use, text, from, to, delimiter, out);
    carries carry = {.separator = at == from || text[at - 1] == delimiter || text[at - 1] == '\n'};
    index_quoted(use, text, at, to, delimiter, carry, out);
}

/* ---- Portable: eight bytes to a word ---- */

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

static inline block_bits classify_portable(const char *block, char delimiter) {
    uint64_t all = 0, line_ends = find_portable(block, '\n');
    for (int i = 0; i < 64; i += 8)
        all |= word_at(block + i);
    return (block_bits){find_portable(block, delimiter) | line_ends, line_ends,
                        find_portable(block, '"'), all & EACH_BYTE(0x80)};
}

static void index_portable(const char *text, uint32_t from, uint32_t to, char delimiter,
                           separator_index *out) {
    static const instructions use = {classify_portable, find_portable, parity_portable};
    index_with(&use, text, from, to, delimiter, out);
}

static uint32_t *list_portable(const uint64_t *separators, uint32_t blocks, uint32_t from,
                               uint32_t *marks) {
    for (uint32_t b = 0; b < blocks; b++, from += 64)
        for (uint64_t bits = separators[b]; bits; bits &= bits - 1)
            *marks++ = from + (uint32_t)__builtin_ctzll(bits);
    return marks;
}

/* ---- AVX2 ---- */

#if HAS_X86_CODE
typedef char bytes32 __attribute__((vector_size(32), aligned(1)));
typedef uint32_t lanes8 __attribute__((vector_size(32), aligned(1)));

AVX2 static inline uint64_t top_bits(bytes32 low, bytes32 high) {
    return (uint32_t)_mm256_movemask_epi8((__m256i)low) |
           (uint64_t)_mm256_movemask_epi8((__m256i)high) << 32;
}

AVX2 static inline uint64_t find_avx2(const char *block, char c) {
    const bytes32 *half = (const bytes32 *)block;
    return top_bits(half[0] == c, half[1] == c);
}

AVX2 static inline uint64_t parity_avx2(uint64_t bits) {
    __m128i product = _mm_clmulepi64_si128(_mm_cvtsi64_si128((int64_t)bits), _mm_set1_epi8(-1), 0);
    return (uint64_t)_mm_cvtsi128_si64(product);
}

AVX2 static inline block_bits classify_avx2(const char *block, char delimiter) {
    const bytes32 *half = (const bytes32 *)block;
    uint64_t line_ends = find_avx2(block, '\n');
    return (block_bits){find_avx2(block, delimiter) | line_ends, line_ends, find_avx2(block, '"'),
                        (uint32_t)_mm256_movemask_epi8((__m256i)(half[0] | half[1]))};
}

AVX2 __attribute__((flatten)) static void index_avx2(const char *text, uint32_t from, uint32_t to,
                                                     char delimiter, separator_index *out) {
    static const instructions use = {classify_avx2, find_avx2, parity_avx2};
    index_with(&use, text, from, to, delimiter, out);
}

/* Takes the four lowest bits out of each lane, and gives 127 plus the position of each, a byte
 * apiece: that is the exponent of a lone bit, as a float. Bit 31 sets the sign, which spills into a
 * byte that is junk. */
AVX2 static inline __m256i take_four_bits(lanes8 *bits) {
    lanes8 positions = {0};
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        lanes8 rest = *bits & (*bits - 1);
        lanes8 lowest = (lanes8)_mm256_cvtepi32_ps((__m256i)(*bits ^ rest));
        *bits = rest;
        positions |= i < 3 ? lowest >> (23 - 8 * i) : lowest << 1;
    }
    return (__m256i)positions;
}

/* The same for eight, with the lanes in the order 0, 1, 4, 5, 2, 3, 6, 7. Says if any are left. */
AVX2 static inline bool take_eight_bits(lanes8 *bits, uint64_t *positions) {
    __m256i low = take_four_bits(bits), high = take_four_bits(bits);
    _mm256_storeu_si256((__m256i *)positions, _mm256_unpacklo_epi32(low, high));
    _mm256_storeu_si256((__m256i *)positions + 1, _mm256_unpackhi_epi32(low, high));
    return !_mm256_testz_si256((__m256i)*bits, (__m256i)*bits);
}

/* Each lane's marks are written over the junk that follows those of the lane before. */
AVX2 static inline uint32_t *write_lanes(uint32_t *marks, const uint32_t *lanes, lanes8 base,
                                         uint64_t (*positions)[8], int rounds) {
    __asm__("" : : "r"(positions) : "memory"); /* Loading them is cheaper than shuffling them. */
#pragma GCC unroll 8
    for (int i = 0; i < 8; i++, base += 32) {
        for (int r = 0; r < rounds; r++) {
            const void *eight = &positions[r][(i & 1) | (i & 2) << 1 | (i & 4) >> 1];
            ((lanes8 *)marks)[r] = base + (lanes8)_mm256_cvtepu8_epi32(_mm_loadl_epi64(eight));
        }
        marks += __builtin_popcount(lanes[i]);
    }
    return marks;
}

/* Four blocks are eight lanes of 32 bits, and a round takes eight bits from every lane at once. */
AVX2 __attribute__((flatten)) static uint32_t *
list_avx2(const uint64_t *separators, uint32_t blocks, uint32_t from, uint32_t *marks) {
    lanes8 base = (lanes8){0} + (from - 127);
    for (size_t b = 0; b < blocks; b += 4, base += 256) {
        const uint32_t *lanes = (const uint32_t *)(separators + b);
        lanes8 bits = *(const lanes8 *)lanes;
        uint64_t positions[4][8];
        if (!take_eight_bits(&bits, positions[0])) {
            marks = write_lanes(marks, lanes, base, positions, 1);
        } else if (!take_eight_bits(&bits, positions[1])) {
            marks = write_lanes(marks, lanes, base, positions, 2);
        } else {
            take_eight_bits(&bits, positions[2]);
            take_eight_bits(&bits, positions[3]);
            marks = write_lanes(marks, lanes, base, positions, 4);
        }
    }
    return marks;
}

AVX2 static void filter_bmi2(const separator_index *index, const separator_filter *filter,
                             uint64_t *out) {
    const uint64_t *windows = filter->windows;
    for (size_t b = 0, n = 0, end = index->blocks + 3, period = filter->period; b < end; b++) {
        uint64_t bits = index->separators[b];
        out[b] = _pdep_u64(windows[n], bits);
        n += (size_t)__builtin_popcountll(bits);
        n = n >= period ? n - period : n;
    }
}

/* ---- AVX-512 ---- */

AVX512 static inline uint64_t find_avx512(const char *block, char c) {
    return _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(block), _mm512_set1_epi8(c));
}

AVX512 static inline block_bits classify_avx512(const char *block, char delimiter) {
    uint64_t line_ends = find_avx512(block, '\n');
    return (block_bits){find_avx512(block, delimiter) | line_ends, line_ends,
                        find_avx512(block, '"'), _mm512_movepi8_mask(_mm512_loadu_si512(block))};
}

AVX512 __attribute__((flatten)) static void
index_avx512(const char *text, uint32_t from, uint32_t to, char delimiter, separator_index *out) {
    static const instructions use = {classify_avx512, find_avx512, parity_avx2};
    index_with(&use, text, from, to, delimiter, out);
}

/* One instruction gathers the positions of all the bits. */
AVX512 static uint32_t *list_avx512(const uint64_t *separators, uint32_t blocks, uint32_t from,
                                    uint32_t *marks) {
    __m512i each = _mm512_set_epi64(0x3F3E3D3C3B3A3938, 0x3736353433323130, 0x2F2E2D2C2B2A2928,
                                    0x2726252423222120, 0x1F1E1D1C1B1A1918, 0x1716151413121110,
                                    0x0F0E0D0C0B0A0908, 0x0706050403020100);
    for (uint32_t b = 0; b < blocks; b++, from += 64) {
        __m512i positions = _mm512_mask_compress_epi8(each, separators[b], each);
        uint32_t *next = marks;
        marks += __builtin_popcountll(separators[b]);
        do {
            __m512i sixteen = _mm512_cvtepu8_epi32(_mm512_castsi512_si128(positions));
            _mm512_storeu_si512(next, _mm512_add_epi32(sixteen, _mm512_set1_epi32((int)from)));
            positions = _mm512_alignr_epi32(positions, positions, 4);
        } while (UNLIKELY((next += 16) < marks));
    }
    return marks;
}
#endif

indexer indexer_choose(simd_level simd) {
#if HAS_X86_CODE
    if (simd == SIMD_AVX512)
        return (indexer){index_avx512, list_avx512, filter_bmi2};
    if (simd == SIMD_AVX2) /* Zen 1 and 2 deposit bits one at a time. */
        return (indexer){index_avx2, list_avx2, __builtin_cpu_is("amdfam17h") ? NULL : filter_bmi2};
#endif
    (void)simd;
    return (indexer){index_portable, list_portable, NULL};
}

/* index.c: each block of 64 bytes becomes a bit mask for each character that matters. A running
 * parity of the quote bits then says which bytes are inside quotes, with no branch for a byte.
 * The logic is written once, and inlined into one function for each set of instructions. */
#include "io/delimited/index.h"

#include "io/text/words.h"

typedef struct {
    uint64_t delimiters, line_ends, quotes, non_ascii;
} block_bits;

typedef struct {
    block_bits (*classify)(const char *block, char delimiter);
    uint64_t (*find)(const char *block, char c);
    /* Bit i of the result is the parity of bits 0 to i. */
    uint64_t (*running_parity)(uint64_t bits);
    /* Writes `base` plus the position of each bit, and perhaps junk after them. */
    uint32_t *(*write_marks)(uint32_t *marks, uint32_t base, uint64_t bits);
} instructions;

/* Bit 0 of each says what the last byte of the block before was; `inside` is all ones or zero. */
typedef struct {
    uint64_t inside, separator, closing, closing_return;
} carries;

typedef struct {
    uint32_t *next; /* Mark. */
    uint32_t line_ends;
    uint64_t non_ascii, doubled_quotes, quoted_line_ends; /* Any bit. */
} tally;

/* The bits of the block at `at` that are before `to`. */
ALWAYS_INLINE uint64_t bits_before(uint32_t to, uint32_t at) {
    return to - at >= 64 ? UINT64_MAX : (UINT64_C(1) << (to - at)) - 1;
}

ALWAYS_INLINE void add_marks(const instructions *use, tally *t, uint32_t at, block_bits bits,
                             uint64_t separators) {
    t->non_ascii |= bits.non_ascii;
    t->line_ends += (uint32_t)__builtin_popcountll(separators & bits.line_ends);
    t->next = use->write_marks(t->next, at, separators);
}

/* Indexes blocks up to the first with a quote in it, and returns where that starts. */
ALWAYS_INLINE uint32_t index_unquoted(const instructions *use, const char *text, uint32_t at,
                                      uint32_t to, char delimiter, tally *t) {
    for (; at + 64 <= to; at += 64) {
        block_bits bits = use->classify(text + at, delimiter);
        if (bits.quotes)
            break;
        add_marks(use, t, at, bits, bits.delimiters | bits.line_ends);
    }
    return at;
}

/* Indexes up to `to`, or to irregular quoting. Returns whether there is any quote. */
ALWAYS_INLINE bool index_quoted(const instructions *use, const char *text, uint32_t at, uint32_t to,
                                char delimiter, carries carry, tally *t) {
    uint64_t quotes = 0;
    for (; at < to; at += 64) {
        block_bits bits = use->classify(text + at, delimiter);
        uint64_t inside = use->running_parity(bits.quotes) ^ carry.inside;
        uint64_t separators = (bits.delimiters | bits.line_ends) & ~inside;
        uint64_t opening = bits.quotes & inside;
        uint64_t closing = bits.quotes & ~inside;
        uint64_t after_closing = closing << 1 | carry.closing;
        uint64_t closing_return = after_closing & use->find(text + at, '\r');
        uint64_t faults = (opening & ~(separators << 1 | carry.separator | after_closing)) |
                          (after_closing & ~(separators | opening | closing_return)) |
                          ((closing_return << 1 | carry.closing_return) & ~bits.line_ends);
        quotes |= bits.quotes;
        t->doubled_quotes |= opening & after_closing;
        t->quoted_line_ends |= bits.line_ends & inside;
        if (UNLIKELY(faults || to - at < 64)) {
            add_marks(use, t, at, bits, separators & (faults - 1) & ~faults & bits_before(to, at));
            break;
        }
        add_marks(use, t, at, bits, separators);
        carry =
            (carries){0 - (inside >> 63), separators >> 63, closing >> 63, closing_return >> 63};
    }
    return quotes;
}

ALWAYS_INLINE text_index index_with(const instructions *use, const char *text, uint32_t from,
                                    uint32_t to, char delimiter, uint32_t *marks) {
    tally t = {.next = marks};
    uint32_t at = index_unquoted(use, text, from, to, delimiter, &t);
    carries carry = {.separator = at == from || text[at - 1] == delimiter || text[at - 1] == '\n'};
    bool quotes = index_quoted(use, text, at, to, delimiter, carry, &t);
    return (text_index){(uint32_t)(t.next - marks), t.line_ends,     quotes, t.doubled_quotes != 0,
                        t.quoted_line_ends != 0,    t.non_ascii != 0};
}

/* ---- Portable: eight bytes to a word ---- */

static inline uint64_t find_portable(const char *block, char c) {
    uint64_t bits = 0;
    for (int i = 0; i < 64; i += 8)
        bits |= (bytes_equal(word_at(block + i), c) * UINT64_C(0x0002040810204081) >> 56) << i;
    return bits;
}

static inline block_bits classify_portable(const char *block, char delimiter) {
    uint64_t all = 0;
    for (int i = 0; i < 64; i += 8)
        all |= word_at(block + i);
    return (block_bits){find_portable(block, delimiter), find_portable(block, '\n'),
                        find_portable(block, '"'), all & EACH_BYTE(0x80)};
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

static text_index index_portable(const char *text, uint32_t from, uint32_t to, char delimiter,
                                 uint32_t *marks) {
    static const instructions use = {classify_portable, find_portable, parity_portable,
                                     write_portable};
    return index_with(&use, text, from, to, delimiter, marks);
}

/* ---- AVX2 ---- */

#if HAS_X86_CODE
AVX2 static inline uint64_t top_bits(__m256i low, __m256i high) {
    return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)_mm256_movemask_epi8(high) << 32;
}

AVX2 static inline uint64_t find_avx2(const char *block, char c) {
    const __m256i *halves = (const __m256i *)block;
    return top_bits(_mm256_cmpeq_epi8(_mm256_loadu_si256(halves), _mm256_set1_epi8(c)),
                    _mm256_cmpeq_epi8(_mm256_loadu_si256(halves + 1), _mm256_set1_epi8(c)));
}

AVX2 static inline block_bits classify_avx2(const char *block, char delimiter) {
    const __m256i *halves = (const __m256i *)block;
    __m256i all = _mm256_or_si256(_mm256_loadu_si256(halves), _mm256_loadu_si256(halves + 1));
    return (block_bits){find_avx2(block, delimiter), find_avx2(block, '\n'), find_avx2(block, '"'),
                        (uint32_t)_mm256_movemask_epi8(all)};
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

AVX2 __attribute__((flatten)) static text_index
index_avx2(const char *text, uint32_t from, uint32_t to, char delimiter, uint32_t *marks) {
    static const instructions use = {classify_avx2, find_avx2, parity_avx2, write_avx2};
    return index_with(&use, text, from, to, delimiter, marks);
}

/* ---- AVX-512 ---- */

AVX512 static inline uint64_t find_avx512(const char *block, char c) {
    return _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(block), _mm512_set1_epi8(c));
}

AVX512 static inline block_bits classify_avx512(const char *block, char delimiter) {
    return (block_bits){find_avx512(block, delimiter), find_avx512(block, '\n'),
                        find_avx512(block, '"'), _mm512_movepi8_mask(_mm512_loadu_si512(block))};
}

/* One instruction gathers the positions of all the bits. */
AVX512 static inline uint32_t *write_avx512(uint32_t *marks, uint32_t base, uint64_t bits) {
    __m512i each = _mm512_set_epi64(0x3F3E3D3C3B3A3938, 0x3736353433323130, 0x2F2E2D2C2B2A2928,
                                    0x2726252423222120, 0x1F1E1D1C1B1A1918, 0x1716151413121110,
                                    0x0F0E0D0C0B0A0908, 0x0706050403020100);
    __m512i positions = _mm512_mask_compress_epi8(each, bits, each);
    uint32_t *end = marks + __builtin_popcountll(bits);
    for (;; positions = _mm512_alignr_epi32(positions, positions, 4)) {
        __m512i sixteen = _mm512_cvtepu8_epi32(_mm512_castsi512_si128(positions));
        _mm512_storeu_si512(marks, _mm512_add_epi32(sixteen, _mm512_set1_epi32((int)base)));
        if (LIKELY((marks += 16) >= end))
            return end;
    }
}

AVX512 __attribute__((flatten)) static text_index
index_avx512(const char *text, uint32_t from, uint32_t to, char delimiter, uint32_t *marks) {
    static const instructions use = {classify_avx512, find_avx512, parity_avx2, write_avx512};
    return index_with(&use, text, from, to, delimiter, marks);
}
#endif

indexer *indexer_choose(simd_level simd) {
#if HAS_X86_CODE
    if (simd != SIMD_NONE)
        return simd == SIMD_AVX512 ? index_avx512 : index_avx2;
#endif
    (void)simd;
    return index_portable;
}

/* index.c: each block of 64 bytes becomes a bit mask for each character that matters. A running
 * parity of the quote bits then says which bytes are inside quotes, with no branch for a byte.
 * The logic is written once, and inlined into one function for each set of instructions. */
#include "io/in/index.h"

#include "io/in/words.h"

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

/* What the last byte of the block before was, each as bit 0; `inside` is all ones or zero. */
typedef struct {
    uint64_t inside, separator, closing, closing_return;
} carries;

/* Clears the bits that are inside quotes, or at or after irregular quoting, from `*separators`.
 * Returns whether the quoting is regular. */
ALWAYS_INLINE bool apply_quotes(const instructions *use, const char *block, block_bits bits,
                                carries *carry, uint64_t *separators, text_index *index) {
    uint64_t inside = use->running_parity(bits.quotes) ^ carry->inside;
    uint64_t opening = bits.quotes & inside;
    uint64_t closing = bits.quotes & ~inside;
    uint64_t after_closing = closing << 1 | carry->closing;
    uint64_t closing_return = after_closing & use->find(block, '\r');
    uint64_t faults = (opening & ~(*separators << 1 | carry->separator | after_closing)) |
                      (after_closing & ~(*separators | opening | closing_return)) |
                      ((closing_return << 1 | carry->closing_return) & ~bits.line_ends);
    index->quotes = true;
    index->doubled_quotes |= (opening & after_closing) != 0;
    index->quoted_line_ends |= (bits.line_ends & inside) != 0;
    carry->inside = 0 - (inside >> 63);
    carry->closing = closing >> 63;
    carry->closing_return = closing_return >> 63;
    *separators &= ~inside & (faults - 1) & ~faults;
    return !faults;
}

ALWAYS_INLINE text_index index_with(const instructions *use, const char *text, uint32_t from,
                                    uint32_t to, char delimiter, uint32_t *marks) {
    text_index index = {0};
    carries carry = {.separator = 1};
    uint32_t *next = marks;
    uint64_t non_ascii = 0;
    bool in_quoting = false;
    for (uint32_t at = from; at < to; at += 64) {
        block_bits bits = use->classify(text + at, delimiter);
        uint64_t separators = bits.delimiters | bits.line_ends;
        if (UNLIKELY(to - at < 64))
            separators &= (UINT64_C(1) << (to - at)) - 1;
        if (bits.quotes || in_quoting) {
            if (!apply_quotes(use, text + at, bits, &carry, &separators, &index))
                to = at;
            in_quoting = carry.inside | carry.closing | carry.closing_return;
        }
        carry.separator = separators >> 63;
        non_ascii |= bits.non_ascii;
        index.line_ends += (uint32_t)__builtin_popcountll(separators & bits.line_ends);
        next = use->write_marks(next, at, separators);
    }
    index.mark_count = (uint32_t)(next - marks);
    index.non_ascii = non_ascii != 0;
    return index;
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

#if HAS_AVX2_CODE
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
#endif

indexer *indexer_choose(bool portable) {
#if HAS_AVX2_CODE
    if (!portable && can_run_avx2())
        return index_avx2;
#endif
    (void)portable;
    return index_portable;
}

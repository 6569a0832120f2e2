#include "functions/library/runs.h"

#include "core/number/digits.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

enum { BLOCK = 64, FEW_BLOCKS = 8 };

/* ---- Which patterns ---- */

static bool is_plain_escape(char c) {
    return c > ' ' && ((!is_letter(c) && !is_digit(c)) || strchr("sSdDwWtnr", c));
}

bool pattern_is_runs(const char *pattern, size_t length) {
    if (length < 3 || pattern[length - 1] != '+')
        return false;
    if (length == 3)
        return *pattern == '\\' && is_plain_escape(pattern[1]);
    const char *p = pattern + 1 + (pattern[1] == '^'), *end = pattern + length - 2;
    if (*pattern != '[' || *end != ']' || p >= end)
        return false;
    for (; p < end; p++)
        if ((signed char)*p <= 0 || *p == '[' || *p == ']' ||
            (*p == '\\' && (++p == end || !is_plain_escape(*p))))
            return false;
    return true;
}

/* ---- Masks ---- */

typedef uint64_t block_reader(const character_class *class, const char *block);

static inline uint64_t members_portably(const character_class *class, const char *block) {
    uint64_t mask = 0;
    for (int i = 0; i < BLOCK; i++) {
        uint8_t c = (uint8_t)block[i];
        mask |= (uint64_t)(c > 0x7F ? class->has_others : class->rows[c & 15] >> (c >> 4) & 1) << i;
    }
    return mask;
}

/* As text_borrow, with no branch, for text that is followed by padding. */
ALWAYS_INLINE void borrow_padded(const char *bytes, size_t length, word *out) {
    static const uint8_t ones[2 * TEXT_INLINE] = {255, 255, 255, 255, 255, 255,
                                                  255, 255, 255, 255, 255, 255};
    const char *mask = (const char *)ones + TEXT_INLINE - MIN(length, TEXT_INLINE);
    uint64_t rest = load_bytes(bytes + 4, 8) & load_bytes(mask + 4, 8);
    uint64_t is_long = -(uint64_t)(length > TEXT_INLINE);
    out[0].u = length | (load_bytes(bytes, 4) & load_bytes(mask, 4)) << 32;
    out[1].u = (rest & ~is_long) | ((uintptr_t)bytes & is_long);
}

/* Edges alternate between the start of a run and its end. Those of a few blocks are listed, and
 * then made into strings. */
ALWAYS_INLINE status split(block_reader *members, machine *m, const character_class *class,
                           const char *bytes, uint32_t length, word *result) {
    uint32_t edges[FEW_BLOCKS * BLOCK + 2], count = 0;
    uint64_t carry = 0;
    heap_object *runs = NULL;
    for (uint32_t at = 0; at <= length;) {
        for (int blocks = 0; blocks < FEW_BLOCKS && at <= length; blocks++, at += BLOCK) {
            uint64_t in = members(class, bytes + at);
            in &= length - at < BLOCK ? (UINT64_C(1) << (length - at)) - 1 : UINT64_MAX;
            for (uint64_t changes = in ^ (in << 1 | carry); changes; changes &= changes - 1)
                edges[count++] = at + (uint32_t)__builtin_ctzll(changes);
            carry = in >> (BLOCK - 1);
        }
        word *added;
        TRY(array_grow(m, szl_strings.ir, &runs, count / 2, &added));
        for (uint32_t i = 0; i + 1 < count; i += 2)
            borrow_padded(bytes + edges[i], edges[i + 1] - edges[i], added + i);
        if (count % 2)
            edges[0] = edges[count - 1];
        count %= 2;
    }
    result->o = runs;
    return OK;
}

#ifdef __x86_64__
#define WIDE __attribute__((target("avx2,bmi,bmi2")))

WIDE static inline uint64_t members_widely(const character_class *class, const char *block) {
    __m256i rows = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)class->rows));
    __m256i bits = _mm256_set1_epi64x((int64_t)UINT64_C(0x8040201008040201));
    uint64_t mask = 0;
    for (int half = 0; half < BLOCK; half += BLOCK / 2) {
        __m256i c = _mm256_loadu_si256((const __m256i *)(block + half));
        __m256i high = _mm256_and_si256(_mm256_srli_epi16(c, 4), _mm256_set1_epi8(7));
        __m256i bit = _mm256_shuffle_epi8(bits, high);
        __m256i in = _mm256_cmpeq_epi8(_mm256_and_si256(_mm256_shuffle_epi8(rows, c), bit), bit);
        uint32_t others = class->has_others ? (uint32_t)_mm256_movemask_epi8(c) : 0;
        mask |= (uint64_t)((uint32_t)_mm256_movemask_epi8(in) | others) << half;
    }
    return mask;
}

WIDE static status split_widely(machine *m, const character_class *class, const char *bytes,
                                uint32_t length, word *result) {
    return split(members_widely, m, class, bytes, length, result);
}
#endif

/* Long text lies in an arena or a chunk, which is padded. The runs of short text are inline. */
status split_into_runs(machine *m, const character_class *class, const text_ref *text,
                       word *result) {
    char padded[BLOCK];
    const char *bytes = text->pointer;
    if (text->length <= TEXT_INLINE)
        bytes = memcpy(memset(padded, 0, BLOCK), text->bytes, TEXT_INLINE);
#ifdef __x86_64__
    if (!szl_context_of(m)->world->is_portable && __builtin_cpu_supports("avx2") &&
        __builtin_cpu_supports("bmi2"))
        return split_widely(m, class, bytes, text->length, result);
#endif
    return split(members_portably, m, class, bytes, text->length, result);
}

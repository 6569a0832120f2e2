/* kernel_text.c: quotes off, and text into columns, a word or a vector at a time. */
#include "io/convert/kernels.h"
#include "io/schema/field.h"
#include "io/text/words.h"

field_list fields_trim(field_list f, uint32_t *room) {
    for (size_t i = 0; i < f.count; i++) {
        field_text raw = field_at(&f, (uint32_t)i);
        record_field trimmed = field_trim((record_field){raw.bytes, raw.length});
        uint32_t start = (uint32_t)(trimmed.bytes - f.text);
        room[2 * i] = start - 1;
        room[2 * i + 1] = start + trimmed.length;
    }
    return (field_list){f.text, room, 2, f.count};
}

ALWAYS_INLINE void unwrap(field_list f, bool end_lines, uint32_t *room) {
    const uint32_t *marks = f.marks;
    for (size_t i = 0; i < f.count; i++, marks += f.stride) {
        uint32_t before = marks[0];
        uint32_t end = marks[1];
        uint32_t quoted = f.text[before + 1] == '"';
        end -= end_lines && end != before + 1 && f.text[end - 1] == '\r';
        room[2 * i] = before + quoted;
        room[2 * i + 1] = end - quoted;
    }
}

field_list fields_unwrap(field_list f, bool end_lines, uint32_t *room) {
    if (end_lines)
        unwrap(f, true, room);
    else
        unwrap(f, false, room);
    return (field_list){f.text, room, 2, f.count};
}

bool fields_hold_quotes(field_list f) {
    for (uint32_t i = 0; i < f.count; i++) {
        field_text field = field_at(&f, i);
        uint32_t at = 0;
        uint64_t quotes;
        while (!(quotes = bytes_equal(word_at(field.bytes + at), '"')) && at + 8 < field.length)
            at += 8;
        if (quotes && at + (uint32_t)__builtin_ctzll(quotes) / 8 < field.length)
            return true;
    }
    return false;
}

/* ---- Doubled quotes ---- */

/* Each returns the length of the copy. */
typedef uint32_t undoubler(field_text from, char *to);

static inline uint32_t undouble_portable(field_text from, char *to) {
    uint32_t dropped = 0;
    for (uint32_t at = 0; at < from.length;) {
        uint64_t word = word_at(from.bytes + at);
        memcpy(to + at - dropped, &word, sizeof word);
        uint64_t quotes = bytes_equal(word, '"');
        if (!quotes) {
            at += sizeof word;
            continue;
        }
        at += (uint32_t)__builtin_ctzll(quotes) / 8;
        dropped += at < from.length;
        at += 2;
    }
    return from.length - dropped;
}

ALWAYS_INLINE uint32_t unescape_with(undoubler *undouble, field_list f, uint32_t *room,
                                     char *text) {
    uint32_t used = 0;
    f.stride = 2;
    for (uint32_t i = 0; i < f.count; i++, room += 2) {
        uint32_t length = undouble(field_at(&f, i), text + used);
        room[0] = used - 1;
        room[1] = used += length;
    }
    return used;
}

#if HAS_X86_CODE
/* Drops every second quote. */
AVX512 static inline uint32_t undouble_avx512(field_text from, char *to) {
    if (UNLIKELY(from.length > sizeof(__m256i)))
        return undouble_portable(from, to);
    __m256i bytes = _mm256_loadu_si256((const __m256i *)from.bytes);
    uint32_t quotes = _mm256_cmpeq_epi8_mask(bytes, _mm256_set1_epi8('"'));
    uint32_t kept = _bzhi_u32(~_pdep_u32(0xAAAAAAAA, quotes), from.length);
    _mm256_storeu_si256((__m256i *)to, _mm256_mask_compress_epi8(bytes, kept, bytes));
    return (uint32_t)__builtin_popcount(kept);
}

AVX512 __attribute__((flatten)) static uint32_t unescape_avx512(field_list f, uint32_t *room,
                                                                char *text) {
    return unescape_with(undouble_avx512, f, room, text);
}
#endif

uint32_t fields_unescape(field_list f, simd_level simd, uint32_t *room, char *text) {
#if HAS_X86_CODE
    if (simd == SIMD_AVX512)
        return unescape_avx512(f, room, text);
#endif
    (void)simd;
    return unescape_with(undouble_portable, f, room, text);
}

/* ---- Values ---- */

/* What a first pass, which stores each field's first bytes inline, leaves to be done. */
typedef struct {
    bool any_long, any_padded;
} leftovers;

static leftovers store_portable(field_list f, text_ref *out) {
    /* From `ones + TEXT_INLINE - n` on, the first n bytes are set. */
    static const signed char ones[2 * TEXT_INLINE] = {-1, -1, -1, -1, -1, -1,
                                                      -1, -1, -1, -1, -1, -1};
    uint32_t longest = 0;
    for (uint32_t i = 0; i < f.count; i++) {
        field_text field = field_at(&f, i);
        const char *kept = (const char *)ones + TEXT_INLINE - MIN(field.length, TEXT_INLINE);
        out[i].words[0] = field.length | (word_at(field.bytes) & word_at(kept)) << 32;
        out[i].words[1] = word_at(field.bytes + 4) & word_at(kept + 4);
        longest = MAX(longest, field.length);
    }
    return (leftovers){longest > TEXT_INLINE, true};
}

#if HAS_X86_CODE
/* For a length of n: a shuffle that puts the bytes inline, and the first and the last of them where
 * the length goes. -1 picks a zero. */
#define PICK(at, n) ((at) < (n) ? (at) : -1)
#define SHUFFLE(n)                                                                                 \
    {                                                                                              \
        PICK(0, n), (n)-1, 0, 0, PICK(0, n), PICK(1, n), PICK(2, n), PICK(3, n), PICK(4, n),       \
            PICK(5, n), PICK(6, n), PICK(7, n), PICK(8, n), PICK(9, n), PICK(10, n), PICK(11, n)   \
    }

AVX2 static leftovers store_avx2(field_list f, text_ref *out) {
    _Alignas(16) static const int8_t shuffles[][16] = {
        SHUFFLE(0),  SHUFFLE(1),  SHUFFLE(2),  SHUFFLE(3),  SHUFFLE(4),  SHUFFLE(5),
        SHUFFLE(6),  SHUFFLE(7),  SHUFFLE(8),  SHUFFLE(9),  SHUFFLE(10), SHUFFLE(11),
        SHUFFLE(12), SHUFFLE(13), SHUFFLE(14), SHUFFLE(15), SHUFFLE(16)};
    __m128i least = _mm_set1_epi8(-1);
    __m128i longest = _mm_setzero_si128();
#pragma GCC unroll 2
    for (uint32_t i = 0; i < f.count; i++) {
        field_text field = field_at(&f, i);
        __m128i length = _mm_cvtsi32_si128((int)field.length);
        __m128i bytes = _mm_shuffle_epi8(_mm_loadu_si128((const __m128i *)field.bytes),
                                         *(const __m128i *)shuffles[MIN(field.length, 16)]);
        least = _mm_min_epu8(least, bytes);
        longest = _mm_max_epu32(longest, length);
        _mm_storeu_si128((__m128i *)&out[i], _mm_blend_epi32(bytes, length, 1));
    }
    int most = _mm_cvtsi128_si32(longest);
    return (leftovers){most > TEXT_INLINE, most > 16 || _mm_extract_epi8(least, 0) <= ' ' ||
                                               _mm_extract_epi8(least, 1) <= ' '};
}
#endif

static leftovers store_inline(field_list f, simd_level simd, text_ref *out) {
#if HAS_X86_CODE
    if (simd >= SIMD_AVX2)
        return store_avx2(f, out);
#endif
    (void)simd;
    return store_portable(f, out);
}

/* Empty fields are missed, and those with padding to trim, since their quotes decide. */
uint32_t read_texts(field_list f, simd_level simd, text_ref *out, bool *borrows, uint32_t *misses) {
    leftovers left = store_inline(f, simd, out);
    *borrows |= left.any_long;
    for (uint32_t i = 0; left.any_long && i < f.count; i++) {
        /* No branch, since long and short may alternate at random. */
        uint64_t choices[] = {out[i].words[1], (uintptr_t)field_at(&f, i).bytes};
        out[i].words[1] = choices[out[i].length > TEXT_INLINE];
    }
    uint32_t missed = 0;
    for (uint32_t i = 0; left.any_padded && i < f.count; i++) {
        field_text field = field_at(&f, i);
        const uint8_t *bytes = (const uint8_t *)field.bytes;
        if (!field.length || bytes[0] <= ' ' || bytes[field.length - 1] <= ' ')
            misses[missed++] = i;
    }
    return missed;
}

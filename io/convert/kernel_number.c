/* kernel_number.c: digits with perhaps a sign and a decimal mark, eight characters at a time.
 *
 * The characters are shifted to the top of a word, so that zeros lead them; those before the mark
 * move up over it. A real is then the quotient of two exact reals, and so is correctly rounded.
 * With AVX2, four fields of up to eight characters are read at once, or one of sixteen. */
#include "core/number/digits.h"
#include "core/number/float_text.h"
#include "io/convert/kernels.h"
#include "io/text/words.h"

enum { MOST_DIGITS = 19 };

typedef struct {
    uint64_t digits;
    uint32_t count, places;
    bool negative, has_mark;
} numeral;

/* Adds from one to eight characters. */
ALWAYS_INLINE bool add_characters(numeral *d, const char *p, uint32_t length, char mark) {
    static const uint32_t powers[] = {1,      10,      100,      1000,     10000,
                                      100000, 1000000, 10000000, 100000000};
    uint64_t word = (word_at(p) ^ EACH_BYTE('0')) << (64 - 8 * length);
    uint64_t marks = mark ? bytes_equal(word, (char)(mark ^ '0')) >> 7 : 0;
    bool marked = marks != 0;
    word &= ~(marks * 0xFF);
    if (has_non_digit(word) || marks & (marks - 1) || (marked & d->has_mark))
        return false;
    word += (word & (marks - marked)) * 0xFF;
    uint32_t after_mark = 7 - (uint32_t)__builtin_ctzll(marks | UINT64_C(1) << 63) / 8;
    d->places += d->has_mark ? length : after_mark;
    d->has_mark |= marked;
    d->count += length - marked;
    d->digits = d->digits * powers[length - marked] + value_of_digits(word);
    return true;
}

/* A `mark` of 0 reads whole numbers only. */
static inline bool read_numeral(field_text f, char mark, numeral *d) {
    *d = (numeral){.negative = f.bytes[0] == '-'};
    bool has_sign = d->negative | (f.bytes[0] == '+');
    const char *p = f.bytes + has_sign;
    uint32_t left = f.length - has_sign;
    if (left - 1 > MOST_DIGITS)
        return false;
    for (; left > 8; left -= 8, p += 8)
        if (!add_characters(d, p, 8, mark))
            return false;
    return add_characters(d, p, left, mark) && d->count - 1 < MOST_DIGITS;
}

/* The size of a real with an exponent or many digits. A huge one is missed, as it may be a whole
 * number that a real cannot hold. */
static bool read_any_real(field_text f, bool negative, double *out) {
    const char *start = f.bytes + negative, *end = f.bytes + f.length;
    return start < end && is_digit(*start) && real_from_prefix(start, end, out) == end &&
           *out < 0x1p53;
}

typedef bool numeral_reader(field_text f, char mark, numeral *d);

/* These two read the rows from `first` to `end`, and return the end of the misses. */
ALWAYS_INLINE uint32_t *some_reals(numeral_reader *read, const field_list *f, uint32_t first,
                                   uint32_t end, char mark, double *out, uint32_t *misses) {
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,
                                    1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19};
    static const double signs[] = {1, -1};
    for (uint32_t i = first; i < end; i++) {
        numeral d;
        field_text field = field_at(f, i);
        bool is_plain = read(field, mark, &d);
        if (is_plain && d.digits <= UINT64_C(1) << 53)
            out[i] = (double)(int64_t)d.digits / powers[d.places] * signs[d.negative];
        else if (mark == '.' && read_any_real(field, d.negative, &out[i]))
            out[i] *= signs[d.negative];
        else
            *misses++ = i;
    }
    return misses;
}

ALWAYS_INLINE uint32_t *some_integers(numeral_reader *read, const field_list *f, uint32_t first,
                                      uint32_t end, int64_t *out, uint32_t *misses) {
    for (uint32_t i = first; i < end; i++) {
        numeral d;
        if (read(field_at(f, i), 0, &d) && d.digits <= INT64_MAX)
            out[i] = (int64_t)(d.negative ? 0 - d.digits : d.digits);
        else
            *misses++ = i;
    }
    return misses;
}

#if HAS_X86_CODE
/* Up to sixteen characters with no branch: one shuffle drops the mark and puts zeros in front. */
AVX2 static inline bool read_numeral_avx2(field_text f, char mark, numeral *d) {
    bool negative = f.bytes[0] == '-', has_sign = negative | (f.bytes[0] == '+');
    uint32_t length = f.length - has_sign;
    *d = (numeral){.negative = negative};
    if (length - 1 >= sizeof(__m128i))
        return mark != '.' && read_numeral(f, mark, d);
    __m128i bytes = _mm_loadu_si128((const __m128i *)(f.bytes + has_sign)) ^ _mm_set1_epi8('0');
    uint32_t others =
        _bzhi_u32((uint32_t)_mm_movemask_epi8(_mm_adds_epu8(bytes, _mm_set1_epi8(0x76))), length);
    uint32_t at = _tzcnt_u32(others | 1U << length), count = length - (others != 0);
    __m128i places = _mm_add_epi8(
        _mm_setr_epi8(-16, -15, -14, -13, -12, -11, -10, -9, -8, -7, -6, -5, -4, -3, -2, -1),
        _mm_set1_epi8((char)count));
    places = _mm_sub_epi8(places, _mm_cmpgt_epi8(places, _mm_set1_epi8((char)(at - 1))));
    __m256i digits = _mm256_zextsi128_si256(_mm_shuffle_epi8(bytes, places));
    uint64_t halves = (uint64_t)_mm256_extract_epi64(values_of_digits(digits, digits), 0);
    d->digits = (halves & UINT32_MAX) * 100000000 + (halves >> 32);
    d->places = count - at;
    return (count > 0) & !_blsr_u32(others) & (!others | (mark && f.bytes[has_sign + at] == mark));
}

/* Each has a lane for each of four fields. */
typedef struct {
    __m256i digits;
    __m256i marks;    /* A digit 1 where the mark was, which makes the divisor. */
    __m256i negative; /* All ones or zero. */
} four_numerals;

AVX2 ALWAYS_INLINE bool read_four(const field_list *f, const uint32_t *m, char mark,
                                  four_numerals *out) {
    size_t s = f->stride;
    __m256i one = _mm256_set1_epi64x(1);
    __m256i zero = _mm256_setzero_si256();
    __m256i low_byte = _mm256_set1_epi64x(0xFF);
    __m256i bounds = four_words(m, m + s, m + 2 * s, m + 3 * s);
    __m256i gaps = _mm256_sub_epi32(bounds, _mm256_slli_epi64(bounds, 32));
    __m256i length = _mm256_sub_epi64(_mm256_srli_epi64(gaps, 32), one);
    __m256i word = four_words(f->text + (m[0] + 1), f->text + (m[s] + 1), f->text + (m[2 * s] + 1),
                              f->text + (m[3 * s] + 1));
    out->negative = _mm256_cmpeq_epi64(word & low_byte, _mm256_set1_epi64x('-'));
    word = _mm256_andnot_si256(out->negative & low_byte, word ^ _mm256_set1_epi8('0'));
    word = _mm256_sllv_epi64(word, _mm256_set1_epi64x(64) - _mm256_slli_epi64(length, 3));

    __m256i marks = mark ? _mm256_cmpeq_epi8(word, _mm256_set1_epi8((char)(mark ^ '0'))) : zero;
    word = _mm256_andnot_si256(marks, word);
    out->marks = marks & _mm256_set1_epi8(1);
    __m256i marked = _mm256_cmpgt_epi64(out->marks, zero);
    __m256i before = out->marks + marked;
    out->digits = _mm256_slli_epi64(word & before, 8) | _mm256_andnot_si256(before, word);

    __m256i wrong = _mm256_subs_epu8(word, _mm256_set1_epi8(9)) | (out->marks & before) |
                    _mm256_cmpgt_epi64(length, _mm256_set1_epi64x(8)) |
                    _mm256_cmpgt_epi64(one, length + out->negative + marked);
    return _mm256_testz_si256(wrong, wrong);
}

AVX2 static uint32_t *reals_avx2(const field_list *list, char mark, double *out, uint32_t *misses) {
    const field_list f = *list;
    uint32_t i = 0;
    for (const uint32_t *m = f.marks; i + 4 <= f.count; i += 4, m += 4 * f.stride) {
        four_numerals d;
        if (UNLIKELY(!read_four(&f, m, mark, &d))) {
            misses = some_reals(read_numeral_avx2, list, i, i + 4, mark, out, misses);
            continue;
        }
        __m256i parts = values_of_digits(d.digits, d.marks);
        __m128i divisors = _mm_max_epi32(_mm256_extracti128_si256(parts, 1), _mm_set1_epi32(1));
        __m256d size =
            _mm256_cvtepi32_pd(_mm256_castsi256_si128(parts)) / _mm256_cvtepi32_pd(divisors);
        __m256d sign = _mm256_castsi256_pd(_mm256_slli_epi64(d.negative, 63));
        _mm256_storeu_pd(out + i, _mm256_or_pd(size, sign));
    }
    return some_reals(read_numeral_avx2, list, i, f.count, mark, out, misses);
}

AVX2 static uint32_t *integers_avx2(const field_list *list, int64_t *out, uint32_t *misses) {
    const field_list f = *list;
    uint32_t i = 0;
    for (const uint32_t *m = f.marks; i + 4 <= f.count; i += 4, m += 4 * f.stride) {
        four_numerals d;
        if (UNLIKELY(!read_four(&f, m, 0, &d))) {
            misses = some_integers(read_numeral_avx2, list, i, i + 4, out, misses);
            continue;
        }
        __m128i sizes = _mm256_castsi256_si128(values_of_digits(d.digits, d.digits));
        _mm256_storeu_si256((__m256i *)(out + i),
                            (_mm256_cvtepi32_epi64(sizes) ^ d.negative) - d.negative);
    }
    return some_integers(read_numeral_avx2, list, i, f.count, out, misses);
}
#endif

uint32_t read_reals(field_list f, char decimal_mark, simd_level simd, double *out,
                    uint32_t *misses) {
#if HAS_X86_CODE
    if (simd >= SIMD_AVX2)
        return (uint32_t)(reals_avx2(&f, decimal_mark, out, misses) - misses);
#endif
    (void)simd;
    return (uint32_t)(some_reals(read_numeral, &f, 0, f.count, decimal_mark, out, misses) - misses);
}

uint32_t read_integers(field_list f, simd_level simd, int64_t *out, uint32_t *misses) {
#if HAS_X86_CODE
    if (simd >= SIMD_AVX2)
        return (uint32_t)(integers_avx2(&f, out, misses) - misses);
#endif
    (void)simd;
    return (uint32_t)(some_integers(read_numeral, &f, 0, f.count, out, misses) - misses);
}

/* kernel_time.c: ISO timestamps, by likeness to one that calendar.h has read.
 *
 * 2010-01-21T09:30 :00.000855Z is a minute and an ending. Months and the last minute are
 * remembered, and for each length one pattern of ending, in which only the digits of the seconds
 * may vary. So this file knows nothing of calendars or zones. With AVX2, four rows are matched at
 * once. */
#include "core/number/digits.h"
#include "core/time/calendar.h"
#include "io/convert/kernels.h"
#include "io/text/words.h"

enum { DATE_BYTES = 10, MINUTE_BYTES = 16, SECOND_BYTES = 19, LONGEST = 40, ANY_BYTE = 0xFF };
enum { MONTHS = 256, SHORTEST_MONTH = 28 };

typedef struct {
    bool known;
    /* A byte fits if it differs from `bytes`, by exclusive or, by no more than `slack`. */
    char bytes[LONGEST - MINUTE_BYTES], slack[LONGEST - MINUTE_BYTES];
    uint64_t digit_mask; /* Which of two digits of seconds and six of fraction there are. */
    int64_t zone;        /* What to add. */
    int64_t mark;
} ending;

struct timestamp_memo {
    char minute_text[MINUTE_BYTES];
    bool has_day, has_minute;
    int64_t day, minute, mark;
    ending endings[LONGEST + 1];
    struct {
        uint64_t text; /* Such as 2010-01- */
        int64_t day_zero;
    } months[MONTHS];
};

timestamp_memo *timestamp_memo_new(int64_t mark, arena *a) {
    timestamp_memo *memo = ARENA_NEW(a, timestamp_memo);
    if (memo)
        memo->mark = mark;
    return memo;
}

static bool learn_day(timestamp_memo *memo, const char *p) {
    uint64_t text = word_at(p);
    int day = (p[8] - '0') * 10 + (p[9] - '0');
    size_t place = (size_t)(((p[2] * 10 + p[3]) * 12 + p[5] * 10 + p[6]) & (MONTHS - 1));
    bool is_known = text && memo->months[place].text == text && day >= 1 && day <= SHORTEST_MONTH;
    if (!is_digit(p[8]) || !is_digit(p[9]))
        return false;
    if (!is_known && !(memo->has_day && !memcmp(p, memo->minute_text, DATE_BYTES))) {
        parsed_time time;
        if (has_non_digit((text ^ EACH_BYTE('0')) & low_bytes(4)) || is_digit(p[4]) ||
            p[7] != p[4] || !parse_timestamp(p, DATE_BYTES, ORDER_UNKNOWN, &time))
            return false;
        memo->months[place].text = text;
        memo->months[place].day_zero = time.micros - day * SECONDS_PER_DAY * MICROS_PER_SECOND;
    }
    memcpy(memo->minute_text, p, DATE_BYTES);
    memo->day = memo->months[place].day_zero + day * SECONDS_PER_DAY * MICROS_PER_SECOND;
    memo->has_minute = false;
    return memo->has_day = true;
}

static bool learn_minute(timestamp_memo *memo, const char *p) {
    /* 09:30 reads as the number 9030. */
    uint64_t digits = (word_at(p + 8) ^ word_at("ddT00:00")) >> 24 << 24;
    uint32_t clock = value_of_digits(digits);
    if ((p[10] != 'T' && p[10] != ' ') || p[13] != ':' || has_non_digit(digits) ||
        clock / 1000 > 23 || clock % 1000 > 59 || !learn_day(memo, p))
        return false;
    memcpy(memo->minute_text, p, MINUTE_BYTES);
    memo->minute = memo->day + (clock / 1000 * 60 + clock % 1000) * 60 * MICROS_PER_SECOND;
    return memo->has_minute = true;
}

ALWAYS_INLINE int64_t micros_in_minute(const char *p, const ending *e) {
    uint64_t digits = (word_at(p + 17) & 0xFFFF) | (word_at(p + 18) & ~UINT64_C(0xFFFF));
    return value_of_digits(digits & e->digit_mask);
}

ALWAYS_INLINE bool has_ending(const char *p, const ending *e) {
    uint64_t wrong = !e->known;
    for (int at = 0; at < LONGEST - MINUTE_BYTES; at += 8) {
        uint64_t slack = word_at(e->slack + at);
        uint64_t differs = word_at(p + MINUTE_BYTES + at) ^ word_at(e->bytes + at);
        wrong |= (((differs & EACH_BYTE(0x7F)) + (~slack & EACH_BYTE(0x7F))) | differs) & ~slack;
    }
    return !(wrong & EACH_BYTE(0x80));
}

/* Unlike PM, a zone means the same at any hour. */
static bool is_zone_or_nothing(const char *p, const char *end) {
    p += p < end && *p == ' ';
    return p == end || *p == 'Z' || *p == 'U' || *p == 'G' || *p == '+' || *p == '-';
}

static bool learn_ending(timestamp_memo *memo, field_text f, ending *out) {
    const char *p = f.bytes;
    uint32_t end = MIN(f.length, SECOND_BYTES);
    uint32_t digits = 0;
    if (f.length > MINUTE_BYTES) {
        if (end < SECOND_BYTES || p[16] != ':' || !is_digit(p[17]) || p[17] > '5' ||
            !is_digit(p[18]))
            return false;
        digits = 2;
    }
    if (end < f.length && (p[end] == '.' || p[end] == ','))
        for (end++; end < f.length && is_digit(p[end]); end++)
            digits++;
    parsed_time time;
    if (!is_zone_or_nothing(p + end, p + f.length) ||
        !parse_timestamp(p, f.length, ORDER_UNKNOWN, &time))
        return false;
    *out = (ending){.known = true, .digit_mask = low_bytes(MIN(digits, 8)) & EACH_BYTE(0x0F)};
    for (uint32_t at = MINUTE_BYTES; at < LONGEST; at++) {
        bool varies = at < end && is_digit(p[at]);
        out->bytes[at - MINUTE_BYTES] = varies ? '0' : at < f.length ? p[at] : 0;
        out->slack[at - MINUTE_BYTES] = (char)(at >= f.length ? ANY_BYTE
                                               : !varies      ? 0
                                               : at == 17     ? 5
                                                              : 9);
    }
    out->zone = time.micros - memo->minute - micros_in_minute(p, out);
    out->mark = time.has_zone ? 0 : memo->mark;
    return true;
}

ALWAYS_INLINE bool read_timestamp(timestamp_memo *memo, field_text f, int64_t *micros) {
    if (UNLIKELY(f.length < MINUTE_BYTES || f.length > LONGEST)) {
        if (f.length != DATE_BYTES || !learn_day(memo, f.bytes))
            return false;
        *micros = memo->day ^ memo->mark;
        return true;
    }
    bool same_minute = memo->has_minute && word_at(f.bytes) == word_at(memo->minute_text) &&
                       word_at(f.bytes + 8) == word_at(memo->minute_text + 8);
    ending *e = &memo->endings[f.length];
    if ((UNLIKELY(!same_minute) && !learn_minute(memo, f.bytes)) ||
        (UNLIKELY(!has_ending(f.bytes, e)) && !learn_ending(memo, f, e)))
        return false;
    *micros = (memo->minute + e->zone + micros_in_minute(f.bytes, e)) ^ e->mark;
    return true;
}

static uint32_t *some_timestamps(const field_list *f, uint32_t first, uint32_t end,
                                 timestamp_memo *memo, int64_t *micros, uint32_t *misses) {
    for (uint32_t i = first; i < end; i++)
        if (!read_timestamp(memo, field_at(f, i), &micros[i]))
            *misses++ = i;
    return misses;
}

#if HAS_X86_CODE
/* Reads rows from `i` on, four at a time, while they have the remembered minute and the ending for
 * `length`, which is at most 32. Returns the first row that is left. */
AVX2 static uint32_t same_minute_avx2(field_list f, uint32_t i, const timestamp_memo *memo,
                                      uint32_t length, int64_t *micros) {
    const ending *e = &memo->endings[length];
    __m256i bytes =
        _mm256_loadu2_m128i((const __m128i *)e->bytes, (const __m128i *)memo->minute_text);
    __m256i slack =
        _mm256_set_m128i(_mm_loadu_si128((const __m128i *)e->slack), _mm_setzero_si128());
    __m256i mask = _mm256_set1_epi64x((int64_t)e->digit_mask);
    __m256i start = _mm256_set1_epi64x((memo->minute + e->zone) ^ e->mark);
    __m256i pick = _mm256_set1_epi64x(0x0908070605040201);
    for (; i + 4 <= f.count; i += 4) {
        __m256i rows[4];
        __m256i wrong = _mm256_setzero_si256();
        uint32_t other_length = 0;
#pragma GCC unroll 4
        for (uint32_t k = 0; k < 4; k++) {
            field_text field = field_at(&f, i + k);
            rows[k] = _mm256_loadu_si256((const __m256i *)field.bytes);
            wrong |= _mm256_subs_epu8(rows[k] ^ bytes, slack);
            other_length |= field.length ^ length;
            rows[k] = _mm256_shuffle_epi8(rows[k], pick);
        }
        if (other_length || !_mm256_testz_si256(wrong, wrong))
            break;
        __m256i digits =
            mask & _mm256_permute2x128_si256(_mm256_blend_epi32(rows[0], rows[1], 0xC0),
                                             _mm256_blend_epi32(rows[2], rows[3], 0xC0), 0x31);
        __m128i values = _mm256_castsi256_si128(values_of_digits(digits, digits));
        _mm256_storeu_si256((__m256i *)(micros + i), start + _mm256_cvtepi32_epi64(values));
    }
    return i;
}

/* Where the vector loop gets nowhere, ever longer stretches go without it. */
static uint32_t *timestamps_avx2(const field_list *f, timestamp_memo *memo, int64_t *micros,
                                 uint32_t *misses) {
    for (uint32_t i = 0, stretch = 4; i < f->count;) {
        uint32_t first = i;
        uint32_t length = field_at(f, i).length;
        if (length <= sizeof(__m256i) && memo->has_minute && memo->endings[length].known)
            i = same_minute_avx2(*f, i, memo, length, micros);
        stretch = i > first ? 4 : MIN(2 * stretch, 64);
        uint32_t end = MIN(i + stretch, f->count);
        misses = some_timestamps(f, i, end, memo, micros, misses);
        i = end;
    }
    return misses;
}
#endif

uint32_t read_timestamps(field_list f, timestamp_memo *memo, simd_level simd, int64_t *micros,
                         uint32_t *misses) {
#if HAS_X86_CODE
    if (simd >= SIMD_AVX2)
        return (uint32_t)(timestamps_avx2(&f, memo, micros, misses) - misses);
#endif
    (void)simd;
    return (uint32_t)(some_timestamps(&f, 0, f.count, memo, micros, misses) - misses);
}

/* The seventh to the ninth digit of the fraction. */
ALWAYS_INLINE int64_t nanos_in_micro(field_text f) {
    const char *p = f.bytes + SECOND_BYTES;
    if (f.length < SECOND_BYTES + 8 || (*p != '.' && *p != ',') ||
        has_non_digit((word_at(p) ^ EACH_BYTE('0')) >> 8))
        return 0;
    bool has_eight = f.length > SECOND_BYTES + 8 && is_digit(p[8]);
    bool has_nine = has_eight && f.length > SECOND_BYTES + 9 && is_digit(p[9]);
    return (p[7] - '0') * 100 + (has_eight ? p[8] - '0' : 0) * 10 + (has_nine ? p[9] - '0' : 0);
}

uint32_t refine_timestamps(field_list f, bool is_fine, int64_t *times, uint32_t *misses,
                           uint32_t missed) {
    const int64_t limit = TIME_RANGE / 1000;
    while (missed)
        times[misses[--missed]] = limit;
    for (uint32_t i = 0; i < f.count; i++) {
        int64_t micros = without_mark(times[i]), mark = micros ^ times[i];
        if (LIKELY(micros > -limit && micros < limit))
            times[i] = (micros * 1000 + (is_fine ? nanos_in_micro(field_at(&f, i)) : 0)) ^ mark;
        else
            misses[missed++] = i;
    }
    return missed;
}

/* kernel_like_time.c: timestamps of any form, by likeness to the last one that was converted.
 *
 * In a busy log a timestamp differs from the one before in its seconds, if at all. Which digits are
 * the seconds is guessed from the text, and then proved by converting a copy that has others. */
#include "core/number/digits.h"
#include "io/convert/kernels.h"
#include "io/text/words.h"

enum { SHORTEST = 8, LONGEST = 32, FRACTION_DIGITS = 6, ANY_BYTE = 0xFF };

typedef uint8_t bytes16 __attribute__((vector_size(16), aligned(1)));

typedef struct {
    uint32_t length;
    /* A byte fits if it differs from `bytes`, by exclusive or, by no more than `slack`. */
    char bytes[LONGEST + 16], slack[LONGEST];
    uint32_t seconds_at;
    uint64_t digit_mask; /* Which of two digits of seconds and six of fraction vary. */
    uint64_t nano_mask;  /* And of the next three. */
    bool in_nanos;
    int64_t start; /* The time, if those are all 0. */
} model;

ALWAYS_INLINE bool is_like(const model *m, field_text f) {
    const bytes16 *text = (const bytes16 *)f.bytes, *known = (const bytes16 *)m->bytes;
    const bytes16 *slack = (const bytes16 *)m->slack;
    typedef uint64_t words __attribute__((vector_size(16)));
    words wrong = (words)(((text[0] ^ known[0]) > slack[0]) | ((text[1] ^ known[1]) > slack[1]));
    return f.length == m->length && !(wrong[0] | wrong[1]);
}

ALWAYS_INLINE int64_t time_in_minute(const model *m, const char *text) {
    const char *p = text + m->seconds_at;
    int64_t micros = value_of_digits(
        ((word_at(p) & 0xFFFF) | (word_at(p + 1) & ~UINT64_C(0xFFFF))) & m->digit_mask);
    return LIKELY(!m->in_nanos)
               ? micros
               : micros * 1000 + value_of_digits((word_at(p + 9) & m->nano_mask) << 40);
}

static bool convert(const conversion *t, const char *text, uint32_t length, int64_t *micros) {
    value x;
    bool is_time = !convert_text(t, (record_field){text, length}, &x) && !x.null;
    *micros = is_time ? x.i64 : 0;
    return is_time;
}

static void learn_text(model *m, field_text f, int64_t micros) {
    *m = (model){f.length, .start = micros};
    memcpy(m->bytes, f.bytes, f.length);
    memset(m->slack + f.length, ANY_BYTE, LONGEST - f.length);
}

static void learn_seconds(model *m, const conversion *t) {
    model trial = *m;
    char *p = trial.bytes, other[sizeof m->bytes];
    uint32_t at = m->length - 2, digits = 0;
    while (at >= 4 && !(p[at - 1] == ':' && p[at - 4] == ':' && is_digit(p[at + 1])))
        at--;
    if (at < 4 || p[at] < '0' || p[at] > '5')
        return;
    memcpy(other, p, sizeof other);
    for (uint32_t i = at; is_digit(p[i]) || (i == at + 2 && (p[i] == '.' || p[i] == ',')); i++) {
        if (!is_digit(p[i]))
            continue;
        trial.slack[i] = i == at ? 5 : 9;
        other[i] = (char)('0' + (p[i] - '0' + 1 + digits++ % 4) % (trial.slack[i] + 1));
        p[i] = '0';
    }
    trial.seconds_at = at;
    trial.digit_mask = low_bytes(MIN(digits, 2 + FRACTION_DIGITS)) & EACH_BYTE(0x0F);
    trial.in_nanos = conversion_per_second(t) == NANOS_PER_SECOND;
    if (conversion_is_fine(t) && digits > 8)
        trial.nano_mask = low_bytes(MIN(digits - 8, 3)) & EACH_BYTE(0x0F);
    trial.start -= time_in_minute(&trial, m->bytes);
    int64_t micros;
    if (convert(t, other, m->length, &micros) &&
        micros == trial.start + time_in_minute(&trial, other))
        *m = trial;
}

#if HAS_X86_CODE
/* Gives the time of row `i` to the rows after it that have its very text; returns the last. */
AVX2 static uint32_t repeat_avx2(field_list f, uint32_t i, int64_t *micros) {
    field_text first = field_at(&f, i);
    __m256i text = _mm256_loadu_si256((const __m256i *)first.bytes);
    uint32_t wanted = _bzhi_u32(UINT32_MAX, first.length);
    int64_t time = micros[i];
    for (; i + 1 < f.count; micros[++i] = time) {
        field_text next = field_at(&f, i + 1);
        __m256i same = _mm256_cmpeq_epi8(_mm256_loadu_si256((const __m256i *)next.bytes), text);
        if (next.length != first.length || ~(uint32_t)_mm256_movemask_epi8(same) & wanted)
            break;
    }
    return i;
}
#endif

uint32_t read_like_times(field_list f, const conversion *t, simd_level simd, int64_t *micros,
                         uint32_t *misses) {
    model m = {.length = UINT32_MAX};
    uint32_t missed = 0;
    int64_t last = 0;
    for (uint32_t i = 0; i < f.count; i++) {
        field_text field = field_at(&f, i);
        if (LIKELY(is_like(&m, field))) {
            micros[i] = m.start + time_in_minute(&m, field.bytes);
#if HAS_X86_CODE
            if (simd >= SIMD_AVX2 && micros[i] == last)
                i = repeat_avx2(f, i, micros);
#endif
            last = micros[i];
        } else if (field.length < SHORTEST || field.length > LONGEST ||
                   !convert(t, field.bytes, field.length, &micros[i])) {
            misses[missed++] = i;
        } else {
            bool is_busy =
                (uint64_t)micros[i] - (uint64_t)m.start < 20 * (uint64_t)conversion_per_second(t);
            learn_text(&m, field, micros[i]);
            if (is_busy)
                learn_seconds(&m, t);
        }
    }
    (void)simd;
    (void)last;
    return missed;
}

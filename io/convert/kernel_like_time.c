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
    int64_t start;       /* The time, if those are all 0. */
} model;

ALWAYS_INLINE bool is_like(const model *m, field_text f) {
    const bytes16 *text = (const bytes16 *)f.bytes, *known = (const bytes16 *)m->bytes;
    const bytes16 *slack = (const bytes16 *)m->slack;
    typedef uint64_t words __attribute__((vector_size(16)));
    words wrong = (words)(((text[0] ^ known[0]) > slack[0]) | ((text[1] ^ known[1]) > slack[1]));
    return f.length == m->length && !(wrong[0] | wrong[1]);
}

ALWAYS_INLINE int64_t micros_in_minute(const model *m, const char *text) {
    const char *p = text + m->seconds_at;
    return value_of_digits(((word_at(p) & 0xFFFF) | (word_at(p + 1) & ~UINT64_C(0xFFFF))) &
                           m->digit_mask);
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
    trial.start -= micros_in_minute(&trial, m->bytes);
    int64_t micros;
    if (convert(t, other, m->length, &micros) &&
        micros == trial.start + micros_in_minute(&trial, other))
        *m = trial;
}

uint32_t read_like_times(field_list f, const conversion *t, int64_t *micros, uint32_t *misses) {
    model m = {.length = UINT32_MAX};
    uint32_t missed = 0;
    for (uint32_t i = 0; i < f.count; i++) {
        field_text field = field_at(&f, i);
        if (LIKELY(is_like(&m, field))) {
            micros[i] = m.start + micros_in_minute(&m, field.bytes);
        } else if (field.length < SHORTEST || field.length > LONGEST ||
                   !convert(t, field.bytes, field.length, &micros[i])) {
            misses[missed++] = i;
        } else {
            bool is_busy = (uint64_t)micros[i] - (uint64_t)m.start < 20 * MICROS_PER_SECOND;
            learn_text(&m, field, micros[i]);
            if (is_busy)
                learn_seconds(&m, t);
        }
    }
    return missed;
}
